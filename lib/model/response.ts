import type { Alert, Question } from './alert.ts';
import { authorsOf, type Sighting } from './attribution.ts';
import { type Change, propertyOf } from './change.ts';
import { changeDigest, decide, type Facts, isDeletion, type Ruling, spentBudget } from './decide.ts';
import { SECOND_MS } from './duration.ts';
import { digestOf } from './json.ts';
import { isAhead, type LastWrite, type ResourceRecord } from './records.ts';

/** The facts of a drift, with what has happened about it so far. */
export interface Situation extends Facts {
  record: ResourceRecord;
  alert?: Alert;
  /** Whether an event has brought news since the last write. */
  hasNews: boolean;
  settlesInMs: number;
  now: number;
}

export interface Response {
  rulings: Ruling[];
  /** What to undo now. */
  heal: Change[];
  /** What to put before a person. It stays until an approved heal has been confirmed. */
  question?: Pick<Question, 'kind' | 'reason' | 'effect' | 'fingerprint' | 'authors' | 'changes'>;
  approvedBy?: string;
  /** The question has been turned down, or has gone unanswered for too long. */
  declined?: 'rejected' | 'expired';
}

/** An event from before the last write says nothing new about the properties that the write has mended. */
export function newsIn(sightings: Sighting[], lastWrite: LastWrite | undefined): Sighting[] {
  if (!lastWrite || lastWrite.stage === 'failed') return sightings;
  // CloudTrail's times have only whole seconds.
  const since = Math.floor(Date.parse(lastWrite.at) / SECOND_MS) * SECOND_MS;
  const mended = lastWrite.changes.map(propertyOf);
  return sightings.flatMap((sighting) => {
    if (Date.parse(sighting.author.time) >= since && !lastWrite.eventIds?.includes(sighting.eventId)) return [sighting];
    const properties = sighting.properties?.filter((property) => !mended.includes(property)) ?? [];
    return properties.length > 0 ? [{ ...sighting, properties }] : [];
  });
}

/** The changes that look just as they did before our last write, with no event to say that anyone made them again. */
function unmended({ record: { lastWrite }, changes, traces }: Situation): Change[] {
  const written = lastWrite?.changes.map(changeDigest) ?? [];
  return changes.filter(
    (change) => written.includes(changeDigest(change)) && authorsOf([change], traces).authors.length === 0,
  );
}

/** Whether the read may only be lagging behind our own write, and must be repeated before it is believed. */
export function mayBeLagging(situation: Situation): boolean {
  const { record, changes, settlesInMs, now } = situation;
  const { stage, at = '' } = record.lastWrite ?? {};
  const isRecent = (stage === 'written' || stage === 'confirmed') && now - Date.parse(at) < settlesInMs;
  return isRecent && unmended(situation).length === changes.length;
}

/** Why not to heal what the rules would heal. It holds for as long as its alert is open. */
function brakeOn(situation: Situation): Pick<Question, 'kind' | 'reason'> | undefined {
  const { record, alert, settings, changes, traces, now } = situation;
  const { lastWrite, heals = [] } = record;
  if (lastWrite?.stage === 'failed') return { kind: 'failure', reason: `the heal failed: ${lastWrite.failure}` };
  if (lastWrite?.stage === 'written' && unmended(situation).length === changes.length) {
    return { kind: 'failure', reason: 'the heal was written, but no read has shown it' };
  }
  const spent = lastWrite?.stage === 'writing' ? undefined : spentBudget(settings, heals, now);
  if (alert?.kind === 'fight' || alert?.kind === 'failure') return { kind: alert.kind, reason: alert.reason };
  const rival = authorsOf(changes, traces).authors[0]?.actor ?? lastWrite?.actor ?? 'something';
  return spent ? { kind: 'fight', reason: `${spent}, and ${rival} keeps changing it` } : undefined;
}

function effectOf({ settings }: Situation, changes: Change[]): string | undefined {
  if (changes.some(isDeletion)) {
    return settings.mode === 'guard' ? undefined : 'Creates it again, and updates what depends on it.';
  }
  if (changes.some(({ replaces }) => replaces)) return 'Replaces the resource, and updates what depends on it.';
  return 'Puts back the declared values.';
}

/** Weighs the rules, the brakes and any answer that a person has given. */
export function respond(situation: Situation): Response {
  const { record, alert, traces, hasNews, now } = situation;
  const { lastWrite } = record;
  const byRule = decide(situation);
  const brake = byRule.some(({ action }) => action === 'heal' || action === 'ask') ? brakeOn(situation) : undefined;
  const rulings = byRule.map(
    (ruling): Ruling => (brake && ruling.action === 'heal' ? { ...ruling, action: 'ask', why: brake.reason } : ruling),
  );
  const heal = rulings.filter(({ action }) => action === 'heal').map(({ change }) => change);
  const asked = rulings.filter(({ action }) => action === 'ask');
  if (asked.length === 0) return { rulings, heal };

  const changes = asked.map(({ change }) => change);
  // An approved heal that takes several steps changes the difference as it goes, without making the approval stale.
  const isUnderWay =
    lastWrite?.stage === 'writing' &&
    lastWrite.approvedBy !== undefined &&
    !hasNews &&
    (lastWrite.changes.some(isDeletion) ||
      changes.every((change) => lastWrite.changes.map(propertyOf).includes(propertyOf(change))));
  // After a failure the same difference is a new question, or one approval would have it retried for ever.
  const attempt = brake?.kind === 'failure' ? lastWrite?.at : undefined;
  const shown = digestOf([changes.map(changeDigest).sort(), record.declared.properties, attempt]);
  const question = {
    kind: brake?.kind ?? 'drift',
    reason: [...new Set([brake?.reason, ...asked.map(({ why }) => why)])].filter(Boolean).join('; '),
    effect: effectOf(situation, changes),
    fingerprint: isUnderWay && alert ? alert.fingerprint : shown,
    authors: authorsOf(changes, traces).authors,
    changes: isUnderWay && alert ? alert.changes : changes,
  } as const;

  if (alert?.fingerprint !== question.fingerprint) return { rulings, heal, question };
  if (alert.decision?.verdict === 'approve') {
    return { rulings, heal: [...heal, ...changes], question, approvedBy: alert.decision.by };
  }
  const declined = alert.decision ? 'rejected' : isAhead(alert.expiresAt, now) ? undefined : 'expired';
  return { rulings, heal, question, declined };
}
