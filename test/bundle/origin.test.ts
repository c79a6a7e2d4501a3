import { expect, it } from 'vitest';
import { define } from './support.ts';

const originOf = async (Metadata: unknown) =>
  (await define(JSON.stringify({ Resources: { Queue: { Type: 'AWS::SQS::Queue', Metadata } } }))).resources[0]?.origin;

it.each([
  [
    { Terraform: 'module.svc["<b> \\"x\\""].aws_sqs_queue.q' },
    { terraform: ['module.svc["<b> \\"x\\""].aws_sqs_queue.q'] },
  ],
  [
    { Terraform: ['aws_sqs_queue.q', 'aws_sqs_queue_policy.q'] },
    { terraform: ['aws_sqs_queue.q', 'aws_sqs_queue_policy.q'] },
  ],
  [{ 'aws:cdk:path': 'Shop/Orders/Resource' }, { cdk: 'Shop/Orders/Resource' }],
  [{ Terraform: true }, undefined],
  [{ Terraform: 'moved here in 2024' }, undefined],
  [{ 'aws:cdk:path': { Ref: 'Secret' } }, undefined],
  [{ 'aws:cdk:path': 'x'.repeat(1001) }, undefined],
  ['text', undefined],
])('reads an origin from Metadata, case %#', async (metadata, origin) => {
  expect(await originOf(metadata)).toEqual(origin);
});

it('keeps a few of thousands of parts, and some of each type', async () => {
  const tags = Array.from({ length: 5000 }, (_, index) => `aws_ec2_tag.many[${index}]`);

  expect(await originOf({ Terraform: ['aws_sqs_queue.q', ...tags, 'aws_sqs_queue_policy.q'] })).toEqual({
    terraform: ['aws_sqs_queue.q', ...tags.slice(0, 20), 'aws_sqs_queue_policy.q'],
  });
});
