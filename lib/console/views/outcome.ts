import { describeAccepted } from '../../control-plane/accepted.ts';
import { type Alert, alertId, episodeOf } from '../../model/alert.ts';
import type { Change } from '../../model/change.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { overlaps } from '../../model/paths.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { AlertDetail } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';

// What has come of an alert since it was decided.

type Outcome = Pick<AlertDetail, 'differsAgain' | 'successor' | 'snoozedUntil' | 'edit' | 'overtakenAt'>;

const touch = (these: Change[] = [], those: Change[] = []): boolean =>
  these.some((one) => those.some((other) => overlaps(one.path, other.path)));

/** The resource's history from the decision on. */
const entriesSince = ({ lasting, plane }: Mirror, alert: Alert, record?: ResourceRecord): Promise<HistoryEntry[]> =>
  lasting.get(
    `since ${alert.episode} ${record?.version}`,
    () => plane.ledger.history(alert.address, { since: alert.decision?.at }),
    () => Infinity,
  );

/** Whatever has put other values in the place of those that were accepted. */
const overtakerIn = (entries: HistoryEntry[], { episode, changes }: Alert): HistoryEntry | undefined =>
  entries.find(
    (entry) =>
      ['accepted', 'updated', 'replaced'].includes(entry.kind) &&
      episodeOf(entry.alert ?? '') !== episode &&
      touch(entry.changes, changes),
  );

export async function outcomeOf(mirror: Mirror, alert: Alert, record: ResourceRecord | undefined): Promise<Outcome> {
  const { end, episode, changes } = alert;
  const entries = end === 'accepted' || end === 'snoozed' ? await entriesSince(mirror, alert, record) : [];
  const overtakenAt = end === 'accepted' ? overtakerIn(entries, alert)?.time : undefined;
  // Only its entry keeps the end of a snooze that has passed.
  const snoozed = entries.find((entry) => entry.kind === 'snoozed' && episodeOf(entry.alert ?? '') === episode);
  const successor = end && (await mirror.alerts()).find((other) => other.episode === record?.drift.alert);
  return {
    differsAgain: end === 'approved' && touch(record?.drift.changes, changes),
    successor: successor && successor.episode !== episode ? alertId(successor) : undefined,
    snoozedUntil: snoozed?.message.match(/until (\S+Z)/)?.[1],
    edit: end === 'accepted' && !overtakenAt ? describeAccepted(alert).join('\n') : undefined,
    overtakenAt,
  };
}
