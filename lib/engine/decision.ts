import { type Alert, alertId, episodeOf, type Verdict } from '../model/alert.ts';
import { UserError } from '../model/errors.ts';
import { isAhead, timeOf } from '../model/records.ts';
import { commit, retryingConflicts } from './commit.ts';
import type { Engine } from './engine.ts';

/** Records a person's decision, which the alert's flow then carries out. Of two at once, one wins. */
export function decideAlert(engine: Engine, id: string, verdict: Verdict, by: string): Promise<Alert> {
  return retryingConflicts(engine, async () => {
    const now = engine.clock.now();
    const alert = await engine.ledger.alert(episodeOf(id));
    if (!alert) throw new UserError(`There is no alert ${id}. "setpoint alerts" lists the open ones.`);
    const refusal = refusalOf(alert, id, verdict, now);
    if (refusal) throw new UserError(`Alert ${id} ${refusal}`);
    return commit(engine, (transaction) => {
      const { stack, address, changes, rollout } = alert;
      const kind = verdict === 'approve' ? 'approved' : 'rejected';
      transaction.log({ stack, address, kind, actor: by, message: `alert ${id}`, changes, alert: id, rollout });
      return transaction.putAlert({ ...alert, decision: { verdict, by, at: timeOf(now) } });
    });
  });
}

function refusalOf(alert: Alert, id: string, verdict: Verdict, now: number): string | undefined {
  const { decision, end } = alert;
  if (!end && alertId(alert) !== id) {
    return `is stale: things have changed since it was shown. It was asked again as ${alertId(alert)}.`;
  }
  if (decision) return `has been decided already: ${decision.by} said ${decision.verdict} at ${decision.at}.`;
  if (end) return `is closed (${end}).`;
  if (!isAhead(alert.expiresAt, now)) return 'has expired.';
  return verdict === 'approve' && !alert.effect
    ? 'cannot be approved: Setpoint never creates a guarded resource.'
    : undefined;
}
