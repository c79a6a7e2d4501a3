import { MAX_BUNDLE_BYTES } from '../../bundle/index.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { Deployment, StateSource } from '../../model/records.ts';
import { isDeployment, type RolloutRecord, type RolloutRequest, timeOf } from '../../model/records.ts';
import { may, requireRight } from '../../model/teams.ts';
import type { Upload } from '../../store/bundle-store.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { definitionOf, formatOf } from './definition.ts';
import { end, refusing } from './end.ts';

/** What a deployment comes to: a stored bundle to roll out, or why there is none. */
export type Received =
  | Pick<RolloutRecord, 'bundle' | 'follows' | 'uncheckedParts' | 'notTaken'>
  | { status: 'applied' | 'superseded'; reason: string };

export type Receiver = (engine: Engine, stack: string, source: Deployment | StateSource) => Promise<Received>;

/** Takes a request on record and gives it its place in line. An upload or a deployment is stored as a bundle. */
export async function receive(
  engine: Engine,
  request: RolloutRequest,
  receiveDeployment: Receiver,
): Promise<RolloutRecord> {
  const startedAt = timeOf(engine.clock.now());
  const rollout: RolloutRecord = { ...request, startedAt, status: 'queued', order: '' };
  return refusing(engine, rollout, async () => {
    const { stack, source } = request;
    const deployed = isDeployment(source) ? await receiveDeployment(engine, stack, source) : undefined;
    if (deployed && 'status' in deployed) return end(engine, rollout, deployed.status, deployed.reason);
    const received = { ...(await placeOf(engine, request)), ...deployed };
    return commit(engine, (transaction) => transaction.putRollout({ ...rollout, ...received }));
  });
}

/** After every rollout so far, and yet before an upload in this same second, whose time S3 rounds down. */
export function placeAfter(newest: string, now: number): string {
  const second = timeOf(Math.floor(now / SECOND_MS) * SECOND_MS);
  return newest < second ? second : `${newest}+`;
}

async function placeOf(engine: Engine, request: RolloutRequest): Promise<Partial<RolloutRecord>> {
  const { stack, source } = request;
  if (source.kind === 'upload') return receiveUpload(engine, request, source);
  const { stack: record, remains } = await engine.ledger.stackAndPause(stack);
  const newest = (record ?? remains)?.newest ?? '';
  // Following a heal is nothing new, so it takes the place of no rollout that is waiting.
  if (source.kind === 'current') return { order: newest };
  return {
    order: placeAfter(newest, engine.clock.now()),
    bundle: source.kind === 'stored' ? source.digest : undefined,
  };
}

/** The bucket's policy lets every deployer into the inbox. Here each is held to their own team's stacks. */
function requireDeployer({ limits }: Engine, { stack, actor, role }: RolloutRequest): void {
  if (actor) requireRight(limits, { actor, role }, 'deploy', 'deploy', stack);
  else if (!may(limits, { actor: '' }, 'deploy', stack)) {
    throw new UserError('S3 has not said who made this upload. Upload it again.');
  }
}

async function receiveUpload(engine: Engine, request: RolloutRequest, upload: Upload): Promise<Partial<RolloutRecord>> {
  const [{ bundles }, { stack }] = [engine, request];
  const listed = await bundles.find(upload);
  if (!stack)
    throw new UserError('Upload to inbox/NAME/ENVIRONMENT/FILE. Names hold letters, digits, ".", "-" and "_".');
  requireDeployer(engine, request);
  if (!listed) throw new UserError('The upload was deleted before it could be read.');
  if (listed.bytes > MAX_BUNDLE_BYTES) {
    throw new UserError(`The upload has ${listed.bytes} bytes, and the limit is ${MAX_BUNDLE_BYTES}.`);
  }
  const { bytes, expectedPlan } = await bundles.readUpload(upload);
  const bundle = formatOf(engine).open(bytes, upload.key.slice(upload.key.lastIndexOf('/') + 1));
  const definition = await definitionOf(engine, bundle, stack);
  for (const asset of definition.assets) await bundles.putOnce(asset.key, asset.content());
  const order = `${listed.time} ${upload.key} ${String(listed.rank).padStart(8, '0')}`;
  return { order, expectedPlan, bundle: await bundles.putBundle(formatOf(engine).pack(bundle, {})) };
}
