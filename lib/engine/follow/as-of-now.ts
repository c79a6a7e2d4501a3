import pLimit from 'p-limit';
import { authorsOf } from '../../model/attribution.ts';
import { MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import type { StackRecord } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Engine } from '../engine.ts';
import { diffWithAuthors } from '../reconcile/decide.ts';
import { readRecord } from '../resource/compare.ts';
import { withoutSecrets } from '../resource/declared.ts';
import { RECONCILES_AT_ONCE, replayEvents } from '../sweep/authors.ts';
import { LOOKUP_LAG_MS } from '../sweep/lookup.ts';

// A state holds whatever Terraform found, whoever put it there. So before a new value is believed, the resource is read,
// and the change is traced to its author.

/** An apply's last events are often still on their way when its state is written. */
const EVENTS_COME_WITHIN_MS = 30 * SECOND_MS;

const LOOKUPS_MS = MINUTE_MS;

const isExplained = ({ drift }: ResourceRecord): boolean => authorsOf(drift.changes, drift.traces ?? []).complete;

/** These records with the drift that a look finds now, and with its authors as far as they can be had. */
export async function asOfNow(
  engine: Engine,
  stack: StackRecord,
  records: ResourceRecord[],
  writtenAt: string,
): Promise<ResourceRecord[]> {
  const { ledger, clock } = engine;
  const limit = pLimit(RECONCILES_AT_ONCE);
  const looks = await limit.map(records, async (given) => {
    const stored = (await ledger.resource(given)) ?? given;
    const reading = await readRecord(engine, stored);
    const { observation } = reading;
    // To go on without it would take the state's word for it. The rollout's turn is taken again.
    if (observation.kind === 'unknown' && !observation.denied)
      throw new Error(await withoutSecrets(engine, stored, observation.reason));
    const withTracesOf = (latest: ResourceRecord): ResourceRecord => {
      if (observation.kind === 'unknown') return given;
      const { changes, traces, seen } = diffWithAuthors(engine, { ...stored, drift: latest.drift }, reading, []);
      const observed = { ...stored.observed, properties: seen ?? stored.observed.properties };
      return { ...given, observed, drift: { ...latest.drift, changes, traces } };
    };
    return { record: withTracesOf(stored), withTracesOf };
  });

  const unexplained = (): typeof looks => looks.filter(({ record }) => !isExplained(record));
  const readTraces = (): Promise<unknown> =>
    limit.map(unexplained(), async (look) => {
      look.record = look.withTracesOf((await ledger.resource(look.record)) ?? look.record);
    });
  const lastSweep = Date.parse(stack.sweptAt ?? '') || 0;
  const window = { since: Math.max(0, lastSweep - LOOKUP_LAG_MS), lastSweep, deadline: clock.now() + LOOKUPS_MS };
  await replayEvents(
    engine,
    unexplained().map(({ record }) => record),
    window,
  );
  await readTraces();
  // What is on record without an author has had its time.
  const isAwaited = (): boolean => unexplained().some(({ record }) => !record.drift.alert);
  while (isAwaited() && clock.now() < Date.parse(writtenAt) + EVENTS_COME_WITHIN_MS) {
    await clock.sleep(2 * SECOND_MS);
    await readTraces();
  }
  return looks.map(({ record }) => record);
}
