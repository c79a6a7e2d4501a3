import { addressOf } from '../../../lib/model/address.ts';
import type { Alert } from '../../../lib/model/alert.ts';
import { propertyOf } from '../../../lib/model/change.ts';
import { isDeletion } from '../../../lib/model/decide.ts';
import type { Properties } from '../../../lib/model/json.ts';
import type { RolloutRecord, StackRecord } from '../../../lib/model/records.ts';
import type { Declaration, ResourceRecord } from '../../../lib/model/resource-record.ts';
import type { Thing } from '../aws/account.ts';
import { ALARM, hostsIn, isPart, QUEUE, queueUrl, simulatedProviders, VPC } from '../aws/providers.ts';
import type { Items } from '../aws/table.ts';
import { keyFor, type LogicalId } from '../design.ts';
import { portsOf } from './invariants.ts';

export type Recorded = ReturnType<typeof recordedAs>;

/** What the checks need of a record, with its secrets unsealed. No other file of theirs knows a record's shape. */
export function recordedAs(record: ResourceRecord, vault: Items) {
  const { stack, logicalId, type, id, status, reason, lease, index, declared, observed, drift, operation } = record;
  const open = ({ properties, sealed }: Declaration): Properties =>
    sealed ? { ...properties, ...vault.get<Properties>({ pk: `SEALED#${sealed}`, sk: 'VALUE' })?.body } : properties;
  const { intent, inDoubt, removing, step, lastWrite, undoing } = operation;
  const intended = intent && open(intent.declared);
  const nameProperty = simulatedProviders.get(intent?.type ?? '')?.name?.property ?? '';
  const leftovers = (operation.leftovers ?? []).map((one) => ({ ...one, declared: open(one.declared) }));
  const all = [open(declared), intended, inDoubt && open(inDoubt), ...leftovers.map((one) => one.declared)];
  return {
    ...{ address: addressOf(stack, logicalId), stack, logicalId, type, id, status, reason, lease },
    ...{ leftovers, removing, step, lastWrite, undoing, alert: drift.alert },
    declared: open(declared),
    sequence: declared.sequence,
    seenAt: observed.at,
    notChecked: observed.notChecked,
    incarnation: observed.incarnation,
    baseline: observed.baseline && open(observed.baseline),
    /** With digests for its secrets, as an alert has them. */
    storedBaseline: observed.baseline?.properties,
    offBaseline: drift.changes.filter(({ undeclared }) => undeclared).map(propertyOf),
    isInDoubt: inDoubt !== undefined,
    hasIncarnation: observed.incarnation !== undefined,
    isDeleted: drift.changes.some(isDeletion),
    intent: intent && {
      type: intent.type,
      token: intent.token,
      inDoubtUntil: intent.inDoubtUntil,
      declared: intended ?? {},
      name: intent.generatedName ?? intended?.[nameProperty],
      replaces: intent.replaces?.id,
    },
    /** Of a part: every host that it is, was or may be on. */
    hosts: isPart(type) ? all.flatMap((properties) => (properties ? hostsIn(properties) : [])) : [],
    claimedPorts: index.flatMap(({ claim }) => portsOf({ SecurityGroupIngress: claim?.member })),
    /** What must not depend on the faults. */
    lasting: {
      ...{ declared: open(declared), dependsOn: declared.dependsOn, intent, inDoubt, removing },
      ...{ alert: drift.alert, drift: drift.changes, leftovers },
    },
  };
}

/** Whether this is what the record's unfinished create has made, or would make. */
export function isIntended({ type, id, token, live }: Thing, { intent }: Recorded): boolean {
  if (intent?.type !== type) return false;
  if (type === QUEUE || type === ALARM) return id === (type === QUEUE ? queueUrl(intent.name) : intent.name);
  if (type === VPC) return token === intent.token;
  return (live?.GroupName ?? live?.Name) === intent.name && live?.VpcId === intent.declared.VpcId;
}

/** What the ledger holds, kept as it is written, since it is asked for after every event. */
export class Records {
  /** By address. */
  readonly resources = new Map<string, Recorded>();
  readonly stacks = new Map<string, StackRecord>();
  readonly rollouts = new Map<string, RolloutRecord>();
  alerts: Alert[] = [];

  all(): Recorded[] {
    return [...this.resources.values()];
  }

  /** By its key in a design. */
  of(stack: string, key: LogicalId): Recorded | undefined {
    return this.all().find((record) => record.stack === stack && keyFor(record.logicalId) === key);
  }

  holdersOf(thing: Thing): Recorded[] {
    return this.all().filter(
      (record) =>
        record.id === thing.id || isIntended(thing, record) || record.leftovers.some(({ id }) => id === thing.id),
    );
  }
}
