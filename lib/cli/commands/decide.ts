import type { ControlPlane } from '../../control-plane/client.ts';
import { type Alert, alertId, type Verdict } from '../../model/alert.ts';
import { describeAlert } from '../../model/describe.ts';
import { HOUR_MS, MINUTE_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { follow } from '../follow.ts';
import { type CommonOptions, type Result, say } from '../output.ts';
import { controlPlane, oneStack } from '../stacks.ts';
import { waitFor } from '../wait.ts';

const OUTCOME_WITHIN_MS = MINUTE_MS;

function alertJson(alert: Alert): object {
  const { kind, stack, address, authors, changes, steps, reason, effect, rollout, askedAt, expiresAt } = alert;
  const actor = authors[0]?.actor ?? null;
  return {
    id: alertId(alert),
    kind,
    stack,
    address,
    actor,
    authors,
    changes: steps ?? changes,
    reason,
    effect,
    rollout,
    askedAt,
    expiresAt,
  };
}

export async function alerts(options: CommonOptions): Promise<Result> {
  const { ledger } = await controlPlane(options);
  const undecided = (await ledger.openAlerts()).filter(({ decision }) => !decision);
  return {
    json: { alerts: undecided.map(alertJson) },
    text: undecided.map((alert) => describeAlert(alert).join('\n')).join('\n\n') || 'No open alerts.',
  };
}

async function decide(id: string, verdict: Verdict, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const decided = await plane.call('decisions', 'decide', { id, verdict });
  const { address, rollout } = decided;
  const said = `${verdict === 'approve' ? 'Approved' : 'Rejected'} ${id}`;
  const json = { id, verdict, address, by: decided.decision?.by };
  if (verdict === 'approve' && (await plane.ledger.stackAndPause(decided.stack)).pause) {
    return {
      json: { ...json, outcome: 'pending' },
      text: `${said}. The stack is paused, so this is carried out on resume.`,
    };
  }
  if (verdict === 'approve' && rollout) {
    say(options, `${said}.`);
    const followed = await follow(plane, rollout, undefined, options);
    return { ...followed, json: { ...json, outcome: 'approved', rollout: followed.json } };
  }

  const after = await outcomeOf(plane, decided);
  if (after && !after.end) {
    const cause = after.kind === 'failure' ? 'did not work' : 'was stale, so nothing was done';
    throw new UserError([`The decision on ${id} ${cause}. Setpoint asks again:`, ...describeAlert(after)].join('\n'));
  }
  const outcomes: Record<string, string> = {
    approved: `Setpoint has acted on ${address}.`,
    rejected: `${address} stays as it is.`,
    pending: `It is still being carried out: see "setpoint history ${address}".`,
  };
  const outcome = after?.end ?? 'pending';
  return { json: { ...json, outcome }, text: `${said}. ${outcomes[outcome] ?? 'There was nothing left to do.'}` };
}

/** The alert once it has ended, or has been asked again. */
const outcomeOf = ({ ledger }: ControlPlane, { episode, revision }: Alert): Promise<Alert | undefined> =>
  waitFor(async () => {
    const alert = await ledger.alert(episode);
    return alert?.end || alert?.revision !== revision ? alert : undefined;
  }, OUTCOME_WITHIN_MS);

export const approve = (id: string, options: CommonOptions): Promise<Result> => decide(id, 'approve', options);

export const reject = (id: string, options: CommonOptions): Promise<Result> => decide(id, 'reject', options);

export async function pause(
  name: string | undefined,
  options: CommonOptions & { for?: number; reason?: string },
): Promise<Result> {
  const plane = await controlPlane(options);
  const stack = name === undefined ? undefined : (await oneStack(plane, name)).stack;
  const paused = await plane.call('decisions', 'pause', {
    stack,
    forMs: options.for ?? HOUR_MS,
    reason: options.reason,
  });
  const text = `Paused ${stack ?? 'every stack'} until ${paused.until}. Setpoint keeps watching, and writes nothing.`;
  return { json: { stack: stack ?? null, ...paused }, text };
}

export async function resume(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const stack = name === undefined ? undefined : (await oneStack(plane, name)).stack;
  await plane.call('decisions', 'resume', { stack });
  const stacks = stack ? [stack] : (await plane.ledger.stacks()).map((record) => record.stack);
  const pauses = await Promise.all(stacks.map((other) => plane.ledger.stackAndPause(other)));
  const stillPaused = stacks.filter((_, index) => pauses[index]?.pause);
  const remedy = stack ? 'a pause of every stack: "setpoint resume" ends it' : 'a pause of its own: resume it by name';
  const lines = [
    `Resumed ${stack ?? 'Setpoint'}. A sweep now handles what drifted meanwhile.`,
    ...stillPaused.map((other) => `${other} is still under ${remedy}.`),
  ];
  return { json: { stack: stack ?? null, stillPaused }, text: lines.join('\n') };
}
