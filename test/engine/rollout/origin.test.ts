import { SQS } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { as, uniqueName } from '../../support/aws.ts';
import { aStack, region } from './stack.ts';

const sqs = new SQS({ ...as('alice'), region });

it.each(['manage', 'guard'])('records a new origin in %s mode, and does nothing else', async (mode) => {
  const QueueName = uniqueName('origin');
  if (mode === 'guard') await sqs.createQueue({ QueueName });
  const from = (Terraform?: string) => ({
    Orders: { Type: 'AWS::SQS::Queue', Metadata: { Terraform }, Properties: { QueueName } },
  });
  const { engine, rollOut, record, writes } = await aStack(from('aws_sqs_queue.old'), undefined, { mode });
  const [before, written] = [await record('Orders'), await writes()];
  expect(before.declared.origin).toEqual({ terraform: ['aws_sqs_queue.old'] });
  engine.limits.approval = 'widening';

  expect(await rollOut(from('module.shop.aws_sqs_queue.new'))).toMatchObject({ status: 'applied' });

  const origin = { terraform: ['module.shop.aws_sqs_queue.new'] };
  const after = await record('Orders');
  expect(after).toEqual({ ...before, version: after.version, declared: { ...before.declared, origin } });
  await rollOut(from());
  expect((await record('Orders')).declared.origin).toBeUndefined();
  expect(await writes()).toBe(written);
});
