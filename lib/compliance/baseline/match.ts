import { holdsUnknown, isKnownAfterApply, PERHAPS_ABSENT } from '../../model/definition.ts';
import { asList, isObject, type Json, own, parseIfJson, stableText } from '../../model/json.ts';
import { objectOf, scalarText } from '../../model/values.ts';
import { keyIn, type ListTest, type Pattern, stepsOf, type Test, testsIn } from './pattern.ts';

/** One value that does not fit. */
export interface Fault {
  message: string;
  /** Its path, and what to put there. Left out where no one value would do, and inside a list. */
  setting?: [path: string, value: Json];
}

/** There are three answers, so that a value which is not known neither passes nor fails. */
export type Match = { kind: 'yes' } | { kind: 'no'; faults: Fault[] } | { kind: 'unknown'; reason: string };

/** What is known of a resource beyond its values. Paths start at the resource, and run through lists unmarked. */
export interface Surroundings {
  /** Why this value, or the lack of one, says nothing. */
  whyUnknown(path: string, value: Json | undefined): string | undefined;
  defaultOf(path: string): Json | undefined;
}

interface Place extends Surroundings {
  /** Inside a list: its path, and how a message names the member. */
  member?: { path: string; label: string };
}

const YES: Match = { kind: 'yes' };
const AFTER_APPLY = 'it is known only after apply';

const no = (message: string, setting?: Fault['setting']): Match => ({ kind: 'no', faults: [{ message, setting }] });

const faultsIn = (matches: Match[]): Fault[] => matches.flatMap((one) => (one.kind === 'no' ? one.faults : []));

const firstUnknown = (matches: Match[]): Match | undefined => matches.find(({ kind }) => kind === 'unknown');

function all(matches: Match[]): Match {
  const faults = faultsIn(matches);
  return faults.length > 0 ? { kind: 'no', faults } : (firstUnknown(matches) ?? YES);
}

const any = (matches: Match[], otherwise: Match): Match =>
  matches.find(({ kind }) => kind === 'yes') ?? firstUnknown(matches) ?? otherwise;

/** Holds unless `condition` does and `consequence` does not. */
export function implies(condition: Match, consequence: Match): Match {
  if (condition.kind === 'no') return YES;
  return condition.kind === 'unknown' && consequence.kind === 'no' ? condition : consequence;
}

function stepInto(value: Json | undefined, step: string): Json | undefined {
  if (isKnownAfterApply(value)) return value;
  const key = keyIn(step);
  if (key === undefined) return own(objectOf(parseIfJson(value)), step) ?? undefined;
  const pairs = asList(value).filter(isObject);
  const found = pairs.find(({ Key }) => Key === key);
  // A member that is not known may turn out to be the one.
  return found ? found.Value : pairs.flatMap((pair) => [pair, pair.Key]).find(isKnownAfterApply);
}

const mayBeAbsent = (value: Json | undefined): boolean => stableText(value) === stableText(PERHAPS_ABSENT);

function isOpen(test: Test, value: Json | undefined): boolean {
  if (isKnownAfterApply(value)) return true;
  if ('members' in test) return false;
  if (!test.onlyCounts) return holdsUnknown(value);
  return Object.values(typeof value === 'object' ? (value ?? {}) : {}).some(mayBeAbsent);
}

function matchList({ members, pattern, where }: ListTest, list: Json[], path: string, at: Place): Match {
  const name = stepsOf(path).at(-1);
  const matches = list.map((member, index) => {
    const { Name, Id, PathPattern } = objectOf(member);
    const label = `${name}[${scalarText(Name ?? Id ?? PathPattern) || index}]`;
    const inside = { ...at, member: { path, label: at.member ? `${at.member.label}.${label}` : label } };
    return implies(where ? match(where, member, inside) : YES, match(pattern, member, inside));
  });
  if (members === 'each') return all(matches);
  return any(matches, list.length > 0 ? all(matches) : no(`${name} is not set`));
}

function matchPath(step: string, test: Test, holder: Json | undefined, at: Place): Match {
  const path = at.member ? `${at.member.path}.${step}` : step;
  const given = stepsOf(step).reduce(stepInto, holder);
  const reason = isOpen(test, given) ? AFTER_APPLY : at.whyUnknown(path, given);
  if (reason !== undefined) return { kind: 'unknown', reason: `${path}: ${reason}` };
  const value = given ?? at.defaultOf(path);
  if ('members' in test) return matchList(test, asList(value), path, at);
  if (test.holds(value)) return YES;
  if (at.member) return no(`${at.member.label}.${step} ${test.fault(value)}`);
  return no(`${step} ${test.fault(value)}`, test.passing && [path, test.passing(value)]);
}

/** Holds a resource's properties, or a member of one of its lists, against a pattern. */
export function match(pattern: Pattern, holder: Json | undefined, at: Place): Match {
  if (Array.isArray(pattern)) {
    const matches = pattern.map((alternative) => match(alternative, holder, at));
    return any(matches, all(matches.slice(0, 1)));
  }
  return all(testsIn(pattern).map(([path, test]) => matchPath(path, test, holder, at)));
}
