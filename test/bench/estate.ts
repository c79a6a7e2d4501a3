// Equal numbers of five types. estate.tf declares the same.
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import type { Properties } from '../../lib/model/json.ts';

export const VISIBILITY_TIMEOUT = 60;

const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};
const HTTPS = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, CidrIp: '10.0.0.0/8' };

export interface Kind {
  name: 'Parameter' | 'Logs' | 'Role' | 'Group' | 'Queue';
  type: string;
  declaration(n: number): Properties;
  /** Makes what is declared with plain calls, and gives its id. */
  make(n: number): Promise<string>;
}

export function kindsFor(connection: object): Kind[] {
  const [ssm, logs, iam] = [new SSM(connection), new CloudWatchLogs(connection), new IAM(connection)];
  const [ec2, sqs] = [new EC2(connection), new SQS(connection)];
  return [
    {
      name: 'Parameter',
      type: 'AWS::SSM::Parameter',
      declaration: (n) => ({ Name: `/bench/p${n}`, Type: 'String', Value: `v${n}` }),
      async make(n) {
        await ssm.putParameter({ Name: `/bench/p${n}`, Type: 'String', Value: `v${n}` });
        return `/bench/p${n}`;
      },
    },
    {
      name: 'Logs',
      type: 'AWS::Logs::LogGroup',
      declaration: (n) => ({ LogGroupName: `/bench/l${n}`, RetentionInDays: 14 }),
      async make(n) {
        const logGroupName = `/bench/l${n}`;
        await logs.createLogGroup({ logGroupName });
        await logs.putRetentionPolicy({ logGroupName, retentionInDays: 14 });
        return logGroupName;
      },
    },
    {
      name: 'Role',
      type: 'AWS::IAM::Role',
      declaration: (n) => ({ RoleName: `bench-r${n}`, AssumeRolePolicyDocument: TRUST }),
      async make(n) {
        await iam.createRole({ RoleName: `bench-r${n}`, AssumeRolePolicyDocument: JSON.stringify(TRUST) });
        return `bench-r${n}`;
      },
    },
    {
      name: 'Group',
      type: 'AWS::EC2::SecurityGroup',
      declaration: (n) => ({ GroupName: `bench-g${n}`, GroupDescription: 'web', SecurityGroupIngress: [HTTPS] }),
      async make(n) {
        const { GroupId = '' } = await ec2.createSecurityGroup({ GroupName: `bench-g${n}`, Description: 'web' });
        await ec2.authorizeSecurityGroupIngress({ GroupId, ...HTTPS });
        return GroupId;
      },
    },
    {
      name: 'Queue',
      type: 'AWS::SQS::Queue',
      declaration: (n) => ({ QueueName: `bench-q${n}`, VisibilityTimeout: VISIBILITY_TIMEOUT }),
      async make(n) {
        const Attributes = { VisibilityTimeout: String(VISIBILITY_TIMEOUT) };
        return (await sqs.createQueue({ QueueName: `bench-q${n}`, Attributes })).QueueUrl ?? '';
      },
    },
  ];
}

export const logicalIdOf = ({ name }: Kind, n: number): string => `${name}${n}`;

export function templateOf(kinds: Kind[], numbers: number[]): object {
  const resources = kinds.flatMap((kind) =>
    numbers.map((n) => [logicalIdOf(kind, n), { Type: kind.type, Properties: kind.declaration(n) }]),
  );
  return { Resources: Object.fromEntries(resources) };
}
