import { Aws, Duration } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { METRIC_NAMESPACE, type PublishedMetric, SERVICE } from '../control-plane/metrics.ts';
import { ALARM_PREFIX, ALARMS_ARN, DASHBOARD, FUNCTIONS, type FunctionName } from './names.ts';
import type { Notices } from './notices.ts';
import type { Triggers } from './triggers.ts';

const { ComparisonOperator, TreatMissingData } = cloudwatch;

interface Watched {
  functions: Record<FunctionName, IFunction>;
  triggers: Triggers;
  notices: Notices;
}

type AlarmProps = Pick<cloudwatch.AlarmProps, 'metric' | 'alarmDescription'> & Partial<cloudwatch.AlarmProps>;

/** Every metric here is over CloudWatch's default period, five minutes. */
const own = (metricName: PublishedMetric, statistic: string): cloudwatch.Metric =>
  new cloudwatch.Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap: { service: SERVICE }, statistic });

/** Setpoint watches itself. */
export class Monitoring extends Construct {
  private readonly topic: ITopic;

  constructor(scope: Construct, id: string, watched: Watched) {
    super(scope, id);
    this.topic = watched.notices.topic;
    // A topic with a policy of its own has lost the default one, which lets alarms publish.
    this.topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [this.topic.topicArn],
        conditions: { ArnLike: { 'aws:SourceArn': ALARMS_ARN }, StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
      }),
    );
    const status = new cloudwatch.AlarmStatusWidget({ title: 'Alarms', alarms: this.alarms(watched), width: 24 });
    new cloudwatch.Dashboard(this, 'Dashboard', { dashboardName: DASHBOARD, widgets: [[status], graphs(watched)] });
  }

  private alarms({ triggers, notices }: Watched): cloudwatch.Alarm[] {
    const advice = 'Mend the cause, then run "setpoint redrive".';
    return [
      this.alarm('work-dead-letters', {
        alarmDescription: `Setpoint has given up on some changes. The log of setpoint-reconcile says why. ${advice}`,
        metric: triggers.deadLetters.metricApproximateNumberOfMessagesVisible(),
      }),
      this.alarm('webhook-dead-letters', {
        alarmDescription: `Setpoint could not deliver some notices. The log of setpoint-webhook says why. ${advice}`,
        metric: notices.deadLetters.metricApproximateNumberOfMessagesVisible(),
      }),
      this.alarm('notices-stuck', {
        alarmDescription: 'Notices have waited over ten minutes to be sent. The log of setpoint-notify says why.',
        metric: notices.notifyQueue.metricApproximateAgeOfOldestMessage(),
        threshold: Duration.minutes(10).toSeconds(),
      }),
      this.alarm('missed-sweep', {
        alarmDescription:
          'A sweep is overdue, or the tick has stopped. See the logs of setpoint-sweep and setpoint-tick.',
        metric: own('OverdueSweeps', 'Minimum'),
        evaluationPeriods: 2,
        treatMissingData: TreatMissingData.BREACHING,
      }),
      this.alarm('trail-stopped', {
        alarmDescription:
          "No CloudTrail trail logs this region's write management events. Setpoint finds drift only by its sweeps.",
        metric: own('TrailLogging', 'Maximum'),
        comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
        // A tick that cannot tell reports nothing, which neither raises the alarm nor clears it.
        treatMissingData: TreatMissingData.IGNORE,
      }),
    ];
  }

  private alarm(name: string, props: AlarmProps): cloudwatch.Alarm {
    const alarm = new cloudwatch.Alarm(this, name, {
      alarmName: `${ALARM_PREFIX}${name}`,
      comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    alarm.addOkAction(new SnsAction(this.topic));
    return alarm;
  }
}

function graphs({ functions, triggers, notices }: Watched): cloudwatch.IWidget[] {
  const labelled = (queues: Record<string, IQueue>, metricName: string): cloudwatch.Metric[] =>
    Object.entries(queues).map(([label, queue]) => queue.metric(metricName, { label, statistic: 'Maximum' }));
  const waiting = { work: triggers.queue, notify: notices.notifyQueue, webhook: notices.webhookQueue };
  const dead = { work: triggers.deadLetters, webhook: notices.deadLetters };
  return Object.entries({
    'Heals, alerts and failures': [own('Heals', 'Sum'), own('AlertsOpened', 'Sum'), own('Failures', 'Sum')],
    'Seconds from a change to its heal': ['p50', 'p99'].map((label) => own('SecondsToHeal', label).with({ label })),
    'Open alerts': [own('OpenAlerts', 'Maximum')],
    Sweeps: [own('OverdueSweeps', 'Maximum'), own('UnknownResources', 'Sum')],
    'A trail is logging': [own('TrailLogging', 'Minimum')],
    'Age of the oldest message': labelled(waiting, 'ApproximateAgeOfOldestMessage'),
    'Dead letters': labelled(dead, 'ApproximateNumberOfMessagesVisible'),
    'Function errors': FUNCTIONS.map((label) => functions[label].metricErrors({ label })),
  }).map(([title, left]) => new cloudwatch.GraphWidget({ title, left, leftYAxis: { min: 0 } }));
}
