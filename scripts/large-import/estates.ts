import type { Scope } from '../../lib/model/address.ts';
import type { JsonObject, Properties } from '../../lib/model/json.ts';

export const SCOPE: Scope = { partition: 'aws', account: '000000000000', region: 'us-east-1' };

export interface Estate {
  resources: JsonObject[];
  /** By type, what a read gives beside what is declared. */
  live: Record<string, Properties>;
}

const AWS = 'provider["registry.terraform.io/hashicorp/aws"]';
const GROUP = 'sg-0123456789abcdef0';
const DOCUMENT = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: '*' }] };

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));

const resource = (type: string, all: JsonObject[], rest: JsonObject = {}): JsonObject => ({
  ...{ mode: 'managed', type, name: 'it', provider: AWS, ...rest },
  instances: all.map((attributes, index_key) => ({
    index_key,
    attributes: { region: SCOPE.region, owner_id: SCOPE.account, ...attributes },
  })),
});

const rule = (port: number): JsonObject => ({
  protocol: 'tcp',
  from_port: port,
  to_port: port,
  cidr_blocks: ['10.0.0.0/8'],
});
const ownRule = (port: number): JsonObject => ({ ...rule(port), type: 'ingress', security_group_id: GROUP });
const group = (rest: JsonObject = {}): JsonObject =>
  resource('aws_security_group', [{ id: GROUP, name: 'g', description: 'g', ...rest }]);

/** Spelled otherwise than they are declared, and every other one has been changed by hand. */
const liveRules = (count: number): Estate['live'] => ({
  'AWS::EC2::SecurityGroup': {
    SecurityGroupIngress: times(count, (port) => ({
      ...{ IpProtocol: '6', FromPort: port, ToPort: port, Description: '' },
      CidrIp: port % 2 ? '10.0.0.0/8' : '0.0.0.0/0',
    })),
  },
});

const cidr = (at: number): string => `10.${at >> 8}.${at & 255}.0/24`;
const attached = (at: number): string => `arn:aws:iam::${SCOPE.account}:policy/p${at}`;

/** Each with its larger size. Where every part is a resource of the bundle, that is the limit for a stack. */
export const ESTATES: Record<string, [size: number, (count: number) => Estate]> = {
  'rules of one group': [
    10_000,
    (count) => ({
      resources: [group(), resource('aws_security_group_rule', times(count, ownRule))],
      live: liveRules(count),
    }),
  ],
  'inline rules of one group': [
    10_000,
    (count) => ({ resources: [group({ ingress: times(count, rule) })], live: liveRules(count) }),
  ],
  'policies of one role': [
    10_000,
    (count) => ({
      resources: [
        resource('aws_iam_role', [{ id: 'r', name: 'r' }]),
        resource(
          'aws_iam_role_policy',
          times(count / 2, (at) => ({ role: 'r', name: `p${at}`, policy: JSON.stringify(DOCUMENT) })),
        ),
        resource(
          'aws_iam_role_policy_attachment',
          times(count / 2, (at) => ({ role: 'r', policy_arn: attached(at) })),
        ),
      ],
      live: {
        'AWS::IAM::Role': {
          ManagedPolicyArns: times(count / 2, (at) => attached(at * 2)),
          Policies: times(count / 2, (at) => ({ PolicyName: `p${at * 2}`, PolicyDocument: JSON.stringify(DOCUMENT) })),
        },
      },
    }),
  ],
  'a provider and a module for each rule': [
    10_000,
    (count) => ({
      resources: [
        group(),
        ...times(count, (at) =>
          resource('aws_security_group_rule', [ownRule(at)], { module: `module.m${at}`, provider: `${AWS}.p${at}` }),
        ),
      ],
      live: {},
    }),
  ],
  'records of one zone': [
    5000,
    (count) => ({
      resources: [
        resource('aws_route53_zone', [{ id: 'Z1', name: 'a.test' }]),
        resource(
          'aws_route53_record',
          times(count - 1, (at) => ({
            zone_id: 'Z1',
            fqdn: `r${at}.a.test`,
            type: 'A',
            ttl: 60,
            records: ['192.0.2.1'],
          })),
        ),
      ],
      live: {},
    }),
  ],
  'routes of one table': [
    5000,
    (count) => ({
      resources: [
        resource('aws_route_table', [{ id: 'rtb-0123456789', vpc_id: 'vpc-0123456789' }]),
        resource(
          'aws_route',
          times(count - 1, (at) => ({
            route_table_id: 'rtb-0123456789',
            destination_cidr_block: cidr(at),
            gateway_id: 'igw-0123456789',
          })),
        ),
      ],
      live: {
        'AWS::EC2::RouteTable': {
          Routes: times(count, (at) => ({ DestinationCidrBlock: cidr(at), GatewayId: 'igw-0123456789' })),
        },
      },
    }),
  ],
  'a module for each queue': [
    5000,
    (count) => ({
      resources: times(count, (at) =>
        resource(
          'aws_sqs_queue',
          [{ id: `https://sqs/0/q${at}`, name: `q${at}`, delay_seconds: 0, redrive_policy: '' }],
          { module: `module.m${at}` },
        ),
      ),
      live: {},
    }),
  ],
};
