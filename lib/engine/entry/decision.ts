import { addressOf } from '../../model/address.ts';
import { type Alert, alertId, awaitedFor, ENDED_BY, episodeOf, type Verdict, verdictsFor } from '../../model/alert.ts';
import { isDeletion } from '../../model/decide.ts';
import { UserError } from '../../model/errors.ts';
import { namesIn } from '../../model/origin.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { ResourceKey, ResourceRecord, Snooze } from '../../model/resource-record.ts';
import { type Caller, may } from '../../model/teams.ts';
import { resourceKey } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import type { Transaction } from '../../store/transaction.ts';
import { endAlert } from '../alerts.ts';
import { changeStack, commit, requireStack, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { obstacleToUndo } from '../reconcile/undo.ts';
import { isLeased } from '../resource/lease.ts';

/** Records a person's decision, which the alert's flow then carries out. Of two at once, one wins. */
export function decideAlert(
  engine: Engine,
  id: string,
  verdict: Exclude<Verdict, 'snooze'>,
  caller: Caller,
): Promise<Alert> {
  const by = caller.actor;
  return retryingConflicts(engine, async () => {
    const alert = await decidable(engine, id, verdict, by);
    // S3's word on who has uploaded can be lost. The first to approve then counts as its uploader, so it takes two.
    if (engine.limits.separateDuties && alert.kind === 'plan' && verdict === 'approve' && !alert.requestedBy) {
      return commit(engine, (transaction) => transaction.putAlert({ ...alert, requestedBy: by }));
    }
    const covered = awaitedFor(alert).filter((stack) => may(engine.limits, caller, 'decide', stack));
    if (verdict === 'approve' && covered.length < awaitedFor(alert).length) {
      const approvedFor = { ...alert.approvedFor, ...Object.fromEntries(covered.map((stack) => [stack, by])) };
      return commit(engine, (transaction) => {
        logDecision(transaction, alert, verdict, by, `alert ${id}, for ${covered.join(' and ')} only`);
        return transaction.putAlert({ ...alert, approvedFor });
      });
    }
    const decision = { verdict, by, at: timeOf(engine.clock.now()) };
    return commit(engine, (transaction) => {
      logDecision(transaction, alert, verdict, by, `alert ${id}`);
      return transaction.putAlert({ ...alert, decision });
    });
  });
}

/** Closes an alert, and leaves its resource alone for a while. What still differs then is asked about again. */
export function snoozeAlert(engine: Engine, id: string, forMs: number, by: string): Promise<Snooze> {
  return retryingConflicts(engine, async () => {
    const alert = await decidable(engine, id, 'snooze', by);
    const record = await freeRecord(engine, alert.resource as ResourceKey);
    const snooze = await beginSnooze(engine, alert.stack, forMs, by);
    const status = record.drift.changes.some(isDeletion) ? 'missing' : 'drifted';
    await commit(engine, (transaction) => {
      logDecision(transaction, alert, 'snooze', by, `alert ${id}, until ${snooze.until}`);
      endAlert(
        transaction,
        { ...alert, decision: { verdict: 'snooze', by, at: timeOf(engine.clock.now()) } },
        'snoozed',
      );
      transaction.putResource(record, {
        status,
        drift: { ...record.drift, snooze, alert: undefined },
        reason: `${by} snoozed it until ${snooze.until}`,
      });
    });
    return snooze;
  });
}

/** Has what the last heal removed put back, and snoozes the resource so that it stays. `healedAt` names the heal meant. */
export async function requestUndo(
  engine: Engine,
  { stack, logicalId, forMs, healedAt }: { stack: string; logicalId: string; forMs: number; healedAt?: string },
  by: string,
): Promise<Snooze> {
  const key = { stack, logicalId, scope: (await requireStack(engine, stack)).scope };
  if ((await engine.ledger.stackAndPause(stack)).pause)
    throw new UserError(`${stack} is paused, so nothing is written. Resume it first.`);
  const snooze = await retryingConflicts(engine, async () => {
    const record = await freeRecord(engine, key);
    const { drift, operation } = record;
    if (!operation.lastWrite?.before) {
      throw new UserError(
        `${addressOf(stack, logicalId)} has no heal to undo: there was none since its last rollout or undo, or it recreated the resource.`,
      );
    }
    if (healedAt && healedAt !== operation.lastWrite.at) {
      throw new UserError(
        `${addressOf(stack, logicalId)} has been healed again since that was shown. Nothing was undone.`,
      );
    }
    const obstacle = obstacleToUndo(record, drift.changes);
    if (obstacle) throw new UserError(`${addressOf(stack, logicalId)} cannot be undone: ${obstacle}.`);
    const snooze = await beginSnooze(engine, stack, forMs, by);
    const undoing = {
      by,
      at: timeOf(engine.clock.now()),
      snooze: operation.undoing ? operation.undoing.snooze : drift.snooze,
    };
    await commit(engine, (transaction) =>
      transaction.putResource(record, { drift: { ...drift, snooze }, operation: { ...operation, undoing } }),
    );
    return snooze;
  });
  await engine.recheck([key]);
  return snooze;
}

async function decidable({ ledger, clock, limits }: Engine, id: string, verdict: Verdict, by: string): Promise<Alert> {
  const alert = await ledger.alert(episodeOf(id));
  if (!alert) throw new UserError(`There is no alert ${id}. "setpoint alerts" lists the open ones.`);
  const refusal =
    refusalOf(alert, id, verdict, clock.now()) ?? (limits.separateDuties && conflictOfDuties(alert, verdict, by));
  if (refusal) throw new UserError(`Alert ${id} ${refusal}`);
  return alert;
}

function refusalOf(alert: Alert, id: string, verdict: Verdict, now: number): string | undefined {
  const { decision, end } = alert;
  if (!end && alertId(alert) !== id) {
    return `is stale: things have changed since it was shown. It was asked again as ${alertId(alert)}.`;
  }
  if (decision) return `has been decided already: ${decision.by} said ${decision.verdict} at ${decision.at}.`;
  if (end) return `is closed (${end}).`;
  if (!isAhead(alert.expiresAt, now)) return 'has expired.';
  const possible = verdictsFor(alert);
  return possible.includes(verdict) ? undefined : `cannot be ${ENDED_BY[verdict]}. It takes ${possible.join(' or ')}.`;
}

function conflictOfDuties({ kind, requestedBy, authors }: Alert, verdict: Verdict, by: string): string | undefined {
  if (kind === 'plan')
    return verdict === 'approve' && requestedBy === by
      ? 'is about your own plan, so someone else must approve it.'
      : undefined;
  // Rejecting a heal keeps the change, just as accepting it does.
  if (verdict !== 'accept' && verdict !== 'reject') return undefined;
  if (authors.some(({ actor }) => actor === by)) return `is about your own change, so someone else must ${verdict} it.`;
  return verdict === 'accept' && authors.length === 0
    ? 'is about a change whose author is not known, so nobody can accept it. Put it in the bundle instead.'
    : undefined;
}

function logDecision(transaction: Transaction, alert: Alert, verdict: Verdict, actor: string, message: string): void {
  const { stack, address, changes, rollout } = alert;
  const about = { stack, address, ...namesIn(alert), changes, alert: alertId(alert), rollout };
  transaction.log({ ...about, kind: ENDED_BY[verdict], actor, message });
}

/** The record, once nobody is writing to its resource. */
async function freeRecord({ ledger, clock }: Engine, key: ResourceKey): Promise<ResourceRecord> {
  const record = await ledger.resource(key);
  if (!record) throw new UserError(`There is no resource ${addressOf(key.stack, key.logicalId)}.`);
  if (isLeased(record, clock.now())) throw new Conflict(resourceKey(key));
  return record;
}

async function beginSnooze(engine: Engine, stack: string, forMs: number, by: string): Promise<Snooze> {
  const until = timeOf(engine.clock.now() + forMs);
  await changeStack(engine, stack, ({ snoozesEnd = [] }) => ({ snoozesEnd: [...snoozesEnd, until] }));
  return { until, by };
}
