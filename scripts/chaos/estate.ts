import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { type Connection, createClient } from '../../lib/aws/session.ts';
import type { Properties } from '../../lib/model/json.ts';

/** A type, as a person at the console deals with it. Nothing here uses Setpoint's own providers. */
export interface Species {
  type: string;
  declaration(name: string): Properties;
  /** Makes one that no stack declares, and returns its id. */
  makeByHand(name: string): Promise<string>;
  /** `turn` is different each time. */
  changes: ((id: string, turn: number) => Promise<unknown>)[];
  isAsDeclared(id: string): Promise<boolean>;
  /** The ids of all whose name starts with this. */
  list(prefix: string): Promise<string[]>;
}

const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};

export function speciesFor(connection: Connection): Species[] {
  const sqs = createClient(SQS, connection);
  const ssm = createClient(SSM, connection);
  const s3 = createClient(S3, connection);
  const iam = createClient(IAM, connection);
  const ec2 = createClient(EC2, connection);
  const startingWith = (prefix: string, names: (string | undefined)[] = []): string[] =>
    names.flatMap((name) => (name?.startsWith(prefix) ? name : []));

  // Queues and buckets have no declared name, so that a repeated create would show as a twin.
  const queue: Species = {
    type: 'AWS::SQS::Queue',
    declaration: () => ({ VisibilityTimeout: 60 }),
    makeByHand: async (QueueName) => String((await sqs.createQueue({ QueueName })).QueueUrl),
    changes: [
      (QueueUrl, turn) => sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: String(100 + turn) } }),
      (QueueUrl) => sqs.deleteQueue({ QueueUrl }),
    ],
    isAsDeclared: async (QueueUrl) =>
      (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes?.VisibilityTimeout === '60',
    list: async (QueueNamePrefix) => (await sqs.listQueues({ QueueNamePrefix, MaxResults: 1000 })).QueueUrls ?? [],
  };
  const bucket: Species = {
    type: 'AWS::S3::Bucket',
    declaration: () => ({ VersioningConfiguration: { Status: 'Enabled' } }),
    makeByHand: (Bucket) => s3.createBucket({ Bucket }).then(() => Bucket),
    changes: [
      (Bucket) => s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } }),
      (Bucket) => s3.deletePublicAccessBlock({ Bucket }),
      (Bucket) => s3.deleteBucket({ Bucket }),
    ],
    isAsDeclared: async (Bucket) =>
      (await s3.getBucketVersioning({ Bucket })).Status === 'Enabled' &&
      (await s3.getPublicAccessBlock({ Bucket })).PublicAccessBlockConfiguration?.BlockPublicPolicy === true,
    list: async (prefix) =>
      startingWith(
        prefix,
        (await s3.listBuckets()).Buckets?.map(({ Name }) => Name),
      ),
  };
  const parameter: Species = {
    type: 'AWS::SSM::Parameter',
    declaration: (Name) => ({ Name, Type: 'String', Value: 'declared' }),
    makeByHand: (Name) => ssm.putParameter({ Name, Type: 'String', Value: 'theirs' }).then(() => Name),
    changes: [
      (Name, turn) => ssm.putParameter({ Name, Type: 'String', Value: `by hand ${turn}`, Overwrite: true }),
      (Name) => ssm.deleteParameter({ Name }),
    ],
    isAsDeclared: async (Name) => (await ssm.getParameter({ Name })).Parameter?.Value === 'declared',
    async list(prefix) {
      const ParameterFilters = [{ Key: 'Name', Option: 'BeginsWith', Values: [prefix] }];
      const { Parameters } = await ssm.describeParameters({ ParameterFilters, MaxResults: 50 });
      return startingWith(
        prefix,
        Parameters?.map(({ Name }) => Name),
      );
    },
  };
  const role: Species = {
    type: 'AWS::IAM::Role',
    declaration: () => ({ AssumeRolePolicyDocument: TRUST }),
    makeByHand: (RoleName) =>
      iam.createRole({ RoleName, AssumeRolePolicyDocument: JSON.stringify(TRUST) }).then(() => RoleName),
    changes: [
      (RoleName) => iam.attachRolePolicy({ RoleName, PolicyArn: 'arn:aws:iam::aws:policy/AdministratorAccess' }),
      (RoleName) => iam.deleteRole({ RoleName }),
    ],
    isAsDeclared: async (RoleName) => !(await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies?.length,
    list: async (prefix) =>
      startingWith(
        prefix,
        (await iam.listRoles({ MaxItems: 1000 })).Roles?.map(({ RoleName }) => RoleName),
      ),
  };
  const group: Species = {
    type: 'AWS::EC2::SecurityGroup',
    declaration: () => ({ GroupDescription: 'closed' }),
    makeByHand: async (GroupName) =>
      String((await ec2.createSecurityGroup({ GroupName, Description: 'theirs' })).GroupId),
    changes: [
      (GroupId, turn) =>
        ec2.authorizeSecurityGroupIngress({
          GroupId,
          IpProtocol: 'tcp',
          FromPort: turn,
          ToPort: turn,
          CidrIp: '0.0.0.0/0',
        }),
    ],
    isAsDeclared: async (id) =>
      (await ec2.describeSecurityGroups({ GroupIds: [id] })).SecurityGroups?.[0]?.IpPermissions?.length === 0,
    async list(prefix) {
      const { SecurityGroups = [] } = await ec2.describeSecurityGroups();
      return SecurityGroups.flatMap(({ GroupName, GroupId = '' }) => (GroupName?.startsWith(prefix) ? GroupId : []));
    },
  };
  return [queue, bucket, parameter, role, group];
}
