import { type Alert, alertId, ENDED_BY } from '../../model/alert.ts';
import { namesIn } from '../../model/origin.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import { DamagedItem } from '../../store/damaged-item.ts';
import { endAlert } from '../alerts.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { tendCapAlert } from '../reconcile/cap.ts';
import { isAboutAState, tendStateAlert } from '../reconcile/overdue.ts';

/**
 * One turn of an alert's approval flow, which then waits on `taskToken`. Every change to the alert wakes the flow for
 * another turn, and a turn does whatever is due, so a lost or repeated wake does no harm.
 */
export async function attend(engine: Engine, episode: string, taskToken: string): Promise<void> {
  const { ledger, vault } = engine;
  // The token is stored before the alert is read: a change after that read is then sure to find it.
  await vault.keepTaskToken(episode, taskToken);
  const isOpen = await retryingConflicts(engine, async () => {
    const alert = await ledger.alert(episode);
    if (alert && !alert.end) await doWhatIsDue(engine, alert);
    return alert !== undefined && !alert.end;
  });
  if (!isOpen) await endFlow(engine, episode, taskToken);
}

/** The wake that tells a flow of its alert's end can be lost, and a rollout may be waiting for that flow. */
export async function endForgottenFlows(engine: Engine, open: Alert[]): Promise<void> {
  const episodes = new Set(open.map(({ episode }) => episode));
  for (const [episode, taskToken] of await engine.vault.taskTokens()) {
    if (episodes.has(episode)) continue;
    // It may have been opened since the list was read.
    const isOver = await engine.ledger.alert(episode).then(
      (alert) => !alert || alert.end !== undefined,
      (error) => (error instanceof DamagedItem ? false : Promise.reject(error)),
    );
    if (isOver) await endFlow(engine, episode, taskToken);
  }
}

async function endFlow({ vault, workflows }: Engine, episode: string, taskToken: string): Promise<void> {
  await workflows.wake(taskToken, { open: false, restSeconds: 0 });
  await vault.dropTaskToken(episode, taskToken);
}

/** Announces, reminds, or has a decision or an expiry carried out. The tick calls this too, for what goes by the clock. */
export async function doWhatIsDue(engine: Engine, stored: Alert): Promise<void> {
  const tend = stored.kind === 'cap' ? tendCapAlert : isAboutAState(stored) ? tendStateAlert : undefined;
  const alert = tend ? await tend(engine, stored) : stored;
  if (!alert) return;
  const now = engine.clock.now();
  const { decision, resource } = alert;
  if (decision || !isAhead(alert.expiresAt, now)) {
    // A decision about drift is carried out by the same path as any other heal, which checks that it still holds.
    if (resource) return engine.recheck([resource]);
    return commit(engine, (transaction) =>
      endAlert(transaction, alert, decision ? ENDED_BY[decision.verdict] : 'expired'),
    );
  }
  const isNew = alert.announced !== alert.revision;
  if (!isNew && (!alert.remindAt || isAhead(alert.remindAt, now))) return;
  const { stack, address, reason: message, authors, changes } = alert;
  const told = { ...alert, announced: alert.revision, remindAt: isNew ? alert.remindAt : undefined };
  const kind = isNew ? 'asked' : 'reminder';
  const notice = { id: `${alertId(alert)}-${kind}`, time: timeOf(now), stack, address, message, changes };
  await commit(engine, (transaction) => {
    transaction.putAlert(told);
    transaction.notify({
      ...notice,
      ...namesIn(alert),
      kind,
      actor: authors[0]?.actor ?? alert.requestedBy ?? null,
      alert,
    });
  });
}
