import { randomUUID } from 'node:crypto';
import { OWN_STACK, type Scope } from '../model/address.ts';
import type { Alert } from '../model/alert.ts';
import type { Finding } from '../model/compliance.ts';
import { DAY_MS } from '../model/duration.ts';
import type { HistoryEntry, NewEntry } from '../model/history.ts';
import { stableText } from '../model/json.ts';
import { NOTICED, type Notice } from '../model/notice.ts';
import { type Named, namesIn } from '../model/origin.ts';
import type { PastStack, StackRemains, SweptDay } from '../model/records.ts';
import {
  type FindingsRecord,
  type HealBudget,
  hasEnded,
  type LookupTurns,
  type Pause,
  type RolloutRecord,
  type StackRecord,
  type SweepRecord,
  type SweepState,
  timeOf,
  type Versioned,
} from '../model/records.ts';
import type { IndexEntry, LooseEntry, ResourceKey, ResourceRecord } from '../model/resource-record.ts';
import type { Caller } from '../model/teams.ts';
import * as keys from './keys.ts';
import type { Key, Write } from './table.ts';

/** An index entry as stored: with the resource that it leads to. */
export type Holder = IndexEntry & ResourceKey;

/** The resource that was last about to take a name or a place. */
export type Reservation = ResourceKey & Versioned;

export const KEEP_HISTORY_DAYS = 400;

const KEEP_HISTORY_MS = KEEP_HISTORY_DAYS * DAY_MS;
const KEEP_RUNS_MS = 90 * DAY_MS;

/** Ledger writes that succeed or fail together. Each `put` returns the record as it will be stored. */
export class Transaction {
  readonly writes: Write[] = [];
  /** Written first, each by itself: siblings' transactions that all held their host's mark would cancel each other. */
  readonly marks = new Map<string, Write>();
  readonly entries: HistoryEntry[] = [];
  /** The alerts that it changes, whose approval flows must hear of it. */
  readonly alerts: Alert[] = [];
  readonly notices: Notice[] = [];

  private readonly namers = new Map<string, (entry: NewEntry) => Named>();

  constructor(private readonly now: number) {}

  /** What is logged about this address from here on gets these names, unless it brings its own. */
  name(address: string, namesFor: (entry: NewEntry) => Named): void {
    this.namers.set(address, namesFor);
  }

  putStack(stack: StackRecord): StackRecord {
    return this.put(keys.stackKey(stack.stack), stack);
  }

  /** The order of its uploads and its pause stay. `stack` can bring a later place in line than the stored one had. */
  deleteStack({ stack, version, newest, pause }: StackRemains & Pick<StackRecord, 'stack'>): void {
    this.writes.push({ delete: keys.stackKey(stack), expect: version });
    if (newest || pause) this.writes.push(this.overwrite(keys.remainsKey(stack), { newest, pause }, KEEP_HISTORY_MS));
    const past: PastStack = { stack, endedAt: timeOf(this.now) };
    this.writes.push(this.overwrite({ pk: keys.PAST_STACKS, sk: stack }, past, KEEP_HISTORY_MS));
    this.noteNewRules();
  }

  /** A new stack takes them over. It fails if they have changed since they were read. */
  takeRemains(stack: string, remains: StackRemains | undefined): void {
    this.writes.push({ delete: keys.remainsKey(stack), expect: remains?.version ?? null });
  }

  putRemains(stack: string, remains: StackRemains): void {
    this.put(keys.remainsKey(stack), remains, KEEP_HISTORY_MS);
  }

  /** It matters only until reads show what was made under that name. */
  reserve(name: string, reservation: Reservation): void {
    this.put(keys.reservationKey(name), reservation, DAY_MS);
  }

  putLoose(entry: LooseEntry): void {
    this.marks.set(entry.physical, this.overwrite(keys.linkedKey(entry.physical), {}));
    this.writes.push(this.overwrite(keys.looseKey(entry), entry));
  }

  deleteLoose(entry: LooseEntry): void {
    this.writes.push({ delete: keys.looseKey(entry) });
  }

  /** Has every function forget the compliance rules that it remembers. */
  noteNewRules(): void {
    this.writes.push(this.overwrite(keys.RULES_VERSION, {}));
  }

  noteTick(): void {
    this.writes.push(this.overwrite(keys.LAST_TICK, { at: timeOf(this.now) }));
  }

  setGlobalPause(pause: Pause | undefined, expect?: string | null): void {
    this.writes.push(
      pause ? { ...this.overwrite(keys.GLOBAL_PAUSE, pause), expect } : { delete: keys.GLOBAL_PAUSE, expect },
    );
  }

  /** The index follows in the same write. A new logical id moves the record. */
  putResource(before: ResourceRecord, changes: Partial<ResourceRecord>): ResourceRecord {
    const after = { ...before, ...changes };
    const moves = after.logicalId !== before.logicalId;
    if (moves) this.writes.push({ delete: keys.resourceKey(before), expect: before.version });
    this.reindex(before, after);
    return this.put(keys.resourceKey(after), moves ? { ...after, version: undefined } : after);
  }

  deleteResource(record: ResourceRecord): void {
    this.reindex(record, { ...record, index: [] });
    this.writes.push({ delete: keys.resourceKey(record), expect: record.version });
  }

  /** An alert that has ended leaves the list of open ones. */
  putAlert(alert: Alert): Alert {
    const open = keys.openAlertKey(alert.episode);
    if (alert.end) this.writes.push({ delete: open, expect: alert.version });
    const stored = alert.end
      ? this.put(keys.closedAlertKey(alert.episode), { ...alert, version: undefined }, KEEP_RUNS_MS)
      : this.put(open, alert);
    this.alerts.push(stored);
    return stored;
  }

  /** It is listed as unfinished from its first write until it ends. */
  putRollout(rollout: RolloutRecord): RolloutRecord {
    const listed = keys.unfinishedRolloutKey(rollout.id);
    if (hasEnded(rollout)) this.writes.push({ delete: listed });
    else if (!rollout.version) this.writes.push(this.overwrite(listed, {}));
    return this.put(keys.rolloutKey(rollout.id), rollout, KEEP_RUNS_MS);
  }

  putSweep(sweep: SweepRecord): void {
    this.writes.push(this.overwrite(keys.sweepKey(sweep.id), sweep, KEEP_RUNS_MS));
  }

  putSweepState(state: SweepState): void {
    this.put(keys.sweepStateKey(state.subject), state);
  }

  deleteSweepState({ subject, version }: SweepState): void {
    this.writes.push({ delete: keys.sweepStateKey(subject), expect: version });
  }

  /** One with no findings is not kept. */
  putFindings(stored: FindingsRecord): void {
    const key = { pk: keys.findingsOf(stored.subject), sk: stored.name };
    if (stored.findings.length > 0) this.put(key, stored);
    else this.writes.push({ delete: key, expect: stored.version });
  }

  /** A resource's record keeps only the last time that a finding was resolved, and only for a while. This keeps each. */
  putResolved({ subject, name }: Pick<FindingsRecord, 'subject' | 'name'>, resolved: Finding[]): void {
    const key = { pk: keys.resolvedOf(subject), sk: `${resolved[0]?.resolvedAt}#${name}` };
    const findings = resolved.map((finding) => ({ ...finding, edit: undefined }));
    if (findings.length > 0) this.writes.push(this.overwrite(key, { findings }, KEEP_HISTORY_MS));
  }

  putSweptDay(swept: SweptDay): void {
    this.writes.push(this.overwrite({ pk: keys.sweptDaysOf(swept.subject), sk: swept.day }, swept, KEEP_HISTORY_MS));
  }

  putLookupTurns(scope: Scope, turns: LookupTurns): void {
    this.put(keys.lookupTurnsKey(scope), turns, DAY_MS);
  }

  /** Stores an entry, or a corrected one in its place, and tells nobody. */
  putEntry(entry: HistoryEntry): void {
    for (const key of keys.historyKeys(entry)) this.writes.push(this.overwrite(key, entry, KEEP_HISTORY_MS));
  }

  log({ id, time = timeOf(this.now), actor, ...rest }: NewEntry): void {
    const names = namesIn(rest.origin ? rest : (this.namers.get(rest.address)?.(rest) ?? {}));
    // The count keeps the entries of one transaction in order.
    const entry = { id: id ?? `${this.entries.length}-${randomUUID()}`, time, actor: actor ?? null, ...rest, ...names };
    this.entries.push(entry);
    this.putEntry(entry);
    // Whoever has installed or upgraded Setpoint needs no notice that it has heard of it.
    const isRoutine = entry.stack === OWN_STACK && entry.kind === 'applied';
    if (NOTICED.includes(entry.kind) && !isRoutine) this.notify({ ...entry, alert: undefined });
  }

  /** In the same write as what it tells of, so that no notice is lost, and none is sent in error. */
  notify(notice: Notice): void {
    this.notices.push(notice);
    this.writes.push(this.overwrite(keys.noticeKey(notice), notice));
  }

  deleteNotice(notice: Notice & Versioned): void {
    this.writes.push({ delete: keys.noticeKey(notice), expect: notice.version });
  }

  putBudget(budget: HealBudget): void {
    this.put(keys.budgetKey(budget.stack), budget, KEEP_HISTORY_MS);
  }

  putUploader(rollout: string, uploader: Caller): void {
    this.writes.push(this.overwrite(keys.uploadKey(rollout), uploader, KEEP_RUNS_MS));
  }

  /** This and the next three are for an item that is damaged, and so has no version to go by. */
  deleteItem({ pk, sk }: Key): void {
    this.writes.push({ delete: { pk, sk } });
  }

  replaceRollout(ended: RolloutRecord): void {
    this.deleteItem(keys.unfinishedRolloutKey(ended.id));
    this.writes.push(this.overwrite(keys.rolloutKey(ended.id), ended, KEEP_RUNS_MS));
  }

  replaceRemains(stack: string, remains: StackRemains): void {
    this.writes.push(this.overwrite(keys.remainsKey(stack), remains, KEEP_HISTORY_MS));
  }

  restoreIndexEntry(record: ResourceRecord, key: Key): void {
    const entry = holdersOf(record).get(nameOf(key));
    if (entry) this.writes.push(this.overwrite(key, entry.holder));
  }

  private reindex(before: ResourceRecord, after: ResourceRecord): void {
    const [was, is] = [holdersOf(before), holdersOf(after)];
    for (const [name, { key, holder }] of was) {
      if (is.has(name)) continue;
      this.writes.push({ delete: key });
      // Here, because every way of letting a resource go ends here. Its team keeps a say in who takes it over.
      const { owner, physical, stack } = holder;
      if (owner) this.writes.push(this.overwrite(keys.lastOwnerKey(physical), { stack }, KEEP_HISTORY_MS));
    }
    for (const [name, { key, holder }] of is) {
      if (stableText(was.get(name)?.holder) === stableText(holder)) continue;
      if (!holder.owner) this.marks.set(holder.physical, this.overwrite(keys.linkedKey(holder.physical), {}));
      // It outlasts the part, since a read of the host can show the secret after the part has gone or changed.
      if (holder.secret && holder.claim) {
        const entry = { kind: 'secret', physical: holder.physical, property: holder.claim.property } as const;
        this.marks.set(`${holder.physical} ${entry.property}`, this.overwrite(keys.looseKey(entry), entry));
      }
      // This condition is what makes a physical resource belong to one stack.
      const mustBeFree = holder.owner && !was.has(name);
      this.writes.push({ ...this.overwrite(key, holder), ...(mustBeFree && { expect: null }) });
    }
  }

  private put<Record extends Versioned>(key: Key, record: Record, keepMs?: number): Record {
    const { version, ...body } = record;
    const write = this.overwrite(key, body, keepMs);
    this.writes.push({ ...write, expect: version ?? null });
    return { ...record, version: write.put.version };
  }

  private overwrite(key: Key, body: object, keepMs?: number): Extract<Write, { put: unknown }> {
    return { put: { ...key, version: randomUUID(), body }, expiresAt: keepMs && this.now + keepMs };
  }
}

const nameOf = ({ pk, sk }: Key): string => `${pk}\n${sk}`;

export const indexKeysOf = (record: ResourceRecord): Key[] => [...holdersOf(record).values()].map(({ key }) => key);

export const isIndexedAt = (record: ResourceRecord, key: Key): boolean => holdersOf(record).has(nameOf(key));

function holdersOf(record: ResourceRecord): Map<string, { key: Key; holder: Holder }> {
  const { stack, logicalId, scope, index } = record;
  return new Map(
    index.map((entry, at) => {
      const position = index.slice(0, at).filter(({ physical }) => physical === entry.physical).length;
      const key = keys.indexKey(entry, record, position);
      return [nameOf(key), { key, holder: { ...entry, stack, logicalId, scope } }];
    }),
  );
}
