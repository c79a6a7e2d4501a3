import pLimit from 'p-limit';
import { accountSubject, addressOf, type ResourceRef } from '../../model/address.ts';
import type { Sighting } from '../../model/attribution.ts';
import { authorOf, type TrailEvent } from '../../model/cloudtrail.ts';
import type { Claim } from '../../model/diff.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { digestOf, type Json, valueAt } from '../../model/json.ts';
import { type ResourceKey, timeOf } from '../../model/records.ts';
import { leavesOf } from '../../model/secrets.ts';
import { affectedResources, mentionedResources, touchedBy } from '../../providers/events.ts';
import { nativeProvider } from '../../providers/index.ts';
import { EVERYTHING } from '../../providers/provider.ts';
import type { Holder } from '../../store/transaction.ts';
import { checkUp, lookAtOwnRulesSoon, stackHasMoved } from '../cloudformation/checkup.ts';
import { checkOwnRules } from '../cloudformation/self.ts';
import { commit } from '../commit.ts';
import { type Changed, checkChanged } from '../compliance/on-change.ts';
import type { Engine } from '../engine.ts';
import { isOwnWrite } from '../own-writes.ts';
import { claimsAmong, ownerAmong, physicalOf } from '../physical-index.ts';
import { reconcile } from './reconcile.ts';

/** A reason to look: someone's change, or a request from another part of the engine. */
export type Prompt =
  | { event: TrailEvent; receivedAt: number }
  | { recheck: ResourceKey }
  | { stackMoved: string }
  | { checkUp: 'all' | 'rules' };

/** `again` is no failure: the prompt should come back shortly. */
export type Fate = 'done' | 'again' | 'failed';

/** One resource to reconcile, with all the prompts that point at it. */
interface Visit {
  key: ResourceKey;
  prompts: Set<Prompt>;
  sightings: Map<Prompt, Sighting>;
  /** Set when an event names the resource itself, rather than one that it is part of. */
  claims?: Claim[];
  /** Set once it has been reconciled. */
  changed?: Changed;
}

const VISITS_AT_ONCE = 10;

/** Reconciles each resource that the prompts point at, once however many do. Returns each prompt's fate. */
export async function handlePrompts(engine: Engine, prompts: Prompt[]): Promise<Fate[]> {
  const fates = new Map<Prompt, Fate>();
  const attempt = async (concerned: Iterable<Prompt>, work: () => Promise<boolean | undefined>): Promise<void> => {
    const fate = await work().then(
      (again): Fate => (again ? 'again' : 'done'),
      (error): Fate => {
        engine.warn(messageOf(error));
        return 'failed';
      },
    );
    for (const prompt of concerned) if (fate !== 'done' && fates.get(prompt) !== 'failed') fates.set(prompt, fate);
  };

  const route = new Route(engine);
  await pLimit(VISITS_AT_ONCE).map(prompts, (prompt) => attempt([prompt], () => route.add(prompt)));
  const [allVisits, allStrangers] = [[...route.visits.values()], [...route.strangers.values()]];
  const scopes = [...allVisits.map(({ key }) => key.scope), ...allStrangers.map(({ changed }) => changed.scope)];

  // Each account and region goes at its own pace, so that one which does not answer holds up no other.
  const lanes = [...new Set(scopes.map(accountSubject))].map(async (lane) => {
    const limit = pLimit(VISITS_AT_ONCE);
    const visits = allVisits.filter(({ key }) => accountSubject(key.scope) === lane);
    const strangers = allStrangers.filter(({ changed }) => accountSubject(changed.scope) === lane);
    // A resource comes before its parts, which cannot be put back while it is gone.
    for (const wave of [visits.filter(({ claims }) => claims), visits.filter(({ claims }) => !claims)]) {
      await limit.map(wave, (visit) => attempt(visit.prompts, () => pay(engine, visit)));
    }
    // After the heals, so that they wait for nothing, and so that what they have mended is no finding.
    await limit.map([...visits, ...strangers], ({ prompts: concerned, changed }) =>
      attempt(concerned, async () => void (changed && (await checkChanged(engine, changed)))),
    );
  });
  const tending = prompts.map((prompt) =>
    attempt([prompt], async () => void (await tendStacks(engine, prompt, prompts))),
  );
  await Promise.all([...lanes, ...tending]);
  return prompts.map((prompt) => fates.get(prompt) ?? 'done');
}

/** What a prompt means for whole stacks. Of several prompts that mean the same, the first does for all. */
async function tendStacks(engine: Engine, prompt: Prompt, batch: Prompt[]): Promise<void> {
  if ('stackMoved' in prompt) await stackHasMoved(engine, prompt.stackMoved);
  if ('checkUp' in prompt && prompt === batch.find((other) => 'checkUp' in other && other.checkUp === prompt.checkUp)) {
    await (prompt.checkUp === 'all' ? checkUp(engine) : checkOwnRules(engine));
  }
  if (prompt === batch.find((other) => 'event' in other || 'stackMoved' in other)) await lookAtOwnRulesSoon(engine);
}

async function pay(engine: Engine, visit: Visit): Promise<boolean | undefined> {
  const { key, sightings, claims } = visit;
  const [resource] = await Promise.all([engine.ledger.resource(key), claims && logChanges(engine, key, sightings)]);
  if (!resource) return undefined;
  const { again } = await reconcile(engine, resource, { sightings: [...sightings.values()], claims });
  visit.changed = { key, scope: key.scope, type: resource.type, id: resource.id ?? '' };
  return again;
}

/** Who touched a resource is worth knowing even when it caused no drift, or a sweep has healed it first. */
function logChanges(engine: Engine, { stack, logicalId }: ResourceKey, sightings: Visit['sightings']): Promise<void> {
  return commit(engine, (transaction) => {
    for (const [prompt, { eventId, author }] of sightings) {
      if (transaction.entries.some(({ id }) => id === eventId) || !('event' in prompt)) continue;
      // An event's time has only whole seconds. Its arrival places it among the entries of the same second.
      const second = Date.parse(author.time) || prompt.receivedAt;
      const time = timeOf(Math.min(Math.max(prompt.receivedAt, second), second + SECOND_MS - 1));
      const origin = author.via ?? author.sourceIp;
      const message = origin ? `${author.call} from ${origin}` : author.call;
      const address = addressOf(stack, logicalId);
      transaction.log({ id: eventId, time, stack, address, kind: 'changed', actor: author.actor, message });
    }
  });
}

/** Turns prompts into visits, through the index from physical id to address. */
class Route {
  readonly visits = new Map<string, Visit>();
  /** The resources that events name and no stack owns. Only compliance rules are concerned with these. */
  readonly strangers = new Map<string, Required<Pick<Visit, 'prompts' | 'changed'>>>();
  private readonly lookups = new Map<string, Promise<Holder[]>>();

  constructor(private readonly engine: Engine) {}

  async add(prompt: Prompt): Promise<undefined> {
    if ('recheck' in prompt) return void this.visit(prompt.recheck, prompt);
    if (!('event' in prompt)) return;
    const { event } = prompt;
    // Our own writes have been read back already.
    if (isOwnWrite(this.engine, event)) return;
    for (const ref of [...affectedResources(event), ...mentionedResources(event)]) {
      await this.addHolders(prompt, event, ref);
    }
  }

  private async addHolders(prompt: Prompt, event: TrailEvent, ref: ResourceRef): Promise<void> {
    const { partition, account, region } = this.engine.scope;
    const scope = { partition, account: event.recipientAccountId ?? account, region: event.awsRegion ?? region };
    const physical = physicalOf(scope, ref);
    const lookup = this.lookups.get(physical) ?? this.engine.ledger.holders(physical);
    this.lookups.set(physical, lookup);
    const holders = await lookup;
    const sighting = sightingOf(event, ref.type);
    const { properties } = sighting;
    if (!ownerAmong(holders) && nativeProvider(ref.type)) {
      const stranger = this.strangers.get(physical) ?? { prompts: new Set<Prompt>(), changed: { ...ref, scope } };
      this.strangers.set(physical, stranger);
      stranger.prompts.add(prompt);
    }

    for (const holder of holders) {
      if (holder.claim && properties && !properties.includes(holder.claim.property)) continue;
      const claims = holder.owner && (await claimsAmong(this.engine, holders));
      const visit = this.visit(holder, prompt);
      visit.claims ??= claims;
      if (holder.owner || !visit.sightings.has(prompt)) {
        visit.sightings.set(prompt, { ...sighting, properties: holder.owner && properties });
      }
    }
  }

  private visit({ stack, logicalId, scope }: ResourceKey, prompt: Prompt): Visit {
    const address = addressOf(stack, logicalId);
    const visit = this.visits.get(address) ?? {
      key: { stack, logicalId, scope },
      prompts: new Set(),
      sightings: new Map(),
    };
    this.visits.set(address, visit);
    visit.prompts.add(prompt);
    return visit;
  }
}

export function sightingOf(event: TrailEvent, type: string): Sighting {
  const touched = touchedBy(event, type);
  const { revision } = nativeProvider(type) ?? {};
  return {
    eventId: event.eventID ?? digestOf(event),
    author: authorOf(event),
    properties: touched === EVERYTHING ? undefined : touched,
    values: leavesOf([event.requestParameters ?? null, event.responseElements ?? null]),
    revision: revision && valueAt(event as unknown as Json, revision.inEvent),
  };
}
