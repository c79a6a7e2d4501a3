import { accessIn } from '../../drivers/grants-access.ts';
import { addressOf } from '../../model/address.ts';
import type { Alert, Verdict } from '../../model/alert.ts';
import {
  alertId,
  awaitedFor,
  choicesIn,
  decidedIn,
  ENDED_BY,
  episodeOf,
  verdictsFor,
  whyNotInPart,
} from '../../model/alert.ts';
import { afterTruce } from '../../model/brakes.ts';
import type { Change } from '../../model/change.ts';
import { isDeletion } from '../../model/decide.ts';
import { differencesOf, digestsOf } from '../../model/differences.ts';
import { UserError } from '../../model/errors.ts';
import { type Cover, coversOf, describeCovers, endAfter, type Hold } from '../../model/holds.ts';
import { namesIn } from '../../model/origin.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { ResourceKey } from '../../model/resource-record.ts';
import { type Caller, may } from '../../model/teams.ts';
import type { Transaction } from '../../store/transaction.ts';
import { endAlert } from '../alerts.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { obstacleToUndo } from '../reconcile/undo.ts';
import { commitHold, keyOf, whenFree } from './holds.ts';

/**
 * Records a person's decision, which the alert's flow then carries out. Of two at once, one wins. With `numbers` it is about
 * only those differences, and the others are asked about again.
 */
export function decideAlert(
  engine: Engine,
  id: string,
  verdict: Exclude<Verdict, 'snooze'>,
  caller: Caller,
  numbers?: number[],
): Promise<Alert> {
  const by = caller.actor;
  return retryingConflicts(engine, async () => {
    const alert = requireOpen(engine, await requireAlert(engine, id), id, verdict);
    const picked = numbers && [...new Set(numbers)].sort((a, b) => a - b);
    const refusal = picked && whyNotInPart(alert, verdict, picked);
    if (refusal) throw new UserError(`Alert ${id} ${refusal}`);
    // A cap can be about more resources than it lists.
    const all = alert.members ? Object.keys(alert.members).length : choicesIn(alert);
    const only = picked?.length === all ? undefined : picked;
    const decided = { ...alert, decision: { verdict, by, at: timeOf(engine.clock.now()), only } };
    const conflict = engine.limits.separateDuties && conflictOfDuties(decided, verdict, by);
    if (conflict) throw new UserError(`Alert ${id} ${conflict}`);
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
    return commit(engine, (transaction) => {
      logDecision(transaction, decided, verdict, by, `alert ${id}${only ? `, only ${only.join(', ')}` : ''}`);
      return transaction.putAlert(decided);
    });
  });
}

type Lasting = Pick<Hold, 'until' | 'by'>;

/** Closes an alert, and holds what it has shown for a while. What still differs then is asked about again. */
export async function snoozeAlert(engine: Engine, id: string, forMs: number, by: string): Promise<Lasting> {
  const first = await requireAlert(engine, id);
  const { resource } = requireOpen(engine, first, alertId(first), 'snooze');
  const since = timeOf(engine.clock.now());
  const until = endAfter(forMs, engine.clock.now());
  await whenFree(engine, resource as ResourceKey, async (record) => {
    const alert = await requireAlert(engine, id);
    const covers = coversOf(alert.changes, accessIn(record.type), alert.kind === 'fight');
    requireOpen(engine, alert, hasShown(alert, id, covers) ? alertId(alert) : id, 'snooze');
    const hold: Hold = { kind: 'snooze', covers, by, since, until };
    await commitHold(engine, record, hold, (transaction) => {
      logDecision(transaction, alert, 'snooze', by, `alert ${id}: ${describeCovers(hold)} is held until ${until}`);
      endAlert(transaction, { ...alert, decision: { verdict: 'snooze', by, at: since, until } }, 'snoozed');
      transaction.putResource(record, {
        status: record.drift.changes.some(isDeletion) ? 'missing' : 'drifted',
        reason: `${by} snoozed it until ${until}`,
        drift: { ...record.drift, alert: undefined },
        holds: [...(record.holds ?? []), hold],
        operation: alert.kind === 'fight' ? afterTruce(record.operation) : record.operation,
      });
    });
  });
  // The record still has the rulings of the alert.
  await engine.recheck([resource as ResourceKey]);
  return { until, by };
}

/** A rival can move a value faster than a person can type. Where any value is held, an earlier revision has shown enough. */
function hasShown({ revision, samePathsSince = revision }: Alert, id: string, covers: Cover[]): boolean {
  const named = id === episodeOf(id) ? 1 : Number(id.slice(episodeOf(id).length + 1));
  return samePathsSince <= named && named <= revision && covers.every(({ digests }) => !digests);
}

/** Has what the last heal removed put back, and then held. `healedAt` names the heal meant, and `only` some of its differences. */
export async function requestUndo(
  engine: Engine,
  request: { stack: string; logicalId: string; forMs: number; reason?: string; only?: number[]; healedAt?: string },
  by: string,
): Promise<Lasting> {
  const { stack, logicalId, forMs, reason, healedAt } = request;
  const [key, address] = [await keyOf(engine, request), addressOf(stack, logicalId)];
  if ((await engine.ledger.stackAndPause(stack)).pause)
    throw new UserError(`${stack} is paused, so nothing is written. Resume it first.`);
  const undoing = { by, reason, at: timeOf(engine.clock.now()), until: endAfter(forMs, engine.clock.now()) };
  await whenFree(engine, key, async (record) => {
    const { drift, operation } = record;
    if (!operation.lastWrite?.before) {
      throw new UserError(
        `${address} has no heal to undo: there was none since its last rollout or undo, or it recreated the resource.`,
      );
    }
    if (healedAt && healedAt !== operation.lastWrite.at) {
      throw new UserError(`${address} has been healed again since that was shown. Nothing was undone.`);
    }
    const obstacle = obstacleToUndo(record, drift.changes);
    if (obstacle) throw new UserError(`${address} cannot be undone: ${obstacle}.`);
    const differences = differencesOf(operation.lastWrite.changes);
    const only = request.only?.flatMap((number) => {
      const difference = differences[number - 1];
      if (difference) return digestsOf(difference);
      throw new UserError(`The last heal of ${address} has no number ${number}: its last is ${differences.length}.`);
    });
    await commitHold(engine, record, { since: undoing.at, until: undoing.until }, (transaction) =>
      transaction.putResource(record, { operation: { ...operation, undoing: { ...undoing, only } } }),
    );
  });
  await engine.recheck([key]);
  return { until: undoing.until, by };
}

async function requireAlert({ ledger }: Engine, id: string): Promise<Alert> {
  const alert = await ledger.alert(episodeOf(id));
  if (!alert) throw new UserError(`There is no alert ${id}. "setpoint alerts" lists the open ones.`);
  return alert;
}

function requireOpen({ clock }: Engine, alert: Alert, id: string, verdict: Verdict): Alert {
  const refusal = refusalOf(alert, id, verdict, clock.now());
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

function conflictOfDuties(alert: Alert, verdict: Verdict, by: string): string | undefined {
  const { kind, requestedBy, decision } = alert;
  if (kind === 'plan')
    return verdict === 'approve' && requestedBy === by
      ? 'is about your own plan, so someone else must approve it.'
      : undefined;
  // Rejecting a heal keeps the change, just as accepting it does.
  if (verdict !== 'accept' && verdict !== 'reject') return undefined;
  const all = alert.authors.map(({ actor }) => actor);
  const authors = decision?.only ? decidedIn(alert).flatMap(({ actors = [] }) => actors) : all;
  if (authors.includes(by)) return `is about your own change, so someone else must ${verdict} it.`;
  // A change of one's own whose event is late must not pass beside someone else's.
  const isNamed = ({ actors }: Change): boolean => actors !== undefined;
  const isUnknown = authors.length === 0 || (alert.changes.some(isNamed) && !decidedIn(alert).every(isNamed));
  return verdict === 'accept' && isUnknown
    ? 'is about a change whose author is not known, so nobody can accept it. Put it in the bundle instead.'
    : undefined;
}

function logDecision(transaction: Transaction, alert: Alert, verdict: Verdict, actor: string, message: string): void {
  const { stack, address, rollout } = alert;
  const about = { stack, address, ...namesIn(alert), changes: decidedIn(alert), alert: alertId(alert), rollout };
  transaction.log({ ...about, kind: ENDED_BY[verdict], actor, message });
}
