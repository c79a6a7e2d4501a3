import { IAM } from '@aws-sdk/client-iam';
import { expect, it } from 'vitest';
import { holdWithParts, releaseWithParts } from '../../../lib/engine/entry/held-parts.ts';
import { releaseHolds } from '../../../lib/engine/entry/holds.ts';
import { DAY_MS } from '../../../lib/model/duration.ts';
import { arnOfUser, as } from '../../support/aws.ts';
import { aStack } from './stack.ts';

const allowing = (Action: string) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action, Resource: '*' }],
});
const trust = {
  Statement: [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};

it("holds a role's policy with the role, where the template declares it as a resource of its own", async () => {
  const { engine, look } = await aStack({
    Role: { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: trust } },
    Policy: {
      Type: 'AWS::IAM::Policy',
      Properties: { PolicyName: 'access', PolicyDocument: allowing('s3:GetObject'), Roles: [{ Ref: 'Role' }] },
    },
  });
  const { stack, id: RoleName } = await look('Role');
  const [role, bob] = [{ stack, logicalId: 'Role' }, { actor: arnOfUser('bob') }];
  const hold = (paths: string[]) => holdWithParts(engine, { ...role, paths, forMs: DAY_MS, reason: 'incident' }, bob);
  expect((await hold(['Description'])).parts).toEqual([]);
  expect((await hold(['Policies'])).parts).toEqual([`${stack}/Policy`]);

  const PolicyDocument = JSON.stringify(allowing('s3:PutObject'));
  await new IAM(as('alice')).putRolePolicy({ RoleName, PolicyName: 'access', PolicyDocument });
  expect((await look('Policy')).status).toBe('drifted');
  await releaseWithParts(engine, { ...role, paths: ['Description'] }, bob);
  expect((await look('Policy')).status).toBe('drifted');
  await releaseWithParts(engine, role, bob);
  expect(await look('Policy')).toMatchObject({ status: 'waiting', reason: expect.stringContaining('has ended') });

  // A release that has ended half way is finished by the next one.
  await hold(['Policies']);
  await releaseHolds(engine, role, bob.actor);
  await expect(releaseWithParts(engine, role, bob)).rejects.toThrow('has no hold');
  expect((await look('Policy')).status).toBe('waiting');
});
