import { type Sighting, touches } from '../../model/attribution.ts';
import { stableText } from '../../model/json.ts';
import type { ResourceRecord } from '../../model/records.ts';
import { newsIn } from '../../model/response.ts';
import { ruleAt } from '../../model/rules.ts';
import { Conflict } from '../../store/table.ts';
import { resolveIntent } from '../create.ts';
import type { Engine } from '../engine.ts';
import { isLeased, RecordWriter, withLease } from '../lease.ts';
import { type Assessment, assess } from './assess.ts';
import { heal, missingDependency, replace } from './heal.ts';
import type { Known } from './inspect.ts';
import { type Recording, record } from './record.ts';

/** Why a resource is looked at, and what has already been read for it. */
export interface Occasion extends Recording, Known {
  sightings?: Sighting[];
}

export interface Outcome {
  found: 'nothing' | 'drift' | 'unknown';
  healed?: boolean;
  /** The matter is not settled: look again shortly. */
  again?: boolean;
}

/** Observe, diff, decide, act, verify, record. Events, sweeps and decisions all come through here. */
export async function reconcile(engine: Engine, resource: ResourceRecord, occasion: Occasion = {}): Promise<Outcome> {
  if (isLeased(resource, engine.clock.now())) return { found: 'unknown', again: true };
  try {
    const mayFinishCreate = resource.intent && !occasion.readOnly;
    const current = mayFinishCreate ? await finishCreate(engine, resource) : resource;
    if (!current.id) return { found: 'nothing' };
    return await look(engine, current, mayFinishCreate ? { sightings: occasion.sightings } : occasion);
  } catch (error) {
    if (error instanceof Conflict) return { found: 'unknown', again: true };
    throw error;
  }
}

async function finishCreate(engine: Engine, resource: ResourceRecord): Promise<ResourceRecord> {
  const writer = await withLease(engine, resource, async (leased) => {
    await resolveIntent(engine, leased);
    return leased;
  });
  return writer.record;
}

const mayHeal = ({ response, context }: Assessment): boolean => response.heal.length > 0 && !context?.pause;

async function look(engine: Engine, resource: ResourceRecord, occasion: Occasion): Promise<Outcome> {
  const { sightings = [] } = occasion;
  const first = await assess(engine, resource, sightings, occasion);
  if (!mayHeal(first) || occasion.readOnly || (await missingDependency(engine, resource, first))) {
    return conclude(engine, new RecordWriter(engine, resource), first, occasion);
  }
  return withLease(engine, resource, async (writer) => {
    // What was read before the lease can be old by now: live state, the pause and siblings' claims.
    const second = await assess(engine, writer.record, sightings);
    if (!mayHeal(second)) return conclude(engine, writer, second, occasion);
    if (second.response.heal.some(({ replaces }) => replaces)) {
      await replace(engine, writer, second);
      return { found: 'drift' };
    }
    const observation = await heal(engine, writer, second, sightings);
    if (!observation) return { found: 'drift', again: true };
    const after = await assess(engine, writer.record, [], { observation, context: second.context });
    await conclude(engine, writer, after, {});
    const healed = writer.record.lastWrite?.stage === 'confirmed';
    return { found: 'drift', healed, again: mayHeal(after) || isAwaited(engine, resource, second, sightings) };
  });
}

async function conclude(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  occasion: Occasion,
): Promise<Outcome> {
  const { observation, wait, response } = assessment;
  if (wait) return { found: 'drift', again: true };
  const again = isAwaited(engine, writer.record, assessment, occasion.sightings ?? []);
  await record(engine, writer, assessment, occasion);
  // A denial will not pass by itself, so it is left to the next sweep.
  if (observation.kind === 'unknown') return { found: 'unknown', again: !observation.denied };
  return { found: response.rulings.some(({ action }) => action !== 'ignore') ? 'drift' : 'nothing', again };
}

/** Whether an event told of a change that matters, that no read shows yet, and that one still might. */
function isAwaited(engine: Engine, before: ResourceRecord, assessment: Assessment, sightings: Sighting[]): boolean {
  const { driver, subject, changes, seen } = assessment;
  const matters = (property: string): boolean =>
    property in subject.desired || ruleAt(driver.rules, property).guarded !== undefined;
  const hasMoved = (property: string): boolean => stableText(seen?.[property]) !== stableText(before.seen?.[property]);
  return newsIn(sightings, before.lastWrite).some(
    (sighting) =>
      engine.clock.now() - Date.parse(sighting.author.time) < driver.provider.settlesInMs &&
      (sighting.properties?.some(matters) ?? true) &&
      !sighting.properties?.some(hasMoved) &&
      !changes.some((change) => touches(sighting, change)),
  );
}
