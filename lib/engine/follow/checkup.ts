import pLimit from 'p-limit';
import { isSameScope, OWN_STACK, scopesOf } from '../../model/address.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import type { Heartbeat, StackRecord } from '../../model/records.ts';
import type { Engine } from '../engine.ts';
import { hasMovedIn, listStacks } from '../resource/cloudformation.ts';
import { catchUp, type Follower } from './follow.ts';
import { checkOwnRules, guardSelf } from './self.ts';

// These run where events are handled, since only the writers may read watched accounts.

const followersAmong = (stacks: StackRecord[]): Follower[] =>
  stacks.flatMap(({ follows, ...stack }) => (follows ? { ...stack, follows } : []));

/** CloudFormation has told of the end of an operation on this stack. */
export async function stackHasMoved(engine: Engine, stackId: string): Promise<void> {
  const stacks = await engine.ledger.stacks();
  const follower = followersAmong(stacks).find(({ follows }) => follows.parts.some(({ id }) => id === stackId));
  if (follower) await catchUp(engine, follower);
  else if (stackId === engine.ownStackId && !stacks.some(({ stack }) => stack === OWN_STACK)) await guardSelf(engine);
}

const STATES_AT_ONCE = 10;

/** The tick's share: it finds new Terraform states, the deployments whose events were lost, and a rule of our own that is off. */
export async function checkUp(engine: Engine): Promise<void> {
  const stacks = await engine.ledger.stacks();
  const followers = followersAmong(stacks).filter(({ follows }) => !follows.state);
  const ofStates = followersAmong(stacks).filter(({ follows }) => follows.state);
  // The next tick comes sooner than a retry would be worth, and one account's trouble must hold up no other.
  const attempt = (work: Promise<void>): Promise<void> => work.catch((error) => engine.warn(messageOf(error)));
  const checkScope = async (scope: StackRecord['scope']): Promise<void> => {
    const listed = await listStacks(engine.awsFor(scope));
    for (const follower of followers) {
      if (isSameScope(follower.scope, scope) && hasMovedIn(listed, follower.follows))
        await attempt(catchUp(engine, follower));
    }
  };
  await Promise.all([
    attempt(stacks.some(({ stack }) => stack === OWN_STACK) ? checkOwnRules(engine) : guardSelf(engine)),
    ...scopesOf(followers).map((scope) => attempt(checkScope(scope))),
    pLimit(STATES_AT_ONCE).map(ofStates, (follower) => attempt(catchUp(engine, follower))),
  ]);
}

const LOOK_AFTER_MS = 10 * SECOND_MS;

/** Two ticks have then been missed. */
const TICK_OVERDUE_MS = 150 * SECOND_MS;

const nextLooks = new WeakMap<Engine, number>();

/**
 * Without the tick, only an event can bring Setpoint to look at its own rules. The look comes a little later, so that
 * one does for all the events until then, and none waits for it.
 */
export async function standInForTick(engine: Engine, { tickedAt }: Heartbeat): Promise<void> {
  const now = engine.clock.now();
  const isTicking = tickedAt !== undefined && now - Date.parse(tickedAt) < TICK_OVERDUE_MS;
  if (isTicking || now < (nextLooks.get(engine) ?? 0)) return;
  await engine.enqueue({ checkUp: 'rules' }, LOOK_AFTER_MS);
  nextLooks.set(engine, now + LOOK_AFTER_MS);
}
