import { SQS } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { historyLines } from '../../../lib/cli/views/history.ts';
import { resourceLines, resourceTable, summaryOf } from '../../../lib/cli/views/resources.ts';
import { describeAlert } from '../../../lib/model/describe.ts';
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

it('names the address and the attribute in the alert, the history and the status, as text', async () => {
  const Terraform = 'module.svc["<b>\u001b[2J"].aws_sqs_queue.q';
  const shown = 'module.svc["<b>\\u001b[2J"].aws_sqs_queue.q';
  const Orders = { Type: 'AWS::SQS::Queue', Metadata: { Terraform }, Properties: { VisibilityTimeout: 60 } };
  const { engine, record, look } = await aStack({ Orders }, undefined, { drift: { default: 'ask' } });
  await sqs.setQueueAttributes({ QueueUrl: (await record('Orders')).id, Attributes: { VisibilityTimeout: '5' } });

  const drifted = await look('Orders');

  const alert = await engine.ledger.alert(drifted.drift.alert);
  const history = await engine.ledger.history(alert.address, { limit: 10 });
  expect(history.map(({ kind, origin }) => [kind, origin])).toEqual([
    ['created', { terraform: [Terraform] }],
    ['asked', { terraform: [Terraform] }],
  ]);
  const views = [
    describeAlert(alert),
    historyLines(history),
    resourceTable([summaryOf(drifted)]),
    resourceLines(drifted),
  ];
  for (const text of views.map((lines) => lines.join('\n'))) {
    expect(text).toContain(alert.address);
    expect(text).toContain(shown);
    expect(text).toContain('VisibilityTimeout (visibility_timeout_seconds): 60 → 5');
  }
});
