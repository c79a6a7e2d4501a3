import { matchesGlob } from './drift-policy.ts';
import { UserError } from './errors.ts';

// The installer's `terraformStates`, as IAM's policies and the engine's refusal both read them.

/** With `*` for any text. IAM would give `?` and `${` meanings that the engine does not. */
export const STATE_PATTERN: RegExp = /^s3:\/\/[a-z0-9.*-]+\/[\w/+=.@:!'() *-]+$/;

export interface StateAddress {
  Bucket: string;
  Key: string;
}

export function stateAt(url: string): StateAddress {
  const [, Bucket, Key] = /^s3:\/\/([^/]+)\/(.+)$/.exec(url) ?? [];
  if (!Bucket || !Key) throw new UserError(`${url} names no object. Write it as s3://BUCKET/KEY.`);
  return { Bucket, Key };
}

export function requireReadable(patterns: readonly string[], url: string): void {
  const { Bucket, Key } = stateAt(url);
  const isAllowed = patterns.map(stateAt).some((one) => matchesGlob(one.Bucket, Bucket) && matchesGlob(one.Key, Key));
  if (isAllowed) return;
  throw new UserError(
    `The installer's terraformStates do not allow Setpoint to read ${url}. Add it, or a pattern such as s3://${Bucket}/*, to that prop and run "setpoint install" again.`,
  );
}
