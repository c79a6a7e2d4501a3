import type { Change } from '../model/change.ts';
import { digestsOf } from '../model/differences.ts';
import type { Hold } from '../model/holds.ts';
import type { Properties } from '../model/json.ts';
import type { StackRecord } from '../model/records.ts';
import type { Declaration, Declared, Drift, Observed, Operation, ResourceRecord } from '../model/resource-record.ts';
import { RESOURCES, STACKS } from './keys.ts';
import type { Key } from './table.ts';

// Format 1 differs from today's in resources and stacks. Its items are converted as they are read, and so are stored in
// today's format by their next write.

/** All of a resource's record was in one flat list of fields. */
type FlatRecord = Omit<ResourceRecord, 'declared' | 'observed' | 'drift' | 'operation'> &
  Omit<Declared, keyof Declaration> &
  Pick<Observed, 'notChecked' | 'createdAt' | 'incarnation'> &
  Omit<Drift, 'changes'> &
  Omit<Operation, 'undoing'> & {
    declared: Declaration;
    seen?: Properties;
    seenAt?: string;
    drift?: Change[];
    snooze?: Pick<Hold, 'until' | 'by'>;
    undoing?: { by: string; at: string };
  };

/** A snooze was on the whole resource. It goes on holding the drift on record, and all else but what grants access. */
function holdsFrom({ snooze, drift = [], seenAt }: FlatRecord): Hold[] | undefined {
  if (!snooze) return undefined;
  const hold: Hold = { kind: 'snooze', by: snooze.by, since: seenAt ?? snooze.until, until: snooze.until };
  const covers = drift.map((change) => ({ path: change.path.join('.'), digests: digestsOf(change) }));
  return covers.length > 0 ? [hold, { ...hold, covers }] : [hold];
}

/**
 * Format 1 filed a Cloud Control type under its service's event source. Many of those are now read in more detail, and
 * can be written to. What differs at the next look is therefore asked about, as when a stack is first guarded.
 */
const wasGeneric = ({ index }: FlatRecord): boolean =>
  index.some(({ physical }) => physical.includes('.amazonaws.com#'));

function resourceFrom(flat: FlatRecord): ResourceRecord {
  const { stack, logicalId, scope, type, id, status, reason, index, lease } = flat;
  const { declared, sequence, dependsOn, deletionPolicy, guardedOnly, generatedName, accepted } = flat;
  const { seen, seenAt, notChecked, createdAt, incarnation } = flat;
  const { drift = [], rulings, traces, inherited, declined, behind, snooze, capped, alert } = flat;
  const { intent, removing, leftovers, step, lastWrite, undoing, recreated, heals } = flat;
  return {
    ...{ stack, logicalId, scope, type, id, status, reason, index, lease },
    declared: { ...declared, sequence, dependsOn, deletionPolicy, guardedOnly, generatedName, accepted },
    observed: { properties: seen, at: seenAt, notChecked, createdAt, incarnation },
    drift: { changes: drift, rulings, traces, inherited, declined, behind, capped, alert },
    holds: holdsFrom(flat),
    operation: {
      intent,
      removing,
      leftovers,
      step,
      lastWrite,
      undoing: undoing && { by: undoing.by, at: undoing.at, until: snooze?.until ?? undoing.at },
      recreated,
      heals,
      ...(wasGeneric(flat) && { adopting: true }),
    },
  };
}

/**
 * The index of format 1 says nothing of parts whose values are not known. Without its stamps, a CloudFormation stack is
 * followed again before any difference in it is believed, and that records them.
 */
function stackFrom({ snoozesEnd, ...rest }: StackRecord & { snoozesEnd?: string[] }): StackRecord {
  const stack = { ...rest, holdsDue: snoozesEnd };
  const { follows } = stack;
  if (!follows) return stack;
  return { ...stack, follows: { ...follows, parts: follows.parts.map((part) => ({ ...part, stamp: '' })) } };
}

export function fromFormat1({ pk }: Key, body: unknown): unknown {
  if (pk === STACKS) return stackFrom(body as StackRecord);
  return pk.startsWith(RESOURCES) ? resourceFrom(body as FlatRecord) : body;
}
