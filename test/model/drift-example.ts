import type { ChangeEvent } from '../../lib/model/attribution.ts';
import { trace } from '../../lib/model/attribution.ts';
import type { Situation } from '../../lib/model/brakes.ts';
import type { Change } from '../../lib/model/change.ts';
import type { StackSettings } from '../../lib/model/definition.ts';
import { aRecord } from '../support/records.ts';

export const RUNS = { seed: 1, numRuns: 200 };

export const NOW = Date.parse('2026-03-01T12:00:00Z');
export const MINUTE = 60_000;
export const ago = (ms: number) => new Date(NOW - ms).toISOString();

export const arnOf = (name: string) => `arn:aws:iam::111122223333:user/${name}`;

export const SIZE: Change = { path: ['Size'], desired: 60, actual: 5 };
export const NOTE: Change = { path: ['Note'], desired: 'declared', actual: 'by hand' };

export const RESOURCE = { type: 'AWS::SQS::Queue', logicalId: 'Orders', tags: { tier: 'critical' } };

export const policyOf = (rules: object[] = [], fallback = 'heal') =>
  ({ default: fallback, rules, limits: { resource: 3, stack: 25 } }) as StackSettings['drift'];

export const settingsOf = (drift = policyOf(), rest = {}): StackSettings => ({
  mode: 'manage',
  drift,
  deployers: [],
  alerts: { remindAfterMs: 240 * MINUTE, expireAfterMs: 4320 * MINUTE },
  sweepEveryMs: 60 * MINUTE,
  ...rest,
});

/** A call that names these values, and can have changed any property unless some are given. */
export function event(name: string, call: string, values: unknown[], rest = {}): ChangeEvent {
  const { properties, time = ago(0), via } = rest as { properties?: string[]; time?: string; via?: string };
  const author = { actor: arnOf(name), call, time, via };
  return { eventId: `${name}-${call}-${time}`, author, properties, values: values.map(String) };
}

/** By default one change by an unknown author, in a stack that heals. */
export function situation({ changes = [SIZE], events = [], record = {}, ...rest } = {}): Situation {
  return {
    settings: settingsOf(),
    resource: RESOURCE,
    changes,
    traces: trace(changes, [], events),
    inherited: [],
    declined: [],
    behind: [],
    known: [],
    accessOf: () => 'none',
    now: NOW,
    record: aRecord({ logicalId: 'Orders', declared: { properties: { Size: 60 } }, ...record }),
    cap: { isReached: false },
    hasNews: events.length > 0,
    settlesInMs: MINUTE,
    ...rest,
  };
}
