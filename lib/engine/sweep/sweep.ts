import pLimit from 'p-limit';
import { inChunks } from '../../aws/paging.ts';
import { NOTHING, type ReportPart, reportOf } from '../../compliance/report.ts';
import { inventoryKinds, kindOf, packKinds } from '../../drivers/inventory.ts';
import { isSameScope, type Scope, scopeOfSubject } from '../../model/address.ts';
import { messageOf } from '../../model/errors.ts';
import { globalScopeOf } from '../../model/global-resources.ts';
import { hasPack } from '../../model/limits.ts';
import { type StackRecord, type SweepState, type SweptDay, timeOf, totalOf } from '../../model/records.ts';
import { findingsOfType } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import { resolveFindings } from '../audit/findings.ts';
import { unlisted } from '../audit/inventory.ts';
import { isAccountWide } from '../audit/judge.ts';
import { policyFor } from '../audit/policy.ts';
import { changeStack, commit, retryingConflicts } from '../commit.ts';
import type { Engine, SweepRequest } from '../engine.ts';
import { gapFor, notCheckedOfStack } from '../not-checked.ts';
import { withCreators } from './creators.ts';
import { BATCH_SIZE, partName, SHARDS_AT_ONCE, type Shard, turnsForOneOf, widthFor, withPart } from './shard.ts';

// The first and the last step of the sweep state machine. The shards come between.

export interface Beginning {
  request: SweepRequest;
  /** Left out while another sweep of the same subject is under way. */
  shards?: Shard[];
  /** How many of them run at a time. */
  atOnce?: number;
  waitSeconds?: number;
}

const MAX_WAIT_SECONDS = 30;
const PARTS_AT_ONCE = 10;

/** Takes the subject's lock, and splits its resources into shards. */
export async function beginSweep(engine: Engine, { request, waitSeconds = 0 }: Beginning): Promise<Beginning> {
  const { id, subject } = request;
  const busy = { request, waitSeconds: Math.min(MAX_WAIT_SECONDS, waitSeconds + 1) };
  const [stored, stacks] = await Promise.all([engine.ledger.sweepState(subject), engine.ledger.stacks()]);
  if (stored?.running && stored.running.id !== id) return busy;

  const account = scopeOfSubject(subject);
  const swept = account
    ? undefined
    : (stacks.find(({ stack }) => stack === subject) ?? (await engine.ledger.stack(subject)));
  const scope = account ?? swept?.scope ?? engine.scope;
  const isPackOn = hasPack(stacks, scope, engine.limits);
  // Once more after the pack is turned off, which resolves its findings.
  const ofThePack = isPackOn || stored?.hadPack ? packKinds.map(({ type }) => type) : [];
  const lead = account && globalScopeOf(engine, scope.account, stacks, await engine.ledger.sweepStates());
  const hasGlobal = account && isSameScope(lead ?? scope, scope);
  if (hasGlobal === false && stored?.hasGlobal !== false) await discardGlobal(engine, subject);
  const isItsOwn = (type: string): boolean => hasGlobal || !isAccountWide(type);
  const { shards, names } = account
    ? accountShards(request, scope, typesToList(engine, stacks, scope).filter(isItsOwn), ofThePack.filter(isItsOwn))
    : await stackShards(engine, request, scope);
  const startedAt = timeOf(engine.clock.now());
  // An account's shards each call another service, so together they count as one.
  const width = account ? 1 : widthFor(shards.length, engine.limits);
  const running = { id, width, hasPack: isPackOn };
  try {
    await commit(engine, (transaction) =>
      transaction.putSweepState({ ...stored, subject, scope, startedAt, running, hasGlobal }),
    );
  } catch (error) {
    if (error instanceof Conflict) return busy;
    throw error;
  }

  const [first, ...rest] = shards;
  const findings = names && !request.readOnly ? await resolveLeftovers(engine, subject, scope, names) : [];
  const noted =
    first && findings.length > 0 ? [await withPart(engine, first, { ...NOTHING, findings }), ...rest] : shards;
  return { request, shards: noted, atOnce: account ? SHARDS_AT_ONCE : width };
}

const freshOneOf = ({ length }: unknown[]) => ({
  parts: 0,
  batchSize: BATCH_SIZE,
  turnsLeft: turnsForOneOf(length),
  more: true,
});

/** The inventory's types, and those others that a rule of the installer or of a stack there names exactly. */
function typesToList({ limits }: Engine, stacks: StackRecord[], scope: Scope): string[] {
  const neighbours = stacks.filter((record) => isSameScope(record.scope, scope));
  const rules = [limits, ...neighbours.map(({ settings }) => settings)].flatMap((it) => it.compliance?.rules ?? []);
  return [...new Set([...inventoryKinds, ...rules].map(({ type }) => type))].filter(kindOf);
}

/** The region that checks them now has the same findings. They have not been resolved, so they leave no trace here. */
async function discardGlobal(engine: Engine, subject: string): Promise<void> {
  await pLimit(PARTS_AT_ONCE).map(await engine.ledger.findings(subject), async (stored) => {
    if (stored.findings.some(({ type }) => isAccountWide(type)))
      await commit(engine, (transaction) => transaction.putFindings({ ...stored, findings: [] }));
  });
}

function accountShards(
  request: SweepRequest,
  scope: Scope,
  listed: string[],
  ofThePack: string[],
): { shards: Shard[]; names?: undefined } {
  const all = [...new Set([...listed, ...ofThePack])];
  // Nearly all of the pack's own types are read through one service, so they share its shard.
  const serviceOf = (type: string): string | undefined =>
    ofThePack.includes(type) ? 'CloudControl' : type.split('::')[1];
  const shards = [...new Set(all.map(serviceOf))].map((service, index, services): Shard => {
    const types = all.filter((type) => serviceOf(type) === service);
    return { ...freshOneOf(services), of: 'account', request, scope, index, types, after: '' };
  });
  return { shards };
}

async function stackShards(
  engine: Engine,
  request: SweepRequest,
  scope: Scope,
): Promise<{ shards: Shard[]; names: string[] }> {
  const names = (await engine.ledger.listResources({ stack: request.subject, scope })).map(
    ({ logicalId }) => logicalId,
  );
  const shards = inChunks(names, BATCH_SIZE).map((run, index, runs): Shard => {
    return { ...freshOneOf(runs), of: 'stack', request, scope, index, from: run[0] ?? '', to: run.at(-1) ?? '' };
  });
  return { shards, names };
}

/** No shard will come to the findings of a resource that has left the stack, nor to any once it has no rules. */
async function resolveLeftovers(
  engine: Engine,
  stack: string,
  scope: Scope,
  names: string[],
): Promise<ReportPart['findings']> {
  const recorded = await engine.ledger.findings(stack);
  if (recorded.length === 0) return [];
  const { rules } = await policyFor(engine, await engine.ledger.stacks(), scope, stack);
  const covered = new Set(rules.length > 0 ? names : []);
  return resolveFindings(
    engine,
    recorded.filter(({ name }) => !covered.has(name)),
  );
}

/** What a shard that was given up on had not come to is unknown, and its findings stand. */
async function unfinished(engine: Engine, shard: Shard): Promise<ReportPart[]> {
  const { request, scope, failure } = shard;
  const reason = `its part of the sweep failed: ${failure ?? 'it took too many turns'}`;
  if (shard.of === 'stack') {
    const range = { from: shard.from, to: shard.to };
    const records = await engine.ledger.listResources({ stack: request.subject, scope }, range);
    const findings = (await engine.ledger.findings(request.subject, range)).flatMap((stored) => stored.findings);
    const gaps = records.map((record) => gapFor(record, reason));
    return [{ ...NOTHING, checked: gaps.length, unknown: gaps.length, gaps, findings }];
  }
  const parts = shard.types.map(async (type) => {
    const recorded = await engine.ledger.findings(request.subject, findingsOfType(type));
    return { ...unlisted(scope, type, reason), findings: recorded.flatMap(({ findings }) => findings) };
  });
  return Promise.all(parts);
}

async function partsOf(engine: Engine, shards: Shard[]): Promise<ReportPart[]> {
  const names = shards.flatMap((shard) => Array.from({ length: shard.parts }, (_, part) => partName(shard, part)));
  const stored = await pLimit(PARTS_AT_ONCE).map(names, (name) => engine.bundles.sweepPart<ReportPart>(name));
  const failed = await Promise.all(shards.filter(({ more }) => more).map((shard) => unfinished(engine, shard)));
  return [...stored, ...failed.flat()];
}

/** No shard comes to what the stack has no record of. */
function unrecordedPart({ limits }: Engine, stack: StackRecord): ReportPart {
  const entries = notCheckedOfStack(stack, limits);
  const gaps = entries.flatMap(({ failed, ...gap }) => (failed ? gap : []));
  return { ...NOTHING, gaps, unknown: gaps.length, passedOver: entries.filter(({ failed }) => !failed) };
}

async function storeReport(engine: Engine, state: SweepState, parts: ReportPart[], endedAt: string): Promise<SweptDay> {
  const { subject, scope, running, startedAt, hasGlobal } = state;
  const previous = state.report ? await engine.bundles.report(state.report) : undefined;
  const coverage = { ...scope, subject, sweep: running?.id ?? '', startedAt, endedAt };
  const report = reportOf(hasGlobal === false ? { ...coverage, leavesGlobal: true } : coverage, parts, previous);
  const unmanaged = await withCreators(engine, scope, report.unmanaged, previous);
  const key = await engine.bundles.putReport({ ...report, unmanaged });
  return {
    subject,
    scope,
    day: endedAt.slice(0, 10),
    report: key,
    ranRules: report.rules.length > 0,
    unknown: report.unknown,
  };
}

/** Stores the report, and gives up the lock. */
export async function endSweep(engine: Engine, request: SweepRequest, shards: Shard[]): Promise<void> {
  const { id, subject, readOnly } = request;
  const state = await engine.ledger.sweepState(subject);
  // It has ended already, and this is a retry.
  if (state?.running?.id !== id) return;
  const stack = await engine.ledger.stack(subject);
  const parts = [...(stack ? [unrecordedPart(engine, stack)] : []), ...(await partsOf(engine, shards))];
  const endedAt = timeOf(engine.clock.now());
  const day = readOnly ? undefined : await storeReport(engine, state, parts, endedAt);
  const report = day?.report;
  engine.measure('UnknownResources', totalOf(parts).unknown);
  if (!readOnly && (await engine.ledger.stack(subject)))
    await changeStack(engine, subject, () => ({ sweptAt: endedAt }));
  await retryingConflicts(engine, async () => {
    const current = (await engine.ledger.sweepState(subject)) ?? state;
    await commit(engine, (transaction) => {
      transaction.putSweep({ id, subject, endedAt, report, ...totalOf(parts) });
      if (day) transaction.putSweptDay(day);
      transaction.putSweepState({
        ...current,
        running: undefined,
        ...(report && { report, hadPack: state.running?.hasPack }),
      });
    });
  });
  // Its new findings have waited in the outbox until now. If this fails, the tick has them sent.
  if (parts.some(({ findings }) => findings.some(({ firstSeen }) => firstSeen >= state.startedAt))) {
    await engine.sendNotices().catch((error) => engine.warn(messageOf(error)));
  }
}
