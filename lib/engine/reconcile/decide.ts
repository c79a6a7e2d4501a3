import { isPassing } from '../../aws/errors.ts';
import { askBeforeRecreating } from '../../drivers/deletion.ts';
import { accessIn } from '../../drivers/grants-access.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import type { Alert } from '../../model/alert.ts';
import type { ChangeEvent, Trace } from '../../model/attribution.ts';
import { authorsOf, hasAdded, trace } from '../../model/attribution.ts';
import type { Situation } from '../../model/brakes.ts';
import { isCapReached, mayBeLagging, mayHideAnAuthor, newsIn, showsWhatIsGone } from '../../model/brakes.ts';
import type { Change } from '../../model/change.ts';
import { isAddition, isDeletion, isService } from '../../model/decide.ts';
import { changeDigest, digestsOf } from '../../model/differences.ts';
import { identityOf } from '../../model/drift-policy.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { cutByHolds, type Held } from '../../model/holds.ts';
import { type Refusal, refusalOf } from '../../model/levels.ts';
import type { Observation } from '../../model/observation.ts';
import { inTerraform } from '../../model/origin.ts';
import type { StackRecord } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Response } from '../../model/response.ts';
import { respond } from '../../model/response.ts';
import { type Applies, applies, withoutOvertaken } from '../../model/terraform-apply.ts';
import type { Driver, Reader } from '../engine.ts';
import type { Context, Diffed, Reading } from '../resource/compare.ts';
import { compare, isUnfinished } from '../resource/compare.ts';
import { type Adders, holdOn } from '../resource/deployment.ts';
import { describeStrangeHosts, isPart, onHosts } from '../resource/hosts.ts';
import { allowanceIn, needOf } from '../resource/level.ts';
import { withBaselineMoved } from './baseline.ts';
import { capAlert } from './cap.ts';
import { dependantsOf } from './dependants.ts';

/** A reading, with how it differs and who made that so. */
export interface Traced extends Reading, Diffed {
  traces: Trace[];
}

/** The same, with what to do about it. */
export interface Assessment extends Traced {
  /** The alert that is open about it. */
  alert?: Alert;
  response: Response;
  /** Why the level in force keeps some of the drift from being healed. */
  refusal?: Refusal;
  /** Why it is too early to believe the difference: a rollout or a deployment is under way, or the read may lag. */
  wait?: string;
  /** A deployment has ended that has not been followed yet. */
  isBehind?: boolean;
  /** It waits for a state, which is only believed as far as the authors are known by then. */
  awaitsState?: boolean;
}

export function diffWithAuthors(
  reader: Reader,
  record: ResourceRecord,
  reading: Reading,
  events: ChangeEvent[],
): Traced {
  const diffed = compare(reader, record, reading);
  // A stack that has just been dropped declares nothing.
  const changes = reading.context ? cutByHolds(diffed.changes, record.holds) : [];
  const { revision } = reading.driver.provider;
  const news = newsIn(events, record.operation.lastWrite);
  // A service's call from before the last write still accounts for a member that it names, and that is still there.
  const services = events.filter(
    (event) => isService(event.author) && changes.some((change) => hasAdded(event, change)),
  );
  const told = [...services, ...news];
  const all = trace(changes, record.drift.traces ?? [], told, revision && diffed.seen?.[revision.attribute]);
  const traces = reading.context ? withoutOvertaken(all, reading.context.stack) : all;
  return { ...reading, ...diffed, changes, traces };
}

/** Diffs and decides, for a reading that no event has prompted. */
export const assess = (reader: Reader, record: ResourceRecord, reading: Reading): Promise<Assessment> =>
  decideAbout(reader, record, diffWithAuthors(reader, record, reading, []), []);

export const mayHeal = ({ response, context }: Assessment): boolean => response.heal.length > 0 && !context?.pause;

/** Moves the baseline as far as this read does, and decides about the rest. It writes nothing to the ledger. */
export async function decideAbout(
  reader: Reader,
  record: ResourceRecord,
  traced: Traced,
  events: ChangeEvent[],
): Promise<Assessment> {
  const moved = await withBaselineMoved(reader, record, traced, events);
  return weigh(reader, record, moved ? diffWithAuthors(reader, record, moved, events) : traced, events);
}

/** Gathers the facts that the rules, the brakes and people's answers turn on, and weighs them. */
async function weigh(
  reader: Reader,
  record: ResourceRecord,
  traced: Traced,
  events: ChangeEvent[],
): Promise<Assessment> {
  const { changes, traces, context } = traced;
  const stored = record.drift.alert ? await reader.ledger.alert(record.drift.alert) : undefined;
  const alert = stored?.end ? undefined : stored;
  const atRest = { ...traced, alert, response: { rulings: [], heal: [], declined: [] } };
  const isInQuestion = changes.length > 0 || isUnfinished(record);
  if (isInQuestion && context?.stack.lock) return { ...atRest, wait: 'a rollout is under way' };
  const isWriting = record.lease !== undefined || record.operation.lastWrite?.stage === 'writing';
  const [{ incarnation, settlesInMs }, now] = [traced.driver.provider, reader.clock.now()];
  const isStale =
    mayHideAnAuthor(record, traced, settlesInMs, now) ||
    showsWhatIsGone(record, incarnation, traced.seen ?? {}, settlesInMs, now);
  if (!isWriting && isStale) {
    return { ...atRest, wait: 'the read may be lagging behind a write' };
  }
  if (!context || changes.length === 0) return atRest;

  const hasNews = newsIn(events, record.operation.lastWrite).length > 0;
  const terraform = appliesOf(record, context.stack, traces, events);
  const situation = { ...(await situationOf(reader, record, traced, context)), alert, hasNews, events, terraform };
  if (mayBeLagging(situation)) return { ...atRest, wait: 'the read may be lagging behind a write' };
  const hosts = await aboutItsHosts(reader, record, traced);
  if (hosts.unread) return { ...atRest, observation: hosts.unread };
  const level = await aboutItsLevel(reader, traced);
  if (level.unread) return { ...atRest, observation: level.unread };
  const ways = await aboutWaysBack(traced);
  if (ways.unread) return { ...atRest, observation: ways.unread };
  const response = respond({
    ...situation,
    unwritable: situation.unwritable ?? hosts.strange,
    noWayBack: (change) => ways.obstacles?.get(change),
    beyondLevel: (change) => level.refusals?.get(change)?.why,
  });
  const refusals = response.rulings.flatMap(({ change, why }) => {
    const refusal = level.refusals?.get(change);
    return refusal?.why === why ? refusal : [];
  });
  const assessment = { ...atRest, response, refusal: refusals[0] };
  const { follows } = context.stack;
  const awaitsState = follows?.state !== undefined;
  // Nothing is recorded of a value that a state is about to bring, since only the state says whether it is secret.
  const awaited = awaitsState ? response.rulings.find(({ state }) => state === 'awaited')?.why : undefined;
  if (!awaited && isOldNews(record, assessment)) return assessment;

  const hold = await holdOn(reader, context.stack, record.logicalId, addersOf(traced, follows ?? terraform));
  if (hold?.kind === 'unknown') return { ...atRest, observation: hold };
  const wait = hold?.reason ?? awaited;
  return wait ? { ...atRest, wait, isBehind: hold?.isBehind, awaitsState } : assessment;
}

function appliesOf(
  { declared: { origin }, drift }: ResourceRecord,
  stack: StackRecord,
  traces: Trace[],
  events: ChangeEvent[],
): Applies | undefined {
  if (stack.settings.mode !== 'guard' || !inTerraform(origin)) return undefined;
  const calls = [...traces, ...events].map(({ author }) => author).filter((author) => applies(stack, author));
  const asked = drift.changes.filter((_, at) => drift.rulings?.[at]?.action === 'ask').map(changeDigest);
  return {
    stack,
    latest: calls.sort((a, b) => a.time.localeCompare(b.time)).at(-1),
    notTaken: drift.notTaken,
    isAsked: (change) =>
      asked.includes(changeDigest(change)) || digestsOf(change).some((digest) => drift.inherited?.includes(digest)),
  };
}

export const heldOf = ({ type, holds, drift }: ResourceRecord, traces: Trace[], now: number): Held => ({
  holds,
  accessOf: accessIn(type),
  traces,
  known: drift.changes,
  now,
});

async function situationOf(
  reader: Reader,
  record: ResourceRecord,
  { driver, subject, changes, traces }: Traced,
  { stack, budget }: Context,
): Promise<Omit<Situation, 'hasNews'>> {
  const { incarnation, unwritable, unproven, settlesInMs } = driver.provider;
  const { inherited = [], declined = [], behind = [], garbled, capped } = record.drift;
  const [{ settings }, now] = [stack, reader.clock.now()];
  const isDeleted = changes.some(isDeletion);
  return {
    ...heldOf(record, traces, now),
    ...{ settings, record, changes, incarnation, unwritable, unproven, settlesInMs },
    ...{ declined, behind, garbled },
    inherited: record.operation.adopting ? changes.flatMap(digestsOf) : inherited,
    resource: identityOf(record, driver.rules, subject.desired),
    askBeforeRecreating: isDeleted ? await reasonNotToRecreate(reader, record, stack, driver, subject) : undefined,
    cap: { isReached: isCapReached(budget, settings, now), alert: capped ? await capAlert(reader, budget) : undefined },
  };
}

/** The gate would refuse a part on another's host, so nobody is asked to approve that. */
async function aboutItsHosts(
  reader: Reader,
  record: ResourceRecord,
  { driver, subject }: Traced,
): Promise<{ strange?: string; unread?: Observation }> {
  if (!isPart(driver)) return {};
  try {
    const { strange } = await reader.checks.hosts(reader, onHosts(record, driver, subject));
    return { strange: describeStrangeHosts(driver, subject, strange) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return {
      unread: { kind: 'unknown', reason: `it differs, and its host cannot be read: ${error.message}`, denied: true },
    };
  }
}

/** The gate would refuse what the level does not allow, so that is reported, and nobody is asked to approve it. */
async function aboutItsLevel(
  reader: Reader,
  { driver, changes }: Traced,
): Promise<{ refusals?: Map<Change, Refusal | undefined>; unread?: Observation }> {
  try {
    const allowance = await allowanceIn(reader, driver.aws);
    return {
      refusals: new Map(changes.map((change) => [change, refusalOf(allowance, needOf(driver.provider, change))])),
    };
  } catch (error) {
    const reason = `it differs, and ${messageOf(error)}`;
    return { unread: { kind: 'unknown', reason, ...(!isPassing(error) && { denied: true }) } };
  }
}

/** The driver would refuse to write some baselines back, and the alert says so before anyone approves. */
async function aboutWaysBack({
  driver: { provider, aws },
  subject,
  changes,
}: Traced): Promise<{ obstacles?: Map<Change, string | undefined>; unread?: Observation }> {
  const obstacles = new Map<Change, string | undefined>();
  try {
    for (const change of changes.filter(({ undeclared }) => undeclared)) {
      obstacles.set(change, await provider.whyNoWayBack?.(aws, subject, change));
    }
    return { obstacles };
  } catch (error) {
    return { unread: { kind: 'unknown', reason: `it differs, and ${messageOf(error)}` } };
  }
}

/** Whether it would lead to no write and no new question, so that no deploying tool need be asked. */
function isOldNews({ drift, status }: ResourceRecord, { changes, response, alert }: Assessment): boolean {
  const known = drift.changes.map(changeDigest);
  return (
    status !== 'unknown' &&
    response.heal.length === 0 &&
    response.question?.fingerprint === alert?.fingerprint &&
    changes.every((change) => known.includes(changeDigest(change)))
  );
}

/** Who has added to it, if that may be another stack. `deployedBy` is set where a tool deploys the resource itself. */
function addersOf({ changes, traces }: Traced, deployedBy: object | undefined): Adders | undefined {
  const additions = changes.filter(isAddition);
  const adders = authorsOf(additions, traces);
  return additions.length > 0 && (deployedBy || adders.authors.some(({ isTerraform }) => isTerraform))
    ? adders
    : undefined;
}

async function reasonNotToRecreate(
  reader: Reader,
  record: ResourceRecord,
  stack: StackRecord,
  { provider }: Driver,
  { desired }: Subject,
): Promise<string | undefined> {
  const reason = record.operation.removing ? 'a rollout was deleting it' : askBeforeRecreating(provider, desired);
  if (!reason) return undefined;
  const dependants = await dependantsOf(reader, stack, record.logicalId);
  return dependants.length > 0 ? `${reason} (its dependants: ${dependants.join(', ')})` : reason;
}
