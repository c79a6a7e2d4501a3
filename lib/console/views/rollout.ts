import { tolerate } from '../../aws/errors.ts';
import { addressOf, splitAddress } from '../../model/address.ts';
import { alertId } from '../../model/alert.ts';
import { describeSummary } from '../../model/describe.ts';
import { type EndedRollout, failureOf, sectionsOf } from '../../model/failure.ts';
import { type Plan, workOf } from '../../model/plan.ts';
import {
  hasEnded,
  type RolloutError,
  type RolloutRecord,
  rolloutStateOf,
  type StackRecord,
} from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { FailedStep, FailureDetail, RolloutDetail, RolloutSummary, StepState } from '../api-rollout.ts';
import { FRESH_MS } from '../mirror/cache.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { stepDetailOf } from './differences.ts';
import { mapped, NotFound, pageOf, type Query } from './query.ts';
import { type StepStatus, statusesIn } from './rollout-steps.ts';

const ROLLOUTS_SHOWN = 3;

const STATES: StepState[] = ['failed', 'unfinished', 'held-up', 'applying', 'pending', 'not-started', 'done'];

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
  const { rollout: id, stage, failure = record.reason ?? '' } = record.operation.step ?? {};
  // The step of a rollout that was stopped is left under way, and the next look at the resource calls it failed.
  if (!id || stage === 'done' || record.status !== 'failed') return undefined;
  const rollout = await rolloutOf(mirror, id);
  const plan = rollout && (await tolerate('NoSuchKey', planOf(mirror, rollout)));
  const address = addressOf(record.stack, record.logicalId);
  const step = plan && workOf(plan).find((one) => one.address === address);
  return { rollout: id, reason: failure, step: step && stepDetailOf(step) };
}

const statusesOf = async (mirror: Mirror, rollout: RolloutRecord): Promise<StepStatus[]> =>
  rollout.summary ? statusesIn(await planOf(mirror, rollout), rollout, mirror.of(rollout.stack)) : [];

function sinceFailure({ order, sequence }: RolloutRecord, stack: StackRecord | undefined): FailureDetail['since'] {
  // A first rollout that ends before it applies leaves no stack.
  if (!stack) return sequence === undefined ? undefined : 'gone';
  if ((stack.newest ?? '') <= order) return undefined;
  return sequence !== undefined && stack.sequence !== sequence && rolloutStateOf(stack) === 'applied'
    ? 'mended'
    : 'newer';
}

function failureDetailOf(mirror: Mirror, rollout: EndedRollout, stack: StackRecord | undefined): FailureDetail {
  // One that could keep no account of its steps still has its errors.
  const failure = rollout.failure ?? failureOf({ rollout, errors: rollout.errors ?? [] });
  const since = sinceFailure(rollout, stack);
  const rows = stack && mirror.of(stack.stack)?.rows;
  const sections = sectionsOf(failure).map(({ entries, ...section }) => ({
    ...section,
    entries: entries.map(({ address, message }) => {
      const { logicalId } = splitAddress(address);
      return { address, name: logicalId || 'The rollout', hasPage: rows?.has(logicalId) ?? false, message };
    }),
  }));
  return { sections, next: since === 'mended' || since === 'gone' ? [] : failure.next, since };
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

export const summaryWithProgress = async (mirror: Mirror, record: RolloutRecord): Promise<RolloutSummary> =>
  summaryOf(record, record.status === 'applying' ? await statusesOf(mirror, record) : undefined);

/** The ledger keeps no list of a stack's rollouts. The lock and the history name them. */
export async function latestRollouts(mirror: Mirror, { stack, lock }: StackRecord): Promise<RolloutSummary[]> {
  const logged = mirror.of(stack)?.history.events.flatMap(({ rollout }) => rollout ?? []) ?? [];
  const ids = [...new Set([...(lock ? [lock] : []), ...logged.reverse()])].slice(0, ROLLOUTS_SHOWN);
  const records = await Promise.all(ids.map((id) => rolloutOf(mirror, id)));
  return Promise.all(records.flatMap((record) => (record ? summaryWithProgress(mirror, record) : [])));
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
  const failure = record.status === 'failed' ? failureDetailOf(mirror, record, stack) : undefined;
  const ordered = STATES.flatMap((wanted) => statuses.filter(({ state }) => state === wanted));
  return {
    ...summaryOf(record, statuses),
    alert: alert && alertId(alert),
    failure,
    errors: failure ? [] : (record.errors?.map(describeError) ?? []),
    warnings: record.warnings?.map(describeError) ?? [],
    steps: mapped(pageOf(ordered, query), ({ step, ...status }) => ({ ...stepDetailOf(step), ...status })),
  };
}
