import { describe, expect, it } from 'vitest';
import { controls, uniqueName } from '../support/aws.ts';
import { run, setpoint } from '../support/cli.ts';
import {
  aGroup,
  aParameter,
  aQueue,
  eventually,
  observer,
  openPort,
  openPorts,
  parameterValue,
  person,
  personIn,
  queueAttribute,
  TestStack,
  writesTo,
} from './world.ts';

const set = ({ sqs }: Pick<ReturnType<typeof person>, 'sqs'>, QueueUrl: string, Attributes: Record<string, string>) =>
  sqs.setQueueAttributes({ QueueUrl, Attributes });

async function withBreakGlass(resources: object) {
  const onCall = await personIn(uniqueName('break-glass'));
  const rules = [{ actor: 'arn:aws:iam::*:role/break-glass-*', action: 'ask' }];
  return { onCall, developer: person(), stack: await TestStack.of(resources, { drift: { rules } }) };
}

describe('rules by actor', () => {
  it("heal a developer's change, and ask about the same one by the break-glass role", async () => {
    const { onCall, developer, stack } = await withBreakGlass({ It: aQueue({ VisibilityTimeout: 60 }) });
    const url = await stack.id('It');

    await set(developer, url, { VisibilityTimeout: '5' });
    await stack.logged('It', 'healed');
    await set(onCall, url, { VisibilityTimeout: '5' });

    await stack.alert({ authors: [{ actor: onCall.arn }] });
    expect(await queueAttribute(url, 'VisibilityTimeout')).toBe('5');
    expect((await setpoint('explain', stack.address('It'), '--json')).json).toMatchObject({
      decisions: [{ action: 'ask', why: 'drift rule 1 says ask', authors: [{ actor: onCall.arn }] }],
      lastHeal: { why: "the stack's default is heal", actor: developer.arn },
    });
  });

  it.each(['developer', 'onCall'] as const)(
    "tell two changes to one resource apart when the %s's event comes first",
    async (first) => {
      const people = await withBreakGlass({ It: aQueue({ VisibilityTimeout: 60, DelaySeconds: 0 }) });
      const { onCall, developer, stack } = people;
      const url = await stack.id('It');
      const release = {
        developer: await controls().holdEvents({ caller: developer.user }),
        onCall: await controls().holdEvents({ caller: onCall.user }),
      };
      await set(onCall, url, { DelaySeconds: '7' });
      await set(developer, url, { VisibilityTimeout: '5' });

      await release[first]();
      await stack.alert();
      await release[first === 'onCall' ? 'developer' : 'onCall']();

      await stack.alert({ authors: [{ actor: onCall.arn }], changes: [{ path: ['DelaySeconds'] }] });
      expect(await stack.logged('It', 'healed')).toMatchObject([{ actor: developer.arn }]);
      expect([await queueAttribute(url, 'VisibilityTimeout'), await queueAttribute(url, 'DelaySeconds')]).toEqual([
        '60',
        '7',
      ]);
    },
  );

  it("do not take the break-glass role's rule for a developer's, though both are in one list", async () => {
    const { onCall, developer, stack } = await withBreakGlass({ It: aGroup() });
    const id = await stack.id('It');
    const release = await controls().holdEvents({ caller: onCall.user });
    await openPort(onCall, id, 5432);
    await openPort(developer, id, 22);

    await stack.alert({ reason: expect.stringContaining('not known') });
    await release();

    await stack.alert({ authors: expect.arrayContaining([expect.objectContaining({ actor: onCall.arn })]) });
    expect(await openPorts(id)).toEqual([22, 5432]);
  });

  it("do not reopen a port that the break-glass role closed, on the word of a developer's event", async () => {
    const rule = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, CidrIp: '0.0.0.0/0' };
    const { onCall, developer, stack } = await withBreakGlass({ It: aGroup({ SecurityGroupIngress: [rule] }) });
    const GroupId = await stack.id('It');
    const release = await controls().holdEvents({ caller: onCall.user });
    await onCall.ec2.revokeSecurityGroupIngress({ GroupId, ...rule });
    await openPort(developer, GroupId, 22);

    await stack.alert({ reason: expect.stringContaining('not known') });
    await release();

    await stack.alert({ reason: 'drift rule 1 says ask' });
    expect(await openPorts(GroupId)).toEqual([22]);
  });
});

describe('rules by path and tag', () => {
  it('keep an ignored property out of heals, plans and rollouts', async () => {
    const declared = { It: aQueue({ VisibilityTimeout: 60, DelaySeconds: 0 }) };
    const stack = await TestStack.of(declared, {
      drift: { rules: [{ resource: 'It', paths: ['DelaySeconds'], action: 'ignore' }] },
    });
    const url = await stack.id('It');

    await set(person(), url, { VisibilityTimeout: '5', DelaySeconds: '7' });
    await stack.logged('It', 'healed');
    expect((await stack.plan(declared)).stdout).toContain('No changes.');
    await stack.deploy({ It: aQueue({ VisibilityTimeout: 61, DelaySeconds: 0 }) });

    expect([await queueAttribute(url, 'VisibilityTimeout'), await queueAttribute(url, 'DelaySeconds')]).toEqual([
      '61',
      '7',
    ]);
    expect(await stack.sweep()).toMatchObject({ drifted: 0 });
  });

  it('go by declared tags, so that nobody escapes a heal by adding one', async () => {
    const rules = [{ tags: { tier: 'sand*' }, action: 'report' }];
    const stack = await TestStack.of(
      { Sandbox: aParameter({ Tags: { tier: 'sandbox' } }), Real: aParameter() },
      { drift: { rules } },
    );
    const { ssm } = person();
    const [sandbox, real] = [await stack.id('Sandbox'), await stack.id('Real')];
    await ssm.addTagsToResource({
      ResourceType: 'Parameter',
      ResourceId: real,
      Tags: [{ Key: 'tier', Value: 'sandbox' }],
    });

    for (const Name of [sandbox, real]) await ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });

    await Promise.all([stack.logged('Real', 'healed'), stack.logged('Sandbox', 'drifted')]);
    expect([await parameterValue(sandbox), await stack.alerts()]).toEqual(['by hand', []]);
  });
});

describe('in guard mode', () => {
  async function guarding(DelaySeconds: string, manifest: object = {}) {
    const QueueName = uniqueName('existing');
    const { QueueUrl = '' } = await observer.sqs.createQueue({ QueueName, Attributes: { DelaySeconds } });
    const declaring = (delay: number) => ({ It: aQueue({ QueueName, DelaySeconds: delay, VisibilityTimeout: 30 }) });
    const stack = await TestStack.of(declaring(0), { mode: 'guard', drift: { default: 'heal' }, ...manifest });
    return { stack, url: QueueUrl, QueueName, declaring };
  }

  it('the first day changes nothing, and later drift is healed', async () => {
    const { stack, url } = await guarding('9');
    await stack.alert({ reason: expect.stringContaining('first guarded') });

    await set(person(), url, { VisibilityTimeout: '5' });

    await stack.logged('It', 'healed');
    expect([await queueAttribute(url, 'VisibilityTimeout'), await queueAttribute(url, 'DelaySeconds')]).toEqual([
      '30',
      '9',
    ]);
  });

  it('a deleted resource is never created, and destroy deletes nothing', async () => {
    const [gone, kept] = await Promise.all([guarding('0'), guarding('0')]);
    await person().sqs.deleteQueue({ QueueUrl: gone.url });

    const { id } = await gone.stack.alert({ changes: [{ actual: 'deleted' }] });
    expect(await run(['approve', id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot be approved'),
    });
    await setpoint('destroy', kept.stack.stack, '--yes');

    expect([await writesTo(gone.QueueName), await writesTo(kept.QueueName)]).toEqual([[], []]);
  });

  it("a deployer's change stays out of every heal until the bundle catches up", async () => {
    const pipeline = await personIn(uniqueName('terraform'));
    const { stack, url, declaring } = await guarding('0', { deployers: ['arn:aws:iam::*:role/terraform-*'] });

    await set(pipeline, url, { DelaySeconds: '7' });
    await stack.alert({ kind: 'behind' });
    await set(person(), url, { DelaySeconds: '8', VisibilityTimeout: '5' });
    await stack.logged('It', 'healed');
    expect([await queueAttribute(url, 'VisibilityTimeout'), await queueAttribute(url, 'DelaySeconds')]).toEqual([
      '30',
      '8',
    ]);

    await stack.deploy(declaring(8));
    await eventually(async () => expect(await stack.alerts()).toEqual([]));
    await set(person(), url, { DelaySeconds: '1' });
    await stack.logged('It', 'healed', 2);
    expect(await queueAttribute(url, 'DelaySeconds')).toBe('8');
  });
});
