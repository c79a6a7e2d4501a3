import { expect, it } from 'vitest';
import { namesOf } from '../../lib/drivers/names.ts';
import { toTopic, toWebhook } from '../../lib/notices/deliveries.ts';
import { digestOf } from '../../lib/notices/digest.ts';
import { publish } from '../../lib/notices/published.ts';
import { aNotice, SCOPE } from './support.ts';

const QUEUE = 'module.svc["<!channel>"].aws_sqs_queue.q';
it("names no one attachment for a list of them, since the member that differs may be another's", () => {
  const terraform = ['aws_iam_role.api', 'aws_iam_role_policy_attachment.read'];
  expect(namesOf('AWS::IAM::Role', { terraform }, [['ManagedPolicyArns']]).attributes).toMatchObject([
    { address: undefined, resourceType: 'aws_iam_role_policy_attachment' },
  ]);
});

const notice = aNotice('Orders', namesOf('AWS::SQS::Queue', { terraform: [QUEUE] }, [['VisibilityTimeout']]));
const digest = digestOf(SCOPE, [notice], () => false);

it('names the Terraform address and attribute in a mail and an event', () => {
  expect(toTopic(digest).text).toContain(
    `Healed: shop/prod/Orders (${QUEUE})\n  VisibilityTimeout (visibility_timeout_seconds): 5 → 60`,
  );
  expect(publish(notice)).toMatchObject({
    address: 'shop/prod/Orders',
    origin: { terraform: [QUEUE] },
    attributes: [{ path: ['VisibilityTimeout'], address: QUEUE, attribute: 'visibility_timeout_seconds' }],
  });
});

it('lets no address mention anyone in Slack', () => {
  expect(toWebhook(digest)[0]?.payload.text).toContain('module.svc["&lt;!channel&gt;"]');
});
