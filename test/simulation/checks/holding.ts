import { MINUTE_MS, SECOND_MS } from '../../../lib/model/duration.ts';
import type { HistoryEntry } from '../../../lib/model/history.ts';
import type { Json } from '../../../lib/model/json.ts';
import type { Effect, Thing } from '../aws/account.ts';
import { isPart } from '../aws/providers.ts';
import { keyFor } from '../design.ts';
import type { Worker } from '../worker.ts';
import type { World } from '../world.ts';
import { isSame } from './invariants.ts';
import {
  DELETION,
  isMember,
  itemsOf,
  mayTakeIn,
  type Order,
  propertyOfItem,
  type Request,
  RULES,
  scopesIn,
  takesIn,
} from './orders.ts';
import type { Recorded } from './records.ts';
import { type JudgedWrite, objectionTo } from './write.ts';

/** The least time that an owner is given. */
const WARNING_MS = 5 * MINUTE_MS;

/** A value that a person has set, or has had put back, and that is still there. */
export interface ByHand {
  item: string;
  value: Json | undefined;
  at: number;
  /** It has been there while a hold was on it. */
  wasHeld?: boolean;
  /** A decision in part has passed it over. */
  wasLeftOpen?: boolean;
  /** An undo has put it back, and has not been called done yet. */
  isBeingUndone?: boolean;
}

/** A rename keeps the holds. */
const subjectOf = (address: string): string => address.replace(/[^/]*$/, keyFor);

const valueIn = (thing: Thing | undefined, item: string): Json | undefined =>
  item === DELETION ? (thing?.live ? undefined : 'deleted') : itemsOf(thing?.live)[item];

/** Keeps its own account of what people have had held. It checks invariants 26, 27 and 30. */
export class Holding {
  /** How many holds, snoozes and undos have taken effect. */
  placed = 0;
  private readonly orders = new Map<string, Order[]>();
  /** By subject, all that has ever been ordered, as it was then. */
  private readonly past = new Map<string, Order['scopes'][]>();
  /** By id and item. */
  private readonly byHand = new Map<string, Map<string, ByHand>>();
  /** By subject, the properties that others than Setpoint have ever changed. */
  private readonly touched = new Map<string, Set<string>>();
  private readonly leasedAt = new Map<string, number>();
  private readonly carriedOut = new WeakSet<Request>();

  constructor(private readonly world: World) {}

  changesTo(id = ''): ByHand[] {
    return [...(this.byHand.get(id)?.values() ?? [])];
  }

  mayBeHeld(address: string, { item, value }: ByHand): boolean {
    const now = this.world.time.now();
    return this.ordersOn(address).some(({ scopes, mayUntil }) => now < mayUntil && mayTakeIn(scopes, item, value));
  }

  wasEverOrdered(address: string, { item, value }: ByHand): boolean {
    return this.past.get(subjectOf(address))?.some((scopes) => mayTakeIn(scopes, item, value)) ?? false;
  }

  hasHadOrders(address: string): boolean {
    return this.past.has(subjectOf(address));
  }

  /** Whether a hold is about to run out, and is worth waiting for. */
  endsWithin(ms: number): boolean {
    const now = this.world.time.now();
    return [...this.orders.values()].flat().some(({ mayUntil }) => now < mayUntil && mayUntil < now + ms);
  }

  private ordersOn(address: string): Order[] {
    return this.orders.get(subjectOf(address)) ?? [];
  }

  private surelyHolding(address: string, { item, value }: ByHand): Order | undefined {
    const now = this.world.time.now();
    return this.ordersOn(address).find(
      ({ scopes, sureUntil, isInDoubt }) => now < sureUntil && !isInDoubt && takesIn(scopes, item, value),
    );
  }

  private noteHeld({ address, id }: Recorded): void {
    for (const change of this.changesTo(id)) change.wasHeld ||= this.surelyHolding(address, change) !== undefined;
  }

  /** For every write to a resource, once it has been judged. */
  onEffect({ before, after }: Effect, by: 'a person' | 'an undo' | 'Setpoint' | 'another'): void {
    const isUpdate = before?.live && after.live;
    const changes = (isUpdate && this.byHand.get(after.id)) || new Map<string, ByHand>();
    this.byHand.set(after.id, changes);
    const [was, is] = [itemsOf(before?.live), itemsOf(after.live)];
    const edited = Object.keys({ ...was, ...is }).filter((item) => !isSame(was[item], is[item]));
    const record = this.world.records.all().find(({ id }) => id === after.id);
    for (const item of isUpdate ? edited : after.live ? [] : [DELETION]) {
      changes.delete(item);
      if (by === 'Setpoint' || by === 'another') continue;
      const [at, isUndo] = [this.world.time.now(), by === 'an undo'];
      changes.set(item, { item, value: valueIn(after, item), at, wasHeld: isUndo, isBeingUndone: isUndo });
    }
    if (!record) return;
    const touched = this.touched.get(subjectOf(record.address)) ?? new Set<string>();
    if (by !== 'Setpoint') for (const item of edited) touched.add(propertyOfItem(item));
    this.touched.set(subjectOf(record.address), touched);
    this.noteHeld(record);
  }

  onWrite(write: JudgedWrite): void {
    const { worker, call, address, record, rollout, before, after } = write;
    if (!record || isPart(write.type) || (record.undoing && !rollout) || !after.live) return;
    const isOverwritten = ({ item, value }: ByHand): boolean =>
      item === DELETION ? !before?.live : Boolean(before?.live) && !isSame(value, valueIn(after, item));
    for (const change of this.changesTo(before?.live ? after.id : record.id).filter(isOverwritten)) {
      if (!change.wasHeld || this.isAllowed(write, change)) continue;
      const { item, value } = change;
      const order = this.surelyHolding(address, change);
      // A heal needs no read to keep off a property that is held. Any other write may not have known of the value.
      const mustKnow = order && !rollout && !isMember(item);
      const isKnown = objectionTo(write, (state) => isSame(valueIn(state, item), value) && 'it was there');
      if (!isKnown && !mustKnow) continue;
      const what = `${worker.label} made ${call} on ${after.id}, which undoes ${item || 'its deletion'}`;
      if (order) this.world.fail(26, `${what}, while ${order.by} holds that`);
      else this.world.fail(27, `${what}. That was held, and nobody has been asked`);
    }
  }

  /** Whether an approval has shown it, or a deployment sets it. */
  isAllowed(write: JudgedWrite, { item }: ByHand): boolean {
    const { approvals, permission, stacks } = this.world.oracle;
    if (item === DELETION) return approvals.coversCreation(write);
    const setting = item.startsWith('Policy') ? 'Policy' : item;
    const isLookedUp =
      setting === 'DelaySeconds' && stacks.designsOf(write.stack).some((it) => it.Jobs?.delay === 'ssm');
    if (write.rollout && (isLookedUp || permission.mayBeEdited(write, setting))) return true;
    if (setting === 'Policy') return approvals.of(write).some(({ changes }) => takesIn(scopesIn(changes), item, true));
    return write.states.some((state) => state && approvals.coversChange(write, state, setting));
  }

  onRecord(worker: Worker, record: Recorded | undefined, before: Recorded | undefined): void {
    const { records, time } = this.world;
    const { request, rollout } = worker.purpose;
    if (!record) {
      if (before && !records.of(before.stack, keyFor(before.logicalId))) this.end(before);
      return;
    }
    if (record.lease || before?.lease) this.leasedAt.set(subjectOf(record.address), time.now());
    if (rollout) this.onStep(worker, record, before ?? this.formerly(record));
    if (request && !this.carriedOut.has(request) && (request.kind === 'snooze' || !isPart(record.type))) {
      this.carriedOut.add(request);
      if (request.kind === 'release') this.release(record, request);
      else this.place(record, request);
    }
    this.noteHeld(record);
  }

  private formerly({ address }: Recorded): Recorded | undefined {
    return this.world.records
      .all()
      .find((one) => one.address !== address && subjectOf(one.address) === subjectOf(address));
  }

  private end({ address, id = '' }: Recorded): void {
    this.orders.delete(subjectOf(address));
    this.byHand.delete(id);
  }

  private place(record: Recorded, request: Exclude<Request, { kind: 'release' }>): void {
    const { by, askedAt, forMs } = request;
    const now = this.world.time.now();
    const scopes =
      request.kind === 'snooze' ? scopesIn(request.shown) : request.paths?.map((property) => ({ property }));
    const isReplaced = (other: Order): boolean => request.kind === 'hold' && other.by === by;
    for (const other of this.ordersOn(record.address).filter(isReplaced)) {
      if (!scopes && !other.scopes) other.scopes = [];
      else if (request.kind === 'hold') narrow(other, request.paths ?? []);
    }
    this.add(record.address, { by, scopes, from: now, sureUntil: askedAt + forMs, mayUntil: now + forMs + SECOND_MS });
  }

  private add(address: string, order: Order): void {
    this.orders.set(subjectOf(address), [...this.ordersOn(address), order]);
    this.remember(address, order.scopes);
    this.placed++;
  }

  remember(address: string, scopes: Order['scopes']): void {
    this.past.set(subjectOf(address), [...(this.past.get(subjectOf(address)) ?? []), scopes]);
  }

  private release(record: Recorded, { paths, askedAt }: Request & { kind: 'release' }): void {
    const { address, id } = record;
    for (const order of this.ordersOn(address)) {
      if (paths) narrow(order, paths);
      else order.scopes = [];
    }
    for (const change of this.changesTo(id)) {
      const property = propertyOfItem(change.item);
      if (paths && !paths.includes(property)) continue;
      // CloudTrail's times have only whole seconds, so a change from the second of a release counts as made after it.
      if (change.at >= Math.floor(askedAt / SECOND_MS) * SECOND_MS) change.wasHeld = false;
      if (this.world.oracle.deciding.isAccepted(change)) change.wasHeld = true;
    }
    const accepted = this.world.oracle.deciding.onRelease(record, paths);
    this.remember(address, accepted);
  }

  /** A deployment ends a hold where it sets the value. That says nothing about what its step has seen and left, or only records. */
  private onStep(worker: Worker, record: Recorded, before: Recorded | undefined): void {
    if (!before) return;
    const { address, id = '', declared, step } = record;
    const set = Object.keys({ ...before.declared, ...declared }).filter(
      (property) => !isSame(before.declared[property], declared[property]),
    );
    const isTouched = set.some((property) => this.touched.get(subjectOf(address))?.has(property));
    for (const order of this.ordersOn(address)) {
      const isSure = step?.stage === 'done' && id === before.id && !set.includes(RULES);
      if (isSure) narrow(order, set);
      else order.isInDoubt ||= order.scopes?.some(({ property }) => set.includes(property));
      if (!order.scopes && isTouched) order.isInDoubt = true;
    }
    const shown = this.world.oracle.sight.lastShown(worker, id);
    for (const change of this.changesTo(id).filter(({ item }) => set.includes(propertyOfItem(item)))) {
      const isLeft = this.world.policy.owner || (shown && isSame(valueIn(shown, change.item), change.value));
      const isDeclared = isSame(itemsOf(declared)[change.item], change.value);
      if (!isLeft || isDeclared) change.wasHeld = false;
    }
  }

  onEntry({ kind, address, actor, message, changes = [] }: HistoryEntry): void {
    const { records, time } = this.world;
    const record = records.resources.get(address);
    const until = Date.parse(/(?:until|ends at) (\S+Z)/.exec(message)?.[1] ?? '');
    if (kind === 'ending') {
      const isIts = (order: Order): boolean =>
        order.by === actor && order.sureUntil <= until && until <= order.mayUntil;
      for (const order of this.ordersOn(address).filter(isIts)) order.isTold = true;
    }
    if (kind !== 'undone' && !message.startsWith('the undo failed')) return;
    for (const change of this.changesTo(record?.id).filter(({ isBeingUndone }) => isBeingUndone))
      Object.assign(change, { isBeingUndone: false, wasHeld: false });
    if (kind === 'undone') {
      const scopes = scopesIn(changes);
      this.add(address, { by: actor ?? '', scopes, from: time.now(), sureUntil: until, mayUntil: until });
      for (const change of this.changesTo(record?.id)) change.wasHeld ||= takesIn(scopes, change.item, change.value);
    }
    if (record) this.noteHeld(record);
  }

  /** For a tick that no fault has struck. It cannot write to a record that is leased. */
  onTick(startedAt: number): void {
    for (const record of this.world.records.all()) {
      if (record.lease || (this.leasedAt.get(subjectOf(record.address)) ?? 0) >= startedAt) continue;
      const untold = this.ordersOn(record.address).find(
        ({ scopes, from, sureUntil, mayUntil, isInDoubt, isTold }) =>
          !isTold &&
          !isInDoubt &&
          scopes?.length !== 0 &&
          Math.max(from, mayUntil - WARNING_MS) < startedAt &&
          this.world.time.now() < sureUntil,
      );
      if (untold) this.world.fail(30, `a hold on ${record.address} is about to end, and ${untold.by} is not told`);
    }
  }
}

/** Takes some properties out of an order that names them. */
function narrow(order: Order, properties: string[]): void {
  order.scopes = order.scopes?.filter(({ property }) => !properties.includes(property));
}
