import { Aws } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import {
  MEMBER_BUS,
  OWN_PARAMETERS,
  QUEUES,
  RULES,
  stagingBucketOf,
  WEBHOOK_PARAMETER,
} from '../model/control-plane.ts';
import * as names from './names.ts';
import { deny, endpointsOf, looking, prefixed } from './statements.ts';
import type { Storage } from './storage.ts';

const { arnOf, FUNCTIONS, MACHINES } = names;

/** Step Functions makes it, to learn that an approval which a rollout waits for has ended. */
const STEP_FUNCTIONS_RULE = 'StepFunctionsGetEventsForStepFunctionsExecutionRule';

/**
 * The writers' wide permissions stop at the control plane, so that no bundle can take it over or take it down. What a
 * statement leaves out is what the writers do to that part themselves.
 */
export function sparing({ bucket, ledger, vault, key, trailLogs }: Storage): PolicyStatement[] {
  // The star takes in versions and aliases.
  const functions = FUNCTIONS.map((name) => `${names.functionArn(name)}*`);
  const rules = [`${RULES.changes}*`, RULES.tick, `${MEMBER_BUS}/*`].map((rule) => arnOf('events', `rule/${rule}`));
  // The next upgrade runs the code that is in the install bucket. Another region's holds another control plane's.
  const installBuckets = stagingBucketOf({ partition: Aws.PARTITION, account: Aws.ACCOUNT_ID, region: '*' });
  const otherBuckets = [`arn:${Aws.PARTITION}:s3:::${installBuckets}`];
  if (trailLogs) otherBuckets.push(trailLogs.bucketArn, trailLogs.arnForObjects('*'));
  return [
    deny({ notActions: looking('s3'), resources: otherBuckets }),
    deny({ actions: ['*'], resources: [names.parameterArn(`${WEBHOOK_PARAMETER}*`)] }),
    // An execution's history holds task tokens. Its description does not.
    deny({ notActions: ['states:DescribeExecution'], resources: MACHINES.map(names.executionsArn) }),
    deny({
      notActions: [
        ...looking('iam', 'ssm', 'lambda', 'events', 'sns', 'kms', 'cloudwatch', 'cloudformation', 'cloudtrail'),
        'sts:AssumeRole',
      ],
      resources: [
        ...['role', 'policy'].map((kind) => arnOf('iam', `${kind}${names.IAM_PATH}*`, '')),
        names.parameterArn(`${OWN_PARAMETERS}*`),
        ...functions,
        arnOf('events', `rule/${STEP_FUNCTIONS_RULE}`),
        arnOf('sns', `${names.TOPIC}*`),
        arnOf('kms', names.KEY_ALIAS),
        arnOf('cloudtrail', `trail/${names.TRAIL}`),
        names.ALARMS_ARN,
        arnOf('cloudwatch', `dashboard/${names.DASHBOARD}`, ''),
        Aws.STACK_ID,
      ],
    }),
    // Only the roles that read Cloud Control types, and the members' roles, have such names.
    deny({
      actions: ['sts:AssumeRole'],
      notResources: [`arn:${Aws.PARTITION}:iam::*:role${names.IAM_PATH}Setpoint*-${Aws.ACCOUNT_ID}-${Aws.REGION}`],
    }),
    // Setpoint's one repair of itself. PutRule would do it too, but could also change what the rule matches.
    deny({ notActions: [...looking('events'), 'events:EnableRule'], resources: rules }),
    deny({
      notActions: [
        ...looking('dynamodb', 's3', 'kms', 'sqs', 'states', 'logs'),
        ...prefixed('dynamodb', 'BatchGetItem', 'Query', 'Scan', 'PutItem', 'DeleteItem'),
        's3:PutObject',
        ...prefixed('kms', 'Decrypt', 'GenerateDataKey'),
        ...prefixed('sqs', 'SendMessage', 'ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility'),
        ...prefixed('states', 'StartExecution', 'SendTaskSuccess'),
        ...prefixed('logs', 'CreateLogStream', 'PutLogEvents'),
      ],
      resources: [
        ...[bucket.bucketArn, bucket.arnForObjects('*'), ledger.tableArn, vault.tableArn, key.keyArn],
        ...Object.values(QUEUES).map((queue) => arnOf('sqs', queue)),
        ...MACHINES.map(names.machineArn),
        ...[names.LOG_PATH, names.MACHINE_LOG_PATH].map((path) => arnOf('logs', `log-group:${path}*`)),
      ],
    }),
    deny({
      notActions: looking('kms'),
      resources: [key.keyArn],
      conditions: { StringNotEquals: { 'kms:ViaService': endpointsOf('dynamodb', 's3') } },
    }),
    // Cloud Control's handlers act in the writers' name, on whichever bucket or table a bundle points them at.
    deny({
      actions: ['s3:PutObject', ...prefixed('dynamodb', '*Item', 'Query', 'Scan')],
      resources: [bucket.arnForObjects('*'), ledger.tableArn, vault.tableArn],
      conditions: { Bool: { 'aws:ViaAWSService': 'true' } },
    }),
    // A mapping is not its function: IAM knows the one it belongs to only as a condition.
    deny({
      actions: ['Create', 'Update', 'Delete'].map((verb) => `lambda:${verb}EventSourceMapping`),
      conditions: { ArnLike: { 'lambda:FunctionArn': functions } },
    }),
    // It reads all that is under a path, whatever is denied there.
    deny({ actions: ['ssm:GetParametersByPath'] }),
  ];
}
