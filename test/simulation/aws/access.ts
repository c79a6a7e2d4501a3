import type { Aws } from '../../../lib/aws/session.ts';
import type { Clock } from '../../../lib/model/clock.ts';
import type { Account } from './account.ts';

export const SCOPE = { partition: 'aws', account: '111122223333', region: 'us-east-1' };

export interface Call {
  name: string;
  isWrite?: boolean;
  /** It goes to a watched resource, not to one of Setpoint's own. */
  onResource?: boolean;
  /** The resource has been written so recently that a read may not show it. */
  canLag?: boolean;
}

/** Whoever makes calls. It decides when each arrives, and whether it fails. */
export interface Caller {
  name: string;
  clock: Clock;
  call<Result>(call: Call, effect: (isStale: boolean) => Result): Promise<Result>;
}

/** What the engine is handed as its access to AWS. */
export interface Access extends Aws {
  caller: Caller;
  resources: Account;
  /** What stands in for the SDK's clients, by the name of their class. */
  clients?: Record<string, object>;
}

/** Someone whose calls arrive at once, and never fail for a fault. */
export const directCaller = (name: string, clock: Clock): Caller => ({
  name,
  clock,
  call: async (_call, effect) => effect(false),
});

export const accessFor = (caller: Caller, resources: Account): Access => ({
  ...SCOPE,
  clock: caller.clock,
  caller,
  resources,
});

/** An error as it leaves the SDK and `nameTheCall`. */
export const awsError = (call: string, name: string): Error =>
  Object.assign(new Error(`${call} failed: ${name}`), { name, call });
