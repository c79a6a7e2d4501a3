import { isDeepStrictEqual } from 'node:util';
import { askBeforeRecreating } from '../../drivers/deletion.ts';
import { addressOf } from '../../model/address.ts';
import { changeAt } from '../../model/change.ts';
import type { Claim } from '../../model/claims.ts';
import { DELETED } from '../../model/decide.ts';
import type { StackDefinition, StackSettings } from '../../model/definition.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { driftFrom } from '../../model/drift.ts';
import { identityOf } from '../../model/drift-policy.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import { withoutParts } from '../../model/origin.ts';
import type { ResourcePlan, Step, ThreeWay } from '../../model/plan.ts';
import { isAsked, isEdited, planGuarded, planResource } from '../../model/plan.ts';
import type { IndexEntry } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import { Concealer } from '../../model/secrets.ts';
import type { Reader } from '../engine.ts';
import { driverFor } from '../resource/driver.ts';
import { describeStrangeHosts, isPart, onHosts, onlyOn, reachedBy } from '../resource/hosts.ts';
import { incarnationOf } from '../resource/incarnation.ts';
import { physicalOf } from '../resource/physical-index.ts';
import {
  canBeFound,
  handedOverTo,
  nameTaken,
  placeTaken,
  requireFreeOnStrangers,
  takenPlaces,
} from '../resource/places.ts';
import { secretPlacesIn } from '../resource/siblings.ts';
import { keepingAccepted } from './accepted.ts';
import { leavingDrift } from './after-heal.ts';
import { isRefreshedCopy, outranksCopies } from './copies.ts';
import type { Foreseen } from './exports.ts';
import type { Handovers } from './handovers.ts';
import { heldOn } from './holds.ts';
import type { Referent } from './references.ts';
import { resolveDesired } from './references.ts';
import type { Surveyed } from './survey.ts';
import { claimsWithin, entriesWithin, liveOf } from './survey.ts';
import { isJudged, judgeStep } from './widening.ts';

type Planned = Omit<Step, 'address' | 'type'>;

/** Plans resources one by one, each after those that it refers to. */
export class Planner implements Foreseen {
  readonly referents = new Map<string, Referent>();
  readonly returning = new Set<string>();
  /** The new resources of a deployment that no read has shown. */
  readonly unseen: string[] = [];
  /** By host, the claims that are not in the index yet: of siblings that are being adopted, taken back or handed something. */
  private readonly newClaims: Map<string, Claim[]>;
  /** Those of adopted siblings once more, as a plan may hold them. */
  private readonly toAdopt: Map<string, IndexEntry[]>;

  constructor(
    private readonly reader: Reader,
    private readonly definition: StackDefinition,
    surveyed: ReadonlyMap<string, Surveyed>,
    private readonly handovers: Handovers,
    /** A guarded stack's settings until now. */
    private readonly settingsBefore: StackSettings | undefined,
  ) {
    const unrecorded = [...surveyed.values()].filter(({ recorded }) => !recorded || recorded.givesUp);
    this.newClaims = claimsWithin(unrecorded);
    this.toAdopt = entriesWithin(unrecorded, true);
    const handedOver = this.isManaged ? [...surveyed.values()].flatMap((entry) => handovers.claimsOf(entry)) : [];
    for (const { physical, claim } of handedOver)
      this.newClaims.set(physical, [...(this.newClaims.get(physical) ?? []), claim]);
  }

  private get isManaged(): boolean {
    return this.definition.settings.mode === 'manage';
  }

  async stepFor(entry: Surveyed): Promise<Step> {
    const { resource, driver, recorded, found } = entry;
    const { logicalId, type } = resource;
    const { stack, scope, only, isDeployed } = this.definition;
    const resolved = resolveDesired(resource, driver, this.referents);
    const { desired, secret } = await keepingAccepted(this.reader.vault, recorded?.record, resolved);
    const isLeftAlone = only && !only.has(logicalId);
    // One resource that cannot be read must not keep a whole deployment from being followed. Sweeps show it as unknown.
    const isExcused = (isDeployed || isLeftAlone) && recorded?.record.id && found?.observation.kind === 'unknown';
    const live = isExcused ? recorded.record.observed.properties : liveOf(entry);
    if (isDeployed && !recorded && found && !live) this.unseen.push(logicalId);
    const { sides, hidden } = await this.sidesOf(entry, desired, live);
    let planned: Planned = isLeftAlone ? { action: 'none', changes: [] } : await this.plan(entry, sides);
    if (recorded?.givesUp && planned.action !== 'add') {
      planned.changes.unshift(changeAt(['Id'], found?.id, recorded.givesUp));
      if (planned.action === 'none') planned.action = 'change';
      const fate = resource.updateReplacePolicy === 'Retain' ? 'left running' : 'destroyed';
      planned.needsApproval ??= `it puts back the resource that was replaced, and the new one is ${fate}`;
    }
    // What CloudFormation has deployed was written with the rights of whoever deployed it, and none of Setpoint's.
    if (isJudged(this.definition, this.reader.limits) && !isDeployed)
      planned = judgeStep(entry, sides, secret, planned);

    const isNew = planned.action === 'add' || planned.action === 'replace';
    // A guarded resource that has been deleted still stands for what it was.
    const known = isNew ? undefined : (live ?? recorded?.record.observed.properties);
    this.referents.set(logicalId, {
      driver,
      desired,
      secret,
      existing: found && known && { id: found.id, live: known },
    });
    const nameProperty = driver.provider.name?.property ?? '';
    if (
      planned.action === 'add' &&
      recorded?.record.id &&
      !live &&
      !isEdited(recorded.previous, desired, [nameProperty])
    ) {
      this.returning.add(logicalId);
    }

    const mask = new Concealer([...secret, ...hidden, ...(recorded ? secretsOf(recorded.record) : [])], undefined);
    const name = mask.properties(desired)[nameProperty] ?? (!isNew && live && mask.properties(live)[nameProperty]);
    const follows = resource.dependsOn.filter((other) => !this.referents.get(other)?.existing);
    const renamedFrom = recorded && recorded.record.logicalId !== logicalId ? recorded.record.logicalId : undefined;
    return {
      ...planned,
      address: addressOf(stack, logicalId),
      origin: withoutParts(resource.origin),
      type,
      action: planned.action === 'none' && renamedFrom ? 'rename' : planned.action,
      id: planned.action === 'add' ? undefined : found?.id,
      incarnation: planned.action === 'adopt' ? incarnationOf(driver.provider, live) : undefined,
      name: typeof name === 'string' ? name : undefined,
      changes: planned.changes.map((change) => mask.change(change)),
      outside: planned.outside?.map((change) => mask.change(change)),
      declares: planned.declares?.map((change) => mask.change(change)),
      follows: planned.action !== 'add' && holdsUnknown(desired) ? follows : undefined,
      renamedFrom,
      takesBack: recorded?.givesUp ? true : undefined,
      toCome: found && this.toAdopt.get(physicalOf(scope, { type, id: found.id })),
    };
  }

  /** `hidden` names the properties that can hold a sibling's secret. */
  private async sidesOf(
    entry: Surveyed,
    desired: Properties,
    live?: Properties,
  ): Promise<{ sides: ThreeWay; hidden: string[] }> {
    const { resource, driver, recorded, found } = entry;
    const { rules, provider } = driver;
    const { settings, scope } = this.definition;
    const record = recorded?.record.id ? recorded.record : undefined;
    const sides: ThreeWay = {
      ...{ rules, desired, live, claims: [], policy: settings.drift },
      resource: identityOf(resource, rules, desired),
      previous: record && recorded?.previous,
      inDoubt: recorded?.inDoubt,
      // A resource that asks before it is recreated asks a rollout too.
      isHeld: await heldOn(this.reader.vault, record, []),
      isAsked: record && (isAsked(record) || (!live && askBeforeRecreating(provider, desired) !== undefined)),
      leaves: leavingDrift(this.definition, resource.logicalId),
    };
    // What a sibling declares looks like a difference, so claims are read only when there is one.
    const differs = (side: Properties | undefined): boolean =>
      side !== undefined && driftFrom({ ...sides, desired: side }).changes.length > 0;
    const ifEdited = isDeepStrictEqual(desired, sides.previous) ? undefined : sides.previous;
    if (!found || !live || !(differs(desired) || differs(ifEdited))) return { sides, hidden: [] };
    const ref = { type: resource.type, id: found.id };
    const { claims, secret } = await this.reader.checks.siblings(this.reader, scope, ref);
    const toCome = this.newClaims.get(physicalOf(scope, ref)) ?? [];
    const hidden = [...secret, ...secretPlacesIn(this.toAdopt.get(physicalOf(scope, ref)) ?? [])];
    const isHeld = await heldOn(this.reader.vault, record, hidden);
    return { sides: { ...sides, isHeld, claims: [...claims, ...toCome] }, hidden };
  }

  private async plan(entry: Surveyed, sides: ThreeWay): Promise<Planned> {
    const { resource, driver, recorded, found } = entry;
    const { live } = sides;
    const record = recorded?.record.id ? recorded.record : undefined;
    if (!record && (found || !this.isManaged)) await this.checkAdoptable(entry, live);
    const old = record && (await driverFor(this.reader, record));
    const another = record && old && live ? this.reader.checks.successor(old.provider, record.observed, live) : [];
    const isOtherType = record && live && record.type !== resource.type;
    if (isOtherType && (!this.isManaged || record.declared.guardedOnly)) {
      throw new UserError(`it is recorded as a ${record.type}. Give the new resource another logical id.`);
    }
    if (!this.isManaged) {
      const mayWrite = !this.definition.isDeployed && !driver.provider.unwritable && another.length === 0;
      const planned = planGuarded(sides, this.settingsBefore?.drift, mayWrite);
      if (this.definition.isFromState) return planned;
      // What CloudFormation has deployed is no uploader's word, and reads may only be lagging behind it.
      return this.definition.isDeployed ? { ...planned, bringsIn: undefined } : this.onItsHosts(entry, sides, planned);
    }

    // An upload that merely lacks its setpoint.yaml must not take over a guarded stack.
    const isTakeover = record ? record.declared.guardedOnly && live : found;
    const {
      keep: _,
      reasonToAsk: __,
      undoesHeld: ___,
      ...planned
    } = isOtherType
      ? { ...REPLACED, changes: [{ ...changeAt(['Type'], resource.type, record.type), replaces: true } as const] }
      : planResource(isTakeover ? { ...sides, previous: undefined, inDoubt: undefined } : sides);
    if (this.isLeftMissing(entry, sides)) return { action: 'none', changes: [], outside: [DELETED] };
    if (planned.action !== 'none' && driver.provider.unwritable) throw new UserError(driver.provider.unwritable);
    if (another.length > 0 && planned.action === 'replace') {
      const needsApproval = `it was deleted, and the ${found?.id} that now exists is someone else's and is left alone`;
      const { changes } = planResource({ ...sides, live: undefined });
      return this.withRoom(entry, sides, { action: 'add', changes, outside: another, needsApproval });
    }
    const outside = orNone([...another, ...(planned.outside ?? [])]);
    if (isTakeover) {
      if (planned.action === 'replace') {
        const fixed = planned.changes.filter(({ replaces }) => replaces).map(({ path }) => path.join('.'));
        throw new UserError(
          `it differs from the resource to import in what cannot be changed. Declare ${fixed.join(' and ')} as ${found?.id} has ${fixed.length > 1 ? 'them' : 'it'}.`,
        );
      }
      return {
        ...planned,
        action: 'adopt',
        outside,
        needsApproval: 'it takes over a resource that Setpoint did not create',
      };
    }
    if (another.length > 0) {
      return {
        ...planned,
        action: 'change',
        outside,
        needsApproval: 'it takes over another resource that now has this name',
      };
    }
    return this.withRoom(entry, sides, planned);
  }

  /** After a heal, what someone has deleted comes back only if it has to follow, or has gone with its host. */
  private isLeftMissing({ driver, recorded }: Surveyed, { live, desired, previous }: ThreeWay): boolean {
    const isOnHosts = isPart(driver) && recorded?.record.index.some(({ claim }) => claim);
    return this.definition.only !== undefined && !live && !isOnHosts && isDeepStrictEqual(desired, previous);
  }

  private async checkAdoptable({ resource, found }: Surveyed, live: Properties | undefined): Promise<void> {
    const { logicalId, type } = resource;
    if (!found) throw new UserError(`it was not found. Give its id in setpoint.yaml: "ids: { ${logicalId}: … }".`);
    if (!live && !this.definition.isDeployed) throw new UserError(`there is no ${type} ${found.id}.`);
    const [owner] = await this.reader.ledger.owners([physicalOf(this.definition.scope, { type, id: found.id })]);
    const isItself = owner?.stack === this.definition.stack && owner.logicalId === logicalId;
    if (!owner || isItself) return;
    const givesWay = !this.isManaged && outranksCopies(resource) && (await isRefreshedCopy(this.reader.ledger, owner));
    if (!givesWay || owner.stack === this.definition.stack)
      throw await nameTaken(this.reader, { ...this.definition, logicalId }, type, found.id);
  }

  /** Checks that a new resource's name is free, or is held by the very resource that it replaces. */
  private async withRoom(entry: Surveyed, sides: ThreeWay, given: Planned): Promise<Planned> {
    const { resource, driver, found } = entry;
    const planned = await this.onItsHosts(entry, sides, given);
    if (planned.action !== 'add' && planned.action !== 'replace') return planned;
    const retains = planned.action === 'replace' && resource.updateReplacePolicy === 'Retain';
    const handedOver = handedOverTo({ index: planned.takesFromHosts ?? [] });
    const wanted = onlyOn(driver, { id: '', desired: sides.desired }, ({ physical }) => !handedOver.includes(physical));
    const holder = wanted && canBeFound(driver, wanted) ? await this.reader.checks.occupant(driver, wanted) : undefined;
    if (!holder) return { ...planned, ...(retains && { retains }) };
    if (planned.action !== 'replace' || holder !== found?.id) {
      throw await nameTaken(this.reader, { ...this.definition, logicalId: resource.logicalId }, resource.type, holder);
    }
    if (retains)
      throw new UserError('it must be replaced, but the old one is retained and keeps its name. Change the name.');
    return { ...planned, deleteFirst: true, needsApproval: 'it destroys the resource, and then creates another' };
  }

  /** Foresees what the gate will say of a step's hosts and places. */
  private async onItsHosts(entry: Surveyed, { desired, live }: ThreeWay, planned: Planned): Promise<Planned> {
    const { driver, recorded, resource } = entry;
    if (!driver.provider.links || planned.action === 'adopt') return planned;
    const takesFromHosts = this.isManaged ? orNone(this.handovers.fromHosts(entry)) : undefined;
    const record = recorded?.record.id && recorded.record.type === resource.type ? recorded.record : undefined;
    if (!recorded || !record) return { ...planned, takesFromHosts };
    const isNew = planned.action === 'add' || planned.action === 'replace';
    const subject = { id: isNew ? '' : (record.id ?? ''), desired };
    if (!isNew && (this.isManaged || planned.action === 'change')) {
      const index = [...record.index, ...(takesFromHosts ?? [])];
      const taken = await takenPlaces(this.reader, { ...record, index }, driver, subject);
      if (taken.length > 0) throw placeTaken(taken);
    }
    if (planned.action === 'none') return { ...planned, takesFromHosts };
    const reached = reachedBy(driver, subject, isNew ? undefined : live);
    const { strange } = await this.reader.checks.hosts(this.reader, onHosts(record, driver, reached));
    await requireFreeOnStrangers(this.reader, onHosts(record, driver, reached), strange);
    const reason = describeStrangeHosts(driver, reached, strange);
    return {
      ...planned,
      takesFromHosts,
      givesToHosts: this.handovers.toHosts(driver, recorded, desired).hosts,
      ...(reason && { takesOver: strange, needsApproval: [reason, planned.needsApproval].filter(Boolean).join('; ') }),
    };
  }
}

const REPLACED: ResourcePlan = {
  ...{ action: 'replace', changes: [], keep: [], needsApproval: 'it replaces the resource' },
  reasonToAsk: () => undefined,
};
