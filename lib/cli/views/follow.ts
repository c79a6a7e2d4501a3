import type { ControlPlane } from '../../control-plane/client.ts';
import { HistoryFeed } from '../../control-plane/history-feed.ts';
import { addressOf } from '../../model/address.ts';
import { type Alert, alertId, describeAwaited } from '../../model/alert.ts';
import { printable } from '../../model/describe.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { type EndedRollout, type Failure, sectionsOf } from '../../model/failure.ts';
import { PROGRESS } from '../../model/history.ts';
import { hasEnded, type RolloutRecord } from '../../model/records.ts';
import { type CommonOptions, indent, note, paint, type Result, say } from '../output.ts';
import { showProgress } from '../progress.ts';
import { onceStarted, requireTick, waitFor } from '../wait.ts';
import { propertyLines } from './resources.ts';

/** After this long with no progress, it says what the rollout is waiting for. */
const QUIET_MS = 15 * SECOND_MS;

/**
 * Follows a rollout to its end. If it asks about the very plan with the fingerprint `approved`, which the user has
 * agreed to, that approval is given in the user's name.
 */
export async function follow(
  plane: ControlPlane,
  id: string,
  approved: string | undefined,
  options: CommonOptions,
): Promise<Result> {
  const { ledger } = plane;
  showProgress('Waiting for the rollout to start');
  const started = await onceStarted(plane, id);

  const shown = new Set<string>();
  const feed = new HistoryFeed(ledger, started.stack, Date.parse(started.startedAt));
  const done = new Set<string>();
  const followedFrom = Date.now();
  let lookedAt = followedFrom;
  const sayOnce = (wait: string): void => {
    if (!shown.has(wait)) say(options, `  Waiting: ${printable(wait)}`);
    shown.add(wait);
  };

  const ended = await waitFor(async () => {
    const rollout = (await ledger.rollout(id)) ?? started;
    for (const entry of await feed.next()) {
      if (entry.rollout !== id || entry.address === rollout.stack || !PROGRESS.includes(entry.kind)) continue;
      const kind = paint(entry.kind === 'failed' ? 'red' : 'green', entry.kind.padEnd(9));
      const detail = paint('dim', entry.kind === 'failed' ? '' : printable(entry.message));
      say(options, `  ${kind} ${printable(entry.address)}  ${detail}`);
      done.add(entry.address);
    }
    showProgress(progressOf(rollout, done.size));
    if (rollout.status === 'queued' && rollout.reason) sayOnce(rollout.reason);
    if (rollout.status === 'applying' && Date.now() - Math.max(feed.newest, lookedAt) > QUIET_MS) {
      lookedAt = Date.now();
      for (const wait of await waitsOf(plane, rollout)) sayOnce(wait);
    }
    if (rollout.status === 'waiting')
      await approveIfAgreed(plane, rollout, ({ fingerprint }) => fingerprint === approved);
    if (hasEnded(rollout)) return rollout;
    await requireTick(plane, id, Math.max(feed.newest, followedFrom));
    return undefined;
  }, Infinity);
  return resultOf(plane, ended ?? started);
}

function progressOf({ stack, summary }: RolloutRecord, done: number): string {
  const steps = Object.values(summary ?? {}).reduce((sum, some) => sum + some, 0);
  return `Rolling out ${stack}${steps > 0 ? `: ${Math.min(done, steps)} of ${steps}` : ''}`;
}

async function waitsOf({ ledger }: ControlPlane, rollout: RolloutRecord): Promise<string[]> {
  const { stack, pause } = await ledger.stackAndPause(rollout.stack);
  if (pause) return [`the stack is paused until ${pause.until}`];
  return (stack ? await ledger.listResources(stack) : [])
    .filter(
      ({ status, operation, reason }) => status === 'applying' && operation.step?.rollout === rollout.id && reason,
    )
    .map(({ logicalId, reason }) => `${addressOf(rollout.stack, logicalId)}: ${reason}`);
}

/** Approves a waiting rollout in the user's name. Throws if it has to wait for someone else. */
export async function approveIfAgreed(
  plane: ControlPlane,
  rollout: RolloutRecord,
  isAgreed: (alert: Alert) => boolean,
): Promise<void> {
  const alert = rollout.alert ? await plane.ledger.alert(rollout.alert) : undefined;
  if (!alert || alert.decision || alert.end) return;
  const id = alertId(alert);
  const waits = `Nothing has been changed: the rollout waits on alert ${id}. See "setpoint alerts".`;
  if (!isAgreed(alert)) throw new UserError(`The plan is no longer the one that was shown. ${waits}`);
  const decided = await plane.call('decisions', 'decide', { id, verdict: 'approve' }).catch(async (error) => {
    const now = await plane.ledger.alert(alert.episode);
    if (!now?.decision && !now?.end) throw new UserError(`${messageOf(error)}\n${waits}`);
  });
  if (decided && !decided.decision)
    throw new UserError(`You have approved the plan. ${describeAwaited(decided)} ${waits}`);
}

async function resultOf({ ledger }: ControlPlane, rollout: EndedRollout): Promise<Result> {
  const { id, stack, status, reason = '', bundle, summary, errors = [], failure, warnings = [] } = rollout;
  const recorded = status === 'applied' ? (await ledger.stack(stack))?.outputs : undefined;
  const outputs = Object.fromEntries(Object.entries(recorded ?? {}).map(([name, { value }]) => [name, value]));
  const json = { status, reason, stack, rollout: id, bundle, summary, errors, failure, warnings, outputs };
  if (status === 'applied') {
    const listed = Object.keys(outputs).length > 0 ? ['', 'Outputs:', ...indent(propertyLines(outputs))] : [];
    return { json, text: [`${paint('bold', `Applied ${stack}:`)} ${reason}.`, ...listed].join('\n') };
  }
  const lines = errors.map(({ file, line, address, message }) =>
    printable(`${file ? `${file}:${line}` : (address ?? stack)}: ${message}`),
  );
  const headline =
    status === 'failed'
      ? `The rollout failed: ${reason}.`
      : `The rollout was ${status}, and changed nothing${lines.length > 0 ? ':' : `: ${reason}.`}`;
  note(printable(headline), ...(failure ? failureLines(failure) : indent(lines)));
  return { json, text: '', exitCode: 1 };
}

export function failureLines(failure: Failure): string[] {
  const section = (title: string, lines: string[]): string[] => [
    '',
    paint('bold', `${title}:`),
    ...indent(lines.map(printable)),
  ];
  return [
    ...sectionsOf(failure).flatMap(({ title, entries, leftOut }) =>
      section(title, [
        ...entries.map(({ address, message }) => `${address}: ${message}`),
        ...(leftOut > 0 ? [`and ${leftOut} more`] : []),
      ]),
    ),
    ...section('What to do next', failure.next),
  ];
}
