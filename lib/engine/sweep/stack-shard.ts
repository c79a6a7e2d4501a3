import { isIncomplete, type Judgement } from '../../compliance/findings.ts';
import { partOf, type ReportPart } from '../../compliance/report.ts';
import { readsOf } from '../../compliance/shared/rule.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { settingsOf } from '../../model/baseline.ts';
import { knownPart } from '../../model/definition.ts';
import type { Observation } from '../../model/observation.ts';
import type { StackRecord } from '../../model/records.ts';
import type { NotChecked } from '../../model/report.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { recordFindings } from '../audit/findings.ts';
import { declared, judge } from '../audit/judge.ts';
import { covers, type Policy, policyFor } from '../audit/policy.ts';
import type { Engine } from '../engine.ts';
import { gapFor, notCheckedOfRecord } from '../not-checked.ts';
import { desiredOf, withoutSecrets } from '../resource/declared.ts';
import { FUNCTION_TIMEOUT_MS } from '../resource/lease.ts';
import { observeAll } from '../resource/observe.ts';
import { BEING_APPLIED, type Swept, sweepDrift } from './drift.ts';
import { afterTurn, BATCH_SIZE, pacerFor, type StackShard, smallerThan, upToFirst } from './shard.ts';

const READ_FOR_MS = FUNCTION_TIMEOUT_MS / 3;
const HEAL_FOR_MS = (FUNCTION_TIMEOUT_MS * 2) / 3;

const NO_RULES: Policy = { rules: [], exceptions: [], needsFacts: false };

type Run = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** One that has not been created has neither an observation nor a judgement. */
interface Reading {
  record: ResourceRecord;
  observation?: Observation;
  judgement?: Judgement;
}

const isUnknown = ({ observation, judgement }: Reading): boolean =>
  observation?.kind === 'unknown' || (judgement !== undefined && isIncomplete(judgement));

/** One read of each resource serves both the diff and the rules. */
async function readAndJudge(
  engine: Engine,
  { stack, policy }: { stack: StackRecord; policy: Policy },
  records: ResourceRecord[],
  paced: Run,
): Promise<Reading[]> {
  const existing = records.filter(({ id }) => id);
  const subjects = await Promise.all(
    existing.map(async ({ id = '', type, scope, declared, observed }) => {
      const { desired } = knownPart(await desiredOf(engine.vault, declared));
      const judged = readsOf(policy.rules, type);
      return {
        type,
        scope,
        id,
        desired,
        whole: judged ? [...judged, ...settingsOf(rulesOfHost(type))] : true,
        baseline: observed.baseline?.properties,
      };
    }),
  );
  const observations = await paced(() => observeAll(engine, subjects));
  const sighted = existing.map(async (record, index) => {
    // A half-built resource would raise findings that the rollout's next step resolves.
    const observation: Observation | undefined = stack.lock
      ? { kind: 'unknown', reason: BEING_APPLIED }
      : observations[index];
    if (observation?.kind !== 'unknown') return { ...declared(record), observation };
    const reason = await withoutSecrets(engine, record, observation.reason);
    return { ...declared(record), observation: { ...observation, reason } };
  });
  const candidates = await Promise.all(sighted);
  const judgements = await paced(() => judge(engine, policy, candidates));
  const read = new Map(
    existing.map((record, at) => [record, { observation: observations[at], judgement: judgements[at] }]),
  );
  return records.map((record) => ({ record, ...read.get(record) }));
}

/** What was left out of a resource that has been read, whatever its record said of an earlier read. */
const leftOutOf = ({ record, notChecked = record.observed.notChecked }: Swept): NotChecked[] =>
  notCheckedOfRecord({ ...record, status: 'in-sync', observed: { ...record.observed, notChecked } });

function partFrom(swept: Swept[], judgements: Judgement[]): ReportPart {
  const judged = partOf(judgements);
  const unread = swept.flatMap(({ found, record, reason = '' }) => (found === 'unknown' ? gapFor(record, reason) : []));
  const gaps = [...unread, ...judged.gaps.filter(({ address }) => !unread.some((gap) => gap.address === address))];
  const drift = swept.flatMap((one) => one.drift ?? []);
  const healed = swept.filter((one) => one.healed).length;
  const passedOver = swept.filter(({ found }) => found !== 'unknown').flatMap(leftOutOf);
  return {
    ...judged,
    gaps,
    passedOver,
    drift,
    checked: swept.length,
    drifted: drift.length,
    healed,
    unknown: gaps.length,
  };
}

/** A heal may have mended a violation, in its own resource or in the one that it is a part of. */
function mendedIn(swept: Swept[], policy: Policy): ResourceRecord[] {
  const mended = swept.flatMap(({ healed, record }) => (healed ? record.index.map(({ physical }) => physical) : []));
  return swept
    .map(({ record }) => record)
    .filter((record) => covers(policy, record.type) && mended.includes(declared(record).physical));
}

/** Takes one turn: reads a batch, deals with its drift, and puts it to the rules. */
export async function sweepStackShard(engine: Engine, shard: StackShard): Promise<StackShard> {
  const start = engine.clock.now();
  const { request, scope, from, to, batchSize } = shard;
  const { subject, readOnly } = request;
  const [stacks, ahead, pacer] = await Promise.all([
    engine.ledger.stacks(),
    engine.ledger.listResources({ stack: subject, scope }, { from, to, limit: batchSize + 1 }),
    pacerFor(engine, shard, start + READ_FOR_MS),
  ]);
  const stack = stacks.find((record) => record.stack === subject) ?? (await engine.ledger.stack(subject));
  if (!stack) return { ...shard, more: false };
  const policy = readOnly ? NO_RULES : await policyFor(engine, stacks, scope, subject);
  const known = policy.rules.length > 0 ? await engine.ledger.findings(subject, { from, to }) : [];

  const batch = ahead.slice(0, batchSize);
  const all = await readAndJudge(engine, { stack, policy }, batch, (work) => pacer.run(work));
  const hadTimeToSpare = engine.clock.now() - start < READ_FOR_MS / 2;
  // One that cannot be read in a turn of its own is a gap.
  const read = pacer.ranOut && batch.length > 1 ? upToFirst(all, isUnknown) : all;
  const nextSize = pacer.ranOut
    ? Math.max(read.length, smallerThan(batch))
    : Math.min(BATCH_SIZE, batchSize * (hadTimeToSpare ? 2 : 1));
  if (read.length === 0 && batch.length > 0) return afterTurn(engine, { ...shard, batchSize: nextSize });

  const swept = await sweepDrift(engine, read, { stack, readOnly, deadline: start + HEAL_FOR_MS });
  // What needs a wait goes to the queue, where waiting is free.
  if (!readOnly) await engine.recheck(swept.filter(({ again }) => again).map(({ record }) => record));

  const reread = await readAndJudge(engine, { stack, policy }, mendedIn(swept, policy), (work) => work());
  const latest = new Map([...read, ...reread].map(({ record, judgement }) => [record.logicalId, judgement]));
  const judgements = [...latest.values()].filter((judgement) => judgement !== undefined);
  const findings = await recordFindings(engine, subject, policy, judgements, known);
  const next = ahead[read.length];
  const advanced = { ...shard, from: next?.logicalId ?? to, more: next !== undefined, batchSize: nextSize };
  return afterTurn(engine, advanced, { ...partFrom(swept, judgements), findings });
}
