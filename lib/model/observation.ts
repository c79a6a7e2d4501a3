import type { Properties } from './json.ts';

/** Three answers, so that a failed read can never pass for a deletion. */
export type Observation =
  | { kind: 'present'; live: Properties }
  | { kind: 'absent' } // AWS answered with this type's own not-found error.
  | { kind: 'unknown'; reason: string; denied?: true }; // Throttled, denied, timed out, or only partly read.
