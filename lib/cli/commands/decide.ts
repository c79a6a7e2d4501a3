import { describeAccepted } from '../../control-plane/accepted.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { OWN_STACK } from '../../model/address.ts';
import { type Alert, alertId, describeAwaited, ENDED_BY, type Verdict, verdictsFor } from '../../model/alert.ts';
import { isFindingId } from '../../model/compliance.ts';
import { describeAlert, printable } from '../../model/describe.ts';
import { differencesOf } from '../../model/differences.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { namesIn } from '../../model/origin.ts';
import { type CommonOptions, type Result, say } from '../output.ts';
import { controlPlane, matchingStacks } from '../stacks.ts';
import { follow } from '../views/follow.ts';
import { waitFor } from '../wait.ts';
import { type AcceptOptions, acceptFinding } from './findings.ts';

const OUTCOME_WITHIN_MS = MINUTE_MS;

function alertJson(alert: Alert): object {
  const { kind, stack, address, authors, changes, steps, reason, effect, rollout, askedAt, expiresAt } = alert;
  const actor = authors[0]?.actor ?? alert.requestedBy ?? null;
  return {
    id: alertId(alert),
    kind,
    stack,
    address,
    ...namesIn(alert),
    actor,
    authors,
    changes: steps ?? differencesOf(changes),
    reason,
    rivals: alert.rivals,
    effect,
    decisions: verdictsFor(alert),
    approvers: alert.approvers?.map((one) => ({ ...one, approvedBy: alert.approvedFor?.[one.stack] ?? null })),
    rollout,
    askedAt,
    expiresAt,
  };
}

export async function alerts(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const named = name === undefined ? undefined : (await matchingStacks(plane, name)).map(({ stack }) => stack);
  const undecided = (await plane.ledger.openAlerts()).filter(
    ({ decision, stack }) => !decision && (named ? named.includes(stack) : stack !== OWN_STACK),
  );
  return {
    json: { alerts: undecided.map(alertJson) },
    text: undecided.map((alert) => describeAlert(alert).join('\n')).join('\n\n') || 'No open alerts.',
  };
}

type DecideOptions = CommonOptions & { only?: number[] };

async function decide(id: string, verdict: Exclude<Verdict, 'snooze'>, options: DecideOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const decided = await plane.call('decisions', 'decide', { id, verdict, only: options.only });
  const { address, rollout, decision } = decided;
  const only = decision?.only;
  const said = `You have ${ENDED_BY[verdict]} ${only ? `number ${only.join(' and ')} of ` : ''}${id}.`;
  const result = (outcome: string, ...lines: string[]): Result => ({
    json: { id, verdict, only, address, by: decision?.by, outcome },
    text: [`${said} ${lines[0]}`, ...lines.slice(1)].join('\n'),
  });
  if (!decision) return result('pending', describeAwaited(decided));
  if (verdict === 'approve' && (await plane.ledger.stackAndPause(decided.stack)).pause) {
    return result('pending', 'The stack is paused, so this is carried out on resume.');
  }
  if (verdict === 'approve' && rollout) {
    say(options, said);
    const followed = await follow(plane, rollout, undefined, options);
    return {
      ...followed,
      json: { id, verdict, address, by: decision.by, outcome: 'approved', rollout: followed.json },
    };
  }

  const after = await outcomeOf(plane, decided);
  if (!after) return result('pending', `It is still being carried out: see "setpoint history ${address}".`);
  if (!after.end) {
    const cause = after.kind === 'failure' ? 'did not work' : 'was stale, so nothing was done';
    throw new UserError([`The decision on ${id} ${cause}. Setpoint asks again:`, ...describeAlert(after)].join('\n'));
  }
  const rest = only ? await askedAgain(plane, after) : [];
  if (after.end === 'accepted') return result(after.end, ...describeAccepted(after), ...rest);
  if (after.end === 'approved') return result(after.end, `Setpoint has acted on ${address}.`, ...rest);
  return result(after.end, after.end === 'rejected' ? `${address} stays as it is.` : 'There was nothing left to do.');
}

/** The alert once it has ended, or has been asked again. */
const outcomeOf = ({ ledger }: ControlPlane, { episode, revision }: Alert): Promise<Alert | undefined> =>
  waitFor(async () => {
    const alert = await ledger.alert(episode);
    return alert?.end || alert?.revision !== revision ? alert : undefined;
  }, OUTCOME_WITHIN_MS);

const ASKED_AGAIN_WITHIN_MS = 10 * SECOND_MS;

/** The alert about what a decision in part has left open. Its numbers start at 1 again, so it is shown in full. */
async function askedAgain({ ledger }: ControlPlane, { address, kind }: Alert): Promise<string[]> {
  const isNext = (alert: Alert): boolean =>
    alert.address === address && (alert.resource !== undefined || alert.kind === kind);
  const next = await waitFor(async () => (await ledger.openAlerts()).find(isNext), ASKED_AGAIN_WITHIN_MS);
  return next ? ['', 'The rest still waits:', ...describeAlert(next)] : ['"setpoint alerts" lists what still waits.'];
}

export const approve = (id: string, options: DecideOptions): Promise<Result> => decide(id, 'approve', options);

export const reject = (id: string, options: CommonOptions): Promise<Result> => decide(id, 'reject', options);

export async function accept(id: string, options: AcceptOptions): Promise<Result> {
  if (isFindingId(id)) return acceptFinding(id, options);
  if ((options.reason ?? options.until) !== undefined)
    throw new UserError(
      printable(`--reason and --until are for a finding, whose id has 24 hex digits. ${id} is not one.`),
    );
  return decide(id, 'accept', options);
}

export async function snooze(id: string, options: CommonOptions & { for?: number }): Promise<Result> {
  const { until, by } = await (await controlPlane(options)).call('decisions', 'snooze', {
    id,
    forMs: options.for ?? HOUR_MS,
  });
  return {
    json: { id, until, by },
    text: `Snoozed until ${until}. All else of the resource stays guarded. If it still differs then, Setpoint asks again.`,
  };
}
