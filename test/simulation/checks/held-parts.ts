import { SECOND_MS } from '../../../lib/model/duration.ts';
import type { Stamp } from '../aws/account.ts';
import { isPart, POLICY } from '../aws/providers.ts';
import type { World } from '../world.ts';
import { isSame } from './invariants.ts';
import { POLICY_OF_A_QUEUE, type Request, RULES } from './orders.ts';
import type { Recorded } from './records.ts';
import { type JudgedWrite, objectionTo } from './write.ts';

interface Held {
  /** By owner, until when it is surely held. */
  until: Map<string, number>;
  /** The changes by hand that have been in its place meanwhile, each with the time at which it was first there. */
  changes: Map<Stamp, number>;
}

const settingOf = ({ type, declared }: Recorded): string => (type === POLICY ? 'Policy' : `port ${declared.FromPort}`);

/**
 * A hold on a host's rules or policy takes in the parts that declare some of them. It checks invariants 26 to 28 for those.
 * Such a request makes several writes, so it counts only once it has been answered, and if no other was under way.
 */
export class HeldParts {
  private readonly held = new Map<string, Held>();
  /** By logical id, the parts that anyone has ever asked to hold. */
  private readonly named = new Set<string>();
  private readonly underWay = new Set<Request>();
  private readonly overlapped = new WeakSet<Request>();
  /** When each part was last given another declaration. */
  private readonly declaredAt = new Map<string, number>();

  constructor(private readonly world: World) {}

  /** Runs the work of a request to hold or to release. */
  async during(request: Request, host: Recorded | undefined, work: () => Promise<unknown>): Promise<void> {
    const { records, time } = this.world;
    const paths = ('paths' in request && request.paths) || (request.kind === 'hold' ? [] : [RULES, POLICY_OF_A_QUEUE]);
    const partsUnder = (): Recorded[] =>
      records
        .all()
        .filter(
          ({ type, hosts }) =>
            hosts.includes(host?.id ?? '') && paths.includes(type === POLICY ? POLICY_OF_A_QUEUE : RULES),
        );
    for (const { address } of partsUnder()) this.loosen(this.held.get(address), request);
    if (request.kind === 'hold' && paths.includes(RULES)) this.named.add('Rule');
    if (request.kind === 'hold' && paths.includes(POLICY_OF_A_QUEUE)) this.named.add('Access');
    this.underWay.add(request);
    if (this.underWay.size > 1) for (const one of this.underWay) this.overlapped.add(one);
    await work().finally(() => this.underWay.delete(request));
    if (request.kind !== 'hold' || this.overlapped.has(request)) return;
    for (const { address } of partsUnder().filter(({ id }) => id)) {
      if ((this.declaredAt.get(address) ?? time.now()) >= request.askedAt) continue;
      const held = this.held.get(address) ?? { until: new Map(), changes: new Map() };
      held.until.set(request.by, request.askedAt + request.forMs);
      this.held.set(address, held);
    }
    this.noteChanges();
  }

  private loosen(held: Held | undefined, request: Request): void {
    if (request.kind !== 'release') return void held?.until.delete(request.by);
    held?.until.clear();
    for (const [stamp, at] of held?.changes ?? []) if (at > request.askedAt - SECOND_MS) held?.changes.delete(stamp);
  }

  private isInForce({ until }: Held): boolean {
    return [...until.values()].some((end) => this.world.time.now() < end);
  }

  noteChanges(): void {
    const { records, resources, time } = this.world;
    for (const [address, held] of this.held) {
      const part = records.resources.get(address);
      if (!part || !this.isInForce(held)) continue;
      for (const stamp of part.hosts.map((id) => resources.things.get(id)?.stamps[settingOf(part)]))
        if (stamp?.by === 'alice' && !held.changes.has(stamp)) held.changes.set(stamp, time.now());
    }
  }

  onRecord(address: string, record: Recorded | undefined, before: Recorded | undefined): void {
    if (record && record.id === before?.id && isSame(record.declared, before?.declared)) return;
    this.held.delete(address);
    this.declaredAt.set(address, this.world.time.now());
  }

  onWrite(write: JudgedWrite): void {
    const { worker, call, address, record, rollout, after, changed } = write;
    const { approvals, permission } = this.world.oracle;
    const held = this.held.get(address);
    if (!held || !record || record.undoing || !changed.includes(settingOf(record))) return;
    if (approvals.of(write).length > 0 || (rollout && permission.mayBeEdited(write, settingOf(record)))) return;
    const objection = objectionTo(
      write,
      (state) => held.changes.has(state?.stamps[settingOf(record)] as Stamp) && 'that undoes a change which was held',
    );
    if (objection)
      this.world.fail(this.isInForce(held) ? 26 : 27, `${worker.label} made ${call} on ${after.id}, but ${objection}`);
  }

  whatIsSpared({ type, address, logicalId, reason }: Recorded): string | undefined {
    const isOrdered = this.named.has(logicalId) || this.world.oracle.holding.hasHadOrders(address);
    return isPart(type) && !isOrdered && reason?.includes('holds it') ? 'nobody has asked to hold it' : undefined;
  }
}
