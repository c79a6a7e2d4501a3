import { settingAt } from '../../codify/settings.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { type Alert, alertId, decidedIn, episodeOf } from '../../model/alert.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { digestsOf, only } from '../../model/differences.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { acceptancesOf } from '../../model/in-force.ts';
import { stableText } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import { isAhead } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { AlertDetail } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';

// What has come of an alert since it was decided.

type Outcome = Pick<AlertDetail, 'differsAgain' | 'successor' | 'snoozedUntil' | 'isOvertaken' | 'canCodify'>;

/** Of a list, only the members that were decided count. Its others can be held, or still be waiting. */
function isAboutTheSame(decided: Change, other: Change): boolean {
  const members = [...(decided.missing ?? []), ...(decided.extra ?? [])].map(stableText);
  const others = [...(other.missing ?? []), ...(other.extra ?? [])].map(stableText);
  const isOfMembers = members.length > 0 && others.length > 0;
  return overlaps(decided.path, other.path) && (!isOfMembers || others.some((member) => members.includes(member)));
}

const touch = (decided: Change[], others: Change[] = []): boolean =>
  decided.some((one) => others.some((other) => isAboutTheSame(one, other)));

function isStillAccepted(record: ResourceRecord, change: Change): boolean {
  const own = acceptancesOf(record).filter(({ path }) => path[0] === propertyOf(change));
  if (!change.undeclared) return own.some(({ undeclared, releasedBy }) => !undeclared && !releasedBy);
  const baseline = settingAt(rulesOfHost(record.type), record.observed.baseline?.properties ?? {}, change.path);
  return change.extra ? own.length > 0 : stableText(baseline) === stableText(change.actual);
}

/** The resource's history from the decision on. */
const entriesSince = ({ lasting, plane }: Mirror, alert: Alert, record?: ResourceRecord): Promise<HistoryEntry[]> =>
  lasting.get(
    `since ${alert.episode} ${record?.version}`,
    () => plane.ledger.history(alert.address, { since: alert.decision?.at }),
    () => Infinity,
  );

async function isOvertaken(mirror: Mirror, alert: Alert, record: ResourceRecord): Promise<boolean> {
  const accepted = decidedIn(alert);
  if (!accepted.some((change) => isStillAccepted(record, change))) return true;
  return (await entriesSince(mirror, alert, record)).some(
    (entry) =>
      entry.kind === 'accepted' && episodeOf(entry.alert ?? '') !== alert.episode && touch(accepted, entry.changes),
  );
}

export async function outcomeOf(mirror: Mirror, alert: Alert, record: ResourceRecord | undefined): Promise<Outcome> {
  const { end, episode, kind, address, decision, changes } = alert;
  const drift = record?.drift.changes ?? [];
  const isNext = (other: Alert): boolean =>
    other.episode !== episode && other.address === address && (record !== undefined || other.kind === kind);
  const successor = end && kind !== 'plan' ? (await mirror.alerts()).find(isNext) : undefined;
  const isStillKept = end === 'accepted' && record !== undefined && !(await isOvertaken(mirror, alert, record));
  const isStillLive = end !== 'approved' && end !== 'resolved' && only(drift, changes.flatMap(digestsOf)).length > 0;
  const isCutShort =
    isAhead(decision?.until, mirror.plane.clock.now()) &&
    !record?.holds?.some(({ until }) => until === decision?.until);
  return {
    differsAgain: end === 'approved' && touch(decidedIn(alert), drift),
    successor: successor && alertId(successor),
    snoozedUntil: decision?.until,
    isOvertaken: end === 'accepted' ? !isStillKept : isCutShort,
    canCodify: end === 'accepted' ? isStillKept : isStillLive && (end !== undefined || decision?.verdict !== 'approve'),
  };
}
