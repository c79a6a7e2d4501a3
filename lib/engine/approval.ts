import type { Alert } from '../model/alert.ts';

import { isAhead } from '../model/records.ts';
import { endAlert } from './alerts.ts';
import { commit, retryingConflicts } from './commit.ts';
import type { Engine } from './engine.ts';

/** Whether an open alert's flow has something to do. */
export const needsAttention = (alert: Alert, now: number): boolean =>
  alert.announced !== alert.revision || alert.decision !== undefined || !isAhead(alert.expiresAt, now);

/**
 * One turn of an alert's approval flow, which then waits on `taskToken`. Every change to the alert wakes the flow for
 * another turn, and a turn does whatever is due, so a lost or repeated wake does no harm.
 */
export async function attend(engine: Engine, episode: string, taskToken: string): Promise<void> {
  const { ledger, vault, workflows } = engine;
  // The token is stored before the alert is read: a change after that read is then sure to find it.
  await vault.keepTaskToken(episode, taskToken);
  const isOpen = await retryingConflicts(engine, async () => {
    const alert = await ledger.alert(episode);
    if (alert && !alert.end) await doWhatIsDue(engine, alert);
    return alert !== undefined && !alert.end;
  });
  if (isOpen) return;
  await workflows.wake(taskToken, { open: false, restSeconds: 0 });
  await vault.keepTaskToken(episode, undefined);
}

async function doWhatIsDue(engine: Engine, alert: Alert): Promise<void> {
  const { decision, resource } = alert;
  if (decision || !isAhead(alert.expiresAt, engine.clock.now())) {
    // A decision about drift is carried out by the same path as any other heal, which checks that it still holds.
    if (resource) return engine.recheck([resource]);
    const end = decision ? (decision.verdict === 'approve' ? 'approved' : 'rejected') : 'expired';
    return commit(engine, (transaction) => endAlert(transaction, alert, end));
  }
  if (alert.announced === alert.revision) return;
  await commit(engine, (transaction) => transaction.putAlert({ ...alert, announced: alert.revision }));
}
