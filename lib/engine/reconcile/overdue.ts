import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import type { Alert, Question } from '../../model/alert.ts';
import { authorsOf, credited } from '../../model/attribution.ts';
import { count } from '../../model/describe.ts';
import { digestOf } from '../../model/json.ts';
import type { Step } from '../../model/plan.ts';
import { isAhead, type StackRecord } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { alertFor, endAlert, MAX_STEPS_SHOWN, someOf, storeAlert } from '../alerts.ts';
import { commit, nudge, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';

// An apply whose state never arrives is one matter, however many resources it has changed. Each notes that in its own
// record, and one alert for the stack gathers them.

export const isAboutAState = ({ kind, resource }: Alert): boolean => kind === 'behind' && !resource;

function adviceFor({ follows }: StackRecord): string {
  if (!follows) return 'Import the state, and apply the bundle';
  if (follows.trouble) return `The last one could not be followed: ${follows.trouble}`;
  return `See whether the apply has ended, and has written ${follows.id}`;
}

function stepFor(record: ResourceRecord): Step {
  const { stack, logicalId, type, drift } = record;
  // Nothing is written, so no harm can come of it.
  const changes = credited(drift.changes, drift.traces).map(({ harm: _, ...change }) => change);
  return { address: addressOf(stack, logicalId), type, action: 'none', changes, ...namesOfRecord(record, changes) };
}

function questionAbout(stack: StackRecord, overdue: ResourceRecord[]): Question {
  const members = Object.fromEntries(overdue.map(({ logicalId, drift }) => [logicalId, drift.overdue ?? '']));
  const authors = overdue.flatMap(({ drift }) => authorsOf(drift.changes, drift.traces ?? []).authors);
  return {
    kind: 'behind',
    stack: stack.stack,
    address: stack.stack,
    reason: `a deployer has changed ${count(overdue.length, 'resource')}, and no state with those changes has arrived. ${adviceFor(stack)}`,
    fingerprint: digestOf(members),
    members,
    authors: someOf(authors),
    changes: [],
    steps: overdue.slice(0, MAX_STEPS_SHOWN).map(stepFor),
  };
}

/** Makes sure that the stack's alert hears of this resource, unless a person has turned just this down. */
export function askAboutState(engine: Engine, record: ResourceRecord): Promise<void> {
  return retryingConflicts(engine, async () => {
    const stack = await engine.ledger.stack(record.stack);
    if (!stack) return;
    const last = stack.stateAlert ? await engine.ledger.alert(stack.stateAlert) : undefined;
    const isListed = last?.members?.[record.logicalId] === record.drift.overdue;
    if (last && !last.end) return isListed ? undefined : nudge(engine, last);
    if (!record.drift.overdue || (isListed && last?.end !== 'resolved')) return;
    const others = (await engine.ledger.listResources(stack)).filter(({ drift }) => drift.overdue);
    const alert = alertFor(questionAbout(stack, others), undefined, stack.settings, engine.clock.now());
    await commit(engine, (transaction) => {
      storeAlert(transaction, alert, undefined);
      transaction.putStack({ ...stack, stateAlert: alert.episode });
    });
  });
}

/** A rollout may have brought the state that the alert is about. */
export async function reviewStateAlert(engine: Engine, episode: string | undefined): Promise<void> {
  const alert = episode ? await engine.ledger.alert(episode) : undefined;
  if (alert && !alert.end) await nudge(engine, alert);
}

/** Brings the alert in line with the records. Returns it if it is still open. */
export async function tendStateAlert(engine: Engine, alert: Alert): Promise<Alert | undefined> {
  const now = engine.clock.now();
  if (alert.decision || !isAhead(alert.expiresAt, now)) return alert;
  const stack = await engine.ledger.stack(alert.stack);
  const overdue = stack ? (await engine.ledger.listResources(stack)).filter(({ drift }) => drift.overdue) : [];
  if (!stack || overdue.length === 0) {
    await commit(engine, (transaction) => endAlert(transaction, alert, 'resolved'));
    return undefined;
  }
  const revised = alertFor(questionAbout(stack, overdue), alert, stack.settings, now);
  return revised === alert ? alert : commit(engine, (transaction) => transaction.putAlert(revised));
}
