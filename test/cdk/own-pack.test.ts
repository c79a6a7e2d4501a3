import { Stack } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { reviewDeclared } from '../../lib/compliance/declared.ts';
import { ownStackExceptions } from '../../lib/compliance/own-exceptions.ts';
import { OWN_STACK } from '../../lib/model/address.ts';
import { ACCOUNT, Installation, PARTITION, REGION } from './installation.ts';

const EVERYTHING = {
  readOnly: false,
  createTrail: true,
  secrets: ['prod/*'],
  terraformStates: ['s3://states/prod/*'],
  genericWrites: ['Kinesis'],
  noticeRoutes: { pay: { stacks: ['pay/*'], chat: true } },
};

it("passes the pack or is excused from it, and a user's resources in the same stack are not", async () => {
  const { resources } = new Installation(EVERYTHING, undefined, undefined, undefined, (setpoint) => {
    new Bucket(Stack.of(setpoint), 'TrailLogs');
    new Topic(Stack.of(setpoint), 'SetpointNoticesArchive');
  });
  const exceptions = ownStackExceptions(resources.map(({ id, Type, ref }) => ({ logicalId: id, type: Type, id: ref })));
  async function breaches(given: typeof exceptions): Promise<string[]> {
    const stack = {
      stack: OWN_STACK,
      scope: { partition: PARTITION, account: ACCOUNT, region: REGION },
      settings: { mode: 'guard', compliance: { packs: ['baseline'], rules: [], exceptions: given } },
      resources: resources.map(({ id, Type, Properties = {} }) => ({
        ...{ logicalId: id, type: Type, where: 'template.json:1' },
        ...{ secretProperties: [], resolve: () => Properties },
      })),
    };
    const references = (logicalId: string) => resources.find(({ id }) => id === logicalId)?.ref ?? '';
    const { warnings } = await reviewDeclared(stack as never, Date.now(), { references, namesOf: () => [] });
    return warnings.flatMap(({ message }) => /^(\w+)\w{8} breaks rule (\S+)/.exec(message)?.slice(1).join(' ') ?? []);
  }

  expect((await breaches(exceptions)).sort()).toEqual([
    'SetpointNoticesArchive SNS.1',
    'TrailLogs S3.13',
    'TrailLogs S3.9',
  ]);
  // No control is waived without need. A template cannot tell of CloudTrail.7.
  const needed = new Set((await breaches([])).map((breach) => breach.replace(/.* /, '')));
  expect([...new Set(exceptions.map(({ rule }) => rule))].filter((rule) => !needed.has(rule))).toEqual([
    'CloudTrail.7',
  ]);
});
