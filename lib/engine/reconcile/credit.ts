import { addressOf } from '../../model/address.ts';
import { authorsOf, type ChangeEvent, credited, creditedWith, trace } from '../../model/attribution.ts';
import { secondOf } from '../../model/cloudtrail.ts';
import { stableText } from '../../model/json.ts';
import type { Engine } from '../engine.ts';
import { isLeased, type RecordWriter } from '../resource/lease.ts';

/** A heal does not wait for its authors. An event that comes after it gives its history entry the one that it lacked. */
export async function creditLastHeal(
  { ledger, clock }: Engine,
  writer: RecordWriter,
  events: ChangeEvent[],
): Promise<void> {
  const { stack, logicalId, operation } = writer.record;
  const { lastWrite, heals = [], undid } = operation;
  if (lastWrite?.stage !== 'confirmed' || !lastWrite.eventIds || isLeased(writer.record, clock.now())) return;
  const { at, changes, traces: known = [] } = lastWrite;
  if (authorsOf(changes, known).complete) return;
  // The same change can have been made and healed before.
  const since = heals.at(-2) ?? operation.step?.since;
  const isInTime = ({ author: { time } }: ChangeEvent): boolean =>
    secondOf(since) <= secondOf(time) && secondOf(time) <= secondOf(at);
  const traces = trace(changes, known, events.filter(isInTime));
  const [actorsBefore, actors] = [known, traces].map((some) => credited(changes, some).map((change) => change.actors));
  if (stableText(actors) === stableText(actorsBefore)) return;

  const all = creditedWith(changes, traces).map(({ actor }) => actor);
  const [actor, healedAt = at] = [all[0], heals.at(-1)];
  const entries = await ledger.history(addressOf(stack, logicalId), { since: at });
  const healed = entries.find(({ kind }) => kind === 'healed');
  writer.note('operation', { lastWrite: { ...lastWrite, actor, traces }, undid: { ...undid, [healedAt]: all } });
  await writer.save({}, (transaction) => {
    if (healed)
      transaction.putEntry({ ...healed, actor: actor ?? null, changes: credited(healed.changes ?? [], traces) });
  });
}
