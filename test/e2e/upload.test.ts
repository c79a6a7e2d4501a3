import { describe, expect, it } from 'vitest';
import { controls, uniqueName } from '../support/aws.ts';
import { run, setpoint } from '../support/cli.ts';
import {
  aBucket,
  aGroup,
  aParameter,
  aQueue,
  aRole,
  executionsOf,
  observer,
  parameterValue,
  queueAttribute,
  queueUrl,
  TestStack,
  writesTo,
} from './world.ts';

describe('a plain upload to the inbox', () => {
  it('rolls out, and leaves a result', async () => {
    const stack = new TestStack({}, { Outputs: { Url: { Value: { Ref: 'Orders' } } } });
    const resources = { Orders: aQueue({ VisibilityTimeout: 45 }), Url: aParameter({ Value: { Ref: 'Orders' } }) };

    const result = await stack.result(await stack.upload(resources, 'any name+ü.zip'));

    const url = await stack.id('Orders');
    expect(result).toMatchObject({ status: 'applied', summary: { add: 2 }, outputs: { Url: url }, errors: [] });
    expect(await queueAttribute(url, 'VisibilityTimeout')).toBe('45');
    expect(await parameterValue(await stack.id('Url'))).toBe(url);
    expect(await executionsOf('rollout', result.rollout)).toHaveLength(1);
  });

  it('can be a bare template', async () => {
    const [stack, name] = [new TestStack(), uniqueName('bare')];
    const file = await stack.put(
      'template.yaml',
      `Resources:\n  It:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: ${name}\n`,
    );

    expect(await stack.result(file)).toMatchObject({ status: 'applied' });
    expect(await queueUrl(name)).toBe(await stack.id('It'));
  });

  it.each([
    [
      'a misspelt property',
      'Resources:\n  It:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueNme: x\n',
      /QueueName/,
    ],
    ['nothing', '', /empty/],
    ['no resources', 'Resources: {}\n', /resource/i],
    ['a broken zip', 'PK\x03\x04 and no more', /zip/],
    ['nesting past the limit', `{"Resources":${'['.repeat(5000)}`, /limit|deep/],
  ])('of %s is refused, and the last good bundle stays current', async (_, body, cause) => {
    const stack = await TestStack.of({ It: aParameter() });
    const [before, since] = [await stack.state(), await controls().sequence()];

    const result = await stack.result(await stack.put('bad.yaml', body));

    expect(result).toMatchObject({
      status: 'refused',
      errors: [{ file: 'bad.yaml', message: expect.stringMatching(cause) }],
    });
    expect(await stack.state()).toEqual(before);
    expect(await writesTo(stack.name, since)).toEqual([]);
  });
});

describe('each of the five first types', () => {
  it('is created, updated and deleted', async () => {
    const stack = new TestStack();
    const at = (n: number) => ({
      Bucket: aBucket({ Tags: [{ Key: 'n', Value: `${n}` }] }),
      Group: aGroup({ SecurityGroupIngress: [{ IpProtocol: 'tcp', FromPort: n, ToPort: n, CidrIp: '10.0.0.0/8' }] }),
      Queue: aQueue({ DelaySeconds: n }),
      Role: aRole({ Description: `${n}` }),
      Parameter: aParameter({ Value: `${n}` }),
    });
    expect((await stack.apply(at(1), '--json')).json).toMatchObject({ status: 'applied', summary: { add: 5 } });
    expect((await stack.apply(at(2), '--json')).json).toMatchObject({ summary: { add: 0, change: 5, replace: 0 } });
    const [Bucket, Group, Queue, RoleName, Name] = (await Promise.all(Object.keys(at(2)).map(stack.id))) as string[];
    const reads = () => [
      observer.s3.getBucketTagging({ Bucket }).then(({ TagSet }) => TagSet?.[0]?.Value),
      observer.ec2
        .describeSecurityGroups({ GroupIds: [Group as string] })
        .then(({ SecurityGroups }) => SecurityGroups?.[0]?.IpPermissions?.map(({ ToPort }) => ToPort).join()),
      queueAttribute(Queue as string, 'DelaySeconds'),
      observer.iam.getRole({ RoleName }).then(({ Role }) => Role?.Description),
      observer.ssm.getParameter({ Name }).then(({ Parameter }) => Parameter?.Value),
    ];
    expect(await Promise.all(reads())).toEqual(['2', '2', '2', '2', '2']);

    expect(await run(['destroy', stack.stack])).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect((await setpoint('destroy', stack.stack, '--yes', '--json')).json).toMatchObject({ summary: { destroy: 5 } });

    expect((await Promise.allSettled(reads())).map(({ status }) => status)).toEqual(Array(5).fill('rejected'));
    expect((await setpoint('status', stack.stack, '--json')).json.resources).toEqual([]);
  });
});
