import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import type { Alert } from '../../model/alert.ts';
import type { ChangeEvent, Trace } from '../../model/attribution.ts';
import { authorsOf, credited, creditedWith } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { propertyOf } from '../../model/change.ts';
import type { Author } from '../../model/cloudtrail.ts';
import type { Ruling } from '../../model/decide.ts';
import { isDeletion, NOT_APPROVED } from '../../model/decide.ts';
import { changeDigest, digestsOf, without } from '../../model/differences.ts';
import type { Choice } from '../../model/drift-policy.ts';
import { SECOND_MS } from '../../model/duration.ts';
import type { NewEntry } from '../../model/history.ts';
import { holdsAfter, leavingUndecided } from '../../model/holds.ts';
import { firstSeenAfter } from '../../model/intended.ts';
import { digestOf, orNone, sortedSet, stableText } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import type { StackRecord } from '../../model/records.ts';
import { timeOf } from '../../model/records.ts';
import type { Drift, LastWrite, Observed, ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { stillNotTaken } from '../../model/terraform-apply.ts';
import { alertFor, endAlert, storeAlert } from '../alerts.ts';
import type { Engine } from '../engine.ts';
import { isUnfinished } from '../resource/compare.ts';
import { withoutSecrets } from '../resource/declared.ts';
import { incarnationAfter } from '../resource/incarnation.ts';
import type { RecordWriter } from '../resource/lease.ts';
import { noteBaseline } from './baseline.ts';
import { type Assessment, heldOf } from './decide.ts';

export interface Outcome {
  found: 'nothing' | 'drift' | 'unknown';
  healed?: boolean;
  /** The matter is not settled: look again shortly. */
  again?: boolean;
  /** It is not known yet, since a rollout is under way. */
  isApplying?: boolean;
  /** The stack, if a deployment of it has ended that has not been followed yet. */
  unfollowed?: StackRecord;
  /** Stands for what has become known since its state was followed, and is reason to follow that again. */
  news?: string;
}

interface Found extends Pick<ResourceRecord, 'status' | 'reason' | 'observed' | 'drift' | 'operation' | 'holds'> {
  alert?: Alert;
  /** Time alone will change what there is to do or to record. */
  isPassing: boolean;
}

export function outcomeOf({ wait, isBehind, context }: Assessment, found?: Found): Outcome {
  if (!wait) return { found: found?.status === 'in-sync' ? 'nothing' : 'drift', again: found?.isPassing || undefined };
  const stack = context?.stack;
  return {
    found: 'drift',
    again: true,
    isApplying: stack?.lock !== undefined,
    unfollowed: isBehind ? stack : undefined,
  };
}

export async function recordUnknown(
  engine: Engine,
  writer: RecordWriter,
  { reason, denied }: Extract<Observation, { kind: 'unknown' }>,
): Promise<Outcome> {
  const { status, lease } = writer.record;
  if (status !== 'unknown' || lease) {
    await writer.save({
      status: 'unknown',
      reason: await withoutSecrets(engine, writer.record, reason),
      lease: undefined,
    });
  }
  // A denial will not pass by itself, so it is left to the next sweep.
  return { found: 'unknown', again: !denied };
}

/** Only a rollout creates it, so once none is under way it has failed. */
export async function recordUncreated(engine: Engine, writer: RecordWriter): Promise<Outcome> {
  if (writer.record.status === 'failed') return { found: 'drift' };
  if ((await engine.ledger.stack(writer.record.stack))?.lock) return { found: 'unknown', isApplying: true };
  await writer.save({ status: 'failed', reason: 'its rollout ended before it was created', lease: undefined });
  return { found: 'drift' };
}

/** What the record and its alert should say. */
export function recordAfter(before: ResourceRecord, assessment: Assessment, now: number): Found {
  const { response, context, seen, notChecked, driver, observation, readAt = 0 } = assessment;
  const { stack, logicalId, scope, observed, operation } = before;
  const where = { stack, address: addressOf(stack, logicalId), resource: { stack, logicalId, scope } };
  const { origin, attributes } = namesOfRecord(before, response.question?.changes);
  const question = !response.answer && response.question && { ...response.question, ...where, origin, attributes };
  const changes = response.rulings.flatMap(({ action, change }) => (action === 'ignore' ? [] : change));
  const lastWrite = lastWriteAfter(operation.lastWrite, changes);
  const open = isCarriedOut(assessment.alert, operation.lastWrite, lastWrite) ? undefined : assessment.alert;
  const alert = question && context ? alertFor(question, open, context.stack.settings, now) : undefined;
  const drift = driftAfter(before, assessment, alert, now);
  const held = heldOf(before, assessment.traces, now);
  const { holds, lingers } = holdsAfter(held, changes, { readAt, settlesInMs: driver.provider.settlesInMs });
  const live = observation.kind === 'present' ? observation.live : undefined;
  return {
    ...statusOf(before, drift),
    observed: {
      ...observed,
      properties: seen,
      notChecked,
      incarnation: incarnationAfter(driver.provider, observed, live),
    },
    drift,
    operation: {
      ...operation,
      lastWrite,
      // An unfinished step still needs it, to tell what else the resource came with.
      adopting: live && !isUnfinished(before) ? undefined : operation.adopting,
    },
    holds: alert?.decision ? holds : leavingUndecided(holds, assessment.alert, now),
    alert,
    isPassing: lingers || response.rulings.some(({ awaitsEvents }) => awaitsEvents),
  };
}

/** Whether this read confirms the heal that was approved. Whatever is still to be asked is then a new alert. */
const isCarriedOut = (alert: Alert | undefined, was: LastWrite | undefined, is: LastWrite | undefined): boolean =>
  alert?.decision?.verdict === 'approve' && is?.approvedBy !== undefined && is.stage === 'confirmed' && was !== is;

/** What people have said about a difference is kept only for as long as that lasts. */
function driftAfter(before: ResourceRecord, assessment: Assessment, alert: Alert | undefined, now: number): Drift {
  const { response, traces } = assessment;
  const { declined = [], inherited = [], garbled = [], notTaken } = before.drift;
  const isInherited = (digest: string): boolean => before.operation.adopting === true || inherited.includes(digest);
  // This read can be older than a rollout's own, and so lack a difference that is still there.
  const mayLagBehind = (time = ''): boolean => now - Date.parse(time) < assessment.driver.provider.settlesInMs;
  const stillInherited = mayLagBehind(before.operation.step?.since) ? inherited : [];
  const rulings = response.rulings.filter(({ action }) => action !== 'ignore');
  const changes = rulings.map(({ change }) => change);
  const digests = changes.map(changeDigest);
  const behind = rulings.filter((ruling) => ruling.behind && isSurelyBehind(before, ruling.change, traces));
  const overdue = rulings.filter(({ state }) => state === 'overdue').map(({ change }) => changeDigest(change));
  return {
    changes,
    rulings: orNone(rulings.map((ruling) => choiceIn(assessment, ruling))),
    traces: orNone(traces),
    firstSeen: firstSeenAfter(before.drift, changes, timeOf(now)),
    alert: alert?.episode,
    capped: response.capped,
    declined: orNone([...declined, ...response.declined.map(changeDigest)].filter((it) => digests.includes(it))),
    inherited: orNone([...new Set([...stillInherited, ...changes.flatMap(digestsOf).filter(isInherited)])]),
    behind: orNone(sortedSet(behind.map(({ change }) => propertyOf(change)))),
    overdue: overdue.length > 0 ? digestOf(overdue.sort()).slice(0, 16) : undefined,
    notTaken: stillNotTaken(notTaken, changes),
    garbled: orNone(
      garbled.filter((name) => changes.some((change) => isDeletion(change) || propertyOf(change) === name)),
    ),
  };
}

/**
 * A deployer's call from before the last rollout can be found or delivered after it, and then seems to touch a later
 * change by hand. That is reason to ask until the right event comes, but not to keep the property out of every heal.
 */
function isSurelyBehind({ drift, operation }: ResourceRecord, change: Change, traces: Trace[]): boolean {
  const { authors, complete } = authorsOf([change], traces);
  const isLater = ({ time }: Author): boolean => Date.parse(time) > (Date.parse(operation.step?.since ?? '') || 0);
  return complete || drift.behind?.includes(propertyOf(change)) === true || authors.some(isLater);
}

export function statusOf(before: ResourceRecord, drift: Drift): Pick<Found, 'status' | 'reason'> {
  const { changes, rulings = [], alert, capped } = drift;
  const reason = orNone([...new Set(rulings.map(({ why }) => why))])?.join('; ');
  if (changes.length > 0)
    return { status: alert || capped ? 'waiting' : changes.some(isDeletion) ? 'missing' : 'drifted', reason };
  // It is as it was last applied, but not as its stack's bundle says.
  const failure = before.operation.step?.failure ?? 'its rollout ended before it was done';
  return isUnfinished(before) ? { status: 'failed', reason: failure } : { status: 'in-sync', reason };
}

/** A ruling, with whatever has kept it from being carried out. */
function choiceIn({ response, context }: Assessment, { change, action, why }: Ruling): Choice {
  if (response.declined.includes(change)) return { action: 'report', why: NOT_APPROVED };
  if (action !== 'heal') return { action, why };
  const obstacle = response.capped
    ? 'the stack has reached its cap'
    : context?.pause
      ? 'it is paused'
      : isDeletion(change)
        ? 'what it needs may have to come back first'
        : 'that is still to come';
  return { action, why: `${why}, but ${obstacle}` };
}

function lastWriteAfter(lastWrite: LastWrite | undefined, drift: Change[]): LastWrite | undefined {
  // A failure stops further heals only for as long as the drift lasts.
  if (lastWrite?.stage === 'failed') return drift.length > 0 ? lastWrite : undefined;
  if (lastWrite?.stage !== 'writing' && lastWrite?.stage !== 'written') return lastWrite;
  const mended = lastWrite.changes.map(({ path }) => stableText(path));
  const left = without(drift, lastWrite.spared ?? []).filter(({ perhapsDeclared }) => !perhapsDeclared);
  const remains = lastWrite.changes.some(isDeletion)
    ? left.length > 0
    : left.some((change) => isDeletion(change) || mended.includes(stableText(change.path)));
  if (remains) return lastWrite;
  // A heal counts only when its write went through, and a read shows that nothing it set out to mend still differs.
  return { ...lastWrite, stage: lastWrite.stage === 'written' || lastWrite.hasBegun ? 'confirmed' : 'moot' };
}

const hasReached = (stage: LastWrite['stage'], before: ResourceRecord, { operation }: Found): boolean =>
  operation.lastWrite?.stage === stage && before.operation.lastWrite?.stage !== stage;

export const isHealed = (before: ResourceRecord, found: Found): boolean => hasReached('confirmed', before, found);

/** Whether the record says all that was found, apart from values that nothing declares. */
export function isOnRecord(
  before: ResourceRecord,
  assessment: Assessment,
  { alert, isPassing: _, ...found }: Found,
): boolean {
  const { status, reason, drift, operation, observed, holds, lease } = before;
  const others = (section: Observed): Observed => ({ ...section, properties: undefined });
  return (
    !lease &&
    !assessment.isBaselineMoved &&
    alert === assessment.alert &&
    stableText({ ...found, observed: others(found.observed) }) ===
      stableText({ status, reason, drift, operation, holds, observed: others(observed) })
  );
}

/** Brings the record, its alert and the history in line with what was found, in one write or none. */
export async function store(engine: Engine, writer: RecordWriter, assessment: Assessment, found: Found): Promise<void> {
  const before = writer.record;
  const { alert, isPassing: _, ...sections } = found;
  if (alert === assessment.alert && !writer.differs({ ...sections, lease: undefined })) return;
  const { status, reason = '', drift, operation } = found;
  const { lastWrite } = operation;
  const where = { stack: before.stack, address: addressOf(before.stack, before.logicalId) };
  // A list can have been cut otherwise, by a hold or a decision in part.
  const unseen = without(drift.changes, before.drift.changes.flatMap(digestsOf));
  // What waits for events is told once it is healed or asked about.
  const awaited = assessment.response.rulings.flatMap(({ awaitsEvents, change }) =>
    awaitsEvents ? digestsOf(change) : [],
  );
  const { refusal } = assessment;
  // Drift that was waiting or paused when the level was narrowed is known, but that it will now stay is not.
  const isNewlyRefused = refusal && !before.drift.rulings?.some(({ why }) => why === refusal.why);
  const isNews = isNewlyRefused || (status !== 'waiting' && without(unseen, awaited).length > 0);
  const [healed, isMoot] = [isHealed(before, found), hasReached('moot', before, found)];
  const observed = { ...found.observed, at: timeOf(engine.clock.now()) };
  await writer.save({ ...sections, observed, lease: undefined }, (transaction) => {
    if (lastWrite && (healed || isMoot)) transaction.log({ ...where, ...entryFor(lastWrite, assessment) });
    if (isNews) {
      const actor = creditedWith(drift.changes, assessment.traces)[0]?.actor;
      transaction.log({
        ...where,
        kind: 'drifted',
        actor,
        message: whyItStays(reason, assessment),
        changes: credited(drift.changes, assessment.traces),
      });
    }
    const isApproved = (healed || isMoot) && lastWrite?.approvedBy;
    const [goesOn, ends] =
      alert?.episode === assessment.alert?.episode ? [assessment.alert] : [undefined, assessment.alert];
    endAlert(transaction, ends, assessment.response.answer ?? (isApproved ? 'approved' : 'resolved'));
    if (alert) storeAlert(transaction, alert, goesOn);
  });
}

function whyItStays(reason: string, { refusal, context, changes }: Assessment): string {
  if (!refusal) return reason;
  // No level would bring it back.
  const isFinal = context?.stack.settings.mode === 'guard' && changes.some(isDeletion);
  return `It was not healed, since ${reason}. ${isFinal ? 'Whatever deploys this stack must create it again.' : refusal.advice}`;
}

const TAKEN_OVER = 'the resource that has its name is taken over';

function entryFor(
  { stage, changes: mended, traces, actor, approvedBy }: LastWrite,
  { driver: { provider } }: Assessment,
): Omit<NewEntry, 'stack' | 'address'> {
  const changes = credited(mended, traces);
  const approval = approvedBy && `approved by ${approvedBy}`;
  const note = (...notes: unknown[]): string => notes.filter(Boolean).join('; ');
  const written = changes.filter((change) => propertyOf(change) !== provider.incarnation);
  if (stage === 'confirmed') {
    const warning = changes.some(isDeletion) && 'warning' in provider.whenDeleted && provider.whenDeleted.warning;
    const takeover = written.length < changes.length && TAKEN_OVER;
    return {
      kind: 'healed',
      actor,
      changes: written,
      message: note('healed and read back', takeover, approval, warning),
    };
  }
  if (written.length === 0) {
    return {
      kind: 'adopted',
      actor: approvedBy,
      message: note(TAKEN_OVER, approval),
    };
  }
  const message = "it no longer differs, though no write of Setpoint's is known to have gone through";
  return { kind: 'resolved', actor, changes, message };
}

/** Updates the ledger and nothing else: it opens no alert, and carries out no decision. */
export async function refresh(engine: Engine, writer: RecordWriter, given: Assessment): Promise<Outcome> {
  if (given.observation.kind === 'unknown') return recordUnknown(engine, writer, given.observation);
  if (given.wait) return outcomeOf(given);
  await noteBaseline(engine, writer, given);
  const { response, alert } = given;
  const capped = response.capped && writer.record.drift.capped;
  const assessment = {
    ...given,
    response: { ...response, question: undefined, answer: undefined, declined: [], capped },
  };
  const open = response.question && alert;
  const found = recordAfter(writer.record, { ...assessment, alert: open ? undefined : alert }, engine.clock.now());
  const kept = open && { alert: open, status: 'waiting' as const, drift: { ...found.drift, alert: open.episode } };
  await store(engine, writer, assessment, { ...found, ...kept });
  return outcomeOf(assessment, found);
}

/** Who touched a resource is worth knowing even when it caused no drift, or a sweep has healed it first. */
export function historyOfEvents({ stack, logicalId }: ResourceKey, events: ChangeEvent[]): NewEntry[] {
  const distinct = new Map(events.toReversed().map((event) => [event.eventId, event]));
  return [...distinct.values()].reverse().flatMap(({ eventId, author, receivedAt }): NewEntry[] => {
    if (receivedAt === undefined) return [];
    // An event's time has only whole seconds. Its arrival places it among the entries of the same second.
    const second = Date.parse(author.time) || receivedAt;
    const time = timeOf(Math.min(Math.max(receivedAt, second), second + SECOND_MS - 1));
    const origin = author.via ?? author.sourceIp;
    const message = origin ? `${author.call} from ${origin}` : author.call;
    return [
      { id: eventId, time, stack, address: addressOf(stack, logicalId), kind: 'changed', actor: author.actor, message },
    ];
  });
}
