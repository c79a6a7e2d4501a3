import { inChunks } from '../../aws/paging.ts';
import { patient } from '../../aws/session.ts';
import type { Scope } from '../../model/address.ts';
import { addressOf, OWN_STACK } from '../../model/address.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { NewEntry } from '../../model/history.ts';
import { stableText } from '../../model/json.ts';
import { isDeployment, type RolloutRecord, type StackRecord } from '../../model/records.ts';
import { looseKey } from '../../store/keys.ts';
import { changeStack } from '../commit.ts';
import type { Engine, Reader } from '../engine.ts';
import { describeStack, stampOf } from '../resource/cloudformation.ts';
import { forget, leaveRunning } from '../resource/forget.ts';
import { HOSTS_AT_ONCE } from '../resource/index-steps.ts';
import { RecordWriter } from '../resource/lease.ts';
import { isLocked, stampOfState } from '../resource/terraform-state.ts';
import { isRecordOf } from './given-id.ts';

// What planning does differently when the bundle is made from a CloudFormation stack or a Terraform state.

/** A stack gets its bundles from uploads or from what it follows, never from both. */
export function requireRightSource({ stack, source }: RolloutRecord, before: StackRecord | undefined): void {
  const isFollowing = isDeployment(source) && source.isFollowing;
  if (source.kind === 'current' || (isFollowing && stack === OWN_STACK)) return;
  if (stack === OWN_STACK) throw new UserError(`${OWN_STACK} is Setpoint's own stack. Only an upgrade changes it.`);
  if (isDeployment(source)) {
    if (isFollowing && !before) throw new UserError(`${stack} has been forgotten.`);
    // A state is refused before this, unless imports of Terraform have made that bundle.
    if (source.kind === 'cloudformation' && before?.sequence && !before.follows) {
      throw new UserError(`${stack} has a bundle of its own. Forget it first, or give another environment with --env.`);
    }
  } else if (before?.follows && source.kind !== 'destroy') {
    const { state, name } = before.follows;
    const advice = state ? `the Terraform state ${name}. Apply that` : `the CloudFormation stack ${name}. Deploy that`;
    throw new UserError(`${stack} follows ${advice}, or forget ${stack} first.`);
  }
}

/**
 * Records what the parts that cannot be checked declare. Then drops the records of what CloudFormation has replaced,
 * removed or renamed, so that the plan can adopt what is new.
 */
export async function prepareForDeployment(
  engine: Engine,
  { id: rollout, actor, follows, uncheckedParts = [] }: RolloutRecord,
  definition: StackDefinition,
  before: StackRecord | undefined,
): Promise<void> {
  const { stack } = definition;
  // A function can be frozen here, and wake after a later deployment has been followed.
  const requireLock = (record: StackRecord | undefined): void => {
    if (record?.lock !== rollout) throw new Error(`${stack} is no longer locked for this rollout`);
  };
  // A transaction may write an item only once.
  const distinct = new Map(uncheckedParts.map((entry) => [stableText(looseKey(entry)), entry]));
  for (const entries of inChunks([...distinct.values()], HOSTS_AT_ONCE)) {
    await changeStack(engine, stack, (record, transaction) => {
      requireLock(record);
      for (const entry of entries) transaction.putLoose(entry);
      return {};
    });
  }
  const current = new Map(definition.resources.map((resource) => [resource.logicalId, resource]));
  for (const record of await engine.ledger.resources(definition)) {
    const resource = current.get(record.logicalId);
    // A record can hold CloudFormation's own id. The plan then adopts it again, under Setpoint's.
    const isSame =
      resource?.type === record.type && (record.id === resource.physicalId || isRecordOf(record, resource));
    if (isSame && before?.follows?.id === follows?.id) continue;
    const message = `${record.id} has left the CloudFormation stack`;
    const entry: NewEntry = {
      stack,
      address: addressOf(stack, record.logicalId),
      kind: 'forgotten',
      actor,
      message,
      rollout,
    };
    const writer = new RecordWriter(engine, record);
    const isRetained = !resource && record.declared.deletionPolicy === 'Retain';
    await writer.underLease(async () => {
      requireLock(await engine.ledger.stack(stack));
      await (isRetained ? leaveRunning : forget)(engine, writer, entry);
    });
  }
}

/** One that has really been deleted holds a first guard up for this long, so it is less than the longest lag. */
export const SHOWS_WITHIN_MS = 15 * SECOND_MS;

/** Whether a resource that its owner has deployed, and that reads as absent, may only be too new to show. */
export const mayNotShowYet = ({ clock }: Engine, { startedAt }: RolloutRecord): boolean =>
  clock.now() - Date.parse(startedAt) < SHOWS_WITHIN_MS;

/**
 * Whether another deployment has begun since this rollout's bundle was made. What was read before the
 * answer can then hold what only that one declares, and knows to be secret.
 */
export async function isOvertaken(reader: Reader, scope: Scope, { follows }: RolloutRecord): Promise<boolean> {
  if (follows?.state) {
    const { id, state, parts } = follows;
    return (await isLocked(reader, id, state)) || (await stampOfState(reader, id, state)) !== parts[0]?.stamp;
  }
  for (const { id, stamp } of follows?.parts ?? []) {
    if (stampOf(await describeStack(patient(reader.awsFor(scope)), id)) !== stamp) return true;
  }
  return false;
}
