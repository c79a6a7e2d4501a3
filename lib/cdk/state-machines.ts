import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke, StepFunctionsStartExecution } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import { IAM_PATH, MACHINE_LOG_PATH, type MachineName, nameOf } from './names.ts';

/** Every task is safe to repeat, so any failure is worth a few more tries. */
const RETRY: sfn.RetryProps = {
  errors: [sfn.Errors.ALL],
  interval: Duration.seconds(2),
  backoffRate: 2,
  maxAttempts: 4,
};

function machine(scope: Construct, name: MachineName, definition: sfn.IChainable): sfn.StateMachine {
  const destination = new LogGroup(scope, 'Logs', {
    logGroupName: `${MACHINE_LOG_PATH}${name}`,
    retention: RetentionDays.ONE_YEAR,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  return new sfn.StateMachine(scope, 'Machine', {
    // Without the states' input and output, which hold task tokens.
    logs: { destination, level: sfn.LogLevel.ERROR, includeExecutionData: false },
    stateMachineName: nameOf(name),
    definitionBody: sfn.DefinitionBody.fromChainable(definition),
    role: new Role(scope, 'Role', { assumedBy: new ServicePrincipal('states.amazonaws.com'), path: IAM_PATH }),
  });
}

function task(
  scope: Construct,
  id: string,
  lambdaFunction: IFunction,
  payload?: object,
  resultPath?: string,
): LambdaInvoke {
  const invoke = new LambdaInvoke(scope, id, {
    lambdaFunction,
    payload: payload && sfn.TaskInput.fromObject(payload),
    payloadResponseOnly: true,
    retryOnServiceExceptions: false,
    resultPath,
  });
  invoke.addRetry(RETRY);
  return invoke;
}

/** One execution for each alert. It waits on a task token, and is woken whenever the alert changes. */
export function approvalMachine(parent: Construct, approval: IFunction): sfn.StateMachine {
  const scope = new Construct(parent, 'Approval');
  const attend = new LambdaInvoke(scope, 'Tell people, and wait', {
    lambdaFunction: approval,
    integrationPattern: sfn.IntegrationPattern.WAIT_FOR_TASK_TOKEN,
    payload: sfn.TaskInput.fromObject({
      episode: sfn.JsonPath.stringAt('$.episode'),
      taskToken: sfn.JsonPath.taskToken,
    }),
    taskTimeout: sfn.Timeout.duration(Duration.hours(6)),
    retryOnServiceExceptions: false,
    resultPath: '$.alert',
  });
  // An open alert must never be left without its flow, so neither a timeout nor a failure ends it.
  const rest = new sfn.Wait(scope, 'Rest', { time: sfn.WaitTime.duration(Duration.minutes(2)) }).next(attend);
  attend.addRetry({ ...RETRY, errors: [sfn.Errors.TASKS_FAILED] }).addCatch(rest, { resultPath: sfn.JsonPath.DISCARD });
  const gather = new sfn.Wait(scope, 'Let changes gather', { time: sfn.WaitTime.secondsPath('$.alert.restSeconds') });
  const isOpen = new sfn.Choice(scope, 'Still open?')
    .when(sfn.Condition.booleanEquals('$.alert.open', true), gather.next(attend))
    .otherwise(new sfn.Succeed(scope, 'Closed'));
  return machine(scope, 'approval', attend.next(isOpen));
}

/** Validate, plan, gate, (approval), apply. The function says after each turn which comes next. */
export function rolloutMachine(parent: Construct, rollout: IFunction, approvals: sfn.IStateMachine): sfn.StateMachine {
  const scope = new Construct(parent, 'Rollout');
  const plan = task(scope, 'Validate and plan', rollout);
  const apply = task(scope, 'Apply', rollout);
  const approval = new StepFunctionsStartExecution(scope, 'Wait for approval', {
    stateMachine: approvals,
    integrationPattern: sfn.IntegrationPattern.RUN_JOB,
    name: sfn.JsonPath.stringAt('$.episode'),
    input: sfn.TaskInput.fromObject({ episode: sfn.JsonPath.stringAt('$.episode') }),
    resultPath: sfn.JsonPath.DISCARD,
  });
  const failed = new sfn.Fail(scope, 'Failed');
  const giveUp = task(scope, 'Give up', rollout).next(failed);
  for (const state of [plan, apply, approval]) state.addCatch(giveUp, { resultPath: '$.failure' });

  const nextIs = (next: string): sfn.Condition => sfn.Condition.stringEquals('$.next', next);
  const waitThen = (id: string, state: sfn.IChainable): sfn.Chain =>
    new sfn.Wait(scope, id, { time: sfn.WaitTime.secondsPath('$.waitSeconds') }).next(state);
  const next = new sfn.Choice(scope, 'What next?')
    .when(nextIs('plan'), waitThen('Queued', plan))
    .when(nextIs('approval'), approval.next(plan))
    .when(nextIs('apply'), waitThen('Let AWS catch up', apply))
    .otherwise(new sfn.Succeed(scope, 'Ended'));
  for (const state of [plan, apply]) state.next(next);
  return machine(scope, 'rollout', firstTurn(scope, rollout, next, failed));
}

/** Each takes a minute or a little more. */
const MAX_STARTS = 60;

/**
 * Until a rollout is on record, only its execution knows of it, and nothing would repeat a destroy, a rollback or the
 * end of a heal. So it starts over while its function is throttled, or while not even its failure can be recorded.
 */
function firstTurn(scope: Construct, rollout: IFunction, next: sfn.IChainable, failed: sfn.Fail): sfn.IChainable {
  const { Condition, JsonPath } = sfn;
  const request = JsonPath.objectAt('$.request');
  const receive = task(scope, 'Receive and plan', rollout);
  const giveUp = task(scope, 'Give up at the start', rollout);
  const count = new sfn.Pass(scope, 'Count the start', {
    parameters: { request, 'starts.$': 'States.MathAdd($.starts, 1)' },
  });
  const rest = new sfn.Wait(scope, 'Rest', { time: sfn.WaitTime.duration(Duration.seconds(30)) });
  const startOver = new sfn.Choice(scope, 'Start over?')
    .when(Condition.numberLessThan('$.starts', MAX_STARTS), rest.next(count).next(receive))
    .otherwise(failed);
  receive
    .addCatch(startOver, { errors: ['Lambda.TooManyRequestsException'], resultPath: JsonPath.DISCARD })
    .addCatch(giveUp, { resultPath: '$.failure' });
  giveUp.addCatch(startOver, { resultPath: JsonPath.DISCARD }).next(failed);
  return new sfn.Pass(scope, 'First start', { parameters: { request, starts: 1 } }).next(receive).next(next);
}

/** One execution for each sweep of a stack, or of an account and region. */
export function sweepMachine(
  parent: Construct,
  { sweep, audit }: Record<'sweep' | 'audit', IFunction>,
): sfn.StateMachine {
  const scope = new Construct(parent, 'Sweep');
  const { Condition, JsonPath } = sfn;
  const ofStack = task(scope, "Check a stack's resources", sweep, { step: 'shard', shard: JsonPath.entirePayload });
  const ofAccount = task(scope, 'Check what no stack records', audit);
  const done = new sfn.Succeed(scope, 'Shard done');
  const turn = new sfn.Choice(scope, 'More to check?')
    .when(Condition.booleanEquals('$.more', false), done)
    .when(Condition.numberLessThanEquals('$.turnsLeft', 0), done)
    .when(Condition.stringEquals('$.of', 'stack'), ofStack)
    .otherwise(ofAccount);
  // What it had not come to is reported as unknown. The cause can be long, and the logs have it.
  const givenUp = new sfn.Pass(scope, 'Give the shard up', {
    inputPath: '$.failure.Error',
    resultPath: '$.failure',
  }).next(done);
  for (const state of [ofStack, ofAccount]) state.addCatch(givenUp, { resultPath: '$.failure' }).next(turn);

  const shards = new sfn.Map(scope, 'Each shard', {
    itemsPath: '$.shards',
    resultPath: '$.shards',
    maxConcurrencyPath: '$.atOnce',
  }).itemProcessor(turn);
  const ending = { step: 'end', request: JsonPath.objectAt('$.request'), shards: JsonPath.objectAt('$.shards') };
  const begin = task(scope, 'Lock and split', sweep, { step: 'begin', state: JsonPath.entirePayload });
  const wait = new sfn.Wait(scope, 'Follow the sweep under way', { time: sfn.WaitTime.secondsPath('$.waitSeconds') });
  const report = task(scope, 'Report', sweep, ending);
  const failing = {
    step: 'fail',
    request: JsonPath.objectAt('$.request'),
    error: JsonPath.stringAt('$.failure.Error'),
  };
  const failed = task(scope, 'Give the sweep up', sweep, failing).next(new sfn.Fail(scope, 'Failed'));
  for (const state of [begin, report]) state.addCatch(failed, { resultPath: '$.failure' });
  const hasLock = new sfn.Choice(scope, 'Locked?')
    .when(Condition.isPresent('$.shards'), shards.next(report))
    .otherwise(wait.next(begin));
  return machine(scope, 'sweep', begin.next(hasLock));
}
