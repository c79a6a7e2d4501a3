import { accessIn } from '../../drivers/grants-access.ts';
import { credited } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { only } from '../../model/differences.ts';
import type { NewEntry } from '../../model/history.ts';
import { coversOf, describeCovers, type Hold } from '../../model/holds.ts';
import { timeOf } from '../../model/records.ts';
import type { Operation, ResourceRecord } from '../../model/resource-record.ts';

// How a request to undo ends, whether the reconciler carries it out or a rollout's step meets it.

type Entry = Omit<NewEntry, 'stack' | 'address'>;

/** What of the last heal the undo is about. */
export function toUndo({ undoing, lastWrite }: Operation): Change[] {
  const { changes = [] } = lastWrite ?? {};
  return undoing?.only ? only(changes, undoing.only) : changes;
}

/** The hold that follows the undo which has been asked for, if one has. */
export function holdOfUndo(
  { type, operation }: ResourceRecord,
  now: number,
  restored = toUndo(operation),
): Hold | undefined {
  const { undoing } = operation;
  if (!undoing) return undefined;
  const { by, at: since, reason = 'the last heal was undone' } = undoing;
  // It can have been held up past its end. What it has put back is then asked about.
  const until = timeOf(Math.max(Date.parse(undoing.until), now));
  return { kind: 'hold', covers: coversOf(restored, accessIn(type)), by, reason, since, until };
}

export const undoneEntry = ({ operation }: ResourceRecord, hold: Hold): Entry => ({
  kind: 'undone',
  actor: hold.by,
  message: `the last heal is undone, and ${describeCovers(hold)} is held until ${hold.until}`,
  changes: credited(toUndo(operation), operation.lastWrite?.traces),
});

export const undoFailed = (actor: string, why: string): Entry => ({
  kind: 'failed',
  actor,
  message: `the undo failed: ${why}`,
});
