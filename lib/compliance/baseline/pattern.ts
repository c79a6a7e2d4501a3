import { asList, isObject, type Json } from '../../model/json.ts';
import { asText, asTexts, isOn } from '../../model/values.ts';

// The words in which a control says, as data, what a resource must look like. `match.ts` interprets them.

export type Scalar = string | number | boolean;

export interface ValueTest {
  /** It is given undefined for a value that is left out and has no default. Any scalar may come as text. */
  holds(value: Json | undefined): boolean;
  /** What is wrong with a value, to follow its path in a message. */
  fault(value: Json | undefined): string;
  /** A value that passes, where one would do for every resource. */
  passing?(value: Json | undefined): Json;
  /** The values that it names, which a test holds against those that the schema allows. */
  names?: Scalar[];
  /** It asks only how many members there are, so their values need not be known. */
  onlyCounts?: true;
}

export interface ListTest {
  members: 'each' | 'some';
  pattern: Pattern;
  /** The members that are looked at. */
  where?: Pattern;
}

export type Test = ValueTest | ListTest;

/**
 * What must all hold, by path. A path is dotted, and `List[key]` is the `Value` of the member with that `Key`.
 * Of a list of patterns, one must hold, and the first gives the edit.
 */
export type Pattern = { [path: string]: Scalar | Test | Test[] } | Pattern[];

export const stepsOf = (path: string): string[] => path.match(/\[[^\]]+\]|[^.[]+/g) ?? [];

/** The key that a step picks from a list of keys and values, if it is such a step. */
export const keyIn = (step: string): string | undefined => (step.startsWith('[') ? step.slice(1, -1) : undefined);

const isEmpty = (value: Json | undefined): boolean =>
  isObject(value) ? Object.keys(value).length === 0 : asList(value).length === 0 || value === '';

const stated = (value: Json | undefined): string => (isEmpty(value) ? 'is not set' : `is ${asText(value)}`);

const isAmong = (values: Scalar[], value: Json | undefined): boolean =>
  values.some((one) => String(one).toLowerCase() === asText(value).toLowerCase());

/** What a bare value in a pattern means. A switch that is left out is off. */
export const is = (wanted: Scalar): ValueTest => ({
  holds: (value) => (typeof wanted === 'boolean' ? isOn(value) === wanted : isAmong([wanted], value)),
  fault: (value) => (typeof wanted === 'boolean' ? `is ${wanted ? 'off' : 'on'}` : stated(value)),
  passing: () => wanted,
  names: [wanted],
});

/** The first is the one that an edit sets. */
export const oneOf = (first: Scalar, ...others: Scalar[]): ValueTest => ({
  holds: (value) => isAmong([first, ...others], value),
  fault: stated,
  passing: () => first,
  names: [first, ...others],
});

export const noneOf = (...values: Scalar[]): ValueTest => ({
  holds: (value) => !isAmong(values, value),
  fault: stated,
  names: values,
});

export const like = (form: RegExp): ValueTest => ({ holds: (value) => form.test(asText(value)), fault: stated });

export const unlike = (form: RegExp): ValueTest => ({ holds: (value) => !form.test(asText(value)), fault: stated });

export const atLeast = (least: number): ValueTest => ({
  holds: (value) => Number(asText(value)) >= least,
  fault: stated,
  passing: () => least,
});

export const SET: ValueTest = { holds: (value) => !isEmpty(value), fault: () => 'is not set', onlyCounts: true };

export const UNSET: ValueTest = { holds: isEmpty, fault: () => 'is set', onlyCounts: true };

export const hasAtLeast = (count: number): ValueTest => ({
  holds: (value) => asList(value).length >= count,
  fault: (value) => `has ${asList(value).length || 'none'}`,
  onlyCounts: true,
});

/** For a list of words. An edit keeps those that it has. */
export function includes(...words: string[]): ValueTest {
  const missingFrom = (value: Json | undefined): string[] => words.filter((word) => !isAmong(asTexts(value), word));
  return {
    holds: (value) => missingFrom(value).length === 0,
    fault: (value) => `lacks ${missingFrom(value).join(', ')}`,
    passing: (value) => [...asTexts(value), ...missingFrom(value)],
    names: words,
  };
}

export const each = (pattern: Pattern, where?: Pattern): ListTest => ({ members: 'each', pattern, where });

export const some = (pattern: Pattern): ListTest => ({ members: 'some', pattern });

/** Each path of a pattern that is not a list of them, with each of its tests. */
export const testsIn = (pattern: Exclude<Pattern, Pattern[]>): [path: string, test: Test][] =>
  Object.entries(pattern).flatMap(([path, given]) =>
    asList(given).map((test): [string, Test] => [path, typeof test === 'object' ? test : is(test)]),
  );
