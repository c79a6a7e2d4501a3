import { isObject, type Json, type Properties, valueAt, withValueAt } from '../../model/json.ts';
import type { PropertyRules, Sides } from '../../model/rules.ts';
import { asText } from '../../model/values.ts';
import { functionNameOf } from './names.ts';

const DURABLE_RETENTION_DAYS = 14;

const retentionOf = (config: Json | undefined): number =>
  Number(valueAt(config, ['RetentionPeriodInDays']) ?? DURABLE_RETENTION_DAYS);

/** What UpdateFunctionConfiguration sets. */
const configuration: PropertyRules = {
  DeadLetterConfig: {},
  Description: {},
  DurableConfig: {
    // A function is durable, or not, for life.
    createOnly: (desired, actual) => isObject(desired) !== isObject(actual),
    harm: (desired, actual) =>
      actual && retentionOf(desired) < retentionOf(actual)
        ? 'a shorter retention deletes execution history'
        : undefined,
  },
  Environment: { secret: true },
  EphemeralStorage: { default: { Size: 512 } },
  FileSystemConfigs: {},
  Handler: {},
  ImageConfig: {},
  KmsKeyArn: {},
  Layers: { ordered: true },
  LoggingConfig: {},
  MemorySize: { default: 128 },
  Role: {},
  Runtime: {},
  SnapStart: { default: { ApplyOn: 'None' } },
  Timeout: { default: 3 },
  TracingConfig: { default: { Mode: 'PassThrough' } },
  VpcConfig: {},
};

export const CONFIGURATION = Object.keys(configuration);

/** The same, with their members. */
export const configurationRules: PropertyRules = {
  ...configuration,
  'DurableConfig.RetentionPeriodInDays': { default: DURABLE_RETENTION_DAYS },
  'FileSystemConfigs.S3FilesConfig.DirectS3Read': { default: 'AUTO' },
  'ImageConfig.Command': { ordered: true },
  'ImageConfig.EntryPoint': { ordered: true },
  'LoggingConfig.ApplicationLogLevel': { default: 'INFO' },
  'LoggingConfig.LogFormat': { default: 'Text' },
  'LoggingConfig.SystemLogLevel': { default: 'INFO' },
  'SnapStart.OptimizationStatus': { filled: true },
  'TracingConfig.Mode': { default: 'PassThrough' },
  'VpcConfig.VpcId': { filled: true },
};

const logGroupOf = (name: Json | undefined): string => `/aws/lambda/${functionNameOf(name)}`;

/** What clears each setting that has no default of its own. */
export const blanksFor = (name: string): Properties => ({
  DeadLetterConfig: { TargetArn: '' },
  Description: '',
  DurableConfig: { RetentionPeriodInDays: DURABLE_RETENTION_DAYS },
  Environment: { Variables: {} },
  FileSystemConfigs: [],
  ImageConfig: {},
  KmsKeyArn: '',
  Layers: [],
  LoggingConfig: { LogFormat: 'Text', LogGroup: logGroupOf(name) },
  TracingConfig: { Mode: 'PassThrough' },
  VpcConfig: { SubnetIds: [], SecurityGroupIds: [], Ipv6AllowedForDualStack: false },
});

const LOG_GROUP = ['LoggingConfig', 'LogGroup'];
const LOG_FORMAT = ['LoggingConfig', 'LogFormat'];

/** The default log group follows from the function's name, and the default format from its kind. */
function withLoggingDefaults({ desired, live }: Sides): Sides {
  const usualGroup = logGroupOf(live.FunctionName ?? desired.FunctionName);
  const declaredGroup = valueAt(desired, LOG_GROUP);
  // A group that is made from the declared name must not pass for a live value, which a person could accept.
  const isKnown = live.FunctionName !== undefined || declaredGroup === usualGroup;
  const liveGroup = valueAt(live, LOG_GROUP) ?? (isKnown ? usualGroup : undefined);
  const shownGroup = asText(declaredGroup) === '' && liveGroup === usualGroup ? undefined : liveGroup;
  const picksFormat = (live.DurableConfig ?? live.CapacityProviderConfig) && isObject(desired.LoggingConfig);
  return {
    desired: picksFormat
      ? withValueAt(desired, LOG_FORMAT, valueAt(desired, LOG_FORMAT) ?? valueAt(live, LOG_FORMAT))
      : desired,
    live: withValueAt(live, LOG_GROUP, shownGroup),
  };
}

/** Cloud Control shows an archive's `Code` as empty, and `SnapStart` only in its response. */
function asRead(live: Properties): Properties {
  const ApplyOn = valueAt(live, ['SnapStartResponse', 'ApplyOn']);
  return {
    ...live,
    Code: valueAt(live, ['Code', 'ImageUri']) ? live.Code : undefined,
    SnapStart: live.SnapStart ?? (ApplyOn && { ApplyOn }),
  };
}

/** Another image is one difference, not two. Its digest is compared again once the function has the declared one. */
function withOneImageChange({ desired, live }: Sides): Sides {
  const [declared, running] = [desired, live].map((side) => valueAt(side, ['Code', 'ImageUri']));
  return { desired, live: declared && declared !== running ? { ...live, CodeSha256: undefined } : live };
}

export const adjustFunction = ({ desired, live }: Sides): Sides =>
  withOneImageChange(withLoggingDefaults({ desired, live: asRead(live) }));
