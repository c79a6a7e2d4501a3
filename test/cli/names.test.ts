import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { placeOf } from '../../lib/cli/commands/console.ts';
import { beyondDoubt, oneResource, stackOrResource } from '../../lib/cli/stacks.ts';
import { physicalOf } from '../../lib/engine/resource/physical-index.ts';
import { OWN_STACK } from '../../lib/model/address.ts';
import { scope, World } from '../console/world.ts';
import { aRecord } from '../support/records.ts';

const URL = 'https://sqs.eu-west-1.amazonaws.com/111122223333/';
const SECRET = 'AWS::SecretsManager::Secret';
const secretArn = (name: string) => `arn:aws:secretsmanager:eu-west-1:111122223333:secret:${name}-AbC123`;

let world: World;
let said: string;

function add(address: string, type: string, id: string, origin?: object) {
  const [bundle, environment, logicalId = ''] = address.split('/');
  const index = [{ physical: physicalOf(scope, { type, id }), owner: true as const }];
  world.put(`${bundle}/${environment}`, logicalId, {
    type,
    id,
    index,
    declared: aRecord({ declared: { origin } }).declared,
  });
}

beforeEach(() => {
  [world, said] = [new World(), ''];
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    said += text;
    return true;
  });
  onTestFinished(() => stderr.mockRestore());
  for (const stack of ['shop/prod', 'shop/dev', 'orders/default', OWN_STACK]) world.addStack(stack, 0);
  world.addStack('big/default', 200);
  add('shop/prod/Worker11F36D0F', 'AWS::Lambda::Function', 'worker', { cdk: 'shop/Worker/Resource' });
  add('shop/prod/Jobs', 'AWS::SQS::Queue', `${URL}jobs`);
  add('shop/dev/Jobs', 'AWS::SQS::Queue', `${URL}jobs-dev`);
  add('orders/default/Queue', 'AWS::SQS::Queue', `${URL}orders`);
  add('orders/default/Logs', 'AWS::S3::Bucket', 'logs', {
    terraform: ['aws_s3_bucket.logs[0]', 'aws_s3_bucket_acl.logs'],
  });
  add(`${OWN_STACK}/Queue`, 'AWS::SQS::Queue', `${URL}setpoint-work`);
  world.itemsRead = 0;
});

const addressFor = (text: string) =>
  oneResource(world.plane, text).then(({ stack, logicalId }) => `${stack}/${logicalId}`);

describe('one resource', () => {
  it('takes two reads and no word by its address, even where that is the name of another', async () => {
    add('shop/dev/Secret', SECRET, secretArn('shop/prod/Jobs'));
    expect([await addressFor('shop/prod/Jobs'), world.itemsRead, said]).toEqual(['shop/prod/Jobs', 2, '']);
  });

  it.each(['worker', 'shop/Worker/Resource', 'shop/Worker', 'Worker11F36D0F'])(
    'is found as %s, and named',
    async (text) => {
      expect(await addressFor(text)).toBe('shop/prod/Worker11F36D0F');
      expect(said).toBe(`Taking "${text}" to mean shop/prod/Worker11F36D0F (AWS::Lambda::Function).\n`);
    },
  );

  it("is found by its ARN without reading any stack's resources", async () => {
    expect(await addressFor('arn:aws:sqs:eu-west-1:111122223333:jobs')).toBe('shop/prod/Jobs');
    expect(world.itemsRead).toBeLessThan(10);
  });

  it("is one of Setpoint's own only where no other matches", async () => {
    expect([await addressFor('Queue'), await addressFor('setpoint-work')]).toEqual([
      'orders/default/Queue',
      `${OWN_STACK}/Queue`,
    ]);
  });

  it('lists what an ambiguous name can mean', async () => {
    await expect(addressFor('Jobs')).rejects.toMatchObject({
      message: [
        '"Jobs" can mean 2 resources. Give the address of one:',
        `  shop/dev/Jobs   AWS::SQS::Queue  ${URL}jobs-dev`,
        `  shop/prod/Jobs  AWS::SQS::Queue  ${URL}jobs`,
      ].join('\n'),
      errors: [{ address: 'shop/dev/Jobs' }, { address: 'shop/prod/Jobs', type: 'AWS::SQS::Queue', id: `${URL}jobs` }],
    });
  });

  it.each([
    ['wroker', 'did you mean "worker"?'],
    ['shop/Wroker/Resource', 'did you mean "shop/Worker/Resource"?'],
    ['shop/prod/Jbos', 'shop/prod has no resource Jbos; did you mean "Jobs"?'],
    ['shop/prdo/Jobs', 'There is no stack shop/prdo; did you mean "shop/prod"?'],
    ['Worker11F3', /These come close:\n {2}shop\/prod\/Worker11F36D0F/],
    ['arn:aws:lambda:us-east-1:111122223333:function:worker', /No resource is known as .*\n {2}shop\/prod\/Worker/],
    ['shop/prod', 'is a stack, and not a resource'],
    ['', 'No resource is known as "".'],
    ['\u001b[2J', /^[ -~]+$/],
  ])('says what %j may have meant', (text, message) => expect(addressFor(text)).rejects.toThrow(message));
});

describe('a command that reads', () => {
  it('takes a stack before a resource of that name, and says so', async () => {
    expect(await stackOrResource(world.plane, 'orders')).toEqual({ stack: 'orders' });
    expect(said).toContain('For the AWS::SQS::Queue of that name, give orders/default/Queue.');
    expect(world.itemsRead).toBeLessThan(60);
  });

  it('suggests a stack or a resource', async () => {
    await expect(stackOrResource(world.plane, 'shop/prd')).rejects.toThrow('did you mean "shop/prod"?');
    await expect(stackOrResource(world.plane, 'wroker')).rejects.toThrow('did you mean "worker"?');
  });

  it('opens the console at what is named', async () => {
    const id = '0123456789abcdef01234567';
    world.write((transaction) => transaction.putRollout({ id, stack: 'shop/prod', status: 'applied' } as never));
    const places = await Promise.all(['compliance', id, 'orders', 'jobs'].map((name) => placeOf(world.plane, name)));
    expect(places).toEqual(['#/compliance', `#/rollouts/${id}`, '#/stacks/orders/default', '#/stacks/shop/prod/Jobs']);
    await expect(placeOf(world.plane, 'a0123abcd')).rejects.toThrow('There is no alert a0123abcd.');
  });
});

describe('forget', () => {
  it.each([
    ['shop/prod/Jobs', { stack: 'shop/prod', logicalId: 'Jobs' }],
    ['jobs', { stack: 'shop/prod', logicalId: 'Jobs' }],
    ['big', { stack: 'big/default' }],
    ['orders/default', { stack: 'orders/default' }],
    ['stack:orders', { stack: 'orders/default' }],
  ])('takes %s', async (text, subject) => expect(await beyondDoubt(world.plane, text)).toEqual(subject));

  it.each([
    ['orders', /names a stack and a resource.*stack:orders\/default .*orders\/default\/Queue/s],
    ['shop', /stack:shop\/dev .*stack:shop\/prod .*shop\/dev\/Named/s],
    ['shop/prod', /names a stack and a resource/],
    ['Jobs', /can mean 2 resources/],
    ['aws_s3_bucket_acl.logs', /only a part of a resource/],
    ['aws_s3_bucket.logs', /No resource has exactly the name/],
    ['shop/prod/Gone', /was the address of a resource that is no longer recorded/],
    ['old', /was a stack that is no longer recorded/],
    ['shop/prod/', /No stack or resource is known/],
    ['stack:', /There is no stack/],
  ])('refuses %s', async (text, message) => {
    add('shop/dev/Named', 'AWS::S3::Bucket', 'shop');
    add('shop/dev/Old', 'AWS::S3::Bucket', 'old');
    add('shop/dev/LikeAStack', SECRET, secretArn('shop/prod'));
    add('shop/dev/LikeAnAddress', SECRET, secretArn('shop/prod/Gone'));
    world.log('shop/prod', 'Gone', 'forgotten');
    world.log('old/default', 'It', 'forgotten');
    await expect(beyondDoubt(world.plane, text)).rejects.toThrow(message);
    expect(said).toBe('');
  });
});
