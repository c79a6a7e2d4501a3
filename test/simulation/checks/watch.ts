import type { Provider } from '../../../lib/drivers/shared/provider.ts';
import { PATIENCE_MS } from '../../../lib/engine/resource/lease.ts';
import type { Alert } from '../../../lib/model/alert.ts';
import type { HistoryEntry } from '../../../lib/model/history.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { isAhead, type StackRecord } from '../../../lib/model/records.ts';
import { OPEN_ALERTS, OUTBOX } from '../../../lib/store/keys.ts';
import type { Key } from '../../../lib/store/table.ts';
import { rulesOn, type Thing } from '../aws/account.ts';
import { GROUP, isPart, RULE, ruleIdOf, truthOf } from '../aws/providers.ts';
import { ruleFor, SECRET_PORT } from '../design.ts';
import type { Worker } from '../worker.ts';
import type { World } from '../world.ts';
import { matches } from './invariants.ts';
import { itemsOf, propertyOfItem } from './orders.ts';
import { isIntended, type Recorded } from './records.ts';
import type { JudgedWrite } from './write.ts';

const refersTo = (declared: Properties, { id, live }: Thing): boolean =>
  [declared.VpcId, declared.GroupId].includes(id) ||
  (live?.Arn !== undefined && (declared.RedrivePolicy as Properties | undefined)?.deadLetterTargetArn === live.Arn);

/** Holds the ledger to what is true. It checks invariants 4, 6 to 9, 13 and 18 after every write. */
export class Watch {
  /** Whether each resource was first healed or first asked about, after each step. */
  readonly decisions = new Map<string, string>();
  step = 0;
  /** Whether the last rollout to end was failed or refused. */
  hasRolloutFailed = false;
  /** Every write that a sweep at rest must not make. */
  readonly stirs: string[] = [];
  /** What each worker's reads have shown of each resource, oldest first. */
  private readonly reads = new WeakMap<Worker, Map<string, (Properties | 'absent' | 'failed')[]>>();
  /** Who last wrote each record. */
  private readonly writers = new Map<string, Worker>();
  private readonly lastRead = new Map<string, Properties | undefined>();

  constructor(private readonly world: World) {}

  watching(worker: Worker, provider: Provider): Provider {
    const reads = this.reads.get(worker) ?? new Map();
    this.reads.set(worker, reads);
    const note = (id: string, outcome: unknown): unknown => reads.set(id, [...(reads.get(id) ?? []), outcome]);
    return {
      ...provider,
      read: async (aws, subject) => {
        const live = await provider.read(aws, subject).catch((error) => {
          note(subject.id, 'failed');
          throw error;
        });
        note(subject.id, live ?? 'absent');
        this.lastRead.set(subject.id, live);
        return live;
      },
    };
  }

  onWrite(write: JudgedWrite): void {
    const { worker, stack, address, call, before, after } = write;
    const { rollout } = worker.purpose;
    this.stirs.push(`${call} ${after.id}`);
    if (rollout && this.world.records.stacks.get(stack)?.lock !== rollout && address)
      this.world.fail(7, `${worker.label} made ${call} on ${after.id} for a rollout that is over`);
    if (!before?.live) this.checkCreate(write);
    else if (!after.live) this.checkDelete(write, before);
    else this.checkUpdate(write, after.live);
    this.checkLeaks();
    if (this.writers.get(address) !== worker)
      this.world.fail(13, `${worker.label} made ${call} on ${after.id} after another worker had taken it over`);
  }

  onItem({ pk, sk }: Key): void {
    if (pk.startsWith('RESOURCES') || pk === OPEN_ALERTS || pk === OUTBOX) this.stirs.push(`${pk.split('#')[0]} ${sk}`);
  }

  onEntry({ kind, stack, address, message }: HistoryEntry): void {
    this.world.note(() => `    history: ${address} ${kind}: ${message}`);
    if (address === stack && ['applied', 'failed', 'refused'].includes(kind))
      this.hasRolloutFailed = kind !== 'applied';
    const occasion = `step ${this.step}: ${address}`;
    const isFirst = address !== stack && !this.decisions.has(occasion);
    if (isFirst && (kind === 'healed' || kind === 'asked')) this.decisions.set(occasion, kind);
  }

  onStack(name: string, stack: StackRecord | undefined, before: StackRecord | undefined): void {
    if (before && stack && stack.sequence < before.sequence) this.world.fail(7, "the stack's sequence fell");
    const left = stack ? undefined : this.world.records.all().find((record) => record.stack === name);
    if (left) this.world.fail(4, `the stack is gone, and has left ${left.address}`);
  }

  onRecord(worker: Worker, address: string, record: Recorded | undefined, before: Recorded | undefined): void {
    const { world } = this;
    this.writers.set(address, worker);
    world.note(() => `    ${address}: ${describe(record)}`);
    if (
      before &&
      !before.isDeleted &&
      (record ? record.isDeleted : !world.oracle.ownership.isLeftRunning(worker, before))
    )
      this.checkKnownGone(worker, before);
    if (record && record.sequence < (before?.sequence ?? 0)) world.fail(7, `the sequence of ${address} fell`);
    if (record?.status === 'in-sync') this.checkInSync(worker, record, before);
    const isHindered = worker.isStruck || isAhead(before?.intent?.inDoubtUntil, world.time.now());
    if (record && before && !isHindered) this.checkPatience(record, before);
  }

  onAlerts(open: Alert[]): void {
    const subjects = open.map(({ address, kind, resource }) => (resource ? address : `${address} ${kind}`));
    if (new Set(subjects).size < subjects.length)
      this.world.fail(4, `two alerts are open about one thing: ${subjects}`);
  }

  checkLeaks(): void {
    const { resources, records, oracle } = this.world;
    const ours = resources
      .existing()
      .filter((thing) => thing.maker === 'setpoint' && oracle.ownership.ownerOf(thing) !== undefined);
    for (const thing of ours)
      if (records.holdersOf(thing).length === 0) this.world.fail(4, `no record leads to ${thing.id}`);
    for (const record of records.resources.values()) {
      const { address, stack, id, intent } = record;
      if (!intent) continue;
      const twins = ours
        .filter((one) => oracle.ownership.ownerOf(one) === stack)
        .filter((one) => isIntended(one, record) || (one.id === id && intent.replaces !== id));
      if (twins.length > 1) this.world.fail(4, `${address} has twins: ${twins.map((twin) => twin.id)}`);
    }
  }

  /** Work that outlasts the engine's patience, though nothing has hindered its last try, has waited for what could never come. */
  private checkPatience({ address, step, lastWrite }: Recorded, before: Recorded): void {
    const isOld = (since: string): boolean => this.world.time.now() - Date.parse(since) >= PATIENCE_MS;
    if (lastWrite?.stage === 'failed' && before.lastWrite?.stage !== 'failed' && isOld(lastWrite.at))
      this.world.fail(1, `the heal of ${address} waited in vain: ${lastWrite.failure}`);
    if (step?.stage === 'failed' && before.step?.stage !== 'failed' && isOld(step.since))
      this.world.fail(1, `the step of ${address} waited in vain: ${step.failure}`);
  }

  private checkKnownGone(worker: Worker, record: Recorded): void {
    const reads = this.reads.get(worker)?.get(record.id ?? '') ?? [];
    if (reads.at(-1) === 'failed' && !reads.includes('absent') && truthOf(this.world.resources, record))
      this.world.fail(6, `${worker.label} took ${record.address} for gone after a read that failed`);
  }

  private checkInSync(worker: Worker, record: Recorded, before: Recorded | undefined): void {
    const { world } = this;
    const { address, type, id = '', declared, seenAt, sequence } = record;
    const value = declared.SecretString && world.resources.read(id)?.SecretString;
    if (value && value !== declared.SecretString) world.fail(18, `${address} is called in sync, and has another value`);
    const isFresh = before !== undefined && seenAt !== before.seenAt;
    if (!isFresh && (!before || (before.status === 'in-sync' && before.id === id))) return;
    const reads = isFresh ? (this.reads.get(worker)?.get(id) ?? []) : [this.lastRead.get(id)];
    const isShown = (live: Properties): boolean =>
      [live, ...this.withoutWhatMayBeTheRule(record, live)].some((state) => matches(type, declared, state));
    if (!reads.some((live) => typeof live === 'object' && isShown(live)))
      world.fail(9, `${worker.label} called ${address} in sync, and no read of ${id} has shown that`);
    if (!seenAt || !sequence) world.fail(9, `${address} is in sync, and does not say with what, or since when`);
  }

  /** A followed rule whose port is secret can be any one rule from its source. The record must then say that it cannot tell. */
  private withoutWhatMayBeTheRule({ notChecked }: Recorded, live: Properties): Properties[] {
    if (!notChecked?.includes('SecurityGroupIngress')) return [];
    const rules = rulesOn(live);
    return rules
      .filter(({ CidrIp }) => CidrIp === ruleFor(SECRET_PORT).CidrIp)
      .map((rule) => ({ ...live, SecurityGroupIngress: rules.filter((other) => other !== rule) }));
  }

  private checkCreate({ worker, record, after }: JudgedWrite): void {
    const { records, resources } = this.world;
    const { rollout } = worker.purpose;
    if (!record) return;
    if (record.id !== after.id && !record.intent?.replaces) this.checkKnownGone(worker, record);
    const unready = records
      .all()
      .find(
        ({ id = '', step, address }) =>
          address !== record.address &&
          refersTo(record.intent?.declared ?? {}, resources.things.get(id) ?? after) &&
          step?.rollout === rollout &&
          step?.stage !== 'done',
      );
    if (rollout && unready) this.world.fail(8, `${record.address} was created before ${unready.address} was ready`);
  }

  private checkDelete(write: JudgedWrite, thing: Thing): void {
    const { stack, record } = write;
    const { records, resources, oracle } = this.world;
    // A replacement that keeps the name has to delete first. Its dependants follow.
    if (record?.id === thing.id && oracle.approvals.of(write).some((step) => step.deleteFirst)) return;
    const user = records
      .all()
      .flatMap((one) => (one.stack === stack ? [one, ...one.leftovers] : []))
      .find((one) => one.id !== thing.id && refersTo(truthOf(resources, one) ?? {}, thing));
    if (user) this.world.fail(8, `${thing.id} was deleted while ${user.id} needed it`);
  }

  /** A heal writes only what the ledger declares at the moment that the write arrives. */
  private checkUpdate({ worker, type, record, after, changed }: JudgedWrite, is: Properties): void {
    if (worker.purpose.rollout || !record || record.undoing || isPart(type)) return;
    if (type === GROUP) {
      const revoked = changed.filter((setting) => !after.stamps[setting]?.value);
      const isRevoked = ({ id, declared }: Recorded): boolean =>
        id === ruleIdOf(after.id, declared) && revoked.includes(`port ${declared.FromPort}`);
      const sibling = this.world.records.all().find((one) => one.type === RULE && !one.removing && isRevoked(one));
      if (sibling) this.world.fail(15, `a heal took away what ${sibling.address} declares`);
      return;
    }
    // A policy can keep statements beyond the declared ones, which are held or still in question.
    const [wanted, items] = [itemsOf(record.declared), itemsOf(is)];
    const written = Object.entries(wanted).filter(([item]) => changed.includes(propertyOfItem(item)));
    if (!matches(type, Object.fromEntries(written), items))
      this.world.fail(7, `${worker.label} healed ${record.address} toward what is no longer declared`);
  }
}

function describe(record: Recorded | undefined): string {
  if (!record) return 'dropped';
  const { status, id, lease, intent, leftovers, removing, step, lastWrite, reason } = record;
  const flags = Object.entries({ lease, intent, leftovers: leftovers.length, removing }).filter(([, value]) => value);
  const stages = [step && `step:${step.stage}`, lastWrite && `write:${lastWrite.stage}`];
  return [status, id, ...flags.map(([name]) => name), ...stages, reason && `(${reason})`].filter(Boolean).join(' ');
}
