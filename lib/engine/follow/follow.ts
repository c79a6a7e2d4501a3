import type { Scope } from '../../model/address.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { digestOf } from '../../model/json.ts';
import { type Following, hasEnded, type RolloutSource } from '../../model/records.ts';
import type { Engine } from '../engine.ts';
import { describeStack, isBusy, isSettled, stampOf } from '../resource/cloudformation.ts';
import { isLocked, stampOfState } from '../resource/terraform-state.ts';

/** The waits double from a minute, so these last for weeks. The next deployment starts afresh. */
const MAX_ATTEMPTS = 16;

export interface Follower {
  stack: string;
  scope: Scope;
  follows: Pick<Following, 'id' | 'parts' | 'state' | 'trouble'>;
  lock?: string;
}

/** A deployment that is to be followed. */
interface Due {
  source: RolloutSource;
  /** What tells it from every other. */
  stamps: string[];
  /** It has been followed before, and is due only for what has become known since. */
  isRepeat?: boolean;
}

/**
 * Starts a rollout if a deployment has ended that the stack's bundle does not show. `news` stands for what has become
 * known since a state was followed, and has that state followed once more.
 */
export async function catchUp(engine: Engine, follower: Follower, news?: string): Promise<void> {
  const { stack, follows, lock } = follower;
  if (lock) return;
  const due = await (follows.state ? dueInTerraform(engine, follower, news) : dueInCloudFormation(engine, follower));
  if (!due) return;

  // The ids follow from the deployment, so that however many notice it, one rollout follows it.
  const ids = Array.from({ length: MAX_ATTEMPTS }, (_, attempt) =>
    digestOf([stack, follows.id, due.stamps, attempt]).slice(0, 24),
  );
  const attempts = (await engine.ledger.rollouts(ids)).filter((rollout) => rollout !== undefined);
  const [last, id] = [attempts.at(-1), ids[attempts.length]];
  if (due.isRepeat && last?.status === 'applied') return;
  const waitMs = 2 ** (attempts.length - 1) * MINUTE_MS;
  if (!id || (last && (!hasEnded(last) || engine.clock.now() < Date.parse(last.startedAt) + waitMs))) return;
  await engine.workflows.startRollout({ id, stack, source: due.source });
}

/** A stack that has been deleted is due as well. */
async function dueInCloudFormation(engine: Engine, { scope, follows }: Follower): Promise<Due | undefined> {
  const aws = engine.awsFor(scope);
  const stamps: string[] = [];
  for (const { id, path } of follows.parts) {
    const described = await describeStack(aws, id);
    if (isBusy(described) || (path === '' && described && !isSettled(described))) return undefined;
    stamps.push(stampOf(described));
  }
  if (follows.parts.every(({ stamp }, index) => stamp === stamps[index])) return undefined;
  return { source: { kind: 'cloudformation', scope, name: follows.id, isFollowing: true }, stamps };
}

async function dueInTerraform(engine: Engine, { follows }: Follower, news?: string): Promise<Due | undefined> {
  const { id: url, parts, state, trouble } = follows;
  if (!state) return undefined;
  const stamp = await stampOfState(engine, url, state);
  // After a trouble that has passed, as a denial can, the same state is followed again to end it.
  const hasMoved = stamp !== parts[0]?.stamp || trouble !== undefined;
  // Terraform also writes its state in the middle of an apply.
  if (!(hasMoved || news) || (await isLocked(engine, url, state))) return undefined;
  return {
    source: { kind: 'terraform', url, stamp, isFollowing: true },
    stamps: hasMoved ? [stamp] : [stamp, news ?? ''],
    isRepeat: !hasMoved,
  };
}
