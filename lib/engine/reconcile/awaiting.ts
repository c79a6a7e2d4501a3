import { authorsOf, type ChangeEvent } from '../../model/attribution.ts';
import { newsIn } from '../../model/brakes.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { changeDigest } from '../../model/differences.ts';
import { toldAt } from '../../model/intended.ts';
import { digestOf, orNone, sortedSet } from '../../model/json.ts';
import { applies, isNotTaken } from '../../model/terraform-apply.ts';
import type { RecordWriter } from '../resource/lease.ts';
import type { Assessment } from './decide.ts';
import { type Outcome, outcomeOf } from './record.ts';

/**
 * What a look leaves on record while it waits for Terraform's state: who has made each change, which decides what of
 * that state is believed. It leaves no new value, since only the state says whether one is secret.
 */
export async function awaitState(
  writer: RecordWriter,
  assessment: Assessment,
  events: ChangeEvent[],
): Promise<Outcome> {
  const { changes, traces, context, driver, wait, baseline } = assessment;
  const { drift, declared, status, operation } = writer.record;
  const stack = context?.stack;
  const applied = changes.filter((change) =>
    authorsOf([change], traces).authors.some((author) => stack && applies(stack, author)),
  );
  const isAnew = (change: Change): boolean => propertyOf(change) === driver.provider.incarnation;
  const isAccepted = (change: Change): boolean => Object.hasOwn(declared.accepted ?? {}, propertyOf(change));
  const known = drift.changes.map(changeDigest);
  // The baseline moves once the state has been followed, and by then these events may be gone, or come one by one.
  const told = applied.flatMap((change) => {
    const time = change.undeclared && baseline && toldAt(change, newsIn(events, operation.lastWrite), baseline, drift);
    return time ? [[changeDigest(change), time]] : [];
  });
  const isAtRest = status === 'in-sync' || (status === 'applying' && operation.lastWrite?.stage !== 'writing');
  const noted = {
    ...(isAtRest && { status: 'applying' as const, reason: wait }),
    drift: {
      ...drift,
      traces: orNone(traces),
      told: told.length > 0 ? Object.fromEntries(told) : undefined,
      changes: [
        ...drift.changes,
        ...applied.filter((change) => isAnew(change) && !known.includes(changeDigest(change))),
      ],
      // The next rollout then ends the acceptance.
      behind: orNone(sortedSet([...(drift.behind ?? []), ...applied.filter(isAccepted).map(propertyOf)])),
    },
  };
  if (writer.differs(noted)) await writer.save(noted);

  // The state that is followed may have these already, with its events come too late, or may not change for them at all.
  const reasons = applied.filter((change) => isAnew(change) || isAccepted(change) || isNotTaken(drift, change));
  if (reasons.length === 0) return outcomeOf(assessment);
  const news = digestOf([writer.record.logicalId, traces.map(({ part, author }) => [part, author.time])]);
  return { ...outcomeOf(assessment), unfollowed: stack, news };
}
