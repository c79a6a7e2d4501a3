import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import { type Alert, ENDED_BY, isDecidedFor, type Question } from '../../model/alert.ts';
import { credited, creditedWith } from '../../model/attribution.ts';
import { count } from '../../model/describe.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { digestOf } from '../../model/json.ts';
import type { Step } from '../../model/plan.ts';
import { type HealBudget, isAhead, type StackRecord, timeOf } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { alertFor, endAlert, MAX_STEPS_SHOWN, someOf, storeAlert } from '../alerts.ts';
import { commit, nudge, retryingConflicts } from '../commit.ts';
import type { Engine, Reader } from '../engine.ts';

// Past its cap a stack heals nothing more unasked. Each resource that is held back notes its difference in its own
// record, and one alert gathers them all.

/** How long the resources get to carry out a decision before they are told of it again. */
const FORWARD_AGAIN_MS = 2 * MINUTE_MS;

export async function capAlert({ ledger }: Reader, budget: HealBudget): Promise<Alert | undefined> {
  const alert = budget.alert ? await ledger.alert(budget.alert) : undefined;
  return alert?.end ? undefined : alert;
}

function questionAbout({ stack, settings }: StackRecord, held: ResourceRecord[]): Question {
  const members = Object.fromEntries(held.map(({ logicalId, drift }) => [logicalId, drift.capped ?? '']));
  const authors = held.flatMap(({ drift }) => creditedWith(drift.changes, drift.traces));
  const stepFor = (record: ResourceRecord): Step => {
    const { logicalId, type, drift } = record;
    const healable = drift.changes.filter((_, index) => drift.rulings?.[index]?.action === 'heal');
    const changes = credited(healable, drift.traces);
    return { address: addressOf(stack, logicalId), type, action: 'change', changes, ...namesOfRecord(record, changes) };
  };
  return {
    kind: 'cap',
    stack,
    address: stack,
    reason: `the stack has had its ${settings.drift.limits.stack} heals in 10 minutes, and more has drifted`,
    effect: `Heals ${count(held.length, 'resource')}, each only if it is still as it was when this was asked.`,
    fingerprint: digestOf(members),
    members,
    authors: someOf(authors),
    changes: [],
    steps: held.slice(0, MAX_STEPS_SHOWN).map(stepFor),
  };
}

/** Makes sure that the stack's cap alert is open, and that it hears of these resources. */
export function askBeyondCap(engine: Engine, stack: StackRecord, held: ResourceRecord[]): Promise<void> {
  return retryingConflicts(engine, async () => {
    const budget = await engine.ledger.budget(stack.stack);
    const open = await capAlert(engine, budget);
    if (open) {
      const isListed = held.every(({ logicalId, drift }) => open.members?.[logicalId] === drift.capped);
      return isListed ? undefined : nudge(engine, open);
    }
    const alert = alertFor(questionAbout(stack, held), undefined, stack.settings, engine.clock.now());
    await commit(engine, (transaction) => {
      storeAlert(transaction, alert, undefined);
      transaction.putBudget({ ...budget, alert: alert.episode });
    });
  });
}

/** Tells the cap alert that a resource is no longer held back. */
export async function leaveCap(engine: Engine, stack: string): Promise<void> {
  const open = await capAlert(engine, await engine.ledger.budget(stack));
  if (open) await nudge(engine, open);
}

/** Brings a cap alert in line with the records, and has a decision on it carried out. Returns it if it still waits. */
export async function tendCapAlert(engine: Engine, alert: Alert): Promise<Alert | undefined> {
  const now = engine.clock.now();
  const { stack, pause } = await engine.ledger.stackAndPause(alert.stack);
  const heldNow = async (): Promise<ResourceRecord[]> =>
    stack ? (await engine.ledger.listResources(stack)).filter(({ drift }) => drift.capped) : [];
  const held = await heldNow();
  const isAnswered = alert.decision !== undefined || !isAhead(alert.expiresAt, now);
  const covered = held.filter(
    ({ logicalId, drift }) =>
      alert.members?.[logicalId] === drift.capped && isDecidedFor(alert, addressOf(alert.stack, logicalId)),
  );

  if (isAnswered && covered.length > 0) {
    const isUnderWay = isAhead(alert.forwardedUntil, now) || (pause && alert.decision?.verdict === 'approve');
    if (isUnderWay) return undefined;
    await engine.recheck(covered);
    await commit(engine, (transaction) =>
      transaction.putAlert({ ...alert, forwardedUntil: timeOf(now + FORWARD_AGAIN_MS) }),
    );
    return undefined;
  }
  if (!stack || isAnswered || held.length === 0) {
    const end = alert.decision ? ENDED_BY[alert.decision.verdict] : isAnswered ? 'expired' : 'resolved';
    await commit(engine, (transaction) => endAlert(transaction, alert, end));
    // Read again, for those that were held back just now and found this alert still open.
    const rest = await heldNow();
    if (stack && rest.length > 0) await askBeyondCap(engine, stack, rest);
    return undefined;
  }
  const question = questionAbout(stack, held);
  if (question.fingerprint === alert.fingerprint) return alert;
  return commit(engine, (transaction) => transaction.putAlert(alertFor(question, alert, stack.settings, now)));
}
