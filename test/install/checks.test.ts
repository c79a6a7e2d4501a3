import { describe, expect, it } from 'vitest';
import type { Reader } from '../../lib/engine/engine.ts';
import { historyOfEvents } from '../../lib/engine/reconcile/record.ts';
import { concurrencyProblems } from '../../lib/install/concurrency.ts';
import { memberProblems, otherRegionProblems } from '../../lib/install/elsewhere.ts';
import { listenerProblems } from '../../lib/install/listeners.ts';
import type { Problem } from '../../lib/install/problem.ts';
import type { NoticeRoute } from '../../lib/model/notice-route.ts';
import { accountWith, failure, scope } from './support.ts';

const said = (problems: Problem[]) =>
  problems.map(({ problem, unknown }) => (unknown ? `unknown: ${problem}` : problem));
const saying = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

it.each([
  [{ ConcurrentExecutions: 10, UnreservedConcurrentExecutions: 10 }, saying(/only 10 functions/)],
  [{ ConcurrentExecutions: 1000, UnreservedConcurrentExecutions: 1000 }, []],
])("Lambda's limits %j", async (AccountLimit, expected) => {
  const aws = accountWith({ getAccountSettings: async () => ({ AccountLimit }) });

  expect(said(await concurrencyProblems(aws))).toEqual(expected);
});

interface Listeners {
  subscription?: string;
  filter?: object;
  webhook?: boolean;
  sources?: string[];
  State?: string;
}

it.each<[Listeners, RegExp[]]>([
  [{}, [/notices or alarms/]],
  [{ subscription: 'PendingConfirmation' }, [/notices or alarms/]],
  [{ subscription: 'arn:confirmed' }, []],
  [{ subscription: 'arn:confirmed', filter: { needsDecision: ['true'] } }, [/Setpoint's alarms/]],
  [{ subscription: 'arn:confirmed', filter: { needsDecision: ['true', { exists: false }] } }, []],
  [{ subscription: 'arn:confirmed', filter: { severity: ['high'] } }, [/Setpoint's alarms/]],
  [{ webhook: true }, [/Setpoint's alarms/]],
  [{ webhook: true, sources: ['aws.cloudwatch'] }, []],
  [{ sources: ['setpoint', 'aws.cloudwatch'] }, []],
  [{ sources: ['setpoint', 'aws.cloudwatch'], State: 'DISABLED' }, [/notices or alarms/]],
])('who hears with %j', async ({ subscription, filter, webhook, sources = [], State = 'ENABLED' }, expected) => {
  const aws = accountWith({
    listSubscriptionsByTopic: async () => ({ Subscriptions: subscription ? [{ SubscriptionArn: subscription }] : [] }),
    getSubscriptionAttributes: async () => ({ Attributes: { FilterPolicy: JSON.stringify(filter) } }),
    getParameter: async () => (webhook ? {} : Promise.reject(failure('ParameterNotFound'))),
    listRules: async () => ({ Rules: [{ Name: 'theirs', State, EventPattern: JSON.stringify({ source: sources }) }] }),
    listTargetsByRule: async () => ({ Targets: [{ Id: 'one', Arn: 'arn' }] }),
  });

  expect(said(await listenerProblems(aws, 'topic'))).toEqual(saying(...expected));
});

const [CONFIRMED, PENDING] = ['arn:confirmed', 'PendingConfirmation'].map((SubscriptionArn) => [
  { SubscriptionArn, Endpoint: 'pay@example.com' },
]);

it.each<[NoticeRoute, Record<string, unknown>, RegExp[]]>([
  [{}, { 'topic-pay': CONFIRMED }, []],
  [{}, { 'topic-pay': [] }, [/Nobody hears the route pay/]],
  [{}, {}, [/The topic topic-pay is gone/]],
  [{ emails: ['Pay@example.com'] }, { 'topic-pay': CONFIRMED }, []],
  [{ emails: ['pay@example.com', 'new@example.com'] }, { 'topic-pay': PENDING }, [/pay@example.com has no/, /new@/]],
  [{ chat: true }, { 'topic-pay': [], 'topic-pay-chat': CONFIRMED }, []],
  [{ chat: true }, { 'topic-pay': CONFIRMED, 'topic-pay-chat': [] }, [/No chat channel hears the route pay/]],
  [{ webhook: true }, { 'topic-pay': [], '/setpoint/webhooks/pay': 'SecureString' }, []],
  [{ webhook: true }, { 'topic-pay': [], '/setpoint/webhooks/pay': 'String' }, [/unencrypted/]],
  [{ webhook: true }, { 'topic-pay': [], '/setpoint/webhook': 'SecureString' }, [/route pay has no URL/]],
])('the route %j, with %j', async (pay, there, expected) => {
  const aws = accountWith({
    listSubscriptionsByTopic: async ({ TopicArn }: { TopicArn: string }) => ({
      Subscriptions: { topic: CONFIRMED, ...there }[TopicArn] ?? (await Promise.reject(failure('NotFoundException'))),
    }),
    getSubscriptionAttributes: async () => ({}),
    getParameter: async ({ Name }: { Name: string }) =>
      there[Name] ? { Parameter: { Type: there[Name] } } : Promise.reject(failure('ParameterNotFound')),
  });

  expect(said(await listenerProblems(aws, 'topic', { pay }))).toEqual(saying(...expected));
});

function aPlane(where: object, record: object, history: object[] = [], calls: object = {}) {
  const stack = { stack: 'shop/prod', scope: { ...scope, ...where } };
  const ledger = {
    stacks: async () => [stack],
    listResources: async () => [
      { ...stack, logicalId: 'Orders', type: 'AWS::SQS::Queue', status: 'in-sync', operation: {}, ...record },
    ],
    history: async () => history,
  };
  return { scope, ledger, awsFor: (other: object) => ({ ...accountWith(calls), ...other }) } as unknown as Reader;
}

describe('a member', () => {
  const member = { account: '444455556666' };
  const time = '2027-01-01T10:00:00Z';
  const changeReceived = (afterMs: number) =>
    historyOfEvents({ stack: 'shop/prod', logicalId: 'Orders', scope }, [
      {
        eventId: 'one',
        author: { actor: 'ann', call: 'TagQueue', time },
        values: [],
        receivedAt: Date.parse(time) + afterMs,
      },
    ]);
  // A sweep hands on what it has looked up as if that had come at the sweep before.
  const [arrived, lookedUp] = [changeReceived(4000), changeReceived(-600_000)];
  const denied = 'STS AssumeRole failed: AccessDenied';

  it.each([
    ['whose last event has arrived', {}, [...lookedUp, ...arrived], []],
    ['whose last change a sweep had to look up', {}, lookedUp, [/^The last change in account 444455556666/]],
    ['where nothing has changed', {}, [], [/^unknown: No recent event/]],
    ['that denies sweeps', { status: 'unknown', reason: denied }, arrived, [/^Sweeps of shop\/prod are denied/]],
    [
      'that denies heals',
      { status: 'failed', operation: { lastWrite: { failure: denied } } },
      arrived,
      [/^A write to/],
    ],
  ])('%s', async (_, record, history, expected) => {
    expect(said(await memberProblems(aPlane(member, record, history)))).toEqual(saying(...expected));
  });
});

describe('another region of the home account', () => {
  const healthy = {
    describeTrails: async () => ({ trailList: [{ IsMultiRegionTrail: true }] }),
    getTrailStatus: async () => ({ IsLogging: true }),
    getEventSelectors: async () => ({ EventSelectors: [{}] }),
    listRules: async () => ({ Rules: [{}] }),
    describeRule: async () => ({ State: 'ENABLED' }),
    listTargetsByRule: async () => ({ Targets: [{ Id: 'one', Arn: 'arn' }] }),
  };
  const noRules = { listRules: async () => ({}) };

  it.each([
    ['that is set up', {}, []],
    ['with no trail', { describeTrails: async () => ({}) }, [/^No trail logs .* us-west-2/]],
    ['with no member', noRules, [/^No rule forwards the changes of us-west-2/]],
    [
      'with a rule off',
      { describeRule: async () => ({ State: 'DISABLED' }) },
      [/-eu-west-1-1 in us-west-2 is disabled/],
    ],
    ['that cannot be read', { listRules: () => Promise.reject(failure('AccessDenied')) }, [/^unknown: AccessDenied/]],
  ])('%s', async (_, calls, expected) => {
    const plane = aPlane({ region: 'us-west-2' }, {}, [], { ...healthy, ...calls });

    expect(said(await otherRegionProblems(plane))).toEqual(saying(...expected));
  });

  it("is needed for a role at home, since IAM's events appear only in us-east-1", async () => {
    const withA = (type: string) => otherRegionProblems(aPlane({}, { type }, [], { ...healthy, ...noRules }));

    expect(said(await withA('AWS::IAM::Role'))).toEqual(saying(/^No rule forwards the changes of us-east-1/));
    expect(await withA('AWS::SQS::Queue')).toEqual([]);
  });
});
