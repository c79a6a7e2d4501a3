import type { Change } from '../../model/change.ts';
import { isDeletion } from '../../model/decide.ts';
import { isKnownAfterApply } from '../../model/definition.ts';
import { describeAll, describeValue, identityOfStep, printable } from '../../model/describe.ts';
import { FIXES, type HistoryEntry } from '../../model/history.ts';
import { isObject, type Json, type Properties } from '../../model/json.ts';
import { attributeAt, type Named, nameIn, type Origin } from '../../model/origin.ts';
import { SETTINGS, type Step } from '../../model/plan.ts';
import type { Difference, Entry, Gist, State, StepDetail } from '../api.ts';

// Values as text. Every scalar goes through `describeValue`, as on the command line, which is what masks a secret.

const LONGEST_ON_ONE_LINE = 48;
const LONGEST_GIST = 200;
const LINES_IN_A_LIST = 3;
const LINES_IN_A_TIMELINE = 8;

const under = (first: string, lines: string[]): string[] =>
  lines.map((line, index) => (index === 0 ? first : ' '.repeat(first.length)) + line);

function linesOf(value: Json | undefined): string[] {
  const whole = describeValue(value);
  if (whole.length <= LONGEST_ON_ONE_LINE || isKnownAfterApply(value)) return [whole];
  if (Array.isArray(value)) return membersOf(value);
  if (!isObject(value)) return [whole];
  return Object.entries(value).flatMap(([key, member]) => {
    const lines = linesOf(member);
    const isInline = lines.length === 1 && lines[0] === describeValue(member);
    return isInline ? `${printable(key)}: ${lines[0]}` : [`${printable(key)}:`, ...under('  ', lines)];
  });
}

/** Not YAML's dash, which in a difference reads as a removal. */
const membersOf = (members: Json[]): string[] => members.flatMap((member) => under('• ', linesOf(member)));

const textOf = (value: Json | undefined): string | undefined =>
  value === undefined ? undefined : linesOf(value).join('\n');

export const originOf = ({ origin }: { origin?: Origin }): string | undefined =>
  origin && printable(nameIn(origin) ?? '');

export function differenceOf(change: Change, names: Named = {}): Difference {
  const { path, desired, actual, missing = [], extra = [], replaces, harm, actors } = change;
  const warnings = [replaces && 'only a new resource can have the declared value', harm].filter(
    (warning) => warning !== undefined,
  );
  if (isDeletion(change))
    return { path: 'The resource', declared: 'exists', live: 'deleted', isPartial: false, warnings, actors };
  const isPartial = missing.length + extra.length > 0;
  const [declared, live] = isPartial
    ? [missing, extra].map((members) => membersOf(members).join('\n') || undefined)
    : [desired, actual].map(textOf);
  const attribute = attributeAt(names, path);
  return {
    path: printable(path.join('.')),
    attribute: attribute && printable(attribute),
    declared,
    live,
    isPartial,
    isUndeclared: change.undeclared,
    warnings,
    actors,
  };
}

type Differing = Named & { changes: Change[] };

export const differencesOf = (about: Differing): Difference[] =>
  about.changes.map((change) => differenceOf(change, about));

export const valuesOf = (properties: Properties): State['values'] =>
  Object.fromEntries(
    Object.entries(properties).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, linesOf(value).join('\n')]],
    ),
  );

/**
 * The first few lines, and one more for each author who would be missing from those. `actors` are taken for the authors
 * where no change names its own.
 */
export function gistOf(about: Named & { changes?: Change[] }, actors: string[], inTimeline?: 'drift' | 'fix'): Gist {
  const { changes = [] } = about;
  const named = [...new Set(changes.flatMap((change) => change.actors ?? []))];
  const isAllSaid = named.length === 0 || changes.every((change) => change.actors?.join() === actors.join());
  const all = changes.flatMap((change) =>
    describeAll({ ...(inTimeline && about), changes: [{ ...change, actors: undefined }] }, inTimeline).map((text) => ({
      text: !inTimeline && text.length > LONGEST_GIST ? `${text.slice(0, LONGEST_GIST)}…` : text,
      actors: isAllSaid ? undefined : (change.actors ?? []),
    })),
  );
  const firstOfEach = named.map((actor) => all.find((line) => line.actors?.includes(actor)));
  const most = inTimeline ? LINES_IN_A_TIMELINE : LINES_IN_A_LIST;
  const lines = all.filter((line, place) => place < most || firstOfEach.includes(line));
  return { lines, leftOut: all.length - lines.length, actors: named.length > 0 ? named : actors };
}

export const stepDetailOf = (step: Step): StepDetail => ({
  address: step.address,
  origin: originOf(step),
  type: step.type,
  action: step.action,
  hasRecord: step.action !== 'add' && !step.removes && step.type !== SETTINGS,
  notes: identityOfStep(step),
  needsApproval: step.needsApproval,
  differences: differencesOf(step),
});

export function entryOf(entry: HistoryEntry): Entry {
  const { id, time, address, kind, actor, message, alert } = entry;
  const gist = gistOf(entry, actor ? [actor] : [], FIXES.includes(kind) ? 'fix' : 'drift');
  return { id, time, address, origin: originOf(entry), kind, actor, message, alert, gist };
}
