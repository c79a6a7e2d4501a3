import { s3Client, sqsClient } from '../aws/clients.ts';
import { tolerate } from '../aws/errors.ts';
import type { Aws } from '../aws/session.ts';
import type { ControlPlane } from '../control-plane/client.ts';
import { lambdaClient } from '../drivers/lambda/api.ts';
import { listMappings } from '../drivers/lambda/event-source-mapping.ts';
import { ownRulesAmong } from '../engine/follow/self.ts';
import { listResources } from '../engine/resource/cloudformation.ts';
import { isSweepOverdue } from '../engine/sweep/schedule.ts';
import { addressOf, OWN_STACK } from '../model/address.ts';
import { propertyOf } from '../model/change.ts';
import { QUEUES, WRITER_FUNCTIONS } from '../model/control-plane.ts';
import { count } from '../model/describe.ts';
import { settingsInForce } from '../model/limits.ts';
import { isAhead } from '../model/records.ts';
import { KINDS_OF_PEOPLE, named } from '../model/teams.ts';
import { INBOX } from '../store/bundle-store.ts';
import { concurrencyProblems } from './concurrency.ts';
import { memberProblems, otherRegionProblems, trailProblems } from './elsewhere.ts';
import { listenerProblems } from './listeners.ts';
import { isRoot } from './principals.ts';
import { orUnknown, type Problem, REDEPLOY } from './problem.ts';
import { roleProblems } from './roles.ts';
import { ruleProblems } from './rules.ts';

export interface Diagnosis {
  check: string;
  /** `unknown` is for a check that could not be made, which is not the same as one that passed. */
  status: 'ok' | 'failed' | 'unknown';
  problems: Problem[];
}

type Check = (plane: ControlPlane, aws: Aws) => Promise<Problem[]>;

/** A rule with another pattern or schedule looks well, and hears nothing. The other checks need no ledger. */
async function rewrittenRules({ ledger, scope }: ControlPlane): Promise<Problem[]> {
  const records = await ledger.listResources({ stack: OWN_STACK, scope }).catch(() => []);
  return records.flatMap(({ type, id, logicalId, drift }) => {
    const changed = drift.changes
      .map(propertyOf)
      .find((name) => name === 'EventPattern' || name === 'ScheduleExpression');
    const remedy = `Put back what "setpoint show ${addressOf(OWN_STACK, logicalId)}" gives, with "aws events put-rule".`;
    return type === 'AWS::Events::Rule' && changed ? { problem: `The rule ${id} has another ${changed}.`, remedy } : [];
  });
}

const rules: Check = async (plane, aws) => {
  // Only the stack knows which there should be: their number goes with the generic services.
  const places = ownRulesAmong(await listResources(aws, plane.description.stackId));
  return (await Promise.all([...places.map((place) => ruleProblems(aws, place)), rewrittenRules(plane)])).flat();
};

async function takerProblems(aws: Aws, FunctionName: string, queue: string): Promise<Problem[]> {
  const mappings = await tolerate('ResourceNotFoundException', listMappings(aws, { FunctionName }));
  const mapping = mappings?.find(({ EventSourceArn }) => EventSourceArn?.endsWith(`:${queue}`));
  if (mapping && !mapping.State?.startsWith('Disabl')) return [];
  const remedy = mapping ? `Run "aws lambda update-event-source-mapping --uuid ${mapping.UUID} --enabled".` : REDEPLOY;
  return [{ problem: `Nothing takes events from the queue ${queue}.`, remedy }];
}

const functions: Check = async (_, aws) => {
  const lambda = await lambdaClient(aws);
  const stopped = WRITER_FUNCTIONS.map(async (FunctionName): Promise<Problem[]> => {
    const concurrency = await tolerate('ResourceNotFoundException', lambda.getFunctionConcurrency({ FunctionName }));
    if (!concurrency) return [{ problem: `The function ${FunctionName} is gone.`, remedy: REDEPLOY }];
    const remedy = `To end the emergency stop, run "aws lambda delete-function-concurrency --function-name ${FunctionName}".`;
    return concurrency.ReservedConcurrentExecutions === 0 ? [{ problem: `${FunctionName} is stopped.`, remedy }] : [];
  });
  const deaf = await takerProblems(aws, 'setpoint-reconcile', QUEUES.work);
  return [...(await Promise.all(stopped)).flat(), ...deaf];
};

/** Only S3's own notification says who has uploaded, and an upload with no author is refused. */
const uploads: Check = async ({ description: { bucket } }, aws) => {
  const s3 = await s3Client(aws);
  const { QueueConfigurations = [] } = await s3.getBucketNotificationConfiguration({ Bucket: bucket });
  const isTold = QueueConfigurations.some(
    ({ QueueArn, Events, Filter }) =>
      QueueArn?.endsWith(`:${aws.account}:${QUEUES.uploads}`) &&
      Events?.includes('s3:ObjectCreated:*') &&
      (Filter?.Key?.FilterRules ?? []).every(
        ({ Name, Value = '' }) => /^prefix$/i.test(Name ?? '') && INBOX.startsWith(Value),
      ),
  );
  const problem = `The bucket ${bucket} does not tell the queue ${QUEUES.uploads} of every upload.`;
  const deaf = await takerProblems(aws, 'setpoint-inbox', QUEUES.uploads);
  return isTold ? deaf : [{ problem, remedy: REDEPLOY }, ...deaf];
};

const deadLetters: Check = async (_, aws) => {
  const sqs = await sqsClient(aws);
  const logs = { [QUEUES.deadWork]: 'reconcile', [QUEUES.deadWebhook]: 'webhook' };
  const found = Object.entries(logs).map(async ([QueueName, log]): Promise<Problem[]> => {
    const { QueueUrl } = await sqs.getQueueUrl({ QueueName });
    const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['ApproximateNumberOfMessages'] });
    const letters = Number(Attributes?.ApproximateNumberOfMessages);
    const remedy = `The log /setpoint/functions/${log} says why. Mend that, then run "setpoint redrive".`;
    return letters > 0 ? [{ problem: `${QueueName} holds ${count(letters, 'dead letter')}.`, remedy }] : [];
  });
  return (await Promise.all(found)).flat();
};

const sweeps: Check = async ({ ledger, clock }) => {
  const found = (await ledger.stacks()).map(async (record): Promise<Problem[]> => {
    const { stack, sweptAt } = record;
    if (isSweepOverdue(record, clock.now())) {
      const remedy = `Run "setpoint sweep ${stack}". If that works, the log /setpoint/functions/tick says why none was started.`;
      return [{ problem: `${stack} was last swept at ${sweptAt}.`, remedy }];
    }
    const unknown = (await ledger.listResources(record)).filter(
      ({ status, damage }) => status === 'unknown' && !damage,
    );
    const problem = `${count(unknown.length, 'resource')} of ${stack} could not be read: ${unknown[0]?.reason}`;
    return unknown.length > 0 ? [{ problem, remedy: `Mend that, then run "setpoint sweep ${stack}".` }] : [];
  });
  return (await Promise.all(found)).flat();
};

const pause: Check = async ({ ledger, clock }) => {
  const paused = await ledger.globalPause();
  if (!paused || !isAhead(paused.until, clock.now())) return [];
  return [{ problem: `${paused.by} has paused every stack until ${paused.until}.`, remedy: 'Run "setpoint resume".' }];
};

const items: Check = async ({ ledger }) => {
  const damaged = (await ledger.scan(({ damage }) => damage !== undefined)).flatMap(({ damage }) => damage ?? []);
  return damaged.map(({ problem, remedy }) => ({ problem, remedy })).sort((a, b) => a.problem.localeCompare(b.problem));
};

const level: Check = async ({ ledger, limits }) => {
  if (limits.level !== 'read-only') return [];
  return (await ledger.stacks()).flatMap((record) => {
    const { drift } = settingsInForce(record, limits);
    const heals = drift.default === 'heal' || drift.rules.some(({ action }) => action === 'heal');
    const problem = `${record.stack} says heal, but Setpoint is installed read-only, so its drift is only reported.`;
    const remedy = 'Run "setpoint install --heal-only", or give the stack the drift action report.';
    return heals && record.stack !== OWN_STACK ? { problem, remedy } : [];
  });
};

const people: Check = async ({ limits }) => {
  if (!named(limits, ...KINDS_OF_PEOPLE).every(isRoot)) return [];
  const remedy = 'Name an administrator or a team in the props, and deploy again.';
  return [{ problem: "Nobody but the account's root user may use Setpoint.", remedy }];
};

const CHECKS: Record<string, Check> = {
  trail: (_, aws) => trailProblems(aws, 'run "setpoint install --create-trail"'),
  rules,
  uploads,
  roles: roleProblems,
  functions,
  concurrency: (_, aws) => concurrencyProblems(aws),
  notices: ({ description, limits }, aws) => listenerProblems(aws, description.topicArn, limits.noticeRoutes),
  people,
  level,
  'other regions': otherRegionProblems,
  members: memberProblems,
  'dead letters': deadLetters,
  'last sweep': sweeps,
  pause,
  ledger: items,
};

/** It only reads, with the user's own credentials, so it needs no part of the control plane to work. */
export function diagnose(plane: ControlPlane): Promise<Diagnosis[]> {
  const aws = plane.awsFor(plane.scope);
  const diagnoses = Object.entries(CHECKS).map(async ([check, run]): Promise<Diagnosis> => {
    const problems = await orUnknown(run(plane, aws));
    const status = problems.some(({ unknown }) => !unknown) ? 'failed' : problems.length > 0 ? 'unknown' : 'ok';
    return { check, status, problems };
  });
  return Promise.all(diagnoses);
}
