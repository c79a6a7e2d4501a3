import { providerOf, rulesOfHost } from '../../drivers/index.ts';
import { addressOf } from '../../model/address.ts';
import { isClaimed } from '../../model/claims.ts';
import type { ResourceDefinition } from '../../model/definition.ts';
import { inTerraform } from '../../model/origin.ts';
import type { ResourceKey } from '../../model/resource-record.ts';
import type { Ledger } from '../../store/ledger.ts';
import { forget } from '../resource/forget.ts';
import { hostsOf } from '../resource/hosts.ts';
import { RecordWriter } from '../resource/lease.ts';
import type { Job } from './job.ts';

// Terraform's refresh copies a queue's policy, or a route, into its host's attribute, and an import of the host makes a
// resource of that. When the state that really has it is guarded, the copy gives way.

export async function isRefreshedCopy(ledger: Ledger, key: ResourceKey): Promise<boolean> {
  const record = await ledger.resource(key);
  if (!record || !inTerraform(record.declared.origin)?.inline) return false;
  return !providerOf(record.type)?.name && record.index.some(({ claim }) => claim);
}

/** Whether a Terraform resource of its own stands behind it. */
export function outranksCopies({ origin }: ResourceDefinition): boolean {
  const found = inTerraform(origin);
  return found !== undefined && !found.inline;
}

/** Drops other stacks' copies of a part that is about to be adopted. */
export async function dropCopies({ run, driver, resource, step, wanted }: Job): Promise<void> {
  if (!outranksCopies(resource)) return;
  const { engine, definition } = run;
  for (const { type, physical, claim } of hostsOf(driver, { id: step.id ?? '', desired: wanted.desired })) {
    for (const holder of claim.isPartial ? [] : await engine.ledger.holders(physical)) {
      const isThere =
        holder.claim?.property === claim.property && isClaimed(rulesOfHost(type), claim, holder.claim.member ?? null);
      if (!isThere || holder.stack === definition.stack || !(await isRefreshedCopy(engine.ledger, holder))) continue;
      const record = await engine.ledger.resource(holder);
      if (!record) continue;
      const { stack, logicalId, id } = record;
      const message = `${id} was only a refresh's copy, and is declared by ${step.address}`;
      const writer = new RecordWriter(engine, record);
      await writer.underLease(() =>
        forget(engine, writer, { stack, address: addressOf(stack, logicalId), kind: 'forgotten', message }),
      );
    }
  }
}
