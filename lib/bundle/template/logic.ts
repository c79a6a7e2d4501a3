import { scalar } from '../syntax/node.ts';
import { argumentsOf, type Intrinsic } from './intrinsic.ts';
import { comesLater, isSameText, isUnknown, unknownFrom, type Value } from './value.ts';

/** Undefined is "not known". */
type Truth = boolean | undefined;

export const truthOf = (value: Value): Truth =>
  value.kind === 'scalar' && /^(true|false)$/i.test(String(value.flag ?? value.text))
    ? String(value.flag ?? value.text).toLowerCase() === 'true'
    : undefined;

export const isCondition = (value: Value): boolean => value.kind === 'unknown' || truthOf(value) !== undefined;

const all = (truths: Truth[]): Truth =>
  truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
const any = (truths: Truth[]): Truth => not(all(truths.map(not)));

function equal(a: Value, b: Value): Truth {
  if (a.kind === 'scalar' && b.kind === 'scalar') return isSameText(a, b);
  // Modules ask whether an input was given, and a resource's id is never empty.
  if ([a, b].some(comesLater) && [a, b].some((side) => side.kind === 'scalar' && side.text === '')) return false;
  if (isUnknown(a) || isUnknown(b)) return undefined;
  if (a.kind === 'list' && b.kind === 'list') {
    return a.items.length === b.items.length && a.items.every((item, index) => equal(item, b.items[index] as Value));
  }
  if (a.kind === 'mapping' && b.kind === 'mapping') {
    const isShared = ([key, member]: [string, Value]): Truth =>
      b.entries.has(key) && equal(member, b.entries.get(key) as Value);
    return a.entries.size === b.entries.size && [...a.entries].every(isShared);
  }
  return a.kind === b.kind;
}

const membersOf = (value: Value): Value[] => (value.kind === 'list' ? value.items : [value]);

const contains = (collection: Value, wanted: Value): Truth =>
  any(membersOf(collection).map((item) => equal(item, wanted)));

const verdict = (given: Value, truth: Truth): Value =>
  truth === undefined ? unknownFrom(given) : scalar(given, truth);

const connective = (takes: string, most: number, combine: (truths: Truth[]) => Truth): Intrinsic => ({
  takes,
  apply(given) {
    const operands = argumentsOf(given, 1, most);
    return operands.length > 0 && operands.every(isCondition)
      ? verdict(given, combine(operands.map(truthOf)))
      : undefined;
  },
});

const comparison = (takes: string, compare: (a: Value, b: Value) => Truth): Intrinsic => ({
  takes,
  apply(given, { budget }) {
    const [a, b] = argumentsOf(given, 2);
    if (!a || !b) return undefined;
    budget.spend(given, compare === equal ? 0 : membersOf(a).length * membersOf(b).length);
    return verdict(given, compare(a, b));
  },
});

export const LOGIC: Record<string, Intrinsic> = {
  'Fn::And': connective('a list of conditions', Infinity, all),
  'Fn::Or': connective('a list of conditions', Infinity, any),
  'Fn::Not': connective('a list of one condition', 1, ([truth]) => not(truth)),
  'Fn::Equals': comparison('a list of two values', equal),
  'Fn::Contains': comparison('a list and a text', contains),
  'Fn::EachMemberEquals': comparison('a list and a text', (a, b) => all(membersOf(a).map((item) => equal(item, b)))),
  'Fn::EachMemberIn': comparison('two lists', (a, b) => all(membersOf(a).map((item) => contains(b, item)))),
};
