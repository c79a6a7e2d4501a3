import { Lambda } from '@aws-sdk/client-lambda';
import { expect, it } from 'vitest';
import { tolerate } from '../../lib/aws/errors.ts';
import { uniqueName } from '../support/aws.ts';
import { run, setpoint } from '../support/cli.ts';
import { aGroup, aRole, eventually, openPort, openPorts, person, plane, TestStack, writesTo } from './world.ts';

it("holds a function's concurrency through an incident, while all else of it stays guarded", async () => {
  const [onCall, stranger] = [person('on-call'), person('stranger')];
  const FunctionName = uniqueName('worker');
  const Properties = {
    ...{ FunctionName, Role: { 'Fn::GetAtt': ['Role', 'Arn'] }, Runtime: 'nodejs24.x', Handler: 'index.handler' },
    ...{ Code: { ZipFile: '//' }, ReservedConcurrentExecutions: 5 },
  };
  const resources = { Role: aRole(), Worker: { Type: 'AWS::Lambda::Function', Properties } };
  const stack = await TestStack.of(resources);
  const address = stack.address('Worker');
  const holds = async () => (await setpoint('holds', stack.stack, '--json')).json.holds;
  const concurrency = async () =>
    (await new Lambda(onCall.hand).getFunctionConcurrency({ FunctionName })).ReservedConcurrentExecutions;

  const path = 'ReservedConcurrentExecutions';
  const held = await setpoint('hold', FunctionName, '--path', path, '--for', '4h', '--reason', 'incident 4121');
  expect(held.stdout).toContain(`Holding ${path} of ${address} until`);
  expect(await holds()).toMatchObject([
    {
      kind: 'hold',
      address,
      paths: [path],
      until: expect.any(String),
      by: expect.any(String),
      reason: 'incident 4121',
    },
  ]);

  await new Lambda(onCall.hand).putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: 50 });
  await stack.reaches('Worker', 'drifted');
  const opening = { FunctionName, StatementId: 'public', Action: 'lambda:InvokeFunction', Principal: '*' };
  await new Lambda(stranger.hand).addPermission(opening);
  const [healed] = await stack.logged('Worker', 'healed');
  expect(healed.changes).toMatchObject([{ path: ['PolicyStatements'], actors: [stranger.arn] }]);
  const policy = await tolerate('ResourceNotFoundException', new Lambda(onCall.hand).getPolicy({ FunctionName }));
  expect(JSON.parse(policy?.Policy ?? '{}').Statement ?? []).toEqual([]);
  expect(await concurrency()).toBe(50);

  await stack.inFolder(resources, async (folder) => {
    const codified = await setpoint('codify', FunctionName, '--source', folder, '--write');
    expect(codified.stdout).toContain(`"${path}": 50`);
    await setpoint('apply', folder, '--yes');
  });
  await eventually(async () => expect(await stack.kinds('Worker')).toContain('released'));
  expect(await holds()).toEqual([]);
  expect([await concurrency(), (await stack.record('Worker'))?.status]).toEqual([50, 'in-sync']);
  expect((await writesTo(FunctionName)).filter((call) => call.includes('Concurrency'))).toHaveLength(1);
});

it("does not bring back a stranger's rule with an emergency fix that one heal has reverted", async () => {
  const [onCall, stranger] = [person('on-call'), person('stranger')];
  const stack = await TestStack.of({ Web: aGroup() });
  const id = await stack.id('Web');
  await (await plane()).call('decisions', 'pause', { stack: stack.stack, forMs: 600_000 });
  await Promise.all([openPort(stranger, id, 22), openPort(onCall, id, 8443)]);
  await stack.logged('Web', 'changed', 2);
  await (await plane()).call('decisions', 'resume', { stack: stack.stack });
  await stack.logged('Web', 'healed');

  const { code, stderr } = await run(['undo', id]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/1\. .*22.*stranger.*\n.*2\. .*8443.*on-call/)]);
  await setpoint('undo', id, '--only', '2');
  expect(await openPorts(id)).toEqual([8443]);
});
