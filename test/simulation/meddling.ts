import { asList, type Properties, sortedSet, valueAt } from '../../lib/model/json.ts';
import type { Update } from '../../lib/model/update.ts';
import { type Access, accessFor, directCaller } from './aws/access.ts';
import { LINKED_ROLE } from './aws/account.ts';
import {
  ALARM,
  GROUP,
  hostsIn,
  POLICY,
  QUEUE,
  queueUrl,
  SECRET,
  setAttributes,
  setRule,
  simulatedProviders,
  simulatedQueue,
  truthOf,
  UNDECLARED,
  VPC,
} from './aws/providers.ts';
import { portsOf } from './checks/invariants.ts';
import type { Recorded } from './checks/records.ts';
import { DECLARED_TIMEOUTS, hasLogDelivery, LOG_DELIVERY, policyFor, ruleFor, THEIRS } from './design.ts';
import type { World } from './world.ts';

// What others than Setpoint and a stack's owner do to resources.

const as = (name: string, { time, resources }: World): Access => accessFor(directCaller(name, time), resources);

/** Sets properties, as a person would in the console. */
export const setByHand = (hand: Access, type: string, id: string, target: Properties): Promise<void> | undefined =>
  simulatedProviders
    .get(type)
    ?.update(hand, id, { changed: new Set(Object.keys(target)), target } as unknown as Update);

const CHANGES: Record<string, (live: Properties) => Properties> = {
  [VPC]: (live) => ({ EnableDnsHostnames: !live.EnableDnsHostnames }),
  [QUEUE]: (live) => ({ DelaySeconds: Number(live.DelaySeconds) + 10 }),
  [ALARM]: (live) => ({ Threshold: Number(live.Threshold) + 10 }),
  [SECRET]: () => ({ Description: 'by hand' }),
};

/** Alice changes or deletes a recorded resource. She keeps off what is a stranger's. */
export async function meddle(world: World, how: 'change' | 'delete', record: Recorded): Promise<void> {
  const { resources } = world;
  const { type, id = '', declared } = record;
  const [hand, live] = [as('alice', world), truthOf(resources, record)];
  if (!live || resources.things.get(id)?.maker === 'stranger') return;
  if (type === POLICY) {
    const host = hostsIn(declared).find((one) => resources.things.get(one)?.stamps.Policy?.by === 'setpoint');
    if (host) await setAttributes(hand, host, { Policy: how === 'change' ? policyFor(66) : undefined });
    return;
  }
  if (how === 'change' && type === GROUP) return setRule(hand, id, ruleFor(22), true);
  const change = how === 'change' && CHANGES[type]?.(live);
  await (change
    ? setByHand(hand, type, id, change)
    : simulatedProviders.get(type)?.delete?.(hand, { id, desired: live }));
}

/** Someone gives the setting that bundles leave undeclared a value that it has never had. */
export async function tweak(world: World, by: 'alice' | 'deployer' | 'service', record: Recorded): Promise<void> {
  const { type, id = '', declared } = record;
  const [thing, setting = ''] = [world.resources.things.get(id), UNDECLARED[type]];
  if (!thing?.live || thing.maker === 'stranger') return;
  // A service leaves a declared value alone, and so does a deployer whose bundle does not say otherwise.
  const isDeclared = declared[setting] !== undefined || DECLARED_TIMEOUTS.includes(Number(thing.live[setting]));
  if (isDeclared && by !== 'alice') return;
  const caller = { alice: 'alice', deployer: world.policy.owner ?? '', service: LINKED_ROLE }[by];
  const value = 100 + world.resources.trail.length;
  await setByHand(as(caller, world), type, id, { [setting]: type === SECRET ? `hush-${value}` : value });
}

/** Alice opens a port that is closed, or closes one that is open. */
export async function toggle(world: World, port: number, { id = '' }: Recorded): Promise<void> {
  const live = world.resources.read(id);
  if (live) await setRule(as('alice', world), id, ruleFor(port), !portsOf(live).includes(port));
}

/** Alice adds a statement to a queue's policy. The call sends the others again. */
export async function grant(world: World, reader: number, { id = '' }: Recorded): Promise<void> {
  const thing = world.resources.things.get(id);
  if (!thing?.live || thing.maker === 'stranger') return;
  const statements = [thing.live.Policy, policyFor(reader)].flatMap((policy) => asList(valueAt(policy, ['Statement'])));
  await setAttributes(as('alice', world), id, { Policy: { ...policyFor(reader), Statement: sortedSet(statements) } });
}

/** A stranger makes a queue under a name that is free. Their own queue they make anew. */
export async function squat(world: World, QueueName: string, hasPolicy = false): Promise<void> {
  const [stranger, id] = [as('stranger', world), queueUrl(QueueName)];
  if (world.resources.read(id) && QueueName !== THEIRS) return;
  await simulatedQueue.delete?.(stranger, { id, desired: {} });
  // No two queues of one name have the same creation time.
  await world.time.sleep(1);
  if (world.resources.read(id)) return;
  await simulatedQueue.create?.(stranger, { QueueName, DelaySeconds: 99 }, '');
  if (hasPolicy) await setAttributes(stranger, id, { Policy: policyFor(99) });
}

/** A recorded queue is deleted, and a stranger has its name before any heal can come. */
export async function usurp(world: World, record: Recorded, hasPolicy?: boolean): Promise<void> {
  await meddle(world, 'delete', record);
  if (record.id) await squat(world, record.id.replace(/.*\//, ''), hasPolicy);
}

/** An AWS service adds what it needs to a group's rules, or to a queue's policy. */
export async function serve(world: World, { type, id = '' }: Partial<Recorded> = {}): Promise<void> {
  const [service, thing] = [as('service', world), world.resources.things.get(id)];
  if (!thing?.live || thing.maker === 'stranger') return;
  if (type === GROUP) return setRule(service, id, ruleFor(9000), true);
  const { Policy } = thing.live;
  if (hasLogDelivery(Policy)) return;
  const Statement = [...asList(valueAt(Policy, ['Statement'])), LOG_DELIVERY];
  await setAttributes(service, id, { Policy: { Version: '2012-10-17', Statement } });
}
