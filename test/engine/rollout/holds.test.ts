import { randomUUID } from 'node:crypto';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SQS } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { decideAlert, requestUndo, snoozeAlert } from '../../../lib/engine/entry/decision.ts';
import { placeHold, releaseHolds, tendHolds } from '../../../lib/engine/entry/holds.ts';
import { assess } from '../../../lib/engine/reconcile/decide.ts';
import { changeEventOf } from '../../../lib/engine/reconcile/events.ts';
import { actAndVerify, reconcile, working } from '../../../lib/engine/reconcile/reconcile.ts';
import { readRecord } from '../../../lib/engine/resource/compare.ts';
import { alertId } from '../../../lib/model/alert.ts';
import { describeAlert } from '../../../lib/model/describe.ts';
import { differencesOf } from '../../../lib/model/differences.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../lib/model/duration.ts';
import { inForceOn } from '../../../lib/model/in-force.ts';
import { timeOf } from '../../../lib/model/records.ts';
import { arnOfUser, as, controls } from '../../support/aws.ts';
import { aStack, region } from './stack.ts';

const hand = { ...as('alice'), region };
const [sqs, ec2, iam] = [new SQS(hand), new EC2(hand), new IAM(hand)];
const [ALICE, BOB, CAROL] = ['alice', 'bob', 'carol'].map(arnOfUser);
const ASKING = { drift: { default: 'ask' } };

/** A stack of one resource, and what the people on call can do about it. */
async function incident(Type: string, Properties: object, settings: object = {}) {
  const world = await aStack({ It: { Type, Properties } }, undefined, settings);
  const { engine } = world;
  const { id, stack } = await world.look('It');
  const subject = { stack, logicalId: 'It' };
  const record = () => world.record('It');
  const look = () => world.look('It');
  const alert = async () => engine.ledger.alert((await record()).drift.alert);
  return {
    ...{ engine, id, record, look, alert },
    deploy: (properties: object) => world.rollOut({ It: { Type, Properties: properties } }),
    hold: (paths?: string[], forMs = DAY_MS, by = BOB) =>
      placeHold(engine, { ...subject, paths, forMs, reason: 'incident' }, by),
    release: (paths?: string[]) => releaseHolds(engine, { ...subject, paths }, BOB),
    undo: (only?: number[]) => requestUndo(engine, { ...subject, forMs: DAY_MS, only }, BOB).then(look),
    inForce: async () => inForceOn(await record(), engine.clock.now()),
    tick: async () => tendHolds(engine, await engine.ledger.stack(stack)),
    logged: async (kind: string) => (await engine.ledger.history(stack, {})).filter((entry) => entry.kind === kind),
    /** Decides the differences that mention one of these texts. */
    async decide(verdict: 'approve' | 'accept', ...mentions: string[]) {
      const open = await alert();
      const numbers = differencesOf(open.changes).flatMap((change, at) =>
        mentions.some((text) => JSON.stringify(change).includes(text)) ? [at + 1] : [],
      );
      await decideAlert(engine, alertId(open), verdict, { actor: BOB }, numbers);
      await look();
      return engine.ledger.alert(open.episode);
    },
    eventOf: (arn: string, eventSource: string, eventName: string, requestParameters: object) =>
      changeEventOf(
        {
          ...{ eventSource, eventName, requestParameters, eventID: randomUUID() },
          ...{ eventTime: timeOf(engine.clock.now()), userIdentity: { arn } },
        },
        Type,
      ),
    tell: async (...events) => reconcile(engine, await record(), events),
  };
}

const QUEUE = { VisibilityTimeout: 60, DelaySeconds: 1 };
const statement = (Sid: string, AWS: string) => ({
  Sid,
  Effect: 'Allow',
  Principal: { AWS },
  Action: `sqs:${Sid}`,
  Resource: '*',
});
const policyOf = (...Statement: object[]) => JSON.stringify({ Version: '2012-10-17', Statement });

async function aQueue(settings?: object, properties: object = QUEUE) {
  const it = await incident('AWS::SQS::Queue', properties, settings);
  return {
    ...it,
    /** Returns the call's event, which the test delivers or loses. */
    async set(attributes: Record<string, string>, by = ALICE) {
      await sqs.setQueueAttributes({ QueueUrl: it.id, Attributes: attributes });
      return it.eventOf(by, 'sqs.amazonaws.com', 'SetQueueAttributes', { attributes });
    },
    live: async () => (await sqs.getQueueAttributes({ QueueUrl: it.id, AttributeNames: ['All'] })).Attributes,
  };
}

const rule = (port: number) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '10.0.0.0/8' });
const groupWith = (...ports: number[]) => ({ GroupDescription: 'web', SecurityGroupIngress: ports.map(rule) });

async function aGroup(settings?: object) {
  const it = await incident('AWS::EC2::SecurityGroup', groupWith(443), settings);
  return {
    ...it,
    async open(port: number, by = ALICE) {
      await ec2.authorizeSecurityGroupIngress({ GroupId: it.id, ...rule(port) });
      return it.eventOf(by, 'ec2.amazonaws.com', 'AuthorizeSecurityGroupIngress', rule(port));
    },
    close: (port: number) => ec2.revokeSecurityGroupIngress({ GroupId: it.id, ...rule(port) }),
    async ports() {
      const { SecurityGroups } = await ec2.describeSecurityGroups({ GroupIds: [it.id] });
      return SecurityGroups[0].IpPermissions.map(({ FromPort }) => FromPort).sort((a, b) => a - b);
    },
  };
}

describe.concurrent('a hold', () => {
  it('leaves its property alone through heals and rollouts, until a deployment sets the value', async () => {
    const queue = await aQueue();
    await expect(queue.hold(['VisibiltyTimeout'])).rejects.toThrow('did you mean "VisibilityTimeout"');
    await queue.hold(['visibilitytimeout']);
    await queue.set({ VisibilityTimeout: '300', DelaySeconds: '9' });
    expect(await queue.look()).toMatchObject({ status: 'drifted', reason: expect.stringContaining('incident') });
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '300', DelaySeconds: '1' });

    expect(await queue.deploy({ ...QUEUE, DelaySeconds: 2 })).toMatchObject({ status: 'applied' });
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '300', DelaySeconds: '2' });
    expect(await queue.inForce()).toMatchObject([{ kind: 'hold', paths: ['VisibilityTimeout'], by: BOB }]);

    expect(await queue.deploy({ ...QUEUE, VisibilityTimeout: 120 })).toMatchObject({ status: 'applied' });
    expect(await queue.inForce()).toEqual([]);
    await queue.set({ VisibilityTimeout: '300' });
    await queue.look();
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '120' });
  });

  it('without paths closes an alert and spares settings, but not access, and outlasts an unrelated deployment', async () => {
    const queue = await aQueue();
    await queue.set({ ReceiveMessageWaitTimeSeconds: '20' });
    const { drift } = await queue.look();
    await queue.hold();
    await queue.set({ VisibilityTimeout: '300', Policy: policyOf(statement('SendMessage', '*')) });
    expect((await queue.look()).status).toBe('drifted');
    expect((await queue.engine.ledger.alert(drift.alert)).end).toBe('resolved');
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '300', ReceiveMessageWaitTimeSeconds: '20' });
    expect((await queue.live()).Policy).toBeFalsy();

    await queue.deploy({ DelaySeconds: 2, VisibilityTimeout: 300 });
    expect(await queue.inForce()).toMatchObject([{ paths: [] }]);
    await queue.deploy({ DelaySeconds: 2, VisibilityTimeout: 300, ReceiveMessageWaitTimeSeconds: 20 });
    expect(await queue.inForce()).toEqual([]);
  });

  it('tells its owner once before it ends, and what still differs is then asked about', async () => {
    const queue = await aQueue();
    await queue.hold(['VisibilityTimeout'], 4 * HOUR_MS);
    await queue.set({ VisibilityTimeout: '300' });
    await queue.look();
    await queue.tick();
    expect(await queue.logged('ending')).toEqual([]);
    await queue.engine.clock.sleep(2.5 * HOUR_MS);
    await queue.tick().then(queue.tick);
    expect(await queue.logged('ending')).toMatchObject([{ actor: BOB, changes: [{ actual: 300 }] }]);

    await queue.look();
    await queue.tick();
    await queue.tell(await queue.set({ VisibilityTimeout: '400' }));
    expect(await queue.alert()).toMatchObject({ reason: `the hold by ${BOB} has ended`, changes: [{ actual: 400 }] });
    expect((await queue.engine.ledger.stack((await queue.record()).stack)).holdsDue).toBeUndefined();
  });

  it('is released in part, protects a change that was not seen yet, and has no say in a later one', async () => {
    const queue = await aQueue();
    await queue.hold(['VisibilityTimeout', 'DelaySeconds']);
    const late = await queue.set({ VisibilityTimeout: '300' });
    await queue.engine.clock.sleep(2 * SECOND_MS);
    await queue.release(['VisibilityTimeout']);
    await queue.tell(late);
    expect(await queue.alert()).toMatchObject({ changes: [{ actual: 300 }] });
    expect(await queue.inForce()).toMatchObject([{ paths: ['DelaySeconds'] }]);

    await queue.release();
    await expect(queue.release()).rejects.toThrow('has no hold, snooze or accepted value');
    await queue.tell(await queue.set({ DelaySeconds: '9' }));
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '300', DelaySeconds: '1' });
  });

  it('is not forgotten on the strength of a bulk read from before its end', async () => {
    const queue = await aQueue();
    const { engine } = queue;
    await queue.hold(['DelaySeconds'], MINUTE_MS);
    const record = await queue.record();
    const { observation } = await readRecord(engine, record);
    await queue.set({ DelaySeconds: '9' });
    await engine.clock.sleep(5 * MINUTE_MS);
    const assessment = await assess(engine, record, await readRecord(engine, record, observation));
    await working(engine, record, (writer) => actAndVerify(engine, writer, assessment));
    expect(await queue.look()).toMatchObject({ status: 'waiting', reason: `the hold by ${BOB} has ended` });
  });

  it('has no say in a call that writes several values, once a read after its release has shown none', async () => {
    const queue = await aQueue();
    await queue.hold();
    await queue.release();
    await queue.tell();
    await queue.tell(await queue.set({ VisibilityTimeout: '300', DelaySeconds: '9' }));
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '60', DelaySeconds: '1' });
  });

  it("takes the place of its owner's earlier one, and never shortens someone else's", async () => {
    const queue = await aQueue();
    await queue.hold(['DelaySeconds'], DAY_MS, CAROL);
    await queue.hold(['DelaySeconds'], DAY_MS);
    const { until } = await queue.hold(['DelaySeconds'], MINUTE_MS);
    expect(await queue.inForce()).toMatchObject([{ by: CAROL }, { by: BOB, until }]);
    await queue.set({ DelaySeconds: '9' });
    expect((await queue.look()).status).toBe('drifted');
  });
});

describe.concurrent('undo and snooze', () => {
  it('hold only the member that they showed, and a rollout asks before it writes over that', async () => {
    const group = await aGroup();
    await group.open(22);
    await group.look();
    await group.undo();
    await group.open(3389);
    await group.close(443);
    await group.look();
    expect(await group.ports()).toEqual([22, 443]);
    expect((await group.logged('healed')).at(-1).changes).toMatchObject([
      { extra: [rule(3389)], missing: [rule(443)] },
    ]);

    await group.undo();
    expect(await group.ports()).toEqual([22, 3389]);
    expect(await group.deploy(groupWith(443, 8443))).toMatchObject({ status: 'waiting' });
  });

  it("put back one person's change of several, which stays theirs", async () => {
    const group = await aGroup();
    await group.tell(await group.open(22, CAROL), await group.open(8443));
    await group.undo([2]);
    await group.tell(await group.open(3389, CAROL));
    expect(await group.ports()).toEqual([443, 8443]);
    await group.release();
    await group.look();
    expect((await group.alert()).changes).toMatchObject([{ extra: [rule(8443)], actors: [ALICE] }]);
  });

  it('leave no hold where AWS refuses the undo', async () => {
    const queue = await aQueue();
    await queue.set({ VisibilityTimeout: '300' });
    await queue.look();
    const mentions = queue.id.split('/').at(-1);
    const mend = await controls().addFault({ kind: 'deny', operation: 'SetQueueAttributes', mentions });
    await queue.undo().finally(mend);
    expect(await queue.logged('failed')).toHaveLength(1);
    expect(await queue.inForce()).toEqual([]);
  });

  it('name the rival of a fight, which can be snoozed while the value moves', async () => {
    const queue = await aQueue();
    for (const value of ['1', '2', '3']) await queue.tell(await queue.set({ VisibilityTimeout: value }, CAROL));
    await queue.tell(await queue.set({ DelaySeconds: '9' }));
    const first = await queue.alert();
    expect(first).toMatchObject({ kind: 'fight', rivals: [CAROL], changes: [{ actors: [ALICE] }] });

    await queue.tell(await queue.set({ VisibilityTimeout: '4' }, CAROL));
    const shown = alertId(await queue.alert());
    await queue.tell(await queue.set({ VisibilityTimeout: '5' }, CAROL));
    await expect(snoozeAlert(queue.engine, alertId(first), DAY_MS, BOB)).rejects.toThrow('is stale');
    await snoozeAlert(queue.engine, shown, DAY_MS, BOB);
    await queue.tell(await queue.set({ VisibilityTimeout: '6', Policy: policyOf(statement('SendMessage', '*')) }));
    expect((await queue.record()).drift.alert).toBeUndefined();
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '6', DelaySeconds: '9' });
    expect((await queue.live()).Policy).toBeFalsy();
  });
});

describe.concurrent('a decision in part', () => {
  it("is about a list's members, each with its own author", async () => {
    const group = await aGroup(ASKING);
    await group.close(443);
    await group.tell(await group.open(22), await group.open(3389, CAROL), await group.open(8080));
    expect(describeAlert(await group.alert()).slice(1, 5)).toEqual([
      expect.stringMatching(new RegExp(`1\\. SecurityGroupIngress: \\+ .*22.*changed by ${ALICE}$`)),
      expect.stringMatching(new RegExp(`2\\. SecurityGroupIngress: \\+ .*3389.*changed by ${CAROL}$`)),
      expect.stringMatching(/3\. SecurityGroupIngress: \+ .*8080/),
      expect.stringMatching(/4\. SecurityGroupIngress: - .*443/),
    ]);
    const beyond = decideAlert(group.engine, alertId(await group.alert()), 'approve', { actor: BOB }, [5]);
    await expect(beyond).rejects.toThrow('has no number 5');

    expect((await group.decide('approve', '3389')).end).toBe('approved');
    expect(await group.ports()).toEqual([22, 8080]);
    expect((await group.decide('accept', '8080')).end).toBe('accepted');
    expect(differencesOf((await group.alert()).changes)).toMatchObject([
      { extra: [rule(22)] },
      { missing: [rule(443)] },
    ]);
    await group.decide('approve', 'FromPort');
    expect(await group.ports()).toEqual([443, 8080]);
    expect((await group.record()).status).toBe('in-sync');
  });

  it('writes a whole policy with the statements that are still in question', async () => {
    const queue = await aQueue(ASKING);
    const [open, partner] = [
      statement('SendMessage', '*'),
      statement('ReceiveMessage', 'arn:aws:iam::111122223333:root'),
    ];
    await queue.set({ VisibilityTimeout: '300', Policy: policyOf(open, partner, statement('PurgeQueue', '*')) });
    await queue.look();
    await queue.decide('approve', 'SendMessage');
    await queue.decide('accept', 'ReceiveMessage');
    await queue.decide('approve', 'PurgeQueue');
    const { Policy, VisibilityTimeout } = await queue.live();
    expect([JSON.parse(Policy).Statement, VisibilityTimeout]).toEqual([[partner], '300']);
    expect((await queue.alert()).changes).toMatchObject([{ path: ['VisibilityTimeout'] }]);
  });

  it('moves the baseline by one member of a list', async () => {
    const user = await incident('AWS::IAM::User', {});
    const create = async () => (await iam.createAccessKey({ UserName: user.id })).AccessKey.AccessKeyId;
    const [kept, other] = [await create(), await create()];
    await user.look();
    await user.decide('accept', kept);
    expect(JSON.stringify(differencesOf((await user.alert()).changes).map(({ extra }) => extra))).toContain(other);
    await user.release();
    await user.look();
    await user.decide('approve', other);
    const { AccessKeyMetadata } = await iam.listAccessKeys({ UserName: user.id });
    expect(AccessKeyMetadata.filter(({ Status }) => Status === 'Active')).toMatchObject([{ AccessKeyId: kept }]);
    expect((await user.record()).status).toBe('waiting');
  });
});

describe.concurrent('an accepted value', () => {
  it('is listed until it is released, and is then asked about against what was deployed', async () => {
    const queue = await aQueue({ drift: { rules: [{ actor: ALICE, action: 'ask' }] } });
    for (const value of ['10', '20']) {
      await queue.tell(await queue.set({ VisibilityTimeout: value, ReceiveMessageWaitTimeSeconds: value }));
      await queue.decide('accept', 'path');
    }
    const listed = ['VisibilityTimeout', 'ReceiveMessageWaitTimeSeconds'].map((path) => ({ paths: [path], by: BOB }));
    expect(await queue.inForce()).toMatchObject(listed);

    await queue.release();
    await queue.look();
    expect(await queue.inForce()).toEqual([]);
    expect(differencesOf((await queue.alert()).changes)).toMatchObject([
      { desired: 0, actual: 20 },
      { desired: 60, actual: 20 },
    ]);
  });

  it('is not reverted by its release where the rules heal, and ends when a deployment sets it', async () => {
    const queue = await aQueue();
    await queue.hold(undefined, MINUTE_MS);
    await queue.set({ VisibilityTimeout: '20', DelaySeconds: '9', ReceiveMessageWaitTimeSeconds: '5' });
    await queue.look();
    await queue.decide('accept', 'path');
    await queue.look();
    await queue.deploy({ ...QUEUE, DelaySeconds: 9, ReceiveMessageWaitTimeSeconds: 5 });
    expect(await queue.inForce()).toMatchObject([{ kind: 'accepted', paths: ['VisibilityTimeout'] }]);
    await queue.release(['VisibilityTimeout']);
    expect(await queue.look()).toMatchObject({ status: 'waiting', reason: `${BOB} has released the accepted value` });
  });
});

describe.concurrent('authors', () => {
  it('of one heal are each credited with their own change', async () => {
    const queue = await aQueue();
    await queue.tell(await queue.set({ VisibilityTimeout: '300' }), await queue.set({ DelaySeconds: '9' }, CAROL));
    expect((await queue.logged('healed'))[0].changes).toMatchObject([{ actors: [ALICE] }, { actors: [CAROL] }]);
  });

  it('are not blamed for a member beside their own, and are added to a heal when their event comes', async () => {
    const group = await aGroup();
    const late = await group.open(22, CAROL);
    await group.tell(await group.open(8443));
    const credits = async () => differencesOf((await group.logged('healed'))[0].changes).map(({ actors }) => actors);
    expect(await credits()).toEqual([undefined, [ALICE]]);
    await group.tell(late);
    expect(await credits()).toEqual([[CAROL], [ALICE]]);
  });

  it('are waited for where a call can have repeated the change of someone who must be asked', async () => {
    const queue = await aQueue({ drift: { rules: [{ actor: CAROL, action: 'ask' }] } });
    const late = await queue.set({ VisibilityTimeout: '300' }, CAROL);
    const repeat = await queue.set({ VisibilityTimeout: '300', DelaySeconds: '9' });
    expect(await queue.tell(repeat)).toMatchObject({ again: true });
    await queue.tell(late);
    await queue.engine.clock.sleep(2 * MINUTE_MS);
    await queue.tell(repeat);
    expect(await queue.live()).toMatchObject({ VisibilityTimeout: '300', DelaySeconds: '1' });
    expect((await queue.alert()).changes).toMatchObject([{ path: ['VisibilityTimeout'] }]);
  });
});
