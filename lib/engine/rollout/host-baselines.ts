import { NotYet } from '../../aws/errors.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { settingsOf } from '../../model/baseline.ts';
import { withoutClaims } from '../../model/claims.ts';
import { stableText } from '../../model/json.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { baselineOf, toStore } from '../resource/baseline.ts';
import { claimedAs } from '../resource/compare.ts';
import { desiredOf } from '../resource/declared.ts';
import { type Host, hostsOf } from '../resource/hosts.ts';
import { isLeased, RecordWriter } from '../resource/lease.ts';
import { physicalOf } from '../resource/physical-index.ts';
import type { Job } from './job.ts';

/**
 * A part that comes on record after its host is in the host's baseline. This takes it out, or the host would miss it once
 * a rollout has deleted it.
 */
export async function leaveHostBaselines(job: Job): Promise<void> {
  const { driver, step, wanted } = job;
  for (const host of hostsOf(driver, { id: step.id ?? '', desired: wanted.desired })) {
    const record = settingsOf(rulesOfHost(host.type)).includes(host.claim.property) && (await recordOf(job, host));
    if (record) await leave(job, record, host);
  }
}

async function recordOf({ run }: Job, { physical }: Host): Promise<ResourceRecord | undefined> {
  const { ledger } = run.engine;
  const [owner] = await ledger.owners([physical]);
  const isNamed = (record: ResourceRecord): boolean =>
    claimedAs(record).some((ref) => physicalOf(record.scope, ref) === physical);
  const key = owner ?? [...run.records.values()].find(isNamed);
  return key && ledger.resource(key);
}

async function leave({ run }: Job, record: ResourceRecord, { type, claim }: Host): Promise<void> {
  const { engine } = run;
  const { observed, declared } = record;
  const baseline = await baselineOf(engine.vault, observed);
  if (baseline?.properties[claim.property] === undefined) return;
  const sides = { desired: await desiredOf(engine.vault, declared), live: baseline.properties };
  const properties = withoutClaims(rulesOfHost(type), sides, [claim]);
  if (stableText(properties) === stableText(baseline.properties)) return;
  if (isLeased(record, engine.clock.now())) throw new NotYet(`${record.id} is being written to`);

  const writer = new RecordWriter(engine, record);
  const stored = await toStore(engine.vault, observed, { ...baseline, properties }, observed.baseline?.secret ?? []);
  await writer.save({ observed: { ...observed, baseline: stored } });
  if (record.stack === run.definition.stack) run.records.set(record.logicalId, writer.record);
}
