import { vi } from 'vitest';
import { providerContract } from '../drivers/contract.ts';
import { awsAs, uniqueName } from '../support/aws.ts';
import {
  ALARM,
  QUEUE,
  SECRET,
  setRule,
  simulatedAlarm,
  simulatedGroup,
  simulatedQueue,
  simulatedRule,
  simulatedSecret,
  simulatedVpc,
  VPC,
} from './aws/providers.ts';
import { policyFor, ruleFor } from './design.ts';
import { setByHand } from './meddling.ts';

// The contract that the real providers meet, with the simulated account in the emulator's place.
vi.mock('../support/aws.ts', async (original) => {
  const { accessFor, awsError } = await import('./aws/access.ts');
  const { Account, roleOf } = await import('./aws/account.ts');
  const clock = { now: Date.now, sleep: async () => {} };
  const account = new Account(clock);
  const failing = new Map();
  const calling = (name) => async (call, effect) => {
    if (failing.has(name)) throw awsError(call.name, failing.get(name));
    return effect(false);
  };
  const awsAs = (name) => accessFor({ name, clock, call: calling(name) }, account);
  const events = async ({ caller }) => account.trail.filter((event) => event.userIdentity.arn === roleOf(caller));
  async function addFault({ kind, caller }) {
    failing.set(caller, kind === 'deny' ? 'AccessDenied' : 'ThrottlingException');
    return () => failing.delete(caller);
  }
  return { ...(await original()), awsAs, as: awsAs, controls: () => ({ events, calls: events, addFault }) };
});

const aVpc = () => simulatedVpc.create(awsAs('setup'), { CidrBlock: '10.0.0.0/16' }, uniqueName('token'));
const aGroup = async () => ({ GroupName: uniqueName('web'), GroupDescription: 'web', VpcId: await aVpc() });
const setting = (type, properties) => ({
  differs: Object.keys(properties),
  change: (hand, id) => setByHand(hand, type, id, properties),
});

providerContract(simulatedQueue, {
  examples: [
    {
      desired: () => ({
        QueueName: uniqueName('jobs'),
        DelaySeconds: 1,
        VisibilityTimeout: 60,
        RedrivePolicy: { deadLetterTargetArn: 'arn:aws:sqs:us-east-1:111122223333:dead', maxReceiveCount: 3 },
      }),
      changes: [
        setting(QUEUE, { DelaySeconds: 9 }),
        setting(QUEUE, { VisibilityTimeout: 9 }),
        setting(QUEUE, { RedrivePolicy: undefined }),
        setting(QUEUE, { Policy: policyFor(1) }),
      ],
    },
  ],
});

providerContract(simulatedVpc, {
  examples: [
    {
      desired: () => ({ CidrBlock: '10.0.0.0/16', EnableDnsHostnames: true }),
      changes: [setting(VPC, { EnableDnsHostnames: false })],
    },
  ],
});

providerContract(simulatedGroup, {
  examples: [
    {
      desired: async () => ({ ...(await aGroup()), SecurityGroupIngress: [ruleFor(80)] }),
      changes: [
        { differs: 'SecurityGroupIngress', how: 'opened', change: (hand, id) => setRule(hand, id, ruleFor(22), true) },
        { differs: 'SecurityGroupIngress', how: 'closed', change: (hand, id) => setRule(hand, id, ruleFor(80), false) },
      ],
    },
  ],
});

providerContract(simulatedRule, {
  examples: [
    {
      desired: async (hand) => ({ GroupId: await simulatedGroup.create(hand, await aGroup(), ''), ...ruleFor(8080) }),
      changes: [],
    },
  ],
  unchangeable: { GroupId: 'another group makes it another rule' },
});

providerContract(simulatedAlarm, {
  examples: [
    {
      desired: () => ({ AlarmName: uniqueName('errors'), Threshold: 1 }),
      changes: [setting(ALARM, { Threshold: 9 })],
    },
  ],
});

providerContract(simulatedSecret, {
  examples: [
    {
      desired: () => ({ Name: uniqueName('key'), Description: 'one', SecretString: 'hush', Type: 'hush-a' }),
      changes: [setting(SECRET, { Description: 'two' }), setting(SECRET, { Type: 'hush-b' })],
    },
  ],
});
