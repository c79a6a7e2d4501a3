import { Annotations, Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { DESCRIPTION_FORMAT, DESCRIPTION_PARAMETER, type StoredDescription } from '../model/control-plane.ts';
import { KINDS_OF_PEOPLE, named } from '../model/teams.ts';
import { closeStores } from './closed-stores.ts';
import { createFunctions, createRoles } from './functions.ts';
import { warnOfDefaultLevel } from './level-warning.ts';
import { grantAssumedRoles } from './member-access.ts';
import { Monitoring } from './monitoring.ts';
import { machineArn, WRITERS } from './names.ts';
import { Notices, type RouteTopics } from './notices.ts';
import { type Policies, peoplePolicies } from './people.ts';
import { grantInternalAccess } from './permissions.ts';
import { type SetpointProps, settingsOf } from './props.ts';
import { StoredSettings } from './settings.ts';
import { approvalMachine, rolloutMachine, sweepMachine } from './state-machines.ts';
import { Storage } from './storage.ts';
import { acknowledgeDepartures } from './suppressions.ts';
import { Trail } from './trail.ts';
import { Triggers } from './triggers.ts';
import { grantWatchedAccess } from './watched.ts';

/** The control plane. With `SetpointMember`, one serves any number of accounts and regions. */
export class Setpoint extends Construct {
  /** Upload to `inbox/NAME/ENVIRONMENT/` to deploy. */
  readonly bucket: IBucket;
  /** Alerts, heals and failures, as text that reads well in an e-mail. */
  readonly notices: ITopic;
  /** The topics of each route, and of each team that has `notices`, by its name. */
  readonly noticeRoutes: Readonly<Record<string, RouteTopics>>;
  /** The roles of the functions that read and write watched resources. */
  readonly writerRoles: readonly IRole[];
  /** Attach these to the people and pipelines that use Setpoint. */
  readonly policies: Policies;

  constructor(scope: Construct, id: string, props: SetpointProps = {}) {
    super(scope, id);
    const settings = settingsOf(props);
    warnOfDefaultLevel(this, 'Setpoint', props);
    const { limits, members } = settings;
    if (named(limits, ...KINDS_OF_PEOPLE).length === 0) {
      Annotations.of(this).addWarningV2(
        'setpoint:nobodyNamed',
        "Nobody but the account's root user can use Setpoint, since its props name nobody. Name your own role in administrators, and other people in teams.",
      );
    }
    const stack = Stack.of(this);
    const trail = settings.createTrail ? new Trail(this, 'Trail') : undefined;
    const storage = new Storage(this, 'Storage', trail?.logs);
    const triggers = new Triggers(this, 'Triggers', members);
    const notices = new Notices(this, 'Notices', limits.noticeRoutes);
    const roles = createRoles(this);
    this.bucket = storage.bucket;
    this.notices = notices.topic;
    this.noticeRoutes = notices.routes;
    this.writerRoles = WRITERS.map((name) => roles[name]);

    const stored = new StoredSettings(this, 'Limits', settings);
    const description: StoredDescription = {
      format: DESCRIPTION_FORMAT,
      partition: stack.partition,
      account: stack.account,
      region: stack.region,
      stackId: stack.stackId,
      bucket: storage.bucket.bucketName,
      ledger: storage.ledger.tableName,
      vault: storage.vault.tableName,
      queueUrl: triggers.queue.queueUrl,
      uploadsQueueUrl: triggers.uploads.queueUrl,
      notifyQueueUrl: notices.notifyQueue.queueUrl,
      webhookQueueUrl: notices.webhookQueue.queueUrl,
      topicArn: notices.topic.topicArn,
      stateMachines: {
        rollout: machineArn('rollout'),
        sweep: machineArn('sweep'),
        approval: machineArn('approval'),
      },
      ownRoles: this.writerRoles.map(({ roleArn }) => roleArn),
      settings: stored.reference,
    };
    const functions = createFunctions(this, roles, description, limits);
    for (const reader of Object.values(functions)) reader.node.defaultChild?.node.addDependency(stored);
    rolloutMachine(this, functions.rollout, approvalMachine(this, functions.approval));
    sweepMachine(this, functions);
    triggers.connect(functions, storage.bucket);
    notices.connect(functions);
    new Monitoring(this, 'Monitoring', { functions, triggers, notices });

    grantInternalAccess(roles, { storage, triggers, notices });
    grantWatchedAccess(this, roles, storage, settings);
    grantAssumedRoles(roles, settings);
    this.policies = peoplePolicies(this, storage);
    closeStores({ storage, triggers, notices }, limits);
    acknowledgeDepartures(this);

    new StringParameter(this, 'Description', {
      parameterName: DESCRIPTION_PARAMETER,
      description: 'How the setpoint command finds the control plane',
      stringValue: stack.toJsonString(description),
    }).node.addDependency(stored);
  }
}
