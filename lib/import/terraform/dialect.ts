import type { Json } from '../../model/json.ts';
import { ruleAt } from '../../model/rules.ts';
import type { Dialect } from '../values.ts';

// A large state has few names, and each of them thousands of times.
const plainNames = new Map<string, string>();

function plain(name: string): string {
  const known = plainNames.get(name) ?? name.toLowerCase().replaceAll('_', '').replace(/s$/, '');
  plainNames.set(name, known);
  return known;
}

/** The ends of the paths where a 0 in the state is what AWS has. Elsewhere, Terraform stores 0 for a number that is not set. */
const CAN_BE_ZERO = `BackupRetentionPeriod BakeTimeInMinutes CanaryBakeTimeInMinutes CorsRules.MaxAge DefaultTTL
  DelaySeconds DesiredCount ErrorCachingMinTTL FromPort FunctionWeight HealthCheckGracePeriod MaxTTL
  MaximumBatchingWindowInSeconds MaximumRetryAttempts MethodSettings.CacheTtlInSeconds
  MethodSettings.ThrottlingBurstLimit MethodSettings.ThrottlingRateLimit MinCapacity MinHealthyPercentage
  MinimumCompressionSize MinimumHealthyPercent OnDemandBaseCapacity OnDemandPercentageAboveBaseCapacity Priority
  PromotionTier ReceiveMessageWaitTimeSeconds ReservedConcurrentExecutions StepBakeTimeInMinutes Threshold ToPort
  TransitionInDays VisibilityTimeout Weight`.split(/\s+/);

/** The same for an empty text. A redirect without one would keep the request's query. */
const CAN_BE_EMPTY = ['RedirectConfig.Query'];

const endsIn = (path: string, ends: string[]): boolean => ends.some((end) => `.${path}`.endsWith(`.${end}`));

/** Whether the state has the same value for a setting that is off as for one that AWS does not have at all. */
export const isUnknown = (property: string, value: Json | undefined): boolean =>
  property === 'DefaultInstanceWarmup' && value === 0;

/** A member that the table does not mention comes from the attribute of the same name: `CorsRules` from `cors_rule`. */
export const TERRAFORM: Dialect = {
  memberOf: (block, name) =>
    Object.hasOwn(block, name)
      ? block[name]
      : block[Object.keys(block).find((key) => plain(key) === plain(name)) ?? ''],
  isUnset: (path, value) => value === 0 && !endsIn(path, CAN_BE_ZERO),
  isMeant({ rules, rulePath }, value) {
    // Where nobody knows the default, a switch that is off may be off it.
    if (value === false) return rules.unknownDefaults === true && ruleAt(rules, rulePath).default === undefined;
    return value === '' ? endsIn(rulePath, CAN_BE_EMPTY) : value === 0 && endsIn(rulePath, ['CorsRules.MaxAge']);
  },
};
