import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import { parameter } from '../../../lib/drivers/ssm/parameter.ts';
import { observe } from '../../../lib/engine/resource/observe.ts';
import { affectedResources, compare } from '../../../lib/index.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { as, uniqueName } from '../../support/aws.ts';
import type { Stub } from '../../support/stub.ts';
import { eventOf } from '../fixtures.ts';
import { json, operationOf } from '../json-stubs.ts';
import { awsThrough, deployed, noWaiting } from '../lifecycle.ts';
import { parameterPolicies } from './stubs.ts';

const ssm = new SSM(as('alice'));
const declared = (properties = {}) => ({
  Name: `/${uniqueName('shop')}/mode`,
  Type: 'String',
  Value: 'live',
  ...properties,
});

const described = async (Name: string) =>
  (await ssm.describeParameters({ ParameterFilters: [{ Key: 'Name', Values: [Name] }] })).Parameters?.[0];

const REMINDER = { Type: 'NoChangeNotification', Version: '1.0', Attributes: { After: '20', Unit: 'Days' } };

describe('a parameter', () => {
  it('keeps the tier, description and pattern that someone gave it when its value is healed', async () => {
    const mode = await deployed(parameter, declared({ Tier: 'Standard' }));
    const theirs = { Tier: 'Advanced', Description: 'Theirs', AllowedPattern: '^[a-z]+$' } as const;
    await ssm.putParameter({ Name: mode.id, Value: 'test', Overwrite: true, ...theirs });
    // The tier cannot go back without a new parameter, so a heal leaves it to an approval.
    expect((await mode.drift()).changes).toContainEqual(expect.objectContaining({ path: ['Tier'], replaces: true }));
    expect(await mode.heal({ keep: [['Tier']] })).toMatchObject({ Value: 'live' });
    expect(await described(mode.id)).toMatchObject(theirs);
  });

  it('keeps them even when it declares nothing that would have them read', async () => {
    const mode = await deployed(parameter, declared());
    await ssm.putParameter({ Name: mode.id, Value: 'test', Overwrite: true, AllowedPattern: '^[a-z]+$' });
    await mode.heal();
    expect(await described(mode.id)).toMatchObject({ AllowedPattern: '^[a-z]+$', Version: 3 });
  });

  it('gets no new version for a change to its tags', async () => {
    const mode = await deployed(parameter, declared({ Tags: { team: 'shop', old: 'yes' } }));
    expect((await mode.rollOut({ Tags: { team: 'data' } })).Tags).toEqual({ team: 'data' });
    expect(await described(mode.id)).toMatchObject({ Version: 1 });
  });

  it('sheds what a bundle drops', async () => {
    const aws = await awsThrough(parameterPolicies(), noWaiting);
    const extras = {
      Description: 'Mode',
      AllowedPattern: '.*',
      Tier: 'Advanced',
      Policies: JSON.stringify([REMINDER]),
    };
    const mode = await deployed(parameter, declared(extras), aws);
    const live = await mode.rollOut({ Description: undefined, AllowedPattern: undefined, Policies: undefined });
    expect(live).toMatchObject({ Description: '', AllowedPattern: '', Policies: '' });
  });

  it('moves to the advanced tier when a bundle says so', async () => {
    const mode = await deployed(parameter, declared());
    await mode.rollOut({ Tier: 'Advanced' });
    expect(await described(mode.id)).toMatchObject({ Tier: 'Advanced' });
  });

  it('is unknown, not drifted, while its listing lags behind its value', async () => {
    const desired = declared({ Description: 'New' });
    const { id } = await deployed(parameter, desired);
    const lagging: Stub = (request) =>
      operationOf(request) === 'DescribeParameters'
        ? json({ Parameters: [{ Name: id, Description: 'Old', Version: 0 }] })
        : undefined;
    const aws = await awsThrough(lagging, noWaiting);
    expect(await observe(parameter, aws, { id, desired })).toMatchObject({ kind: 'unknown' });
  });
});

describe('a parameter that someone turned into a SecureString', () => {
  const encrypt = (Name: string) => ssm.putParameter({ Name, Value: 'hunter2', Type: 'SecureString', Overwrite: true });

  it('is read with no value and no decryption, and is healed only if a person agrees', async () => {
    const requests: string[] = [];
    const aws = await awsThrough(({ body }) => void requests.push(body), noWaiting);
    const mode = await deployed(parameter, declared(), aws);
    await encrypt(mode.id);
    const inBulk = await parameter.readMany?.(aws, [{ id: mode.id, desired: {} }]);
    for (const live of [await mode.read(), inBulk?.get(mode.id)]) {
      expect(live).toEqual({
        Arn: expect.any(String),
        DataType: 'text',
        Name: mode.id,
        Type: 'SecureString',
        Version: 2,
      });
    }
    expect(await mode.drift()).toMatchObject({
      changes: [{ path: ['Type'], harm: expect.stringContaining('encrypted') }],
      notChecked: ['Value'],
    });
    expect(requests.filter((body) => body.includes('"WithDecryption":true'))).toEqual([]);
  });

  it('is not overwritten to heal something else once that is accepted', async () => {
    const mode = await deployed(parameter, declared({ Description: 'Mode' }));
    await encrypt(mode.id);
    await expect(mode.rollOut({ Description: 'Other' }, { keep: [['Type']] })).rejects.toThrow('is a SecureString');
    expect(await described(mode.id)).toMatchObject({ Type: 'SecureString', Version: 2 });
  });
});

describe('compare', () => {
  const base = { Name: '/app/mode', Type: 'String', Value: 'live' };
  const diffOf = (desired: Properties, live: Properties, previous?: Properties) =>
    compare(parameter, { ...base, ...desired }, { ...base, ...live }, { previous });

  it.each<[Properties, Properties, string]>([
    [{ Name: 'mode' }, { Name: '/mode' }, 'none'],
    [{ DataType: 'text' }, {}, 'none'],
    [{ Tier: 'Intelligent-Tiering' }, { Tier: 'Advanced' }, 'none'],
    [{ Policies: JSON.stringify([REMINDER], null, 2) }, { Policies: JSON.stringify([REMINDER]) }, 'none'],
    [{ Policies: '[{}]' }, { Policies: '' }, 'none'],
    [{ Description: 'Mode' }, { Description: '' }, 'update'],
    [{ Value: 'live ' }, {}, 'update'],
    [{ Value: '{"a":1}' }, { Value: '{ "a": 1 }' }, 'update'],
    [{ Value: 'True' }, { Value: 'true' }, 'update'],
    [{ Type: 'StringList', Value: 'a,b' }, { Type: 'StringList', Value: 'b,a' }, 'update'],
    [{ Name: '/app/Mode' }, {}, 'replace'],
  ])('takes %j against %j for %s', (desired, live, action) => {
    expect(diffOf(desired, live).action).toBe(action);
  });

  it('needs a new parameter to leave the advanced tier', () => {
    const advanced = { Tier: 'Advanced' };
    expect(diffOf({ Tier: 'Standard' }, advanced, { ...base, ...advanced }).action).toBe('replace');
  });

  it("leaves a SecureString's value out, even when it is given one", () => {
    expect(JSON.stringify(diffOf({}, { Type: 'SecureString', Value: 'hunter2' }))).not.toContain('hunter2');
  });
});

describe('an event', () => {
  const arn = 'arn:aws:ssm:us-east-1:111122223333:parameter';

  it.each([
    ['PutParameter', { name: '/app/mode' }, ['/app/mode']],
    ['DeleteParameters', { names: ['/app/a', 'b'] }, ['/app/a', 'b']],
    ['AddTagsToResource', { resourceType: 'Parameter', resourceId: 'app/mode' }, ['/app/mode']],
    ['AddTagsToResource', { resourceType: 'Parameter', resourceId: `${arn}/app/mode` }, ['/app/mode']],
    ['RemoveTagsFromResource', { resourceType: 'Parameter', resourceId: `${arn}/mode` }, ['mode']],
    ['AddTagsToResource', { resourceType: 'Document', resourceId: 'mode' }, []],
  ])('%s with %j names %j', (name, parameters, ids) => {
    expect(affectedResources(eventOf('ssm', name, parameters)).map(({ id }) => id)).toEqual(ids);
  });
});
