import { authorsOf, type ChangeEvent } from '../../model/attribution.ts';
import { isNewlyRead } from '../../model/baseline.ts';
import { newsIn } from '../../model/brakes.ts';
import type { Change } from '../../model/change.ts';
import { changeDigest } from '../../model/differences.ts';
import { intendedAt } from '../../model/intended.ts';
import { stableText } from '../../model/json.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { isStateAwaited } from '../../model/terraform-apply.ts';
import type { Engine, Reader } from '../engine.ts';
import { movedBaseline, showsAnother, toStore } from '../resource/baseline.ts';
import type { Reading } from '../resource/compare.ts';
import { holdOn } from '../resource/deployment.ts';
import type { RecordWriter } from '../resource/lease.ts';
import type { Assessment, Traced } from './decide.ts';

// The baseline between deployments: a look takes the first one, completes it, and moves it for what was intended.

/** The reading with its baseline moved. Undefined where it stays as it is. */
export async function withBaselineMoved(
  reader: Reader,
  record: ResourceRecord,
  traced: Traced,
  events: ChangeEvent[],
): Promise<Reading | undefined> {
  const { driver, declared, observation, context, baseline: before, changes, traces } = traced;
  if (observation.kind !== 'present' || !context || context.stack.lock) return undefined;
  const [{ live }, { stack, claims }, { drift, operation }] = [observation, context, record];
  if (showsAnother(reader, driver, record.observed, live)) return undefined;

  const undeclared = changes.filter((change) => change.undeclared);
  const news = newsIn(events, operation.lastWrite);
  const times = new Map(
    undeclared.map((it) => [it, before && intendedAt(it, news, { stack, baseline: before, drift })]),
  );
  const known = drift.changes.map(changeDigest);
  const isNobodys = (change: Change): boolean =>
    !known.includes(changeDigest(change)) && !authorsOf([change], traces).complete;
  const taken = undeclared.filter(
    (change) => times.get(change) || (before && isNewlyRead(driver.rules, before, change) && isNobodys(change)),
  );
  const baseline = movedBaseline({ driver, desired: declared, live, claims }, before, { drift: changes, taken }, times);
  if (stableText(baseline) === stableText(before)) return undefined;
  // A deployment that has yet to be followed may declare the value, and only its template or state says whether that is secret.
  if ([...times.values()].some((time) => time && isStateAwaited(stack, time, reader.clock.now()))) return undefined;
  const hold = await holdOn(reader, stack, record.logicalId);
  // A first baseline waits only for one that is under way, or a stack that is stuck would never be watched.
  if (hold && (before || (hold.kind === 'wait' && !hold.isBehind))) return undefined;
  return { ...traced, baseline, isBaselineMoved: true };
}

/** Has the record's next write take along a baseline that has moved. */
export async function noteBaseline({ vault }: Engine, writer: RecordWriter, assessment: Assessment): Promise<void> {
  const { baseline, isBaselineMoved, wait, awaitsState, observation, concealer } = assessment;
  // One setting's move must not wait for another's event, which would then wait for it in turn.
  const mayMove = !wait || (awaitsState && writer.record.observed.baseline);
  if (!baseline || !isBaselineMoved || !mayMove || observation.kind === 'unknown') return;
  writer.note('observed', { baseline: await toStore(vault, writer.record.observed, baseline, concealer.secret) });
}
