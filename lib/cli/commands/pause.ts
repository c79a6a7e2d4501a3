import type { ControlPlane } from '../../control-plane/client.ts';
import { printable } from '../../model/describe.ts';
import { HOUR_MS } from '../../model/duration.ts';
import { describePaused, describeResumed } from '../../model/pause.ts';
import type { CommonOptions, Result } from '../output.ts';
import { controlPlane, fullName, oneStack } from '../stacks.ts';

/** A pause outlives a stack that is forgotten or destroyed. */
async function stackOf(plane: ControlPlane, name: string | undefined): Promise<string | undefined> {
  if (name === undefined) return undefined;
  const { stack, remains } = await plane.ledger.stackAndPause(fullName(name));
  return stack || remains?.pause ? fullName(name) : (await oneStack(plane, name)).stack;
}

export async function pause(
  name: string | undefined,
  options: CommonOptions & { for?: number; reason?: string; shorten?: boolean },
): Promise<Result> {
  const plane = await controlPlane(options);
  const stack = await stackOf(plane, name);
  const request = { stack, forMs: options.for ?? HOUR_MS, reason: options.reason, shorten: options.shorten };
  const paused = await plane.call('decisions', 'pause', request);
  return { json: { stack: stack ?? null, ...paused }, text: describePaused(stack, paused).map(printable).join('\n') };
}

export async function resume(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const stack = await stackOf(plane, name);
  const resumed = await plane.call('decisions', 'resume', { stack });
  const stillPaused = resumed.remaining.map((other) => stack ?? other.stack);
  return {
    json: { stack: stack ?? null, ...resumed, stillPaused },
    text: describeResumed(stack, resumed).map(printable).join('\n'),
  };
}
