import type { Alert } from '../../../lib/model/alert.ts';
import type { HistoryEntry } from '../../../lib/model/history.ts';
import type { RolloutRecord, StackRecord } from '../../../lib/model/records.ts';
import type { ResourceRecord } from '../../../lib/model/resource-record.ts';
import { historyOf, OPEN_ALERTS, STACKS } from '../../../lib/store/keys.ts';
import type { Key } from '../../../lib/store/table.ts';
import type { Act } from '../aws/access.ts';
import { type Effect, roleOf, type Thing } from '../aws/account.ts';
import { isSecret } from '../design.ts';
import type { Worker } from '../worker.ts';
import type { World } from '../world.ts';
import { Approvals } from './approvals.ts';
import { Baselines } from './baselines.ts';
import { Deciding } from './deciding.ts';
import { HeldParts } from './held-parts.ts';
import { Holding } from './holding.ts';
import { Keeping } from './keeping.ts';
import { Ownership } from './ownership.ts';
import { Permission } from './permission.ts';
import { recordedAs } from './records.ts';
import { Sight } from './sight.ts';
import { Stacks } from './stacks.ts';
import { Watch } from './watch.ts';

/** Tells each check of what happens. It checks invariants 16 and 17 itself. */
export class Oracle {
  readonly sight = new Sight();
  readonly approvals = new Approvals();
  readonly stacks: Stacks;
  readonly ownership: Ownership;
  readonly keeping: Keeping;
  readonly watch: Watch;
  readonly baselines: Baselines;
  readonly holding: Holding;
  readonly heldParts: HeldParts;
  readonly deciding: Deciding;
  readonly permission: Permission;
  /** The addresses for which a heal's write has gone through since the last was logged. */
  private readonly written = new Set<string>();
  /** The ids of the entries in the history. */
  private readonly entries = new Set<string>();

  constructor(private readonly world: World) {
    this.stacks = new Stacks(world);
    this.ownership = new Ownership(world);
    this.keeping = new Keeping(world);
    this.watch = new Watch(world);
    this.baselines = new Baselines(world);
    this.permission = new Permission(world);
    this.holding = new Holding(world);
    this.heldParts = new HeldParts(world);
    this.deciding = new Deciding(world);
  }

  /** For any text that others than the control plane can read. */
  onText(where: string, text: string): void {
    // A secret rule shows on its group, which no read tells to be secret.
    const isUnknowable = this.world.cloudFormation.hasUnreadSecret && !text.includes('hush');
    if (isSecret(text) && !isUnknowable)
      this.world.fail(16, `${where} holds a secret: ${/.{0,90}(hush|172\.31).{0,20}/.exec(text)?.[0]}`);
  }

  onRead(worker: Worker, id: string, shown: Thing | undefined): void {
    this.sight.onRead(worker, id, shown);
    this.ownership.onRead(worker, id, shown);
  }

  onResourceWrite(worker: Worker, act: Act, effect: Effect): void {
    const { records } = this.world;
    const write = {
      ...{ ...act, ...effect, worker },
      rollout: records.rollouts.get(worker.purpose.rollout ?? ''),
      record: records.resources.get(act.address),
      states: [effect.before, ...this.sight.shown(worker, act.address, effect.after.id)],
    };
    if (!write.rollout) this.written.add(act.address);
    const { ownership, watch, stacks, keeping, holding, heldParts, deciding, permission, baselines } = this;
    for (const check of [ownership, watch, stacks, keeping, holding, heldParts, deciding, permission, baselines])
      check.onWrite(write);
    holding.onEffect(effect, write.record?.undoing && !write.rollout ? 'an undo' : 'Setpoint');
  }

  onOthersWrite(effect: Effect, actor: string | undefined): void {
    this.ownership.onOthersWrite(effect);
    this.holding.onEffect(effect, actor === roleOf('alice') ? 'a person' : 'another');
    this.heldParts.noteChanges();
  }

  /** The items of one transaction, once all of them are written. */
  onLedgerWrite(worker: Worker, keys: Key[]): void {
    const { ledger } = this.world;
    // A rename drops one record and writes another.
    const isDropped = (key: Key): number => Number(ledger.textOf(key) === '');
    for (const key of keys.toSorted((one, other) => isDropped(one) - isDropped(other))) {
      const { pk } = key;
      const body = <Body>(): Body | undefined => ledger.get<Body>(key)?.body;
      this.onText(`the ledger's item ${pk}`, `${pk} ${key.sk} ${ledger.textOf(key)}`);
      this.watch.onItem(key);
      if (pk.startsWith('RESOURCES')) this.onRecord(worker, `${pk.split('#').at(-1)}/${key.sk}`, body());
      else if (pk === STACKS) this.onStack(key.sk, body());
      else if (pk === OPEN_ALERTS) this.onAlert(body());
      else if (pk.startsWith('ROLLOUT#') && key.sk === 'STATE') this.onRollout(body());
      else if (pk.startsWith('HISTORY#')) this.onEntry(pk, body());
    }
    this.watch.checkLeaks();
    for (const alert of keys.filter(({ pk }) => pk.startsWith('ALERT')).map((key) => ledger.get<Alert>(key)?.body))
      if (alert?.end === 'accepted' || alert?.end === 'approved') this.onCarriedOut(alert);
  }

  private onCarriedOut(alert: Alert): void {
    this.deciding.onCarriedOut(alert);
    if (alert.end !== 'accepted') return;
    this.baselines.onAcceptance({ ...alert, changes: this.deciding.chosenIn(alert) });
    this.deciding.onAcceptance(alert);
  }

  private onRecord(worker: Worker, address: string, stored: ResourceRecord | undefined): void {
    const { records, vault } = this.world;
    const [record, before] = [stored && recordedAs(stored, vault), records.resources.get(address)];
    if (record) records.resources.set(address, record);
    else records.resources.delete(address);
    if (record?.lease && record.lease.owner !== before?.lease?.owner) this.sight.onLease(worker, address);
    this.watch.onRecord(worker, address, record, before);
    for (const check of [this.keeping, this.ownership, this.permission, this.holding, this.deciding])
      check.onRecord(worker, record, before);
    this.heldParts.onRecord(address, record, before);
    this.baselines.onRecord(record);
  }

  private onStack(name: string, stack: StackRecord | undefined): void {
    const { stacks } = this.world.records;
    const before = stacks.get(name);
    if (stack) stacks.set(name, stack);
    else stacks.delete(name);
    this.watch.onStack(name, stack, before);
    this.stacks.onStack(stack, before);
  }

  private onAlert(alert: Alert | undefined): void {
    const { records, ledger } = this.world;
    records.alerts = ledger.query<Alert>(OPEN_ALERTS).map(({ body }) => body);
    this.watch.onAlerts(records.alerts);
    if (!alert) return;
    this.keeping.onAlert(alert);
    this.deciding.onAlert(alert);
    this.world.onAlert(alert);
  }

  private onRollout(rollout: RolloutRecord | undefined): void {
    if (!rollout) return;
    const { rollouts } = this.world.records;
    this.stacks.onRollout(rollout, rollouts.get(rollout.id));
    rollouts.set(rollout.id, rollout);
  }

  private onEntry(pk: string, entry: HistoryEntry | undefined): void {
    if (!entry || pk !== historyOf(entry.stack)) return;
    this.watch.onEntry(entry);
    // An entry is written again once its author is known.
    if (this.entries.has(entry.id)) return;
    this.entries.add(entry.id);
    this.holding.onEntry(entry);
    if (entry.kind !== 'healed') return;
    if (!this.written.delete(entry.address))
      this.world.fail(17, `${entry.address} is called healed, and was not written to`);
    this.approvals.onHealed(entry.address);
  }
}
