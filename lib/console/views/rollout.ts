import { tolerate } from '../../aws/errors.ts';
import { addressOf, splitAddress } from '../../model/address.ts';
import { alertId } from '../../model/alert.ts';
import { describeSummary } from '../../model/describe.ts';
import { PROGRESS } from '../../model/history.ts';
import { type Plan, type Step, workOf } from '../../model/plan.ts';
import { hasEnded, type RolloutError, type RolloutRecord, type StackRecord } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { FailedStep, RolloutDetail, RolloutSummary, StepState } from '../api-rollout.ts';
import { FRESH_MS } from '../mirror/cache.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { stepDetailOf } from './differences.ts';
import { mapped, NotFound, pageOf, type Query } from './query.ts';

const ROLLOUTS_SHOWN = 3;

const STATES: StepState[] = ['failed', 'applying', 'pending', 'done'];

interface StepStatus {
  step: Step;
  state: StepState;
  reason?: string;
}

export const rolloutOf = ({ recent, plane }: Mirror, id: string): Promise<RolloutRecord | undefined> =>
  recent.get(
    `rollout ${id}`,
    () => plane.ledger.rollout(id),
    (record) => (record && hasEnded(record) ? Infinity : FRESH_MS),
  );

function sourceOf({ source }: RolloutRecord): string {
  if (source.kind === 'upload') return `Upload of ${source.key.slice(source.key.lastIndexOf('/') + 1)}`;
  return {
    cloudformation: 'CloudFormation deployment',
    terraform: 'Terraform state',
    stored: 'Rollback',
    current: 'Follow-up to a heal',
    destroy: 'Destroy',
  }[source.kind];
}

/** A rollout plans again after its approval, and its record changes when it does. */
const planOf = ({ lasting, plane }: Mirror, { id, plan, version }: RolloutRecord): Promise<Plan> =>
  lasting.get(
    `plan ${id} ${version}`,
    () => plane.bundles.plan(plan ?? id),
    () => Infinity,
  );

/** A record holds only what has been applied. What a step that failed was to apply is in its rollout's plan. */
export async function failedStepOf(mirror: Mirror, record: ResourceRecord): Promise<FailedStep | undefined> {
  const { rollout: id, stage, failure = '' } = record.operation.step ?? {};
  if (!id || stage !== 'failed') return undefined;
  const rollout = await rolloutOf(mirror, id);
  const plan = rollout && (await tolerate('NoSuchKey', planOf(mirror, rollout)));
  const address = addressOf(record.stack, record.logicalId);
  const step = plan && workOf(plan).find((one) => one.address === address);
  return { rollout: id, reason: failure, step: step && stepDetailOf(step) };
}

/** How far each step of its plan has come, by the history and by the records. */
async function statusesOf(mirror: Mirror, rollout: RolloutRecord): Promise<StepStatus[]> {
  const { id, stack, status, summary } = rollout;
  if (!summary) return [];
  const plan = await planOf(mirror, rollout);
  const { history, rows } = mirror.of(stack) ?? {};
  const logged = history?.events.filter((event) => event.rollout === id && PROGRESS.includes(event.kind));
  const outcomes = new Map(logged?.map((event) => [event.address, event]));
  return workOf(plan).map((step): StepStatus => {
    const outcome = outcomes.get(step.address);
    const row = rows?.get(splitAddress(step.address).logicalId);
    const stage = row?.step?.rollout === id ? row.step.stage : undefined;
    if (status === 'applied') return { step, state: 'done' };
    if (outcome?.kind === 'failed' || stage === 'failed')
      return { step, state: 'failed', reason: outcome?.message ?? row?.reason };
    if (outcome || stage === 'done') return { step, state: 'done' };
    return stage && status === 'applying'
      ? { step, state: 'applying', reason: row?.reason }
      : { step, state: 'pending' };
  });
}

function summaryOf(rollout: RolloutRecord, statuses?: StepStatus[]): RolloutSummary {
  const { id, stack, status, startedAt, actor, reason, summary } = rollout;
  const countOf = (wanted: StepState): number => statuses?.filter(({ state }) => state === wanted).length ?? 0;
  return {
    ...{ id, stack, status, startedAt, actor },
    // The reason of one that was applied is its summary.
    reason: status === 'applied' ? undefined : reason,
    source: sourceOf(rollout),
    summary: summary && describeSummary(summary, status === 'applied' ? 'done' : 'planned'),
    progress: statuses?.length
      ? { done: countOf('done'), failed: countOf('failed'), total: statuses.length }
      : undefined,
  };
}

/** The ledger keeps no list of a stack's rollouts. The lock and the history name them. */
export async function latestRollouts(mirror: Mirror, { stack, lock }: StackRecord): Promise<RolloutSummary[]> {
  const logged = mirror.of(stack)?.history.events.flatMap(({ rollout }) => rollout ?? []) ?? [];
  const ids = [...new Set([...(lock ? [lock] : []), ...logged.reverse()])].slice(0, ROLLOUTS_SHOWN);
  const records = await Promise.all(ids.map((id) => rolloutOf(mirror, id)));
  return Promise.all(
    records
      .filter((record) => record !== undefined)
      .map(async (record) =>
        summaryOf(record, record.status === 'applying' ? await statusesOf(mirror, record) : undefined),
      ),
  );
}

const describeError = ({ file, line, address, message }: RolloutError): string =>
  [file ? `${file}:${line}` : address, message].filter(Boolean).join(': ');

export async function rollout(mirror: Mirror, query: Query): Promise<RolloutDetail> {
  const record = query.id && (await rolloutOf(mirror, query.id));
  if (!record) throw new NotFound(`There is no rollout ${query.id}.`);
  const stack = (await mirror.stacks()).find((candidate) => candidate.stack === record.stack);
  if (stack) await mirror.catchUp(stack);
  const statuses = await statusesOf(mirror, record);
  const alert = (await mirror.alerts()).find(({ episode }) => episode === record.alert);
  const ordered = STATES.flatMap((wanted) => statuses.filter(({ state }) => state === wanted));
  return {
    ...summaryOf(record, statuses),
    alert: alert && alertId(alert),
    errors: record.errors?.map(describeError) ?? [],
    warnings: record.warnings?.map(describeError) ?? [],
    steps: mapped(pageOf(ordered, query), ({ step, ...standing }) => ({ ...stepDetailOf(step), ...standing })),
  };
}
