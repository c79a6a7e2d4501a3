import type { Json } from '../../../lib/model/json.ts';
import { type Stamp, settingsOf, type Thing } from '../aws/account.ts';
import { ALARM, isPart, QUEUE, UNDECLARED } from '../aws/providers.ts';
import { keyFor, resourcesOf, undeclaredActionOf } from '../design.ts';
import type { Worker } from '../worker.ts';
import type { World } from '../world.ts';
import { isSame } from './invariants.ts';
import type { Recorded } from './records.ts';
import { type JudgedWrite, objectionTo } from './write.ts';

/** Which writes a rule allows, and which only an approval that has shown them. It checks invariant 14. */
export class Permission {
  /** The changes by hand that were there when a stack was first guarded. */
  private readonly inherited = new WeakSet<Stamp>();
  /** What Setpoint has written, and is still a person's change: what an undo has put back, and the rest of a policy. */
  private readonly passedOn = new WeakSet<Stamp>();
  /** By incarnation and setting, what Setpoint has last written. */
  private readonly written = new Map<string, Json | undefined>();
  /** By incarnation, the rollout that has created it. */
  private readonly creators = new Map<number, string | undefined>();

  constructor(private readonly world: World) {}

  onRecord(worker: Worker, record: Recorded | undefined, before: Recorded | undefined): void {
    const { policy, oracle } = this.world;
    if (!policy.owner || !record?.seenAt || before?.seenAt) return;
    const { stamps = {} } = oracle.sight.lastShown(worker, record.id ?? '') ?? {};
    if (worker.purpose.rollout) for (const stamp of Object.values(stamps)) this.inherited.add(stamp);
  }

  onWrite(write: JudgedWrite): void {
    const { worker, call, before, after, changed, rollout } = write;
    const objection = !after.live
      ? this.toDeletion(write)
      : before?.live
        ? changed
            .map((setting) => objectionTo(write, (state) => state?.live && this.toChange(write, state, setting)))
            .find(Boolean)
        : this.toCreation(write);
    if (objection) this.world.fail(14, `${worker.label} made ${call} on ${after.id}, but ${objection}`);
    if (!before?.live) this.creators.set(after.incarnation, rollout?.id);
    for (const setting of changed) {
      const stamp = after.stamps[setting] as Stamp;
      this.written.set(`${after.incarnation} ${setting}`, stamp.value);
      const isRest = setting === 'Policy' && write.type === QUEUE && stamp.value !== undefined;
      if (!rollout && (write.record?.undoing || isRest)) this.passedOn.add(stamp);
    }
  }

  private toDeletion(write: JudgedWrite): string | undefined {
    if (this.world.policy.owner) return 'the stack is only guarded';
    const isShown = this.world.oracle.approvals
      .of(write)
      .some(
        ({ action, id, takesBack }) =>
          takesBack || (id === write.after.id && ['destroy', 'replace'].includes(action ?? '')),
      );
    return isShown ? undefined : 'no approved plan has shown that';
  }

  private toCreation(write: JudgedWrite): string | undefined {
    const { policy, resources, oracle } = this.world;
    const { type, record, rollout, before, after } = write;
    if (policy.owner) return 'the stack is only guarded';
    const earlier = record?.id === after.id ? before : resources.things.get(record?.id ?? '');
    const isDeletedByHand =
      earlier?.deletedBy === 'alice' && (!rollout || this.creators.get(earlier.incarnation) !== rollout.id);
    const isHealed = policy.drift === 'heal' && (type === QUEUE || type === ALARM);
    // An alarm's update creates it too, and AWS has no call that would not. That write is judged by what was known.
    const isUpdate = type === ALARM && !record?.isDeleted && oracle.sight.lastShown(write.worker, after.id)?.live;
    return isDeletedByHand && !isHealed && !isUpdate && !oracle.approvals.coversCreation(write)
      ? 'nobody has approved bringing it back'
      : undefined;
  }

  private toChange(write: JudgedWrite, state: Thing, setting: string): string | undefined {
    if (write.record?.undoing && !write.rollout) {
      const [key, value] = [`${state.incarnation} ${setting}`, settingsOf(state.live)[setting]];
      const isAsHealed = this.written.has(key) && isSame(this.written.get(key), value);
      return isAsHealed ? undefined : `the undo overwrites ${setting}, which is not as a heal has left it`;
    }
    const why = this.whyApproved(write, state.stamps[setting], setting);
    const isApproved = why && this.world.oracle.approvals.coversChange(write, state, setting);
    return why && !isApproved ? `no approval has shown its ${setting} as it was, and ${why}` : undefined;
  }

  /** Why only an approval can allow overwriting this change, if that is so. */
  private whyApproved(write: JudgedWrite, stamp: Stamp | undefined, setting: string): string | false {
    const { drift, owner } = this.world.policy;
    const { rollout, record, type } = write;
    if (!rollout && setting === UNDECLARED[type] && record?.declared[setting] === undefined)
      return undeclaredActionOf(this.world.policy) !== 'heal' && 'nothing declares it';
    const by = stamp && this.passedOn.has(stamp) ? 'alice' : stamp?.by;
    if (owner) {
      if (rollout) return 'a guard bundle brings it in';
      const isHalfDone = by === 'setpoint' && !this.isSettled(write);
      if (!stamp || (by !== 'alice' && !isHalfDone)) return `it is no change by hand, but ${by ?? owner}'s`;
      return this.inherited.has(stamp)
        ? 'it was there when the stack was first guarded'
        : drift === 'ask' && 'the rules say ask';
    }
    const isDrift = by !== undefined && by !== 'setpoint';
    if (rollout?.source.kind === 'current' && stamp && !isDrift && setting === 'DelaySeconds' && this.isSettled(write))
      return 'it does not follow from the heal';
    if (
      setting === UNDECLARED[type] &&
      rollout &&
      !this.mayBeEdited(write, setting) &&
      record?.declared[setting] === undefined
    )
      return 'no bundle declares it';
    return isDrift && drift === 'ask' && !(rollout && this.mayBeEdited(write, setting)) && 'the rules say ask';
  }

  /** Whether no rollout has begun since the last one that was applied whole. */
  private isSettled({ stack }: JudgedWrite): boolean {
    return this.world.oracle.stacks.designsOf(stack).length === 1;
  }

  /** Whether the bundles that a stack has had in turn can differ in this setting. */
  mayBeEdited({ stack, type, record }: JudgedWrite, setting: string): boolean {
    const key = keyFor(record?.logicalId ?? '');
    const values = this.world.oracle.stacks.designsOf(stack).map((design) => {
      const [, resource] = Object.entries(resourcesOf(design)).find(([logicalId]) => keyFor(logicalId) === key) ?? [];
      return resource && (isPart(type) ? design[key] : [settingsOf(resource.Properties)[setting]]);
    });
    return values.some((value) => JSON.stringify(value) !== JSON.stringify(values[0]));
  }
}
