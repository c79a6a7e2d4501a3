import { type Json, sortedSet } from '../model/json.ts';
import { nativeProviders } from './index.ts';

export interface ChangePattern {
  detailType: string[];
  detail: Record<string, Json>;
}

/** EventBridge's default quota on the length of a rule's pattern. */
const MAX_CHARACTERS = 2048;

const DETAIL_TYPES = ['AWS API Call via CloudTrail', 'AWS Service Event via CloudTrail'];

type Clause = { eventSource: string[]; eventName: Json[] };

function patternOf(clauses: Clause[]): ChangePattern {
  // `$or` needs at least two alternatives.
  const calls = clauses.length === 1 ? clauses[0] : { $or: clauses };
  return { detailType: DETAIL_TYPES, detail: { errorCode: [{ exists: false }], ...calls } };
}

function fits(clauses: Clause[]): boolean {
  const { detailType, detail } = patternOf(clauses);
  return JSON.stringify({ 'detail-type': detailType, detail }).length < MAX_CHARACTERS;
}

function withCall(clauses: Clause[], source: string, name: Json): Clause[] {
  const last = clauses.at(-1);
  return last?.eventSource[0] === source
    ? [...clauses.slice(0, -1), { ...last, eventName: [...last.eventName, name] }]
    : [...clauses, { eventSource: [source], eventName: [name] }];
}

export function changePatterns(_options: { genericServices?: readonly string[] } = {}): ChangePattern[] {
  const tables = nativeProviders.flatMap(({ events }) => events ?? []);
  const rules: Clause[][] = [];
  for (const source of sortedSet(tables.map((table) => table.source))) {
    const own = tables.filter((table) => table.source === source);
    const calls = sortedSet(own.flatMap((table) => Object.keys(table.calls)));
    const names = own.some((table) => table.versioned)
      ? calls
          .filter((call) => !calls.some((other) => other !== call && call.startsWith(other)))
          .map((prefix) => ({ prefix }))
      : calls;
    for (const name of names) {
      const grown = withCall(rules.at(-1) ?? [], source, name);
      if (rules.length > 0 && fits(grown)) rules[rules.length - 1] = grown;
      else rules.push(withCall([], source, name));
    }
  }
  return rules.map(patternOf);
}
