import { beforeEach, describe, expect, it } from 'vitest';
import { isDenied, isPassing, NotYet } from '../../../lib/aws/errors.ts';
import { schemaOf } from '../../../lib/catalog/schemas.ts';
import { cloudControlProvider } from '../../../lib/drivers/cloud-control/provider.ts';
import { can, installedProvider, providerOf, rulesOf } from '../../../lib/drivers/index.ts';
import { kindOf } from '../../../lib/drivers/inventory.ts';
import { observe } from '../../../lib/engine/resource/observe.ts';
import { MINUTE_MS } from '../../../lib/model/duration.ts';
import { UserError } from '../../../lib/model/errors.ts';
import { updateFor } from '../../../lib/model/update.ts';
import { converge } from '../converge.ts';
import { cloudControlStub } from './stub.ts';

/** Named by its user. */
const stream = providerOf('AWS::Kinesis::Stream');
/** AWS picks its identifier, and it has tags. */
const group = providerOf('AWS::XRay::Group');
/** AWS picks a part of its identifier, and it can be found by its name too. */
const environment = providerOf('AWS::AppConfig::Environment');
/** AWS picks its identifier, and it has no tags. */
const query = providerOf('AWS::Logs::QueryDefinition');
const QUERY = { Name: 'errors', QueryString: 'fields @message' };

let cloud: Awaited<ReturnType<typeof cloudControlStub>>;

beforeEach(async () => {
  cloud = await cloudControlStub();
});

const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => undefined,
    (error) => error,
  );

describe('what a type can do', () => {
  it.each(['AWS::Kinesis::Nothing', 'AWS::CloudFormation::WaitCondition', 'Custom::Thing'])(
    'is nothing for %s',
    (type) => expect(() => installedProvider(type, [])).toThrow(`${type} is not a supported resource type`),
  );

  it('is to write only where the installer lists its service', () => {
    expect(installedProvider(stream.type, ['ECS']).unwritable).toMatch(/add 'Kinesis' to the genericWrites prop/);
    expect(installedProvider(stream.type, ['kinesis']).unwritable).toBeUndefined();
  });

  it('follows its handlers', async () => {
    const readOnly = cloudControlProvider(stream.type, { ...schemaOf(stream.type), verbs: ['read'] });
    const abilities = (provider) => [can(provider, 'create'), can(provider, 'delete'), Boolean(provider.listing)];
    expect(abilities(stream)).toEqual([true, true, true]);
    expect(abilities(readOnly)).toEqual([false, false, false]);

    const frozen = providerOf('AWS::EMR::SecurityConfiguration');
    const update = updateFor(rulesOf(frozen), { desired: { SecurityConfiguration: { a: 1 } }, live: {} });
    expect(update.changes).toMatchObject([{ replaces: true }]);
    await expect(frozen.update(cloud.aws, 'it', update)).rejects.toThrow(`AWS cannot change a ${frozen.type} in place`);
  });

  it('is, for a type of the pack, to list nothing in a region that lacks it', async () => {
    cloud.refusal = 'TypeNotFoundException';
    expect(await kindOf(stream.type).list(cloud.aws)).toEqual([]);
    for (const refusal of ['UnsupportedActionException', 'AccessDeniedException']) {
      cloud.refusal = refusal;
      await expect(kindOf(stream.type).list(cloud.aws)).rejects.toThrow();
    }
  });

  it.each(['TypeNotFoundException', 'UnsupportedActionException'])(
    'is unknown in a region that says %s',
    async (code) => {
      cloud.refusal = code;
      const reason = (verb) =>
        `Cloud Control cannot ${verb} ${stream.type} in us-east-1: AWS does not support that there`;
      expect(await observe(stream, cloud.aws, { id: 'orders', desired: {} })).toEqual({
        kind: 'unknown',
        reason: reason('read'),
      });
      await expect(stream.create(cloud.aws, { Name: 'orders' }, 'token')).rejects.toThrow(reason('create'));
      await expect(stream.listing.list(cloud.aws)).rejects.toThrow(reason('list'));
    },
  );

  it('is never to recreate a deleted resource unasked', () => expect(stream.whenDeleted).toHaveProperty('ask'));
});

describe('creating', () => {
  it('sends each value in the type that the schema gives', async () => {
    const desired = { Name: 'orders', ShardCount: '2', DesiredShardLevelMetrics: 'ALL', StreamEncryption: null };
    expect(await stream.create(cloud.aws, desired, 'shop/prod:1')).toBe('orders');
    expect(cloud.resources.get('orders')).toEqual({ Name: 'orders', ShardCount: 2, DesiredShardLevelMetrics: ['ALL'] });
    expect(cloud.sent('CreateResource')[0].ClientToken).toMatch(/^[-A-Za-z0-9+/=]{1,128}$/);

    const dashboard = { DashboardName: 'shop', DashboardBody: { widgets: [] } };
    await providerOf('AWS::CloudWatch::Dashboard').create(cloud.aws, dashboard, 'token');
    expect(cloud.resources.get('shop').DashboardBody).toBe('{"widgets":[]}');

    const id = await group.create(
      cloud.aws,
      { GroupName: 'a', InsightsConfiguration: { InsightsEnabled: 'true' } },
      't',
    );
    expect(cloud.resources.get(id).InsightsConfiguration).toEqual({ InsightsEnabled: true });
  });

  it.each([
    ['its name', stream, { Name: 'orders' }],
    ['its intent tag', group, { GroupName: 'slow' }],
    ['a second identifier', environment, { ApplicationId: 'abc1234', Name: 'prod' }],
  ])('finds a slow create by %s only once it has ended, and makes no twin', async (_by, provider, desired) => {
    expect(await provider.find(cloud.aws, desired, 'token')).toBeUndefined();
    cloud.polls = 100;
    await expect(provider.create(cloud.aws, desired, 'token')).rejects.toThrow(NotYet);
    await expect(provider.find(cloud.aws, desired, 'token')).rejects.toThrow(NotYet);
    cloud.finish();
    const id = await provider.find(cloud.aws, desired, 'token');
    expect(await provider.create(cloud.aws, desired, 'token')).toBe(id);
    expect([...cloud.resources.keys()]).toEqual([id]);
    expect(cloud.resources.get(id)).toMatchObject(desired);
  });

  it('repeats safely when nothing but the token identifies the resource', async () => {
    const id = await query.create(cloud.aws, QUERY, 'token');
    expect(await query.create(cloud.aws, QUERY, 'token')).toBe(id);
    expect(cloud.resources.size).toBe(1);
  });

  it('does not take a lookalike made under another token for its own', async () => {
    await group.create(cloud.aws, { GroupName: 'slow' }, 'theirs');
    expect(await group.find(cloud.aws, { GroupName: 'slow' }, 'ours')).toBeUndefined();
  });

  it('waits for a role that cannot be assumed yet, and makes no twin when it is repeated', async () => {
    Object.assign(cloud, { failure: 'InvalidRequest', message: 'Unable to assume role arn:aws:iam::1:role/new' });
    const id = await query.create(cloud.aws, QUERY, 'token');
    expect(await query.create(cloud.aws, QUERY, 'token')).toBe(id);
    expect([...cloud.resources.keys()]).toEqual([id]);
  });

  it('does not try again if the request that a role has failed has made the resource', async () => {
    Object.assign(cloud, { failure: 'InvalidRequest', message: 'Unable to assume role', failsLate: true });
    await expect(query.create(cloud.aws, QUERY, 'token')).rejects.toThrow('Unable to assume');
    expect(cloud.resources.size).toBe(1);
  });

  it('fails for good on a failure that its token would only repeat', async () => {
    cloud.failure = 'Throttling';
    const error = await failureOf(stream.create(cloud.aws, { Name: 'orders' }, 'token'));
    expect(error.message).toBe(
      'CloudControl: the request to create AWS::Kinesis::Stream orders failed: Throttling: it went wrong',
    );
    expect(isPassing(error)).toBe(false);
  });
});

describe.each([
  ['an update', 'UpdateResource'],
  ['a delete', 'DeleteResource'],
])('%s', (_title, action) => {
  const [desired, live] = [{ ShardCount: 2 }, { Name: 'orders', ShardCount: 9 }];
  const drift = () => cloud.resources.set('orders', live);
  const isDone = () => cloud.resources.get('orders')?.ShardCount !== 9;
  const write = (attempt?: string) =>
    action === 'UpdateResource'
      ? stream.update(cloud.aws, 'orders', updateFor(rulesOf(stream), { desired, live }), attempt)
      : stream.delete(cloud.aws, { id: 'orders', desired }, attempt);

  /** Leaves a request of someone else's on the stream. */
  async function byAStranger(how: object) {
    Object.assign(cloud, how);
    await failureOf(write("someone else's"));
  }

  beforeEach(() => {
    drift();
  });

  describe.each([
    ['in an attempt', 'first', 'second'],
    ['outside any attempt', undefined, undefined],
  ])('%s', (_where, attempt, later) => {
    it('is sent once however slow it is, and its failure is read', async () => {
      Object.assign(cloud, { polls: 100, failure: 'NotStabilized' });
      await expect(write(attempt)).rejects.toThrow(/still running/);
      await cloud.clock.sleep(20 * MINUTE_MS);
      await expect(write(attempt)).rejects.toThrow(/still running/);
      cloud.finish();
      const error = await failureOf(write(attempt));
      expect([error.message, isPassing(error)]).toEqual([expect.stringContaining('failed: NotStabilized'), false]);
      expect(cloud.requests).toHaveLength(1);
    });

    it('mends the same drift twice', async () => {
      await write(attempt);
      drift();
      await write(later);
      expect([isDone(), cloud.requests.length]).toEqual([true, 2]);
    });

    it('is not failed by an old failure of its own', async () => {
      cloud.failure = 'AccessDenied';
      expect(isDenied(await failureOf(write(attempt)))).toBe(true);
      await cloud.clock.sleep(attempt ? 0 : 6 * MINUTE_MS);
      await write(later);
      expect(isDone()).toBe(true);
    });

    it("waits for a stranger's request, and takes neither its failure nor its success for its own", async () => {
      await byAStranger({ polls: 100, failure: 'NotStabilized' });
      await expect(write(attempt)).rejects.toThrow(NotYet);
      cloud.finish();
      await byAStranger({});
      await write(attempt);
      expect([isDone(), cloud.requests.length]).toEqual([true, 2]);
    });

    it('is made again after a failure that passes', async () => {
      cloud.failure = 'Throttling';
      await expect(write(attempt)).rejects.toThrow(NotYet);
      await write(attempt);
      expect(isDone()).toBe(true);
    });

    it('waits for a role that cannot be assumed yet', async () => {
      Object.assign(cloud, { failure: 'InvalidRequest', message: 'The role cannot be assumed by the service' });
      await write(attempt);
      expect(isDone()).toBe(true);
    });
  });

  it('is not made again once its slow request has succeeded', async () => {
    cloud.polls = 100;
    await expect(write('first')).rejects.toThrow(NotYet);
    cloud.finish();
    await write('first');
    expect([isDone(), cloud.requests.length]).toEqual([true, 1]);
  });
});

describe('a property that a bundle no longer declares', () => {
  const turn = (provider, id, subject, written = false) =>
    provider
      .read(cloud.aws, { id, ...subject })
      .then((live) => converge(provider, cloud.aws, { subject: { id, ...subject }, live, written }));

  it('is written with its default, where that is known', async () => {
    cloud.ignoresRemovals = true;
    const previous = { ...QUERY, QueryLanguage: 'SQL' };
    cloud.resources.set('q', previous);
    expect(await turn(query, 'q', { desired: QUERY, previous })).toMatchObject({ QueryLanguage: 'CWLI' });
  });

  describe.each([
    ['FilterExpression', { FilterExpression: 'fault' }, {}],
    ['InsightsConfiguration', { InsightsConfiguration: { InsightsEnabled: true } }, {}],
    [
      'InsightsConfiguration.NotificationsEnabled',
      { InsightsConfiguration: { InsightsEnabled: false, NotificationsEnabled: true } },
      { InsightsConfiguration: { InsightsEnabled: true } },
    ],
  ])('with no known default, as %s,', (path, before, after) => {
    const id = 'arn:aws:xray:us-east-1:111122223333:group/slow/1';
    const subject = { previous: { GroupName: 'slow', ...before }, desired: { GroupName: 'slow', ...after } };

    it('is removed', async () => {
      cloud.resources.set(id, subject.previous);
      expect(await turn(group, id, subject)).toEqual(subject.desired);
    });

    it('is said to have kept its value, if it has', async () => {
      cloud.ignoresRemovals = true;
      cloud.resources.set(id, subject.previous);
      const error = await failureOf(turn(group, id, subject));
      expect(error).toBeInstanceOf(UserError);
      expect(error.message).toContain(`${path} kept the value that the last bundle declared`);
      expect(cloud.requests).toHaveLength(1);
    });
  });

  it('is done with once AWS has put another value in its place', async () => {
    const subject = { previous: { ...QUERY, LogGroupNames: ['/app'] }, desired: QUERY };
    cloud.resources.set('q', { ...QUERY, LogGroupNames: ['/default'] });
    await turn(query, 'q', subject, true);
    expect(cloud.requests).toEqual([]);
  });
});

it('deletes what is already gone, and takes no other failure for that', async () => {
  const subject = { id: await stream.create(cloud.aws, { Name: 'orders' }, 'token'), desired: {} };
  cloud.failure = 'InvalidRequest';
  await expect(stream.delete(cloud.aws, subject, 'first')).rejects.toThrow(/InvalidRequest/);
  cloud.failure = 'NotFound';
  await stream.delete(cloud.aws, subject, 'second');
  await stream.delete(cloud.aws, subject, 'third');
  await stream.delete(cloud.aws, subject, 'fourth');
  expect(await stream.read(cloud.aws, subject)).toBeUndefined();
});

it('lists every page, and takes nothing from a listing but identifiers', async () => {
  cloud.resources.set('orders', {}).set('refunds', {});
  expect(await stream.listing.list(cloud.aws)).toEqual([{ id: 'orders' }, { id: 'refunds' }]);
  expect(environment.listing).toBeUndefined();
});
