import { type Alert, alertId, choicesIn, type Verdict, verdictsFor } from './alert.ts';
import type { Change } from './change.ts';
import type { Author } from './cloudtrail.ts';
import { isDeletion } from './decide.ts';
import { isKnownAfterApply, isWithheld } from './definition.ts';
import { differencesOf } from './differences.ts';
import { isObject, type Json } from './json.ts';
import { attributeAt, type Named, withOrigin } from './origin.ts';
import type { Step, Summary } from './plan.ts';
import { isConcealed, MASK } from './secrets.ts';

// Words for people, shared by the command line and the notices.

export const UNKNOWN_VALUE = '(known after apply)';

/** Users' text stays text: nothing in it may move a cursor, start a line or reorder what follows. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export function describeValue(value: Json | undefined): string {
  if (value === undefined) return '(none)';
  if (isWithheld(value)) return '(withheld)';
  if (isKnownAfterApply(value)) return UNKNOWN_VALUE;
  if (typeof value === 'string' && isConcealed(value)) return MASK;
  if (Array.isArray(value)) return `[${value.map(describeValue).join(', ')}]`;
  if (!isObject(value)) return printable(JSON.stringify(value));
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${printable(key)}: ${describeValue(member)}`).join(', ')}}`;
}

/** What happened to the resource: from what was declared to what is there. */
export const describeDrift = (change: Change): string[] => driftLines(change, {});

function driftLines(change: Change, names: Named): string[] {
  if (isDeletion(change)) return ['the resource was deleted'];
  const { desired, actual, missing, extra } = change;
  const lines = describeMove(nameOf(change, names), { from: desired, to: actual, added: extra, removed: missing });
  return change.undeclared ? lines.map((line) => `${line} (undeclared)`) : lines;
}

/** What Setpoint does about it: the same, the other way round. */
export const describeFix = (change: Change): string[] => fixLines(change, {});

function fixLines(change: Change, names: Named): string[] {
  if (isDeletion(change)) return ['created again'];
  const { desired, actual, missing, extra } = change;
  const lines = describeMove(nameOf(change, names), { from: actual, to: desired, added: missing, removed: extra });
  return change.undeclared ? lines.map((line) => `${line} (undeclared, back to its baseline)`) : lines;
}

type Shown = Named & { changes?: Change[]; actor?: string | null };

/** Either of those for each change, with the attribute that its owner knows it by, and with its author unless `actor` made all. */
export const describeAll = (about: Shown, as: 'drift' | 'fix' = 'drift'): string[] => describeEach(about, as).flat();

function describeEach(about: Shown, as: 'drift' | 'fix'): string[][] {
  const { changes = [], actor } = about;
  const isAllSaid = changes.every(({ actors }) => !actors) || changes.every(({ actors }) => actors?.join() === actor);
  return changes.map((change) => {
    const by = isAllSaid ? '' : printable(`, changed by ${change.actors?.join(' and ') ?? 'someone who is not known'}`);
    return (as === 'fix' ? fixLines : driftLines)(change, about).map((line) => line + by);
  });
}

/** The lines of one of several things that `--only` picks from. */
const numbered = (lines: string[], at: number): string[] =>
  lines.map((line, index) => `${index === 0 ? `${at + 1}.` : ' '.repeat(`${at + 1}.`.length)} ${line}`);

/** Differences that `--only` picks from, numbered where there are several. */
export function describeNumbered(about: Shown): string[] {
  const each = describeEach(about, 'drift');
  return each.flatMap((lines, at) => (each.length > 1 ? numbered(lines, at) : lines));
}

export function describeDifferences(alert: Alert): string[] {
  const about = { ...alert, actor: alert.authors[0]?.actor, changes: differencesOf(alert.changes) };
  return (choicesIn(alert) > 1 ? describeNumbered : describeAll)(about);
}

function nameOf({ path }: Change, names: Named): string {
  const attribute = attributeAt(names, path);
  return printable(attribute ? `${path.join('.')} (${attribute})` : path.join('.'));
}

function describeMove(name: string, move: { from?: Json; to?: Json; added?: Json[]; removed?: Json[] }): string[] {
  const members = [
    ...(move.added ?? []).map((member) => `${name}: + ${describeValue(member)}`),
    ...(move.removed ?? []).map((member) => `${name}: - ${describeValue(member)}`),
  ];
  return members.length > 0 ? members : [`${name}: ${describeValue(move.from)} → ${describeValue(move.to)}`];
}

export function describeAuthor({ actor, via, sourceIp, call, time }: Author): string {
  const origin = via ? ` through ${via}` : sourceIp ? ` from ${sourceIp}` : '';
  return printable(`${actor}${origin} (${call}, ${time})`);
}

const DECISIONS: Record<Verdict, [flags: string, meaning: string]> = {
  approve: ['', ''],
  reject: ['', 'Leaves things as they are.'],
  accept: ['', 'Keeps the live values, until a bundle changes them.'],
  snooze: [' --for 2h', 'Holds just this, then asks again.'],
};

/** What the address and the changes of a step do not say. */
export function notesOn(step: Step): string[] {
  const { action, id, name, renamedFrom, follows, retains, removes, givesToHosts, declares = [] } = step;
  const label = removes === 'leftover' ? 'left over from a replacement: ' : action === 'replace' ? 'old: ' : '';
  return [
    id && id !== name && action !== 'change' && `${label}${id}`,
    renamedFrom && `renamed from ${renamedFrom}`,
    follows?.length && `follows ${follows.join(', ')}`,
    givesToHosts && `now declared by ${Object.values(givesToHosts).join(', ')}, and left in place there`,
    retains && (action === 'replace' ? 'the old one is left running' : 'no longer tracked, and left running'),
    ...declares.flatMap(describeFix).map((line) => `declared, and not written now: ${line}`),
  ].filter((note) => typeof note === 'string');
}

/** The same, for a list in which a step goes by its address: a removal's need not be that of what it removes. */
export function identityOfStep(step: Step): string[] {
  const { action, id, name } = step;
  const names = action === 'replace' ? [id && `old: ${id}`, name && `new: ${name}`] : [name];
  const notes = notesOn(action === 'replace' ? { ...step, id: undefined } : step);
  return [...names.filter((text) => text !== undefined), ...notes].map(printable);
}

const MAX_STEPS_DESCRIBED = 20;

export function describeAlert(alert: Alert): string[] {
  const id = alertId(alert);
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  // Or an uploader could hide one step from the approver behind twenty others.
  const steps = alert.steps?.filter(({ needsApproval }, index) => needsApproval || index < MAX_STEPS_DESCRIBED) ?? [];
  const more = (alert.members ? Object.keys(alert.members).length : (alert.steps?.length ?? 0)) - steps.length;
  const stepLines = (step: Step): string[] => {
    const { action, needsApproval } = step;
    const address = withOrigin(step.address, step.origin);
    if (alert.kind !== 'plan') return [printable(address), ...indented(describeAll(step))];
    return [
      printable(`${action === 'none' ? 'record' : action} ${address}${needsApproval ? `: ${needsApproval}` : ''}`),
      ...indented([...describeAll(step, 'fix'), ...identityOfStep(step).map((note) => `# ${note}`)]),
    ];
  };
  const by =
    alert.authors.length > 0 ? alert.authors.map(describeAuthor) : [printable(alert.requestedBy ?? 'not known')];
  const commands = verdictsFor(alert).map((verdict) => {
    const movesBaseline = verdict === 'accept' && alert.changes.every(({ undeclared }) => undeclared);
    const [flags, meaning] = movesBaseline ? ['', 'Makes the live values the baseline.'] : DECISIONS[verdict];
    return `${`setpoint ${verdict} ${id}${flags}`.padEnd(id.length + 26)} # ${meaning || alert.effect}`;
  });
  const some = verdictsFor(alert).filter((verdict) => verdict === 'approve' || verdict === 'accept');
  const inPart =
    choicesIn(alert) > 1 && some.length > 0
      ? [`To ${some.join(' or ')} only some, add --only with their numbers, such as --only 2.`]
      : [];
  return [
    `Alert ${id} (${alert.kind}): ${printable(withOrigin(alert.address, alert.origin))}`,
    ...indented([
      ...describeDifferences(alert),
      ...steps.flatMap((step, at) => (choicesIn(alert) > 1 ? numbered(stepLines(step), at) : stepLines(step))),
      ...(more > 0 ? [`and ${more} more`] : []),
      ...by.map((author) => `By:       ${author}`),
      `Why ask:  ${printable(alert.reason)}`,
      `Expires:  ${alert.expiresAt}, without acting`,
      'Decide:',
      ...indented([...commands, ...inPart]),
    ]),
  ];
}

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

const ALWAYS_COUNTED = ['add', 'change', 'destroy'];

const DONE: Record<keyof Summary, string> = {
  add: 'added',
  change: 'changed',
  replace: 'replaced',
  destroy: 'destroyed',
  adopt: 'adopted',
  rename: 'renamed',
  forget: 'forgotten',
};

/** `1 to add, 0 to change, 0 to destroy`, or once done `1 added, 0 changed, 0 destroyed`. */
export const describeSummary = (summary: Summary, tense: 'planned' | 'done'): string =>
  (Object.keys(DONE) as (keyof Summary)[])
    .filter((action) => summary[action] > 0 || ALWAYS_COUNTED.includes(action))
    .map((action) => `${summary[action]} ${tense === 'done' ? DONE[action] : `to ${action}`}`)
    .join(', ');
