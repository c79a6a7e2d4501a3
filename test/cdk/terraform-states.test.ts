import { expect, it } from 'vitest';
import { FUNCTIONS } from '../../lib/cdk/names.ts';
import { settingsOf } from '../../lib/cdk/props.ts';
import { decide, type Request } from './iam.ts';
import { arn, installationWith, PARTITION } from './installation.ts';

const installed = installationWith({ terraformStates: ['s3://states/prod/*', 's3://states/one.tfstate'] });

const whoMay = (action: string, resource: string, context: Request['context'] = {}) =>
  FUNCTIONS.filter((name) => decide(installed.statementsOf(name), { action, resource, context }) === 'allowed');

const inS3 = (path: string) => `arn:${PARTITION}:s3:::${path}`;
const WRITERS = ['reconcile', 'rollout', 'sweep'];

it('lets one function read the states that the patterns name, and none any other', () => {
  expect(whoMay('s3:GetObject', inS3('states/prod/orders.tfstate'))).toEqual(['rollout']);
  expect(whoMay('s3:GetObject', inS3('states/dev/orders.tfstate'))).toEqual([]);
});

it('lets the writers see those states and their locks, and nothing else of the bucket or the table', () => {
  const listing = (prefix: string) => whoMay('s3:ListBucket', inS3('states'), { 's3:prefix': prefix });
  const getting = (id: string) =>
    whoMay('dynamodb:GetItem', arn('dynamodb', 'table/locks'), { 'dynamodb:LeadingKeys': [id] });
  expect([listing('one.tfstate.tflock'), getting('states/prod/orders.tfstate')]).toEqual([WRITERS, WRITERS]);
  expect([listing(''), listing('dev/'), getting('customer-1')]).toEqual([[], [], []]);
});

it.each(['states/prod/*', 's3://states', 's3://states/pro?'])('refuses the pattern %s', (pattern) => {
  expect(() => settingsOf({ terraformStates: [pattern] })).toThrow('terraformStates[0]: must be s3://BUCKET/KEY');
});
