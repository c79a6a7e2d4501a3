import { CloudTrail, type LookupAttribute } from '@aws-sdk/client-cloudtrail';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import { aUser, controls, PATIENTLY, unique } from './support.ts';

/** A user whose changes a rule sends to a queue. `arrived` gives the values of `Description` that came, in order. */
async function aWatchedUser() {
  const user = aUser();
  const [sqs, bus, Name] = [new SQS(), new EventBridge(), unique('watch')];
  const { QueueUrl } = await sqs.createQueue({ QueueName: Name });
  const pattern = {
    source: ['aws.ssm'],
    'detail-type': ['AWS API Call via CloudTrail'],
    detail: { eventSource: ['ssm.amazonaws.com'], userIdentity: { arn: [user.arn] } },
  };
  await bus.putRule({ Name, EventPattern: JSON.stringify(pattern) });
  await bus.putTargets({ Rule: Name, Targets: [{ Id: 'queue', Arn: `arn:aws:sqs:us-east-1:000000000000:${Name}` }] });

  const seen: string[] = [];
  const arrived = async () => {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 600 });
    seen.push(...Messages.map(({ Body = '' }) => JSON.parse(Body).detail.requestParameters.description));
    return seen;
  };
  const change = (Description: string) =>
    new SSM(user.config).putParameter({ Name: `${user.name}-${Description}`, Description, Type: 'String', Value: '1' });
  return { ...user, arrived, change };
}

describe('events', () => {
  it('reach the default bus, apart from those dropped', async () => {
    const user = await aWatchedUser();
    const restore = await controls.dropEvents({ caller: user.arn, mentions: 'lost' });
    await user.change('lost');
    await user.change('kept');
    await restore();
    await user.change('lost-no-more');
    await expect.poll(user.arrived, PATIENTLY).toEqual(['kept', 'lost-no-more']);
  });

  it('can be held, and released in reverse', async () => {
    const user = await aWatchedUser();
    const release = await controls.holdEvents({ caller: user.arn });
    await user.change('first');
    await user.change('second');
    expect(await user.arrived()).toEqual([]);
    await release({ reverse: true });
    await expect.poll(user.arrived, PATIENTLY).toEqual(['second', 'first']);
  });

  it('cannot be forged with PutEvents', async () => {
    const Entries = [{ Source: 'aws.ssm', DetailType: 'AWS API Call via CloudTrail', Detail: '{}' }];
    expect(await new EventBridge().putEvents({ Entries })).toMatchObject({ FailedEntryCount: 1 });
  });

  it('can be looked up even when dropped, newest first and by the page', async () => {
    const user = await aWatchedUser();
    await controls.dropEvents({ caller: user.arn });
    for (const description of ['a', 'b', 'c']) await user.change(description);
    const lookUp = async (attribute: LookupAttribute, options = {}, config = {}) => {
      const page = await new CloudTrail(config).lookupEvents({ LookupAttributes: [attribute], ...options });
      const found = page.Events?.map((event) => JSON.parse(event.CloudTrailEvent ?? '').requestParameters.description);
      return { found, NextToken: page.NextToken };
    };

    const byUser = { AttributeKey: 'Username', AttributeValue: user.name } as const;
    const { found, NextToken } = await lookUp(byUser, { MaxResults: 2 });
    await user.change('d');
    expect(found).toEqual(['c', 'b']);
    expect(await lookUp(byUser, { NextToken })).toEqual({ found: ['a'] });
    expect(await lookUp({ AttributeKey: 'ResourceName', AttributeValue: `${user.name}-b` })).toEqual({ found: ['b'] });
    expect(await lookUp(byUser, { EndTime: new Date('2020-01-01') })).toEqual({ found: [] });
    expect(await lookUp(byUser, {}, { region: 'eu-west-1' })).toEqual({ found: [] });
  });
});
