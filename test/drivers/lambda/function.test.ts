import { Lambda, type UpdateFunctionConfigurationRequest } from '@aws-sdk/client-lambda';
import { lambdaFunction } from '../../../lib/drivers/lambda/function.ts';
import { ACCOUNT, REGION, uniqueName } from '../../support/aws.ts';
import { type Hand, type HandChange, ONLY_COMPARED, providerContract } from '../contract.ts';
import { aFunction, functionArn, KEY, queueByHand, ROLE, zipReturning } from './fixtures.ts';
import { functionStub } from './stubs.ts';

const setting = (differs: string, value: Partial<UpdateFunctionConfigurationRequest>): HandChange => ({
  differs,
  change: (hand, FunctionName) => new Lambda(hand).updateFunctionConfiguration({ ...value, FunctionName }),
});

const call = (differs: string, make: (lambda: Lambda, FunctionName: string) => Promise<unknown>): HandChange => ({
  differs,
  change: (hand, name) => make(new Lambda(hand), name),
});

const undeclared = (differs: string, how: string, make: Parameters<typeof call>[1]): HandChange => ({
  ...call(differs, make),
  how,
  undeclared: true,
  asks: true,
});

const lambdaArn = (resource: string) => `arn:aws:lambda:${REGION}:${ACCOUNT}:${resource}`;

const TO_ANYONE = { StatementId: 'anyone', Action: 'lambda:InvokeFunction', Principal: '*' };

async function layer(hand: Hand) {
  const Content = { ZipFile: zipReturning('layer') };
  return (await new Lambda(hand).publishLayerVersion({ LayerName: uniqueName('layer'), Content }))
    .LayerVersionArn as string;
}

providerContract(lambdaFunction, {
  stub: functionStub(),
  unchangeable: { FailureReason: 'only Lambda sets it; see function-writes.test.ts' },
  examples: [
    {
      title: 'inline code',
      desired: async (hand) => ({
        ...aFunction(),
        Architectures: ['arm64'],
        CodeSigningConfigArn: `arn:aws:lambda:${REGION}:${ACCOUNT}:code-signing-config:csc-0123456789abcdef0`,
        DeadLetterConfig: { TargetArn: await queueByHand(hand) },
        Description: 'Resizes uploads',
        Environment: { Variables: { STAGE: 'prod' } },
        EphemeralStorage: { Size: 1024 },
        FileSystemConfigs: [
          {
            Arn: `arn:aws:elasticfilesystem:${REGION}:${ACCOUNT}:access-point/fsap-0123456789abcdef0`,
            LocalMountPath: '/mnt/cache',
          },
        ],
        KmsKeyArn: KEY,
        Layers: [await layer(hand), await layer(hand)],
        LoggingConfig: { LogFormat: 'JSON' },
        MemorySize: 256,
        RecursiveLoop: 'Terminate',
        ReservedConcurrentExecutions: 0,
        RuntimeManagementConfig: { UpdateRuntimeOn: 'FunctionUpdate' },
        Tags: [{ Key: 'team', Value: 'shop' }],
        Timeout: 30,
        TracingConfig: { Mode: 'Active' },
        VpcConfig: { SubnetIds: ['subnet-0a', 'subnet-0b'], SecurityGroupIds: ['sg-0a'] },
      }),
      changes: [
        setting('DeadLetterConfig', { DeadLetterConfig: { TargetArn: '' } }),
        setting('Description', { Description: '' }),
        setting('Environment', { Environment: { Variables: { STAGE: 'prod', SKIP_AUTH: '1' } } }),
        setting('EphemeralStorage', { EphemeralStorage: { Size: 512 } }),
        setting('FileSystemConfigs', { FileSystemConfigs: [] }),
        setting('Handler', { Handler: 'index.other' }),
        setting('KmsKeyArn', { KMSKeyArn: '' }),
        setting('LoggingConfig', { LoggingConfig: { LogFormat: 'JSON', LogGroup: '/elsewhere' } }),
        setting('MemorySize', { MemorySize: 128 }),
        setting('Role', { Role: `${ROLE}-admin` }),
        setting('Runtime', { Runtime: 'nodejs20.x' }),
        setting('Timeout', { Timeout: 3 }),
        setting('TracingConfig', { TracingConfig: { Mode: 'PassThrough' } }),
        setting('VpcConfig', { VpcConfig: { SubnetIds: [], SecurityGroupIds: [] } }),
        {
          differs: 'Layers',
          how: 'reordered',
          change: (hand, FunctionName, { Layers }) =>
            new Lambda(hand).updateFunctionConfiguration({ FunctionName, Layers: [...(Layers as string[])].reverse() }),
        },
        {
          ...call('Architectures', (lambda, FunctionName) =>
            lambda.updateFunctionCode({ FunctionName, Architectures: ['x86_64'], ZipFile: zipReturning('by hand') }),
          ),
          also: ['CodeSha256'],
          asks: true,
        },
        undeclared('CodeSha256', 'replaced', (lambda, FunctionName) =>
          lambda.updateFunctionCode({ FunctionName, ZipFile: zipReturning('hotfix') }),
        ),
        undeclared('FunctionUrls', 'on the function', (lambda, FunctionName) =>
          lambda.createFunctionUrlConfig({ FunctionName, AuthType: 'NONE' }),
        ),
        undeclared('QualifiedStatements', 'on a version', async (lambda, FunctionName) => {
          const { Version: Qualifier } = await lambda.publishVersion({ FunctionName });
          await lambda.addPermission({ FunctionName, Qualifier, ...TO_ANYONE });
        }),
        undeclared('QualifiedStatements', 'on an alias', async (lambda, FunctionName) => {
          await lambda.createAlias({ FunctionName, Name: 'live', FunctionVersion: '1' });
          await lambda.addPermission({ FunctionName, Qualifier: 'live', ...TO_ANYONE });
        }),
        undeclared('FunctionUrls', 'on an alias', (lambda, FunctionName) =>
          lambda.createFunctionUrlConfig({ FunctionName, Qualifier: 'live', AuthType: 'NONE' }),
        ),
        call('PolicyStatements', (lambda, FunctionName) =>
          lambda.addPermission({
            FunctionName,
            StatementId: 'public-url',
            Action: 'lambda:InvokeFunctionUrl',
            Principal: '*',
            FunctionUrlAuthType: 'NONE',
          }),
        ),
        call('RecursiveLoop', (lambda, FunctionName) =>
          lambda.putFunctionRecursionConfig({ FunctionName, RecursiveLoop: 'Allow' }),
        ),
        call('ReservedConcurrentExecutions', (lambda, FunctionName) =>
          lambda.deleteFunctionConcurrency({ FunctionName }),
        ),
        call('Tags', (lambda, name) => lambda.untagResource({ Resource: functionArn(name), TagKeys: ['team'] })),
        call('CodeSigningConfigArn', (lambda, FunctionName) =>
          lambda.deleteFunctionCodeSigningConfig({ FunctionName }),
        ),
        {
          ...call('RuntimeManagementConfig', (lambda, FunctionName) =>
            lambda.putRuntimeManagementConfig({ FunctionName, UpdateRuntimeOn: 'Auto' }),
          ),
          stubbed: true,
        },
      ],
    },
    {
      title: 'a durable function with SnapStart',
      desired: () => ({
        ...aFunction(),
        Runtime: 'python3.13',
        Code: { ZipFile: 'def handler(event, context): pass' },
        DurableConfig: { ExecutionTimeout: 600 },
        SnapStart: { ApplyOn: 'PublishedVersions' },
      }),
      changes: [
        setting('SnapStart', { SnapStart: { ApplyOn: 'None' } }),
        setting('DurableConfig', { DurableConfig: { ExecutionTimeout: 60 } }),
        {
          ...setting('DurableConfig', { DurableConfig: { ExecutionTimeout: 600, RetentionPeriodInDays: 90 } }),
          how: 'kept longer',
          asks: true,
        },
      ],
    },
    {
      title: 'on a capacity provider',
      desired: () => ({ ...aFunction(), MemorySize: 2048 }),
      changes: [
        setting('AcceleratorConfig', { AcceleratorConfig: { AcceleratorMemorySize: 16 as never } }),
        setting('RuntimeConfig', { RuntimeConfig: { RuntimeArn: lambdaArn('runtime:own'), RuntimeAlias: 'live' } }),
        setting('CapacityProviderConfig', {
          CapacityProviderConfig: {
            LambdaManagedInstancesCapacityProviderConfig: { CapacityProviderArn: lambdaArn('capacity-provider:fleet') },
          },
        }),
        call('FunctionScalingConfig', (lambda, FunctionName) =>
          lambda.putFunctionScalingConfig({
            FunctionName,
            Qualifier: '$LATEST.PUBLISHED',
            FunctionScalingConfig: { MinExecutionEnvironments: 0, MaxExecutionEnvironments: 0 },
          }),
        ),
      ].map((change) => ({ ...change, ...ONLY_COMPARED })),
    },
    {
      title: 'an image',
      desired: () => ({
        FunctionName: uniqueName('image'),
        Role: ROLE,
        PackageType: 'Image',
        Code: { ImageUri: `${ACCOUNT}.dkr.ecr.${REGION}.amazonaws.com/resize:1` },
        ImageConfig: { Command: ['serve', 'fast'] },
      }),
      changes: [
        setting('ImageConfig', { ImageConfig: { Command: ['fast', 'serve'] } }),
        {
          differs: 'Code',
          change: (hand, FunctionName) =>
            new Lambda(hand).updateFunctionCode({
              FunctionName,
              ImageUri: `${ACCOUNT}.dkr.ecr.${REGION}.amazonaws.com/resize:2`,
            }),
        },
      ],
    },
  ],
});
