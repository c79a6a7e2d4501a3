import { randomUUID } from 'node:crypto';
import { UserError } from '../../model/errors.ts';
import type { Deployment, RolloutRequest, RolloutSource, StackRecord, StateSource } from '../../model/records.ts';
import { requireStack } from '../commit.ts';
import type { Engine } from '../engine.ts';

// What a deployer can ask for besides an upload.

export async function requestRollout(
  engine: Engine,
  stack: string,
  source: RolloutSource,
  actor: string,
): Promise<RolloutRequest> {
  const { applied } = await requireStack(engine, stack);
  if (source.kind === 'stored' && !applied.includes(source.digest)) {
    throw new UserError(`The bundle ${source.digest} is not one that ${stack} has had.`);
  }
  const request = { id: randomUUID(), stack, source, actor };
  await engine.workflows.startRollout(request);
  return request;
}

/** Guards a CloudFormation stack or a Terraform state, or reads it again with other settings. */
export async function requestGuard(
  engine: Engine,
  stack: string,
  source: Deployment | StateSource,
  actor: string,
): Promise<RolloutRequest> {
  const request: RolloutRequest = { id: randomUUID(), stack, source, actor };
  await engine.workflows.startRollout(request);
  return request;
}

/** The last bundle that was applied whole before the current one. */
export function bundleToRollBackTo({ stack, bundle, applied }: StackRecord): string {
  const earlier = applied.find((digest) => digest !== bundle);
  if (!earlier) throw new UserError(`${stack} has no earlier bundle to go back to.`);
  return earlier;
}
