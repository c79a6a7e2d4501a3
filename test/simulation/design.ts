import { zipSync } from 'fflate';
import { MINUTE_MS } from '../../lib/model/duration.ts';
import type { Json, Properties } from '../../lib/model/json.ts';
import { GROUP, QUEUE, RULE, VPC } from './aws/providers.ts';
import type { Random } from './random.ts';

export const STACK = 'shop/default';
export const SWEEP_MS = 10 * MINUTE_MS;

/** A bundle in short. Each key is a logical id: `Rule` is on `Group`, which is in `Net`, and `Jobs` can refer to `Dead`. */
export interface Design {
  Net?: { cidr: number; dns: boolean };
  Group?: { name?: string; description: string; ports: number[] };
  Rule?: { port: number };
  Dead?: { name?: string; delay: number };
  Jobs?: { name?: string; delay: number; redrive?: boolean };
}

export type LogicalId = keyof Design;

export interface Policy {
  drift: 'heal' | 'ask';
  /** The heals in 10 minutes that a resource and the stack may have. */
  limits: { resource: number; stack: number };
}

/** Only `Rule` declares these. */
export const SIBLING_PORTS = [8080, 8443];

export const QUEUE_NAMES = { Dead: ['dead-a', 'dead-b'], Jobs: ['jobs-a', 'jobs-b'] };

export const ruleFor = (port: number): Properties => ({
  IpProtocol: 'tcp',
  FromPort: port,
  ToPort: port,
  CidrIp: '10.0.0.0/8',
});

type Refer = (logicalId: LogicalId, attribute: string) => Json;

/** `refer` spells a reference: as a template does, or as the value that it should come to. */
export function resourcesOf(
  { Net, Group, Rule, Dead, Jobs }: Design,
  refer: Refer,
): Record<string, { Type: string; Properties: Properties }> {
  const declared = (Type: string, Properties: Properties) => ({ Type, Properties });
  const redrive = Dead && Jobs?.redrive ? { deadLetterTargetArn: refer('Dead', 'Arn'), maxReceiveCount: 3 } : undefined;
  return {
    ...(Net && { Net: declared(VPC, { CidrBlock: `10.${Net.cidr}.0.0/16`, EnableDnsHostnames: Net.dns }) }),
    ...(Net &&
      Group && {
        Group: declared(GROUP, {
          GroupName: Group.name,
          GroupDescription: Group.description,
          VpcId: refer('Net', 'VpcId'),
          SecurityGroupIngress: Group.ports.length > 0 ? Group.ports.map(ruleFor) : undefined,
        }),
      }),
    ...(Net &&
      Group &&
      Rule && { Rule: declared(RULE, { GroupId: refer('Group', 'GroupId'), ...ruleFor(Rule.port) }) }),
    ...(Dead && { Dead: declared(QUEUE, { QueueName: Dead.name, DelaySeconds: Dead.delay }) }),
    ...(Jobs && { Jobs: declared(QUEUE, { QueueName: Jobs.name, DelaySeconds: Jobs.delay, RedrivePolicy: redrive }) }),
  };
}

export const logicalIdsOf = (design: Design): LogicalId[] => Object.keys(resourcesOf(design, () => '')) as LogicalId[];

export function bundleOf(design: Design, { drift, limits }: Policy): Uint8Array {
  const Resources = resourcesOf(design, (logicalId, attribute) => ({ 'Fn::GetAtt': [logicalId, attribute] }));
  const manifest = { template: 'template.json', sweep: `${SWEEP_MS / MINUTE_MS}m`, drift: { default: drift, limits } };
  const file = (content: object): Uint8Array => Buffer.from(JSON.stringify(content));
  const files = { 'setpoint.yaml': file(manifest), 'template.json': file({ Resources }) };
  return zipSync(files, { level: 0, mtime: '2030-01-01' });
}

/** Every resource, each with any of its values. */
function anyWhole(random: Random): Required<Design> {
  const queue = (names: string[]) => ({ name: random.pick([undefined, ...names]), delay: random.between(0, 3) });
  return {
    Net: { cidr: random.between(0, 1), dns: random.chance(0.5) },
    Group: {
      name: random.pick([undefined, 'web']),
      description: random.pick(['one', 'two']),
      ports: [80, 443].filter(() => random.chance(0.5)),
    },
    Rule: { port: random.pick(SIBLING_PORTS) },
    Dead: queue(QUEUE_NAMES.Dead),
    Jobs: { ...queue(QUEUE_NAMES.Jobs), redrive: random.chance(0.7) },
  };
}

export function firstDesign(random: Random): Design {
  const whole = anyWhole(random);
  const chosen = random.pick<LogicalId[]>([
    ['Net'],
    ['Jobs'],
    ['Dead', 'Jobs'],
    ['Net', 'Group'],
    ['Net', 'Group', 'Rule'],
    ['Net', 'Group', 'Rule'],
    ['Net', 'Group', 'Rule', 'Dead', 'Jobs'],
  ]);
  return Object.fromEntries(chosen.map((logicalId) => [logicalId, whole[logicalId]]));
}

/** The design with another value for what a change by hand touches, so that a heal and a rollout can meet. */
export function contested(design: Design, target: LogicalId): Design {
  const { Net, Rule, Dead, Jobs } = design;
  if (target === 'Net' && Net) return { ...design, Net: { ...Net, dns: !Net.dns } };
  if (target === 'Dead' && Dead) return { ...design, Dead: { ...Dead, delay: Dead.delay + 1 } };
  if (target === 'Jobs' && Jobs) return { ...design, Jobs: { ...Jobs, delay: Jobs.delay + 1 } };
  return { ...design, Rule: { port: SIBLING_PORTS.find((port) => port !== Rule?.port) as number } };
}

/** The design with one resource added, dropped or changed. */
export function edited(design: Design, random: Random): Design {
  const whole = anyWhole(random);
  const logicalId = random.pick(random.chance(0.75) ? logicalIdsOf(design) : logicalIdsOf(whole));
  const [field, value] = random.pick(Object.entries(whole[logicalId]));
  const before = design[logicalId];
  const after = !before ? whole[logicalId] : random.chance(0.2) ? undefined : { ...before, [field]: value };
  const next = { ...design, [logicalId]: after };
  const [was, is] = [design, next].map((one) => JSON.stringify(resourcesOf(one, () => '')));
  return is === was || is === '{}' ? edited(design, random) : next;
}
