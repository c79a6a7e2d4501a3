import type { Scope } from '../model/address.ts';
import type { Alert } from '../model/alert.ts';
import type { Clock } from '../model/clock.ts';
import type { Finding } from '../model/compliance.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { Notice } from '../model/notice.ts';
import type {
  FindingsRecord,
  HealBudget,
  Heartbeat,
  LookupTurns,
  PastStack,
  Pause,
  RolloutRecord,
  StackRecord,
  StackRemains,
  SweepRecord,
  SweepState,
  SweptDay,
  Versioned,
} from '../model/records.ts';
import { pauseInForce, timeOf } from '../model/records.ts';
import type { Days } from '../model/report.ts';
import type { LooseEntry, ResourceKey, ResourceRecord } from '../model/resource-record.ts';
import type { Caller } from '../model/teams.ts';
import * as keys from './keys.ts';
import type { Damage, Item, Key, Range, Table } from './table.ts';
import type { Reservation } from './transaction.ts';
import { type Holder, indexKeysOf, Transaction } from './transaction.ts';

const recordOf = <Record extends Versioned>({ body, version }: Item<Record>): Record => ({ ...body, version });

const recordIfAny = <Record extends Versioned>(item: Item<Record> | undefined): Record | undefined =>
  item && recordOf(item);

export interface StackState {
  stack?: StackRecord;
  /** Only where there is no such stack. */
  remains?: StackRemains;
  pause?: Pause;
  budget: HealBudget;
  isLinked: boolean;
}

const readable = <Body>(items: Item<Body>[]): Item<Body>[] => items.filter(({ damage }) => !damage);

const damageIn = (items: (Item | undefined)[]): Damage[] => items.flatMap((item) => item?.damage ?? []);

/** For the few items that only save work, or add a name. */
const bodyIfReadable = <Body>(item: Item<Body> | undefined): Body | undefined =>
  item?.damage ? undefined : item?.body;

/** All that can be said of a rollout whose record is damaged. */
export const unreadableRollout = (id: string): RolloutRecord => ({
  ...{ id, stack: '', source: { kind: 'current' }, order: '', startedAt: timeOf(0) },
  ...{ status: 'failed', reason: 'its record was damaged' },
});

/** One that stands for a damaged record is `unknown`. It has no version, so no write can put it in that record's place. */
export type ListedResource = ResourceRecord & { damage?: Damage };

const standInFor = ({ stack, scope }: Pick<StackRecord, 'stack' | 'scope'>, damage: Damage): ListedResource => ({
  ...{ stack, scope, logicalId: damage.key.sk, type: 'unknown', status: 'unknown', reason: damage.message, damage },
  declared: { properties: {}, secret: [], sequence: 0, dependsOn: [], deletionPolicy: 'Retain' },
  ...{ index: [], observed: {}, drift: { changes: [] }, operation: {} },
});

/**
 * Recorded state. It alone knows what is ours.
 *
 * A read that meets a damaged item throws `DamagedItem`. The lists that all stacks share leave such an item out instead,
 * so that it stops no other stack. Whoever concludes something from its absence there must ask for it by name.
 */
export class Ledger {
  constructor(
    private readonly table: Table,
    private readonly clock: Clock,
  ) {}

  begin(): Transaction {
    return new Transaction(this.clock.now());
  }

  /** Throws `Conflict`, having written nothing, if any of its records has changed since it was read. */
  async commit(transaction: Transaction): Promise<void> {
    await Promise.all([...transaction.marks.values()].map((mark) => this.table.write([mark])));
    await this.table.write(transaction.writes);
  }

  async stacks(): Promise<StackRecord[]> {
    return readable(await this.table.query<StackRecord>(keys.STACKS)).map(recordOf);
  }

  async stack(name: string): Promise<StackRecord | undefined> {
    return recordIfAny(await this.table.get<StackRecord>(keys.stackKey(name)));
  }

  async globalPause(): Promise<Pause | undefined> {
    return recordIfAny(await this.table.get<Pause>(keys.GLOBAL_PAUSE));
  }

  /**
   * All that decides whether a stack may be written to, in one read. The pause is its own or everyone's. Given a
   * physical resource, it also says whether any other can be linked to that.
   */
  async stackAndPause(name: string, physical?: string): Promise<StackState> {
    const [own, everyones, heals, gone, mark] = await this.table.getMany([
      keys.stackKey(name),
      keys.GLOBAL_PAUSE,
      keys.budgetKey(name),
      keys.remainsKey(name),
      ...(physical ? [keys.linkedKey(physical)] : []),
    ]);
    const stack = recordIfAny(own as Item<StackRecord> | undefined);
    const remains = stack ? undefined : recordIfAny(gone as Item<StackRemains> | undefined);
    const pause = pauseInForce([(stack ?? remains)?.pause, everyones?.body as Pause | undefined], this.clock.now());
    const budget = recordIfAny(heals as Item<HealBudget> | undefined) ?? { stack: name, heals: [] };
    return { stack, remains, pause, budget, isLinked: mark !== undefined };
  }

  /** In the order of their logical ids, which `range` bounds. */
  async resources({ stack, scope }: Pick<StackRecord, 'stack' | 'scope'>, range?: Range): Promise<ResourceRecord[]> {
    return (await this.table.query<ResourceRecord>(keys.resourcesOf(stack, scope), range)).map(recordOf);
  }

  /** The same for those who only show them, or take each by itself. No plan may be made from it. */
  async listResources(of: Pick<StackRecord, 'stack' | 'scope'>, range?: Range): Promise<ListedResource[]> {
    const items = await this.table.query<ResourceRecord>(keys.resourcesOf(of.stack, of.scope), range);
    return items.map((item) => (item.damage ? standInFor(of, item.damage) : recordOf(item)));
  }

  async resource(key: ResourceKey): Promise<ResourceRecord | undefined> {
    return recordIfAny(await this.table.get<ResourceRecord>(keys.resourceKey(key)));
  }

  /** In the order of `wanted`. */
  async resourcesAt(wanted: ResourceKey[]): Promise<(ResourceRecord | undefined)[]> {
    return (await this.table.getMany<ResourceRecord>(wanted.map(keys.resourceKey))).map(recordIfAny);
  }

  /** The resource that owns this physical one, if any does, and those that are linked to it. */
  async holders(physical: string): Promise<Holder[]> {
    return (await this.index(physical)).holders;
  }

  /** The same, with the entries that no record stands behind. */
  async index(physical: string): Promise<{ holders: Holder[]; loose: LooseEntry[] }> {
    const items = await this.table.query(keys.indexOf(physical));
    const bodies = (isLoose: boolean): unknown[] =>
      items.filter(({ sk }) => sk.startsWith(keys.LOOSE) === isLoose).map(({ body }) => body);
    return { holders: bodies(false) as Holder[], loose: bodies(true) as LooseEntry[] };
  }

  /** In the order of `names`. */
  async reservations(names: string[]): Promise<(Reservation | undefined)[]> {
    return (await this.table.getMany<Reservation>(names.map(keys.reservationKey))).map(recordIfAny);
  }

  /** All that a batch of events needs, in one read, and one more for each resource that has had links. */
  async lookUp(physicals: string[]): Promise<{ holders: Map<string, Holder[] | Damage>; heartbeat: Heartbeat }> {
    const distinct = [...new Set(physicals)];
    const [tick, rules, ...items] = await this.table.getMany([
      keys.LAST_TICK,
      keys.RULES_VERSION,
      ...distinct.flatMap((physical) => [keys.ownerKey(physical), keys.linkedKey(physical)]),
    ]);
    const holders = distinct.map(async (physical, at): Promise<[string, Holder[] | Damage]> => {
      const [owner, mark] = items.slice(2 * at);
      const entries = mark ? await this.table.query(keys.indexOf(physical)) : owner ? [owner] : [];
      const held = entries.filter(({ sk }) => !sk.startsWith(keys.LOOSE));
      return [physical, damageIn(held)[0] ?? held.map(({ body }) => body as Holder)];
    });
    const tickedAt = bodyIfReadable(tick as Item<{ at: string }> | undefined)?.at;
    const heartbeat = { tickedAt, rulesVersion: rules?.version };
    return { holders: new Map(await Promise.all(holders)), heartbeat };
  }

  /** The owner of each of these physical resources, in order. */
  owners(physicals: string[]): Promise<(Holder | undefined)[]> {
    return this.bodiesFor(physicals, keys.ownerKey);
  }

  /** In the order of `physicals`, which may repeat a name. A batch read may not. */
  private async bodiesFor<Body>(physicals: string[], keyOf: (physical: string) => Key): Promise<(Body | undefined)[]> {
    const distinct = [...new Set(physicals)];
    const items = await this.table.getMany<Body>(distinct.map(keyOf));
    const bodies = new Map(distinct.map((physical, index) => [physical, items[index]?.body]));
    return physicals.map((physical) => bodies.get(physical));
  }

  /** Whether each has an owner, also one that cannot be read. */
  async areOwned(physicals: string[]): Promise<boolean[]> {
    const distinct = [...new Set(physicals)];
    const items = await this.table.getMany(distinct.map(keys.ownerKey));
    const owned = new Set(distinct.filter((_, index) => items[index]));
    return physicals.map((physical) => owned.has(physical));
  }

  async openAlerts(): Promise<Alert[]> {
    const alerts = readable(await this.table.query<Alert>(keys.OPEN_ALERTS)).map(recordOf);
    return alerts.sort((a, b) => a.openedAt.localeCompare(b.openedAt));
  }

  async alert(episode: string): Promise<Alert | undefined> {
    // In this order, so that an alert which ends between the two reads is still found.
    const open = await this.table.get<Alert>(keys.openAlertKey(episode));
    return recordIfAny(open ?? (await this.table.get<Alert>(keys.closedAlertKey(episode))));
  }

  async rollout(id: string): Promise<RolloutRecord | undefined> {
    return recordIfAny(await this.table.get<RolloutRecord>(keys.rolloutKey(id)));
  }

  /** For telling which requests have had their turn. One whose record is damaged has. */
  async rollouts(ids: string[]): Promise<(RolloutRecord | undefined)[]> {
    const items = await this.table.getMany<RolloutRecord>(ids.map(keys.rolloutKey));
    return items.map((item, index) => (item?.damage ? unreadableRollout(ids[index] ?? '') : recordIfAny(item)));
  }

  /** The ids of those that are queued, waiting or applying. */
  async unfinishedRollouts(): Promise<string[]> {
    return (await this.table.query(keys.UNFINISHED_ROLLOUTS)).map(({ sk }) => sk);
  }

  async sweep(id: string): Promise<SweepRecord | undefined> {
    return recordIfAny(await this.table.get<SweepRecord>(keys.sweepKey(id)));
  }

  async sweepStates(): Promise<SweepState[]> {
    return readable(await this.table.query<SweepState>(keys.SWEEPS)).map(recordOf);
  }

  async sweepState(subject: string): Promise<SweepState | undefined> {
    return recordIfAny(await this.table.get<SweepState>(keys.sweepStateKey(subject)));
  }

  async findings(subject: string, range?: Range): Promise<FindingsRecord[]> {
    const items = await this.table.query<FindingsRecord>(keys.findingsOf(subject), range);
    // The next check finds them again, and writes over the damaged item.
    return items.map((item) =>
      item.damage ? { subject, name: item.sk, findings: [], version: item.version } : recordOf(item),
    );
  }

  /** The findings that were resolved on these days. */
  async resolved(subject: string, days: Days): Promise<Finding[]> {
    const items = await this.table.query<{ findings: Finding[] }>(keys.resolvedOf(subject), keys.onDays(days));
    return readable(items).flatMap(({ body }) => body.findings);
  }

  async sweptDays(subject: string, days: Days): Promise<SweptDay[]> {
    return readable(await this.table.query<SweptDay>(keys.sweptDaysOf(subject), keys.onDays(days))).map(
      ({ body }) => body,
    );
  }

  /** A stack that was made again under its old name is among them. */
  async pastStacks(): Promise<PastStack[]> {
    return readable(await this.table.query<PastStack>(keys.PAST_STACKS)).map(({ body }) => body);
  }

  async lookupTurns(scope: Scope): Promise<LookupTurns> {
    return recordIfAny(await this.table.get<LookupTurns>(keys.lookupTurnsKey(scope))) ?? { next: 0 };
  }

  /** For each resource, the stack that has let it go, if one has. */
  lastOwners(physicals: string[]): Promise<({ stack: string } | undefined)[]> {
    return this.bodiesFor(physicals, keys.lastOwnerKey);
  }

  async budget(stack: string): Promise<HealBudget> {
    return recordIfAny(await this.table.get<HealBudget>(keys.budgetKey(stack))) ?? { stack, heals: [] };
  }

  async uploader(rollout: string): Promise<Caller | undefined> {
    return bodyIfReadable(await this.table.get<Caller>(keys.uploadKey(rollout)));
  }

  /** The notices that have not been sent yet, oldest first. */
  async outbox(): Promise<(Notice & Versioned)[]> {
    const notices = readable(await this.table.query<Notice & Versioned>(keys.OUTBOX)).map(recordOf);
    return notices.sort((a, b) => a.time.localeCompare(b.time));
  }

  /** The newest entries of a stack or an address, oldest first. */
  async history(
    subject: string,
    { since, before, limit }: { since?: string; before?: string; limit?: number },
  ): Promise<HistoryEntry[]> {
    const range = { from: since, to: before, limit, newestFirst: true };
    const items = readable(await this.table.query<HistoryEntry>(keys.historyOf(subject), range));
    return [...new Map(items.map(({ body }) => [body.id, body])).values()].reverse();
  }

  async damagedStacks(): Promise<Damage[]> {
    return damageIn(await this.table.query(keys.STACKS));
  }

  async damagedResources({ stack, scope }: Pick<StackRecord, 'stack' | 'scope'>, range?: Range): Promise<Damage[]> {
    return damageIn(await this.table.query(keys.resourcesOf(stack, scope), range));
  }

  /** The damage in the lists that all stacks share, in unfinished rollouts, and in what these stacks and records rest on. */
  async damageAround(stacks: StackRecord[], records: ResourceRecord[]): Promise<Damage[]> {
    const lists = [keys.STACKS, keys.OPEN_ALERTS, keys.OUTBOX, keys.SWEEPS].map((pk) => this.table.query(pk));
    const others = this.unfinishedRollouts().then((rollouts) => {
      const budgets = stacks.map(({ stack }) => keys.budgetKey(stack));
      const all: Key[] = [
        keys.GLOBAL_PAUSE,
        ...rollouts.map(keys.rolloutKey),
        ...budgets,
        ...records.flatMap(indexKeysOf),
      ];
      // DynamoDB refuses a batch that names one item twice.
      return this.table.getMany([...new Map(all.map((key) => [`${key.pk}\n${key.sk}`, key])).values()]);
    });
    return damageIn((await Promise.all([...lists, others])).flat());
  }

  /** It reads the whole ledger. */
  scan(isWanted: (item: Item) => boolean): Promise<Item[]> {
    return this.table.scan(isWanted);
  }
}
