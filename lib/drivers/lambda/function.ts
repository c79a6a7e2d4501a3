import type {
  Architecture,
  CreateFunctionRequest,
  FunctionCode,
  GetFunctionResponse,
  Lambda,
  PutRuntimeManagementConfigRequest,
  RecursiveLoop,
} from '@aws-sdk/client-lambda';
import { NotYet, tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { patiently } from '../../aws/waiting.ts';
import { serviceStatementHarm } from '../../catalog/added-by-aws.ts';
import { blocks, is, itself, partOf, unless } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { asProperties, asText, asTexts, objectOf } from '../../model/values.ts';
import { keyUseThrough, throughAService } from '../shared/conditions.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { unlessFound } from '../shared/repeats.ts';
import { initialTags } from '../shared/tags.ts';
import { tagsFacet, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { allFunctionNames, GONE, isEarly, lambdaClient } from './api.ts';
import { qualifiedStatementsFacet, URLS, urlsFacet } from './attachments.ts';
import { codeOf, runs } from './code.ts';
import { codeWithDigest, DIGEST } from './code-digest.ts';
import { COMPUTE, computeFacets } from './compute.ts';
import { adjustFunction, blanksFor, CONFIGURATION, configurationRules } from './function-configuration.ts';
import { functionNameOf } from './names.ts';
import { fromAnswer, overBlanks, sentAmong, toRequest } from './requests.ts';
import { readStatements, STATEMENTS, sidOf, writeStatements } from './statements.ts';

const TYPE = 'AWS::Lambda::Function';

/** An update that is under way already shows its values, though it may yet fail and take them back. */
async function functionAtRest(aws: Aws, FunctionName: string): Promise<GetFunctionResponse> {
  const lambda = await lambdaClient(aws);
  return patiently(aws, async () => {
    const found = await lambda.getFunction({ FunctionName });
    const { State, LastUpdateStatus } = found.Configuration ?? {};
    if (State !== 'Deleting' && (State === 'Pending' || LastUpdateStatus === 'InProgress')) {
      throw new NotYet(`Lambda is still creating or updating ${FunctionName}`);
    }
    return found;
  });
}

/** GetFunction succeeds without the parts that it may not show, which would then look removed. */
function withheldParts({ Configuration, TagsError }: GetFunctionResponse): [string, string | undefined][] {
  return Object.entries({
    Environment: Configuration?.Environment?.Error,
    ImageConfig: Configuration?.ImageConfigResponse?.Error,
    Tags: TagsError,
  }).flatMap(([property, error]) => (error ? [[property, `${error.ErrorCode}: ${error.Message}`]] : []));
}

function propertiesOf({ Code, Configuration: found = {}, Concurrency, Tags }: GetFunctionResponse): Properties {
  const { VpcId: _, ...network } = found.VpcConfig ?? {};
  const { ApplyOn = 'None', OptimizationStatus = 'Off' } = found.SnapStart ?? {};
  return asProperties({
    ...fromAnswer(asProperties(found), [
      ...COMPUTE,
      ...CONFIGURATION,
      DIGEST,
      'Architectures',
      'FunctionName',
      'PackageType',
      'TenancyConfig',
    ]),
    Arn: found.FunctionArn,
    Code: Code?.ImageUri ? { ImageUri: Code.ImageUri } : undefined,
    Environment: found.Environment?.Variables && { Variables: found.Environment.Variables },
    FailureReason: found.State === 'Failed' ? `${found.StateReasonCode}: ${found.StateReason}` : undefined,
    ImageConfig: found.ImageConfigResponse?.ImageConfig,
    Layers: found.Layers?.map(({ Arn }) => Arn),
    ReservedConcurrentExecutions: Concurrency?.ReservedConcurrentExecutions,
    SnapStart: { ApplyOn },
    SnapStartResponse: { ApplyOn, OptimizationStatus },
    Tags: tagList(Tags ?? {}),
    VpcConfig: network.SubnetIds?.length ? network : undefined,
  });
}

const isZip = ({ PackageType }: Properties): boolean => PackageType !== 'Image';

/** Lambda's complaint about too large an environment quotes all of it. */
function withoutVariables(error: Error): never {
  const secret = /\s*String measured:.*/s;
  throw secret.test(error.message) ? new Error(error.message.replace(secret, '')) : error;
}

/** Lambda fetches and unpacks the code before it answers. A repeat would only meet the first call as a conflict. */
const WITH_CODE = { requestTimeout: MINUTE_MS };

/** Lambda takes one update at a time, and says only afterwards whether it worked. */
async function outcome(aws: Aws, FunctionName: string): Promise<GetFunctionResponse> {
  const found = await functionAtRest(aws, FunctionName);
  const { LastUpdateStatus, LastUpdateStatusReasonCode: code, LastUpdateStatusReason } = found.Configuration ?? {};
  if (LastUpdateStatus !== 'Failed') return found;
  throw new Error(`Lambda failed to update ${FunctionName}: ${code}: ${LastUpdateStatusReason}`);
}

async function codeToWrite({ aws, changed, target }: Writing): Promise<FunctionCode> {
  if (!changed.has(DIGEST)) return codeOf(target);
  const found = await codeWithDigest(aws, target, asText(target[DIGEST]));
  if ('obstacle' in found) throw new UserError(found.obstacle);
  return found.code;
}

async function writeCode(lambda: Lambda, at: Writing): Promise<void> {
  const { aws, id: FunctionName, changed, target } = at;
  const movesOver = changed.has('Architectures');
  const code = await codeToWrite(at);
  // A slow upload ends in `NotYet`, and the next attempt must not start it again.
  const found = await functionAtRest(aws, FunctionName);
  const isThere = changed.has(DIGEST) ? found.Configuration?.CodeSha256 === target[DIGEST] : runs(found, code);
  if (isThere && !movesOver) return;
  const Architectures = movesOver ? (asTexts(target.Architectures) as Architecture[]) : undefined;
  await lambda.updateFunctionCode({ ...code, FunctionName, Architectures }, WITH_CODE);
  // The next attempt could not recognise code from S3, so there the rest of the wait is left to the read-back.
  await tolerate(code.S3Key ? 'NotYet' : [], outcome(aws, FunctionName));
}

const ofFunction = partOf(TYPE, 'function_name');

export const lambdaFunction: Provider = table<Lambda>({
  type: TYPE,
  service: 'lambda',
  client: lambdaClient,
  goneOn: GONE,
  busyOn: isEarly,
  knowsEveryDefault: true,
  verbatim: true,
  name: { property: 'FunctionName', maxLength: 64 },
  whenDeleted: { recreate: true, warning: 'its versions, aliases and URL are gone' },
  knownByName: true,
  lifecycleProperties: [URLS],
  indexKey: functionNameOf,
  adjust: adjustFunction,
  implied: ({ LoggingConfig = {} }) => ({ LoggingConfig }),
  events: {
    versioned: true,
    calls: { UpdateFunctionConfiguration: sentAmong([...CONFIGURATION, ...COMPUTE]) },
    idsIn: (event) =>
      [
        ...textsAt(event, 'requestParameters.functionName', 'responseElements.functionName'),
        ...textsAt(event, 'requestParameters.resource', 'requestParameters.resourceArn').filter((arn) =>
          arn.includes(':function:'),
        ),
      ].map(functionNameOf),
  },
  conditions: { ...keyUseThrough('lambda', 's3'), ...throughAService('s3:GetObject', 's3:GetObjectVersion') },
  stubbed: ['FailureReason', 'RuntimeManagementConfig'],
  // Reserved concurrency is not here: 0 is how people stop a function.
  harmless: {
    always: anyValueOf('Description', 'EphemeralStorage', 'MemorySize', 'ReservedConcurrentExecutions', 'Timeout'),
  },
  terraform: {
    aws_lambda_function: {
      type: TYPE,
      lacks: 'AcceleratorConfig DurableConfig.KMSKeyArn FunctionScalingConfig RuntimeConfig',
      fields: {
        Code: { ImageUri: 'image_uri' },
        DurableConfig: blocks('durable_config', { RetentionPeriodInDays: 'retention_period' }),
        ReservedConcurrentExecutions: unless('reserved_concurrent_executions', -1),
      },
      standIns: { Code: ['code_sha256', 'filename', 's3_bucket', 's3_key', 's3_object_version', 'source_code_hash'] },
    },
    aws_lambda_function_recursion_config: ofFunction({ RecursiveLoop: 'recursive_loop' }),
    aws_lambda_runtime_management_config: ofFunction(
      { RuntimeManagementConfig: itself() },
      is('qualifier', /^(\$LATEST)?$/),
    ),
  },

  // The key is for variables under the user's own.
  reads: ['GetFunction', 'ListTags', 'kms:Decrypt'],
  async describe(_lambda, at) {
    const found = await functionAtRest(at.aws, at.id);
    if (found.Configuration?.State === 'Deleting') return undefined;
    const withheld = withheldParts(found).find(([property]) => declares(at, property));
    if (withheld) throw new Error(`Lambda GetFunction failed to show ${withheld.join(` of ${at.id}: `)}`);
    return propertiesOf(found);
  },
  // What is quick and protects comes first, so that a slow update cannot hold it up.
  facets: [
    {
      properties: {
        FunctionName: { filled: true, canonical: functionNameOf },
        PackageType: { default: 'Zip' },
        TenancyConfig: {},
      },
    },
    {
      // Only reads have it. Lambda can accept a function and then fail to provision it, which must not pass for in sync.
      properties: { FailureReason: { shape: { kind: 'string' }, guarded: true } },
      async write(_lambda, { id, changed, live }) {
        if (changed.size === 1) throw new Error(`Lambda failed to provision ${id}: ${live.FailureReason}`);
      },
    },
    {
      // Only reads have it.
      properties: {
        [STATEMENTS]: {
          shape: { kind: 'list', of: { kind: 'json' } },
          guarded: true,
          key: sidOf,
          harm: serviceStatementHarm,
        },
      },
      reads: ['GetPolicy'],
      // A denial is added protection, which a heal must not take away.
      read: async (_lambda, { aws, id }) => ({
        [STATEMENTS]: (await readStatements(aws, id)).filter(({ Effect }) => Effect !== 'Deny'),
      }),
      // An alias takes its permissions with it.
      calls: ['AddPermission', 'RemovePermission', 'PutResourcePolicy', 'DeleteResourcePolicy', 'DeleteAlias'],
      actions: ['AddPermission', 'RemovePermission'],
      write: (_lambda, at) => writeStatements(at.aws, at.id, at),
    },
    qualifiedStatementsFacet,
    urlsFacet,
    ...computeFacets,
    {
      properties: { ReservedConcurrentExecutions: {} },
      calls: ['PutFunctionConcurrency', 'DeleteFunctionConcurrency'],
      write: (lambda, { id: FunctionName, target: { ReservedConcurrentExecutions: reserved } }) =>
        reserved === undefined
          ? lambda.deleteFunctionConcurrency({ FunctionName })
          : lambda.putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: Number(reserved) }),
    },
    {
      properties: { CodeSigningConfigArn: {} },
      reads: ['GetFunctionCodeSigningConfig'],
      async read(lambda, { id: FunctionName, live }) {
        const found = isZip(live) ? await lambda.getFunctionCodeSigningConfig({ FunctionName }) : undefined;
        return { CodeSigningConfigArn: found?.CodeSigningConfigArn || undefined };
      },
      calls: ['PutFunctionCodeSigningConfig', 'DeleteFunctionCodeSigningConfig'],
      actions: ['PutFunctionCodeSigningConfig', 'DeleteFunctionCodeSigningConfig', 'GetCodeSigningConfig'],
      write: (lambda, { id: FunctionName, target: { CodeSigningConfigArn: arn } }) =>
        arn
          ? lambda.putFunctionCodeSigningConfig({ FunctionName, CodeSigningConfigArn: asText(arn) })
          : lambda.deleteFunctionCodeSigningConfig({ FunctionName }),
    },
    {
      properties: { RecursiveLoop: { default: 'Terminate' } },
      reads: ['GetFunctionRecursionConfig'],
      read: async (lambda, { id: FunctionName }) => ({
        RecursiveLoop: (await lambda.getFunctionRecursionConfig({ FunctionName })).RecursiveLoop,
      }),
      calls: ['PutFunctionRecursionConfig'],
      write: (lambda, { id: FunctionName, target }) =>
        lambda.putFunctionRecursionConfig({ FunctionName, RecursiveLoop: target.RecursiveLoop as RecursiveLoop }),
    },
    tagsFacet({
      calls: ['TagResource', 'UntagResource'],
      set: (lambda, { live }, Tags) => lambda.tagResource({ Resource: asText(live.Arn), Tags }),
      remove: (lambda, { live }, TagKeys) => lambda.untagResource({ Resource: asText(live.Arn), TagKeys }),
    }),
    {
      properties: configurationRules,
      // Lambda uses the caller's own access for whatever a function refers to.
      actions: [
        ...['UpdateFunctionConfiguration', 'GetLayerVersion', 'elasticfilesystem:DescribeMountTargets', 'iam:PassRole'],
        ...['ec2:DescribeSecurityGroups', 'ec2:DescribeSubnets', 'ec2:DescribeVpcs', 'ec2:GetSecurityGroupsForVpc'],
        ...['kms:CreateGrant', 'kms:DescribeKey', 'kms:Encrypt', 'kms:GenerateDataKey'],
      ],
      async write(lambda, { aws, id: FunctionName, values, target }) {
        const settings = toRequest(overBlanks(target, blanksFor(FunctionName)), Object.keys(values));
        await lambda.updateFunctionConfiguration({ ...settings, FunctionName }).catch(withoutVariables);
        await outcome(aws, FunctionName);
      },
    },
    // A pinned runtime version must belong to the runtime that has just been set.
    {
      properties: { RuntimeManagementConfig: { default: { UpdateRuntimeOn: 'Auto' } } },
      reads: ['GetRuntimeManagementConfig'],
      async read(lambda, { id: FunctionName, live }) {
        if (!isZip(live)) return undefined;
        const { UpdateRuntimeOn, RuntimeVersionArn } = await lambda.getRuntimeManagementConfig({ FunctionName });
        return { RuntimeManagementConfig: { UpdateRuntimeOn, RuntimeVersionArn: RuntimeVersionArn ?? undefined } };
      },
      calls: ['PutRuntimeManagementConfig'],
      write(lambda, { id: FunctionName, target }) {
        const request = { ...objectOf(target.RuntimeManagementConfig), FunctionName };
        return lambda.putRuntimeManagementConfig(request as PutRuntimeManagementConfigRequest);
      },
    },
    {
      properties: {
        Architectures: {
          default: ['x86_64'],
          harm: () =>
            'the architecture changes only with an upload, which replaces the running code with the declared code',
        },
        // Lambda says which image a function runs, but not where an archive came from.
        Code: { unreadWhenAbsent: true, digest: DIGEST },
        [DIGEST]: {
          shape: { kind: 'string' },
          unreadWhenAbsent: true,
          movesWith: ['Architectures', 'Code'],
          harm: () => 'it overwrites the code that is running, of which Setpoint has no copy',
        },
      },
      reads: ['ecr:DescribeImages'],
      calls: ['UpdateFunctionCode'],
      actions: [
        'UpdateFunctionCode',
        'ecr:BatchGetImage',
        'ecr:GetDownloadUrlForLayer',
        's3:GetObject',
        's3:GetObjectVersion',
      ],
      write: writeCode,
    },
  ],

  async whyNoWayBack(aws, { desired }, { path, desired: digest }) {
    if (path[0] !== DIGEST) return undefined;
    const found = await codeWithDigest(aws, desired, asText(digest));
    return 'obstacle' in found ? found.obstacle : undefined;
  },
  async find(lambda, { desired }) {
    const { Configuration: found } = await lambda.getFunction({ FunctionName: asText(desired.FunctionName) });
    return found?.State === 'Deleting' ? undefined : found?.FunctionName;
  },
  create: {
    calls: ['CreateFunction'],
    async run(lambda, { aws, desired }) {
      const others = ['Architectures', 'CodeSigningConfigArn', 'FunctionName', 'PackageType', 'TenancyConfig'];
      const settings = toRequest(desired, [...CONFIGURATION, ...others]);
      const request = { ...settings, Code: await codeOf(desired), Tags: initialTags(desired) };
      const created = lambda.createFunction(request as CreateFunctionRequest, WITH_CODE).catch(withoutVariables);
      // A function that is being deleted still holds its name, and must not pass for the new one.
      await unlessFound('ResourceConflictException', created, () => lambdaFunction.find(aws, desired));
      return functionNameOf(desired.FunctionName);
    },
  },
  delete: {
    calls: ['DeleteFunction'],
    actions: ['DeleteFunction', 'DeleteFunctionUrlConfig'],
    run: (lambda, { id }) => lambda.deleteFunction({ FunctionName: id }),
  },
  list: {
    actions: ['ListFunctions'],
    createdBy: ['CreateFunction20150331'],
    run: async (lambda) => (await allFunctionNames(lambda)).map((name) => entry(name, { name })),
  },
});
