import { addressOf, type ResourceRef, type Scope } from '../model/address.ts';
import type { HistoryEntry } from '../model/history.ts';
import { digestOf } from '../model/json.ts';
import type { Notice } from '../model/notice.ts';
import type { Days } from '../model/report.ts';
import type { IndexEntry, LooseEntry, ResourceKey } from '../model/resource-record.ts';
import type { Key, Range } from './table.ts';

// Where each kind of item lies in the ledger's one table. docs/stored-data.md describes the same layout.

export const STACKS = 'STACKS';
export const OPEN_ALERTS = 'ALERTS';
export const OWNER = 'OWNER';
export const RESOURCES = 'RESOURCES#';
export const LOOSE = 'LOOSE#';
export const OUTBOX = 'OUTBOX';
export const SWEEPS = 'SWEEPS';
export const PAST_STACKS = 'PAST';
export const UNFINISHED_ROLLOUTS = 'ROLLOUTS';

export const stackKey = (stack: string): Key => ({ pk: STACKS, sk: stack });

export const GLOBAL_PAUSE: Key = { pk: 'PAUSE', sk: '*' };

export const LAST_TICK: Key = { pk: 'PULSE', sk: 'TICK' };

export const RULES_VERSION: Key = { pk: 'PULSE', sk: 'RULES' };

export const resourcesOf = (stack: string, { account, region }: Scope): string =>
  `${RESOURCES}${account}#${region}#${stack}`;

export const resourceKey = ({ stack, scope, logicalId }: ResourceKey): Key => ({
  pk: resourcesOf(stack, scope),
  sk: logicalId,
});

export const physicalName = ({ account, region }: Pick<Scope, 'account' | 'region'>, ref: ResourceRef): string =>
  `${account}#${region}#${ref.type}#${ref.id}`;

export const indexOf = (physical: string): string => `INDEX#${physical}`;

export const ownerKey = (physical: string): Key => ({ pk: indexOf(physical), sk: OWNER });

/** The stack that had a resource last. */
export const lastOwnerKey = (physical: string): Key => ({ pk: `LEFT#${physical}`, sk: OWNER });

/** Says that the index may hold links to this resource. Unlike them, it can be read along with other items. */
export const linkedKey = (physical: string): Key => ({ pk: `LINKED#${physical}`, sk: 'EVER' });

/** `position` tells apart several claims of one resource on another. */
export const indexKey = (entry: IndexEntry, holder: ResourceKey, position: number): Key =>
  entry.owner
    ? ownerKey(entry.physical)
    : { pk: indexOf(entry.physical), sk: `LINK#${addressOf(holder.stack, holder.logicalId)}#${position}` };

export const budgetKey = (stack: string): Key => ({ pk: `BUDGET#${stack}`, sk: 'HEALS' });

export const uploadKey = (rollout: string): Key => ({ pk: `UPLOAD#${rollout}`, sk: 'UPLOADER' });

export const noticeKey = ({ alert, id }: Notice): Key => ({ pk: OUTBOX, sk: alert?.episode ?? id });

export const openAlertKey = (episode: string): Key => ({ pk: OPEN_ALERTS, sk: episode });

export const closedAlertKey = (episode: string): Key => ({ pk: `ALERT#${episode}`, sk: 'CLOSED' });

export const rolloutKey = (id: string): Key => ({ pk: `ROLLOUT#${id}`, sk: 'STATE' });

export const unfinishedRolloutKey = (id: string): Key => ({ pk: UNFINISHED_ROLLOUTS, sk: id });

export const sweepKey = (id: string): Key => ({ pk: `SWEEP#${id}`, sk: 'RESULT' });

export const sweepStateKey = (subject: string): Key => ({ pk: SWEEPS, sk: subject });

export const lookupTurnsKey = ({ account, region }: Scope): Key => ({ pk: `LOOKUPS#${account}#${region}`, sk: 'NEXT' });

export const findingsOf = (subject: string): string => `FINDINGS#${subject}`;

/** For a resource that has no logical id. Its own can be longer than a sort key. */
export const findingsName = (type: string, physical: string): string => `${type}#${digestOf(physical).slice(0, 24)}`;

export const findingsOfType = (type: string): Range => ({ from: `${type}#`, to: `${type}#~` });

export const resolvedOf = (subject: string): string => `RESOLVED#${subject}`;

export const sweptDaysOf = (subject: string): string => `SWEPT#${subject}`;

/** For sort keys that begin with a day. */
export const onDays = ({ from, to }: Days): Range => ({ from, to: `${to}~` });

export const historyOf = (stackOrAddress: string): string => `HISTORY#${stackOrAddress}`;

/** An entry is filed under its stack and under its address, so that either history is one query. */
export const historyKeys = ({ stack, address, time, id }: HistoryEntry): Key[] =>
  [...new Set([stack, address])].map((subject) => ({ pk: historyOf(subject), sk: `${time}#${id}` }));

export const looseKey = (entry: LooseEntry): Key => ({
  pk: indexOf(entry.physical),
  sk: `${LOOSE}${nameOfLoose(entry)}`,
});

function nameOfLoose(entry: LooseEntry): string {
  if (entry.kind === 'secret') return `secret#${entry.property}`;
  if (entry.kind === 'left') return `left#${digestOf(entry.claim).slice(0, 24)}`;
  const identity = entry.kind === 'retained' ? (entry.sealed ?? entry.claim) : [entry.stack, entry.logicalId];
  return `${entry.kind}#${digestOf(identity).slice(0, 24)}`;
}

/** A name or a place can be longer than a key. */
export const reservationKey = (name: string): Key => ({ pk: `NAME#${digestOf(name)}`, sk: 'RESERVED' });

export const remainsKey = (stack: string): Key => ({ pk: `GONE#${stack}`, sk: 'STACK' });
