import { own } from '../model/json.ts';
import type { Scalar, Span } from './syntax.ts';
import { dependingOn, keyOf, memberOf, outlineOf, scalar, unknown, type Value } from './value.ts';

// The functions and operators that a value commonly passes through. The result of any other is not known.

type Builtin = (args: Value[], call: Span) => Value | undefined;

const unchanged: Builtin = ([value]) => value;

/** Where a member is not given, the place for it is where it was looked for. */
const orElse = (first: Value, fallback: Value | undefined): Value | undefined =>
  first.kind === 'unknown' && first.site?.kind === 'absent' && fallback
    ? { ...dependingOn(fallback, [...first.from, outlineOf(fallback)]), site: first.site }
    : first.kind === 'unknown' && !first.reference
      ? undefined
      : first;

/** A member is added where the call itself spells some out, or else to the last collection that is written anywhere. */
function joining(parts: Value[], call: Span): Pick<Value, 'site' | 'from'> {
  const written = parts.filter(({ kind, site }) => kind !== 'unknown' && site?.kind === 'written');
  const isInCall = ({ site }: Value): boolean =>
    site?.kind === 'written' &&
    site.expression.file === call.file &&
    site.expression.start > call.start &&
    site.expression.end < call.end;
  const home = written.findLast(isInCall) ?? written.at(-1);
  const others = parts
    .filter((part) => part !== home)
    .map((part) => (part.kind === 'unknown' ? part : outlineOf(part)));
  return { site: home?.site, from: [...(home?.from ?? []), ...others] };
}

const merge: Builtin = (parts, call) => {
  const entries = new Map<string, () => Value>();
  let others: (() => Value) | undefined;
  for (const part of parts) {
    if (part.kind === 'unknown' || (part.kind === 'map' && part.others)) {
      others = () => unknown();
      // What is not known may override any of them.
      for (const [name, value] of entries) entries.set(name, () => unknown(value()));
    }
    if (part.kind === 'map') for (const [name, value] of part.entries) entries.set(name, value);
  }
  return { kind: 'map', entries, others, ...joining(parts, call) };
};

const concat: Builtin = (parts, call) =>
  parts.every((part) => part.kind === 'list')
    ? { kind: 'list', items: parts.flatMap(({ items }) => items), ...joining(parts, call) }
    : undefined;

const FUNCTIONS: Record<string, Builtin> = {
  ...{ tolist: unchanged, tomap: unchanged, tonumber: unchanged, tostring: unchanged, merge, concat },
  toset: ([list]) => (list?.kind === 'list' ? { ...list, isSet: true } : undefined),
  jsonencode: ([value]) => ({ ...unknown(), document: () => value }),
  length: ([list]) => (list?.kind === 'list' ? scalar(list.items.length, outlineOf(list)) : undefined),
  try: ([first, second]) => first && orElse(first, second),
  lookup([map, key, fallback]) {
    const name = key && keyOf(key);
    return map && key && name !== undefined ? orElse(dependingOn(memberOf(map, name), [key]), fallback) : undefined;
  },
};

export const callFunction = (name: string, args: Value[], call: Span): Value =>
  own(FUNCTIONS, name)?.(args, call) ?? unknown(...args);

const OPERATORS: Record<string, (a: Scalar, b: Scalar) => Scalar> = {
  '!': (a) => String(a) !== 'true',
  '&&': (a, b) => String(a) === 'true' && String(b) === 'true',
  '||': (a, b) => String(a) === 'true' || String(b) === 'true',
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '>': (a, b) => Number(a) > Number(b),
  '<': (a, b) => Number(a) < Number(b),
  '+': (a, b) => Number(a) + Number(b),
  '*': (a, b) => Number(a) * Number(b),
};

export function operate(operator: string, operands: Value[]): Value {
  const work = own(OPERATORS, operator);
  if (!work || !operands.every((operand) => operand.kind === 'scalar')) return unknown(...operands);
  return scalar(work(operands[0]?.value ?? null, operands[1]?.value ?? null), ...operands);
}
