import { authorsOf, type ChangeEvent, trace } from './attribution.ts';
import type { Baseline } from './baseline.ts';
import type { Change } from './change.ts';
import type { Author } from './cloudtrail.ts';
import { secondOf } from './cloudtrail.ts';
import { isAws, isDeployer } from './decide.ts';
import { changeDigest } from './differences.ts';
import { own } from './json.ts';
import type { Drift } from './resource-record.ts';
import { leavesOf } from './secrets.ts';
import { isInState, isWithinGrace, type Stack } from './terraform-apply.ts';

// Whose changes to an undeclared setting move its baseline instead of being drift. What moves it is never seen again, so
// this takes better evidence than naming an author does.

function deploys(stack: Stack, author: Author, { extra = [] }: Change): boolean {
  const { settings, follows } = stack;
  if (settings.mode !== 'guard') return false;
  if (isDeployer(settings, author)) return true;
  // The event does not say which stack it is, and any stack can attach something to another's resource.
  if (!follows || extra.length > 0) return false;
  if (!follows.state) return author.via === 'cloudformation.amazonaws.com';
  // Any caller can say that it is Terraform, so a state must have come soon after.
  return isInState(stack, author) && isWithinGrace(settings, author.time, Date.parse(follows.state.writtenAt));
}

/** A call that can change any property must hold the value. Otherwise it would account for every switch and removal. */
function tellsOf(event: ChangeEvent, change: Change): boolean {
  const { actual = null, missing = [], extra = [] } = change;
  const members = [...missing, ...extra];
  const holdsValue = leavesOf(members.length > 0 ? members : actual).some((text) => event.values.includes(text));
  return (event.properties !== undefined || holdsValue) && trace([change], [], [event]).some(({ certain }) => certain);
}

/**
 * Whether a call can have made the difference. One from before the baseline was set is in it already, and one from after
 * the difference was seen has only sent its value again.
 */
function isInTime({ author }: ChangeEvent, change: Change, { since = '', movedAt }: Baseline, drift: Drift): boolean {
  const from = own(movedAt, change.path.join('.')) ?? since;
  const until = own(drift.firstSeen, changeDigest(change)) ?? author.time;
  return secondOf(from) <= secondOf(author.time) && secondOf(author.time) <= secondOf(until);
}

const authorsBy = (change: Change, { traces = [] }: Drift, events: ChangeEvent[]): ReturnType<typeof authorsOf> =>
  authorsOf([change], trace([change], traces, events));

/** When the change was made, if an event tells of all of it: one of these, or one that came while a state was awaited. */
export function toldAt(change: Change, events: ChangeEvent[], baseline: Baseline, drift: Drift): string | undefined {
  const telling = events.filter((event) => tellsOf(event, change) && isInTime(event, change, baseline, drift));
  if (telling.length === 0) return own(drift.told, changeDigest(change));
  const times = telling.map(({ author }) => author.time).sort();
  return authorsBy(change, drift, telling).complete ? times.at(-1) : undefined;
}

/** When a deployer or AWS made this change, if these events and the `drift` on record show that nobody else had a part in it. */
export function intendedAt(
  change: Change,
  events: ChangeEvent[],
  { stack, baseline, drift }: { stack: Stack; baseline: Baseline; drift: Drift },
): string | undefined {
  const time = toldAt(change, events, baseline, drift);
  const { authors } = time ? authorsBy(change, drift, events) : { authors: [] };
  const isIntended = authors.length > 0 && authors.every((author) => isAws(author) || deploys(stack, author, change));
  return isIntended ? time : undefined;
}

/** `firstSeen` for the drift that these changes are from now on. */
export function firstSeenAfter({ firstSeen }: Drift, changes: Change[], now: string): Drift['firstSeen'] {
  const digests = changes.filter(({ undeclared }) => undeclared).map(changeDigest);
  return digests.length > 0 ? Object.fromEntries(digests.map((one) => [one, own(firstSeen, one) ?? now])) : undefined;
}
