import { zipSync } from 'fflate';
import type { DriftAction } from '../../lib/model/definition.ts';
import { MINUTE_MS } from '../../lib/model/duration.ts';
import type { Json, Properties } from '../../lib/model/json.ts';
import { roleOf } from './aws/account.ts';
import { ALARM, GROUP, POLICY, QUEUE, queueUrl, RULE, SECRET, VPC } from './aws/providers.ts';

export const SHOP = 'shop/default';
export const AUDIT = 'audit/default';
export const SWEEP_MS = 10 * MINUTE_MS;

/** The queue that only ever belongs to a stranger. */
export const THEIRS = 'theirs';

/**
 * A bundle in short. Each key is a logical id: `Rule` is on `Group`, which is in `Net`. `Jobs` can refer to `Dead`, and
 * `Access` is a policy on queues.
 */
export interface Design {
  Net?: { cidr: number; dns: boolean };
  Group?: { name?: string; description: string; ports: number[] };
  Rule?: { port: number; retain?: boolean };
  Dead?: { name?: string; delay: number; exported?: boolean };
  /** Once `renamed`, its logical id is `Tasks`. A delay of `ssm` is looked up. */
  Jobs?: {
    name?: string;
    delay: number | 'ssm';
    timeout?: number;
    redrive?: boolean | 'imported';
    renamed?: boolean;
    retain?: boolean;
  };
  Access?: { on: ('Jobs' | 'Dead' | typeof THEIRS)[]; reader: number; retain?: boolean };
  Alarm?: { name: string; threshold: number };
  /** A text that `isSecret` comes from a `NoEcho` parameter. */
  Key?: { value: string; note: string };
}

export type LogicalId = keyof Design;

export interface Policy {
  drift: 'heal' | 'ask';
  undeclared?: DriftAction;
  /** The heals in 10 minutes that a resource and the stack may have. */
  limits: { resource: number; stack: number };
  /** In guard mode, who deploys the resources. Setpoint follows CloudFormation, and is sent bundles for Terraform. */
  owner?: 'terraform' | 'cloudformation';
  /** The bundles do not say who deploys, so every difference is taken for drift. */
  withoutDeployers?: boolean;
}

export const undeclaredActionOf = ({ undeclared = 'ask' }: Policy): DriftAction => undeclared;

/** Only `Rule` declares these, unless it moves into its group. */
export const SIBLING_PORTS = [8080, 8443];

/** No bundle declares these. */
export const PORTS_BY_HAND = [22, 3389];

/** The ports of the rules whose source, or whose port itself, comes from a `NoEcho` parameter. */
export const [FROM_A_SECRET, SECRET_PORT] = [5432, 3306];

const SECRET_CIDR = '172.31.99.0/24';

export const isSecret = (text: string): boolean => text.includes('hush') || text.includes(SECRET_CIDR);

export const QUEUE_NAMES = { Dead: ['dead-a', 'dead-b'], Jobs: ['jobs-a', 'jobs-b'] };

export const DECLARED_TIMEOUTS = [40, 41, 42];

export const EXPORT = 'dead-letters';

export const ruleFor = (port: number): Properties => ({
  IpProtocol: 'tcp',
  FromPort: port,
  ToPort: port,
  CidrIp: port === FROM_A_SECRET ? SECRET_CIDR : port === 22 ? '0.0.0.0/0' : '10.0.0.0/8',
});

export const policyFor = (reader: number): Properties => ({
  Version: '2012-10-17',
  Statement: [
    { Effect: 'Allow', Principal: { AWS: roleOf(`reader-${reader}`) }, Action: 'sqs:ReceiveMessage', Resource: '*' },
  ],
});

/** The statement that AWS adds to a queue's policy when logs are delivered there. */
export const LOG_DELIVERY = {
  Effect: 'Allow',
  Principal: { Service: 'delivery.logs.amazonaws.com' },
  Action: 'sqs:SendMessage',
  Resource: '*',
};

export const hasLogDelivery = (value: unknown): boolean =>
  JSON.stringify(value ?? '').includes(LOG_DELIVERY.Principal.Service);

/** The key in a design of the resource that has this logical id. */
export const keyFor = (logicalId: string): LogicalId => (logicalId === 'Tasks' ? 'Jobs' : logicalId) as LogicalId;

export const isRetained = (resource: object = {}): boolean => 'retain' in resource && resource.retain === true;

export interface Resource {
  Type: string;
  Properties: Properties;
  DeletionPolicy?: 'Retain';
}

/** `refer` and `hide` spell a reference and a secret: as a template does, or as the value that each should come to. */
export function resourcesOf(
  { Net, Group, Rule, Dead, Jobs, Access, Alarm, Key }: Design,
  refer: (logicalId: string, attribute: string) => Json = () => '',
  hide: (parameter: string, value: Json) => Json = (_, value) => value,
): Record<string, Resource> {
  const resources: Record<string, Resource> = {};
  function declare(logicalId: string, Type: string, Properties: Properties, retain?: boolean): void {
    resources[logicalId] = { Type, Properties, ...(retain && { DeletionPolicy: 'Retain' }) };
  }
  const jobs = Jobs?.renamed ? 'Tasks' : 'Jobs';
  if (Net) declare('Net', VPC, { CidrBlock: `10.${Net.cidr}.0.0/16`, EnableDnsHostnames: Net.dns });
  if (Net && Group) {
    declare('Group', GROUP, {
      GroupName: Group.name,
      GroupDescription: Group.description,
      VpcId: refer('Net', 'VpcId'),
      SecurityGroupIngress: Group.ports.length > 0 ? Group.ports.map(ruleFor) : undefined,
    });
  }
  if (Net && Group && Rule) {
    const hidden = {
      ...(Rule.port === FROM_A_SECRET && { CidrIp: hide('Source', SECRET_CIDR) }),
      ...(Rule.port === SECRET_PORT && { FromPort: hide('Port', SECRET_PORT), ToPort: hide('Port', SECRET_PORT) }),
    };
    declare('Rule', RULE, { GroupId: refer('Group', 'GroupId'), ...ruleFor(Rule.port), ...hidden }, Rule.retain);
  }
  if (Dead) declare('Dead', QUEUE, { QueueName: Dead.name, DelaySeconds: Dead.delay });
  if (Jobs) {
    const deadLetterTargetArn =
      Jobs.redrive === 'imported' ? { 'Fn::ImportValue': EXPORT } : Dead && Jobs.redrive && refer('Dead', 'Arn');
    const RedrivePolicy = Jobs.redrive &&
      deadLetterTargetArn !== undefined && { deadLetterTargetArn, maxReceiveCount: 3 };
    const DelaySeconds = Jobs.delay === 'ssm' ? '{{resolve:ssm:delay}}' : Jobs.delay;
    declare(
      jobs,
      QUEUE,
      {
        QueueName: Jobs.name,
        DelaySeconds,
        VisibilityTimeout: Jobs.timeout,
        RedrivePolicy: RedrivePolicy || undefined,
      },
      Jobs.retain,
    );
  }
  const Queues = (Access?.on ?? [])
    .filter((host) => host === THEIRS || (host === 'Jobs' ? Jobs : Dead))
    .map((host) => (host === THEIRS ? queueUrl(THEIRS) : refer(host === 'Jobs' ? jobs : host, 'QueueUrl')));
  if (Access && Queues.length > 0)
    declare('Access', POLICY, { Queues, PolicyDocument: policyFor(Access.reader) }, Access.retain);
  if (Alarm) declare('Alarm', ALARM, { AlarmName: Alarm.name, Threshold: Alarm.threshold });
  if (Key) {
    const Description = isSecret(Key.note) ? hide('Note', Key.note) : Key.note;
    declare('Key', SECRET, { Description, SecretString: hide('Value', Key.value) });
  }
  return resources;
}

export const logicalIdsOf = (design: Design): LogicalId[] => Object.keys(resourcesOf(design)).map(keyFor);

/** CloudFormation is given its parameters' values apart from the template. A bundle has them as defaults. */
export function templateOf(design: Design, { owner }: Policy): { Parameters?: object } {
  const Parameters: Record<string, object> = {};
  const Resources = resourcesOf(
    design,
    (logicalId, attribute) => ({ 'Fn::GetAtt': [logicalId, attribute] }),
    (name, value) => {
      Parameters[name] = { Type: 'String', NoEcho: true, ...(owner !== 'cloudformation' && { Default: value }) };
      return { Ref: name };
    },
  );
  const Outputs = { DeadLetters: { Value: { 'Fn::GetAtt': ['Dead', 'Arn'] }, Export: { Name: EXPORT } } };
  return { Parameters, ...{ Resources }, ...(design.Dead?.exported && { Outputs }) };
}

/** The keys of `setpoint.yaml` that say what to do about drift. */
export const settingsFor = ({ drift, undeclared, limits }: Policy): Properties => ({
  sweep: `${SWEEP_MS / MINUTE_MS}m`,
  drift: { default: drift, ...(undeclared && { undeclared }), limits },
});

/** `ids` are those of the resources to guard. */
export function bundleOf(design: Design, policy: Policy, ids: Record<string, string>): Uint8Array {
  const manifest = {
    template: 'template.json',
    ...settingsFor(policy),
    ...(policy.owner && { mode: 'guard', deployers: policy.withoutDeployers ? [] : [roleOf(policy.owner)], ids }),
    ...(design.Jobs?.renamed && { renamed: { Tasks: 'Jobs' } }),
  };
  const file = (content: object): Uint8Array => Buffer.from(JSON.stringify(content));
  const files = { 'setpoint.yaml': file(manifest), 'template.json': file(templateOf(design, policy)) };
  return zipSync(files, { level: 0, mtime: '2030-01-01' });
}
