import { type Alert, alertId, type Verdict } from '../../../lib/model/alert.ts';
import type { Change } from '../../../lib/model/change.ts';
import { isPart, QUEUE, UNDECLARED } from '../aws/providers.ts';
import { SIBLING_PORTS, undeclaredActionOf } from '../design.ts';
import type { Worker } from '../worker.ts';
import type { World } from '../world.ts';
import type { ByHand } from './holding.ts';
import { isSame } from './invariants.ts';
import { DELETION, itemsOf, mayTakeIn, propertyOfItem, type Scope, scopesIn, takesIn } from './orders.ts';
import type { Recorded } from './records.ts';
import { type JudgedWrite, objectionTo } from './write.ts';

interface Decision {
  alert: Alert;
  verdict: Verdict;
  chosen: Change[];
  left: Change[];
}

const showsValue = (changes: Change[], { item, value }: Pick<ByHand, 'item' | 'value'>): boolean =>
  changes.some(
    (change) =>
      mayTakeIn(scopesIn([change]), item, value) &&
      (item.includes(' ') || !item || isSame(change.actual, value) || String(change.actual).startsWith('(secret')),
  );

/** What people have decided, and what nobody has had left alone. It checks invariants 28 and 29. */
export class Deciding {
  /** How many decisions have been about only some differences. */
  inPart = 0;
  private readonly decisions: Decision[] = [];
  private readonly accepted = new WeakSet<ByHand>();
  /** By address, the properties whose accepted values may have been released. */
  private readonly released = new Map<string, Set<string>>();

  constructor(private readonly world: World) {}

  add(decision: Decision): void {
    if (this.decisions.some(({ alert }) => alertId(alert) === alertId(decision.alert))) return;
    this.decisions.push(decision);
    if (decision.left.length > 0) this.inPart++;
  }

  chosenIn(alert: Alert): Change[] {
    return this.decisions.find((one) => alertId(one.alert) === alertId(alert))?.chosen ?? [];
  }

  private about(address: string, verdict: Verdict): Decision[] {
    return this.decisions.filter((one) => one.verdict === verdict && one.alert.address === address);
  }

  isAccepted(change: ByHand): boolean {
    return this.accepted.has(change);
  }

  /** For an alert that has just ended as accepted. */
  onAcceptance(alert: Alert): void {
    const { records, oracle } = this.world;
    for (const change of oracle.holding.changesTo(records.resources.get(alert.address)?.id))
      if (showsValue(this.chosenIn(alert), change)) this.accepted.add(change);
  }

  /** For an alert that has just ended as it was decided. What that has left open must be asked about again. */
  onCarriedOut(alert: Alert): void {
    const { records, oracle } = this.world;
    const { left = [] } = this.decisions.find((one) => alertId(one.alert) === alertId(alert)) ?? {};
    for (const change of oracle.holding.changesTo(records.resources.get(alert.address)?.id))
      if (takesIn(scopesIn(left), change.item, change.value) && showsValue(left, change)) change.wasLeftOpen = true;
    oracle.holding.remember(alert.address, scopesIn(left));
  }

  /** Returns what has been accepted there. */
  onRelease({ address, id }: Recorded, paths: string[] | undefined): Scope[] {
    const accepted = this.about(address, 'accept').flatMap(({ chosen }) => chosen.map(({ path }) => path[0] ?? ''));
    const properties = accepted.filter((property) => paths?.includes(property) ?? true);
    this.released.set(address, new Set([...(this.released.get(address) ?? []), ...properties]));
    for (const change of this.world.oracle.holding.changesTo(id))
      if (properties.includes(propertyOfItem(change.item))) this.accepted.delete(change);
    return properties.map((property) => ({ property }));
  }

  /** Nothing that a decision in part has left open is healed, until another approves it. */
  onWrite(write: JudgedWrite): void {
    const { worker, call, address, record, rollout, before, after } = write;
    const open = this.world.records.alerts.filter(({ decision }) => decision).map(alertId);
    if (rollout || record?.undoing || !before?.live || !after.live || isPart(write.type)) return;
    const left = this.about(address, 'approve').flatMap((one) => (open.includes(alertId(one.alert)) ? one.left : []));
    for (const change of this.world.oracle.holding.changesTo(after.id)) {
      const { item, value } = change;
      const isOpen =
        showsValue(left, change) || (change.wasLeftOpen && !this.world.oracle.holding.isAllowed(write, change));
      if (isSame(itemsOf(after.live)[item], value) || !isOpen) continue;
      if (objectionTo(write, (state) => isSame(itemsOf(state?.live)[item], value) && 'it was there'))
        this.world.fail(29, `${worker.label} made ${call} on ${after.id}, which undoes ${item}. That was left open`);
    }
  }

  /** Between rollouts, what is declared moves only to what was chosen, and back. */
  onRecord(worker: Worker, record: Recorded | undefined, before: Recorded | undefined): void {
    if (worker.purpose.rollout || !record?.id || !before || before.intent || isPart(record.type)) return;
    const [was, is] = [itemsOf(before.declared), itemsOf(record.declared)];
    const chosen = this.about(record.address, 'accept').flatMap((one) => one.chosen);
    const stray = Object.keys({ ...was, ...is }).find(
      (item) =>
        !isSame(was[item], is[item]) &&
        !this.released.get(record.address)?.has(propertyOfItem(item)) &&
        !showsValue(chosen, { item, value: is[item] }),
    );
    if (stray) this.world.fail(29, `${record.address} has taken on its ${stray}, which nobody has accepted`);
  }

  /** The changes by hand that are drift. What a sibling declares, or nothing watches, is left to other invariants. */
  private driftOf(record: Recorded): ByHand[] {
    const { resources, records, oracle, policy } = this.world;
    const { stack, type, id = '', declared } = record;
    const thing = resources.things.get(id);
    if (!thing || isPart(type) || !oracle.ownership.mayWriteTo(stack, thing)) return [];
    const hasParts =
      oracle.stacks.uploads.size > 0 && [...oracle.stacks.uploads.values()].some((it) => it.design.Access);
    return oracle.holding.changesTo(id).filter(({ item, value }) => {
      if (item === DELETION) return type === QUEUE && !declared.RedrivePolicy && !record.removing;
      if (item.startsWith('Policy') && hasParts) return false;
      if (item.startsWith('port ') && records.all().some(({ hosts }) => hosts.includes(id))) {
        if (SIBLING_PORTS.includes(Number(item.slice(5))) || record.notChecked || value === undefined) return false;
      }
      if (item !== UNDECLARED[type] || declared[item] !== undefined) return !isSame(itemsOf(declared)[item], value);
      return record.offBaseline.includes(item) && ['ask', 'heal'].includes(undeclaredActionOf(policy));
    });
  }

  /** Where the rules heal, nobody is asked about what no hold has ever been on. */
  onAlert({ kind, address, changes, isWhole, decision }: Alert): void {
    const { records, resources, oracle, policy } = this.world;
    const record = records.resources.get(address);
    if (kind !== 'drift' || isWhole || decision || !record || policy.owner || policy.drift !== 'heal') return;
    // A change whose own event is missing can be put down to a service's.
    if (resources.trail.some(({ userIdentity }) => userIdentity?.invokedBy)) return;
    const declared = changes.filter(({ undeclared, path, harm }) => !undeclared && !harm && path.length > 0);
    const asked = this.driftOf(record).find(
      (change) =>
        takesIn(scopesIn(declared), change.item, change.value) && !oracle.holding.wasEverOrdered(address, change),
    );
    if (asked) this.world.fail(28, `${address} is asked about its ${asked.item}, which the rules heal`);
  }

  /** Once all is quiet, a change by hand is gone, held, turned down, or before a person. */
  whatIsSpared(record: Recorded): string | undefined {
    const { records, oracle } = this.world;
    const { address, stack } = record;
    const isAbout = (alert: Alert): boolean =>
      alert.address.replace('Tasks', 'Jobs') === address.replace('Tasks', 'Jobs');
    const rejected = this.decisions.filter(({ verdict }) => verdict === 'reject').map(({ alert }) => alert);
    const asked = [...records.alerts, ...rejected];
    if (asked.some((alert) => alert.kind === 'cap' && alert.stack === stack)) return undefined;
    const shown = asked.filter(isAbout).flatMap(({ changes }) => changes);
    const spared = this.driftOf(record).find(
      (change) => !oracle.holding.mayBeHeld(address, change) && !showsValue(shown, change),
    );
    return spared && `no hold is on ${spared.item || 'its deletion'}, and yet that is neither healed nor asked about`;
  }
}
