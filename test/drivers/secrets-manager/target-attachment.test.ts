import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { expect, it } from 'vitest';
import { targetAttachment } from '../../../lib/drivers/secrets-manager/target-attachment.ts';
import { as, awsAs, controls, uniqueName } from '../../support/aws.ts';
import { type Hand, providerContract } from '../contract.ts';
import { drifted } from '../lifecycle.ts';

async function anAttachment(hand: Hand) {
  const SecretString = JSON.stringify({ password: 'never-to-be-read', host: 'orders.example' });
  const { ARN } = await new SecretsManager(hand).createSecret({ Name: uniqueName('orders'), SecretString });
  return { SecretId: ARN as string, TargetId: 'orders', TargetType: 'AWS::RDS::DBInstance' };
}

providerContract(targetAttachment, {
  examples: [{ desired: anAttachment, createByHand: async (_, { SecretId }) => SecretId as string, changes: [] }],
  unwatched: {
    TargetId: "it is only in the secret's value, which Setpoint does not read",
    TargetType: "it is only in the secret's value, which Setpoint does not read",
  },
});

it("lists its target as not checked, and never asks for the secret's value", async () => {
  const [hand, caller] = [as(uniqueName('alice')), uniqueName('setpoint')];
  const desired = await anAttachment(hand);
  const subject = { id: desired.SecretId, desired };

  expect(await drifted(targetAttachment, awsAs(caller), subject)).toEqual({
    action: 'none',
    changes: [],
    notChecked: ['TargetId', 'TargetType'],
  });
  expect((await controls().calls({ caller })).map(({ operation }) => operation)).toEqual(['DescribeSecret']);

  await new SecretsManager(hand).deleteSecret({ SecretId: subject.id, ForceDeleteWithoutRecovery: true });
  expect(await targetAttachment.read(awsAs(caller), subject)).toBeUndefined();
});
