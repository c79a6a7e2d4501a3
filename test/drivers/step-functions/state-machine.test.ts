import { KMS } from '@aws-sdk/client-kms';
import { S3 } from '@aws-sdk/client-s3';
import { SFN } from '@aws-sdk/client-sfn';
import { expect, it } from 'vitest';
import { stateMachine } from '../../../lib/drivers/step-functions/state-machine.ts';
import { compare } from '../../../lib/index.ts';
import { ACCOUNT, awsAs, REGION, uniqueName } from '../../support/aws.ts';
import type { Stub, StubRequest } from '../../support/stub.ts';
import { importedInSync, someone } from '../api-gateway/support.ts';
import { type HandChange, providerContract } from '../contract.ts';
import { awsThrough, deployed, differing, drifted } from '../lifecycle.ts';

const RoleArn = `arn:aws:iam::${ACCOUNT}:role/flow`;
const LogGroupArn = `arn:aws:logs:${REGION}:${ACCOUNT}:log-group:flow:*`;

const passing = (Result: unknown) => ({ StartAt: 'Say', States: { Say: { Type: 'Pass', Result, End: true } } });
const textOf = (result: unknown) => JSON.stringify(passing(result));
const placeholder = (key: string) => `\${${key}}`;

const aMachine = (more: object) => ({ StateMachineName: uniqueName('flow'), RoleArn, ...more });

const aKey = async () => (await new KMS(someone()).createKey({})).KeyMetadata?.Arn;

const byHand = (differs: HandChange['differs'], values: object): HandChange => ({
  differs,
  change: (hand, stateMachineArn) => new SFN(hand).updateStateMachine({ stateMachineArn, roleArn: RoleArn, ...values }),
});

const LoggingConfiguration = { Level: 'ERROR', Destinations: [{ CloudWatchLogsLogGroup: { LogGroupArn } }] };

providerContract(stateMachine, {
  unchangeable: {
    DefinitionSubstitutions: 'Step Functions never sees them: they are filled into the definition before it is sent',
  },
  examples: [
    {
      title: 'defined by text',
      desired: async () =>
        aMachine({
          DefinitionString: textOf('hello'),
          LoggingConfiguration,
          TracingConfiguration: { Enabled: 'true' },
          EncryptionConfiguration: { Type: 'CUSTOMER_MANAGED_KMS_KEY', KmsKeyId: await aKey() },
          Tags: [{ Key: 'team', Value: 'shop' }],
        }),
      changes: [
        byHand('DefinitionString', { definition: textOf('bye') }),
        byHand('RoleArn', { roleArn: `${RoleArn}-admin` }),
        byHand(['LoggingConfiguration', 'TracingConfiguration'], {
          loggingConfiguration: { level: 'OFF' },
          tracingConfiguration: { enabled: false },
        }),
        byHand('EncryptionConfiguration', {
          definition: textOf('hello'),
          encryptionConfiguration: { type: 'AWS_OWNED_KEY' },
        }),
        {
          differs: 'Tags',
          change: (hand, resourceArn) => new SFN(hand).untagResource({ resourceArn, tagKeys: ['team'] }),
        },
      ],
    },
    {
      title: 'defined by an object with substitutions',
      desired: () => aMachine({ Definition: passing(placeholder('word')), DefinitionSubstitutions: { word: 'hello' } }),
      changes: [{ ...byHand('Definition', { definition: textOf('bye') }), foundAs: ['DefinitionString'] }],
    },
  ],
});

it.each([
  ['other spacing and order of keys', { b: 1, a: [1, 2] }, []],
  ['another order in a list', { a: [2, 1], b: 1 }, ['DefinitionString']],
  ['text for a number', { a: [1, 2], b: '1' }, ['DefinitionString']],
  ['a list for a single value', { a: [1, 2], b: [1] }, ['DefinitionString']],
])('compares a definition with %s', (_how, result, differs) => {
  const live = { DefinitionString: JSON.stringify(passing(result), null, 2) };
  expect(differing(stateMachine, { DefinitionString: textOf({ a: [1, 2], b: 1 }) }, live)).toEqual(differs);
});

it('substitutes numbers, and values that hold placeholders', () => {
  const desired = {
    DefinitionString: textOf('?').replace('"?"', placeholder('outer')),
    DefinitionSubstitutions: { inner: 5, outer: `[${placeholder('inner')}]` },
  };
  expect(compare(stateMachine, desired, { DefinitionString: textOf([5]) })).toEqual({ action: 'none', changes: [] });
});

it('is deployed from YAML in S3, which is not checked', async () => {
  const [s3, Bucket] = [new S3(someone()), uniqueName('flows')];
  await s3.createBucket({ Bucket });
  await s3.putObject({
    Bucket,
    Key: 'flow.yaml',
    Body: `StartAt: Say\nStates:\n  Say:\n    Type: Pass\n    Result: ${placeholder('word')}\n    End: true`,
  });
  const declared = aMachine({
    DefinitionS3Location: { Bucket, Key: 'flow.yaml' },
    DefinitionSubstitutions: { word: 'hello' },
  });
  // Not one of Setpoint's roles as installed: those read only a bundle's assets, unless a bucket's policy lets them.
  const machine = await deployed(stateMachine, declared, awsAs(uniqueName('asset-reader')));
  expect((await machine.read()).DefinitionString).toBe(textOf('hello'));
  expect((await machine.drift()).notChecked).toEqual(['DefinitionS3Location', 'DefinitionSubstitutions']);
  expect((await machine.rollOut({ DefinitionSubstitutions: { word: 'bye' } })).DefinitionString).toBe(textOf('bye'));
});

const isDescribe = ({ headers }: StubRequest) => String(headers['x-amz-target']).endsWith('DescribeStateMachine');

const withoutTheKey: Stub = (request) =>
  isDescribe(request) && !request.body.includes('METADATA_ONLY')
    ? { status: 400, body: JSON.stringify({ __type: 'KmsAccessDeniedException' }) }
    : undefined;

it('checks the rest of a machine whose definition it may not decrypt', async () => {
  const desired = aMachine({ DefinitionString: textOf('hello') });
  const { id } = await deployed(stateMachine, desired);
  const aws = await awsThrough(withoutTheKey);
  expect(await drifted(stateMachine, aws, { id, desired: { ...desired, RoleArn: 'other' } })).toMatchObject({
    changes: [{ path: ['RoleArn'] }],
    notChecked: ['DefinitionString'],
  });
});

it('asks before it takes away a key that nobody declared', () => {
  const EncryptionConfiguration = { Type: 'CUSTOMER_MANAGED_KMS_KEY', KmsKeyId: 'key' };
  const { changes } = compare(stateMachine, {}, { EncryptionConfiguration });
  expect(changes.map(({ path, harm }) => [path[1], harm !== undefined])).toEqual([
    ['Type', true],
    ['KmsKeyId', true],
  ]);
});

it('is gone while it is being deleted, and is made again only after that', async () => {
  const aws = await awsThrough((request) =>
    isDescribe(request)
      ? { body: JSON.stringify({ status: 'DELETING' }) }
      : { status: 400, body: JSON.stringify({ __type: 'StateMachineDeleting' }) },
  );
  const desired = aMachine({ DefinitionString: textOf('hello') });
  expect(await stateMachine.read(aws, { id: desired.StateMachineName, desired })).toBeUndefined();
  await expect(stateMachine.create?.(aws, desired, 'token')).rejects.toMatchObject({ name: 'NotYet' });
});

it('is imported from Terraform', async () => {
  const declared = aMachine({ DefinitionString: textOf('hello'), LoggingConfiguration });
  const { id } = await deployed(stateMachine, declared);
  const attributes = {
    ...{
      id,
      arn: id,
      name: declared.StateMachineName,
      type: 'STANDARD',
      role_arn: RoleArn,
      definition: textOf('hello'),
    },
    logging_configuration: [{ level: 'ERROR', include_execution_data: false, log_destination: LogGroupArn }],
    tracing_configuration: [{ enabled: false }],
    encryption_configuration: [{ type: 'AWS_OWNED_KEY', kms_key_id: '', kms_data_key_reuse_period_seconds: 0 }],
  };
  expect(await importedInSync(stateMachine, id, [['aws_sfn_state_machine', attributes]])).toMatchObject(declared);
});

it('rolls out a definition that it may not read back', async () => {
  const aws = await awsThrough(withoutTheKey);
  const machine = await deployed(stateMachine, aMachine({ DefinitionString: textOf('hello') }), aws);
  await machine.rollOut({ DefinitionString: textOf('bye') });
  expect((await new SFN(someone()).describeStateMachine({ stateMachineArn: machine.id })).definition).toBe(
    textOf('bye'),
  );
});
