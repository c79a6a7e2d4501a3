import type { CloudWatch, DescribeAlarmsInput, MetricAlarm, PutMetricAlarmInput } from '@aws-sdk/client-cloudwatch';
import { allPages, inChunks } from '../../aws/paging.ts';
import { lazyClient } from '../../aws/session.ts';
import { blocks, type Field, itself, pairs } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { type Json, type Properties, valueAt } from '../../model/json.ts';
import type { PropertyRule, PropertyRules, Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { ANY_CASE, asProperties, asText, isOn } from '../../model/values.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider, Subject } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';

const TYPE = 'AWS::CloudWatch::Alarm';

const NAMES_PER_CALL = 100;

const cloudWatchClient = lazyClient(async () => (await import('@aws-sdk/client-cloudwatch')).CloudWatch);

/** A default that reads as empty text on some alarms, and that other kinds of alarm refuse to be sent. */
const sameAsUnset = (implied: string): PropertyRule => ({ canonical: (value) => (value === implied ? '' : value) });

/** The choice of window can be an empty member. A sliding one is the default, and has no time zone. */
function timezoneOf(window: Json): Json {
  const wallClock = valueAt(window, ['WallClockWindow']);
  return wallClock ? (valueAt(wallClock, ['Timezone']) ?? 'UTC') : '';
}

/** What PutMetricAlarm sets and DescribeAlarms returns, under the template's own names. */
const settings: PropertyRules = {
  ActionConfiguration: {},
  // An alarm that has been silenced protects nothing.
  ActionsEnabled: { default: true, guarded: true },
  AlarmActions: {},
  AlarmDescription: {},
  AlarmName: { filled: true },
  ComparisonOperator: {},
  DatapointsToAlarm: {},
  Dimensions: {},
  EvaluateLowSampleCountPercentile: sameAsUnset('evaluate'),
  EvaluationCriteria: {},
  EvaluationInterval: {},
  EvaluationPeriods: {},
  EvaluationWindow: { canonical: timezoneOf },
  ExtendedStatistic: ANY_CASE,
  InsufficientDataActions: {},
  MetricName: {},
  Metrics: {},
  'Metrics.ReturnData': { default: true },
  Namespace: {},
  OKActions: {},
  Period: {},
  Statistic: {},
  Threshold: {},
  ThresholdMetricId: {},
  TreatMissingData: sameAsUnset('missing'),
  Unit: {},
  WarmUpConfiguration: {},
};

const ONE_METRIC = ['MetricName', 'Namespace', 'Dimensions', 'Unit', 'Period', 'Statistic', 'ExtendedStatistic'];
const PROMQL = ['EvaluationCriteria', 'EvaluationInterval'];
const NOT_PROMQL = [
  ...ONE_METRIC,
  ...['Metrics', 'Threshold', 'ThresholdMetricId', 'ComparisonOperator', 'EvaluationPeriods', 'DatapointsToAlarm'],
  ...['TreatMissingData', 'EvaluateLowSampleCountPercentile', 'EvaluationWindow'],
];

/** For each setting, those that CloudWatch refuses beside it. */
const RIVALS: Record<string, string[]> = {
  MetricName: ['Metrics', ...PROMQL],
  Metrics: [...ONE_METRIC, ...PROMQL],
  EvaluationCriteria: NOT_PROMQL,
  Statistic: ['ExtendedStatistic', 'EvaluateLowSampleCountPercentile'],
  ExtendedStatistic: ['Statistic'],
  Threshold: ['ThresholdMetricId'],
  ThresholdMetricId: ['Threshold'],
};

/** For each setting, those that only make sense with the value it had when they were chosen. */
const FOLLOWERS: Record<string, string[]> = {
  MetricName: ['Dimensions', 'Unit'],
  Namespace: ['Dimensions', 'Unit'],
  EvaluationPeriods: ['DatapointsToAlarm'],
};

const isSet = (value: Json | undefined): boolean => asText(value) !== '' && asText(value) !== '[]';

function displacedBy(name: string, { desired, live }: Sides): string[] {
  if (!isSet(desired[name])) return [];
  const moves = asText(desired[name]) !== asText(live[name]);
  return [...(RIVALS[name] ?? []), ...((moves && FOLLOWERS[name]) || [])];
}

/** A write sends the whole alarm. Live settings that nobody declared ride along, unless they would spoil it. */
function withoutDisplaced({ desired, live }: Sides): Sides {
  const displaced = Object.keys(settings).flatMap((name) => displacedBy(name, { desired, live }));
  const kept: Properties = Object.fromEntries(
    Object.entries(live).filter(([name]) => desired[name] !== undefined || !displaced.includes(name)),
  );
  // Left out, it means every period.
  const everyPeriod = asText(desired.DatapointsToAlarm) === asText(live.EvaluationPeriods);
  if (everyPeriod && desired.DatapointsToAlarm !== undefined) kept.DatapointsToAlarm ??= live.EvaluationPeriods;
  return { desired, live: kept };
}

/** The settings that have a value: CloudWatch returns empty ones that it would refuse to be sent. */
const settingsIn = (alarm: Properties): Properties =>
  Object.fromEntries(Object.entries(alarm).filter(([name, value]) => name in settings && isSet(value)));

const alarmRequest = (alarm: Properties): PutMetricAlarmInput => settingsIn(alarm) as unknown as PutMetricAlarmInput;

/** An alarm that does not exist is simply not listed. */
const describe = (cloudWatch: CloudWatch, request: DescribeAlarmsInput): Promise<MetricAlarm[]> =>
  allPages(
    (NextToken?: string) => cloudWatch.describeAlarms({ ...request, MaxRecords: NAMES_PER_CALL, NextToken }),
    (page) => [
      [...(page.MetricAlarms ?? []), ...(page.CompositeAlarms ?? []), ...(page.LogAlarms ?? [])],
      page.NextToken,
    ],
  );

async function describeMany(cloudWatch: CloudWatch, subjects: Subject[]): Promise<Map<string | undefined, object>> {
  const names = subjects.map(({ id }) => id);
  const alarms: MetricAlarm[] = [];
  for (const AlarmNames of inChunks(names, NAMES_PER_CALL))
    alarms.push(...(await describe(cloudWatch, { AlarmNames })));
  return new Map(alarms.map((it) => [it.AlarmName, { ...settingsIn(asProperties(it)), Arn: it.AlarmArn }]));
}

const metricQueries: Field = blocks('metric_query', {
  MetricStat: blocks('metric', { Metric: itself({ Dimensions: pairs('dimensions', 'Name') }) }),
});

export const alarm: Provider = table<CloudWatch>({
  type: TYPE,
  service: 'cloudwatch',
  client: cloudWatchClient,
  goneOn: 'ResourceNotFound',
  knowsEveryDefault: true,
  verbatim: true,
  name: { property: 'AlarmName', maxLength: 255 },
  whenDeleted: { recreate: true },
  knownByName: true,
  adjust: withoutDisplaced,
  events: {
    source: 'monitoring.amazonaws.com',
    calls: { DisableAlarmActions: ['ActionsEnabled'], EnableAlarmActions: ['ActionsEnabled'] },
    idsIn: (event) => [
      ...textsAt(event, 'requestParameters.alarmName', 'requestParameters.alarmNames'),
      // An alarm's name can itself hold colons.
      ...textsAt(event, 'requestParameters.resourceARN').flatMap(
        (arn) => /^(?:[^:]*:){5}alarm:(.+)/.exec(arn)?.[1] ?? [],
      ),
    ],
  },
  conditions: linkedRoleFor('events.amazonaws.com', '*.cloudwatch.amazonaws.com'),
  stubbed: [
    'ActionConfiguration',
    'EvaluateLowSampleCountPercentile',
    'EvaluationCriteria',
    'EvaluationInterval',
    'EvaluationWindow',
    'Metrics',
    'ThresholdMetricId',
    'WarmUpConfiguration',
  ],
  // What an alarm measures decides when its actions run, so only a new one, which has none, is free to say.
  harmless: {
    always: anyValueOf('AlarmDescription'),
    whenNew: {
      ...anyValueOf(
        'AlarmName',
        'Namespace',
        'MetricName',
        'Dimensions',
        'Metrics',
        'Statistic',
        'ExtendedStatistic',
        'Unit',
      ),
      ...anyValueOf(
        'Period',
        'EvaluationPeriods',
        'DatapointsToAlarm',
        'ComparisonOperator',
        'Threshold',
        'TreatMissingData',
      ),
    },
  },
  terraform: {
    aws_cloudwatch_metric_alarm: {
      type: TYPE,
      lacks: 'ActionConfiguration EvaluationWindow WarmUpConfiguration',
      fields: {
        Dimensions: pairs('dimensions', 'Name'),
        EvaluateLowSampleCountPercentile: 'evaluate_low_sample_count_percentiles',
        EvaluationCriteria: blocks('evaluation_criteria', { PromQLCriteria: 'promql_criteria' }),
        Metrics: metricQueries,
        Threshold: (alarm) => (alarm.threshold_metric_id || !alarm.comparison_operator ? undefined : alarm.threshold),
      },
    },
  },

  reads: ['DescribeAlarms'],
  describe: async (cloudWatch, at) => (await describeMany(cloudWatch, [at])).get(at.id),
  describeMany,
  facets: [
    {
      properties: settings,
      calls: ['PutMetricAlarm', 'DisableAlarmActions', 'EnableAlarmActions'],
      write(cloudWatch, { id: AlarmName, values, target }) {
        // This overwrites the whole alarm, and ignores tags.
        if (Object.keys(values).join() !== 'ActionsEnabled')
          return cloudWatch.putMetricAlarm({ ...alarmRequest(target), AlarmName });
        const call = isOn(target.ActionsEnabled) ? 'enableAlarmActions' : 'disableAlarmActions';
        return cloudWatch[call]({ AlarmNames: [AlarmName] });
      },
    },
    tagsFacet({
      reads: ['ListTagsForResource'],
      get: async (api, { live }) => (await api.listTagsForResource({ ResourceARN: asText(live.Arn) })).Tags,
      calls: ['TagResource', 'UntagResource'],
      set: (api, { live }, tags) => api.tagResource({ ResourceARN: asText(live.Arn), Tags: tagList(tags) }),
      remove: (api, { live }, TagKeys) => api.untagResource({ ResourceARN: asText(live.Arn), TagKeys }),
    }),
  ],

  async find(cloudWatch, { desired }) {
    // All kinds of alarm share one set of names.
    const [found] = await describe(cloudWatch, {
      AlarmNames: [asText(desired.AlarmName)],
      AlarmTypes: ['MetricAlarm', 'CompositeAlarm', 'LogAlarm'],
    });
    return found?.AlarmName;
  },
  create: {
    calls: ['PutMetricAlarm'],
    // For an account's first alarm with an EC2 or Systems Manager action.
    actions: ['iam:CreateServiceLinkedRole'],
    async run(cloudWatch, { desired }) {
      await cloudWatch.putMetricAlarm({ ...alarmRequest(desired), Tags: initialTagList(desired) });
      return asText(desired.AlarmName);
    },
  },
  delete: {
    calls: ['DeleteAlarms'],
    async run(cloudWatch, { id }) {
      // DeleteAlarms would as readily delete another kind of alarm that has since taken the name.
      if ((await describe(cloudWatch, { AlarmNames: [id] })).length > 0)
        await cloudWatch.deleteAlarms({ AlarmNames: [id] });
    },
  },
  list: {
    run: async (cloudWatch) =>
      (await describe(cloudWatch, { AlarmTypes: ['MetricAlarm'] })).map(({ AlarmName: name }) =>
        // Auto scaling makes and removes these for its policies.
        entry(name, { name, isDefault: name?.startsWith('TargetTracking-') }),
      ),
  },
});
