import pLimit from 'p-limit';
import { accountSubject, addressOf } from '../../model/address.ts';
import { messageOf } from '../../model/errors.ts';
import { stableText } from '../../model/json.ts';
import type { ResourceKey } from '../../model/resource-record.ts';
import type { Changed } from '../audit/on-change.ts';
import { checkChanged } from '../audit/on-change.ts';
import type { Engine } from '../engine.ts';
import { checkUp, stackHasMoved, standInForTick } from '../follow/checkup.ts';
import { catchUp } from '../follow/follow.ts';
import { checkOwnRules } from '../follow/self.ts';
import type { Concerned, ReceivedEvent } from '../reconcile/events.ts';
import { hostsFirst, routeEvents } from '../reconcile/events.ts';
import { reconcile } from '../reconcile/reconcile.ts';

/** What the work queue holds: someone's change, or a request from another part of the engine. */
export type Message = ReceivedEvent | { recheck: ResourceKey } | { stackMoved: string } | { checkUp: 'all' | 'rules' };

/** `again` is no failure: the message should come back shortly. */
export type MessageResult = 'done' | 'again' | 'failed';

const RESOURCES_AT_ONCE = 10;

/** One resource to reconcile, with the messages that point at it. */
interface Work extends Concerned {
  rechecks: Message[];
  /** Set once it has been read. */
  changed?: Changed;
}

const messagesFor = ({ events, rechecks }: Work): Message[] => [...events.keys(), ...rechecks];

/** Reconciles each resource that a batch of messages points at, once however many do. Returns each message's result. */
export async function dispatch(engine: Engine, messages: Message[]): Promise<MessageResult[]> {
  const results = new Map<Message, MessageResult>();
  async function attempt<Result>(
    concerned: Message[],
    work: () => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      engine.warn(messageOf(error));
      for (const message of concerned) results.set(message, 'failed');
      return undefined;
    }
  }
  const reconcileAndKeep = async (work: Work): Promise<void> => {
    for (const message of await reconcileFor(engine, work)) if (!results.has(message)) results.set(message, 'again');
  };

  const events = messages.filter((message) => 'event' in message);
  const {
    recorded = [],
    unrecorded = [],
    heartbeat,
  } = (await attempt(events, () => routeEvents(engine, events))) ?? {};
  const all = withRechecks(recorded, messages);
  const scopes = [...all.map(({ key }) => key.scope), ...unrecorded.map(({ scope }) => scope)];
  // Each account and region goes at its own pace, so that one which does not answer holds up no other.
  const lanes = [...new Set(scopes.map(accountSubject))].map(async (lane) => {
    const limit = pLimit(RESOURCES_AT_ONCE);
    const works = all.filter(({ key }) => accountSubject(key.scope) === lane);
    for (const wave of hostsFirst(works))
      await limit.map(wave, (work) => attempt(messagesFor(work), () => reconcileAndKeep(work)));
    // After the heals, so that they wait for nothing, and so that what they have mended is no finding.
    const toCheck = [
      ...works.map((work) => ({ concerned: messagesFor(work), changed: work.changed })),
      ...unrecorded
        .filter(({ scope }) => accountSubject(scope) === lane)
        .map(({ events: concerned, ...changed }) => ({ concerned, changed })),
    ];
    await limit.map(toCheck, ({ concerned, changed }) =>
      attempt(concerned, () => changed && checkChanged(engine, changed, heartbeat)),
    );
  });
  const tending = messages.map((message) => attempt([message], () => tendStacks(engine, message, messages)));
  const standingIn = heartbeat && attempt(messages.slice(0, 1), () => standInForTick(engine, heartbeat));
  await Promise.all([...lanes, ...tending, standingIn]);
  return messages.map((message) => results.get(message) ?? 'done');
}

function withRechecks(concerned: Concerned[], messages: Message[]): Work[] {
  const addressAt = ({ stack, logicalId }: ResourceKey): string => addressOf(stack, logicalId);
  const works = new Map(concerned.map((one): [string, Work] => [addressAt(one.key), { ...one, rechecks: [] }]));
  for (const message of messages) {
    if (!('recheck' in message)) continue;
    const key = message.recheck;
    const work: Work = works.get(addressAt(key)) ?? { key, events: new Map(), isNamed: false, rechecks: [] };
    works.set(addressAt(key), work);
    work.rechecks.push(message);
  }
  return [...works.values()];
}

/** Returns the messages that should come back shortly. */
async function reconcileFor(engine: Engine, work: Work): Promise<Message[]> {
  const { key, events, rechecks } = work;
  const { record, again, unfollowed, news, wasHealed } = await reconcile(engine, key, [...events.values()]);
  work.changed = record && { key, scope: key.scope, type: record.type, id: record.id ?? '' };
  if (unfollowed?.follows) await catchUp(engine, { ...unfollowed, follows: unfollowed.follows }, news);
  if (wasHealed) return rechecks;
  return again ? [...rechecks, ...withoutRepeats(events)] : [];
}

/** Of events in which one caller says the same, the latest does for all. */
function withoutRepeats(events: Concerned['events']): Message[] {
  const latest = new Map(
    [...events]
      .sort(([, a], [, b]) => a.author.time.localeCompare(b.author.time))
      .map(([message, { author, properties, values, revision }]) => [
        stableText([{ ...author, time: undefined }, properties, values, revision]),
        message,
      ]),
  );
  return [...latest.values()];
}

/** What a message means for whole stacks. Of several that mean the same, the first does for all. */
async function tendStacks(engine: Engine, message: Message, batch: Message[]): Promise<void> {
  if ('stackMoved' in message) await stackHasMoved(engine, message.stackMoved);
  if (
    'checkUp' in message &&
    message === batch.find((other) => 'checkUp' in other && other.checkUp === message.checkUp)
  ) {
    await (message.checkUp === 'all' ? checkUp(engine) : checkOwnRules(engine));
  }
}
