import { addressOf } from './address.ts';
import { type Alert, isDecidedFor, type Question, undecidedIn } from './alert.ts';
import { credited, creditedWith } from './attribution.ts';
import { brakeOn, type Situation } from './brakes.ts';
import { type Change, propertyOf } from './change.ts';
import { decide, isAnothers, isDeletion, type Ruling } from './decide.ts';
import { changeDigest, digestsOf, isSamePath, joined, without } from './differences.ts';
import { digestOf, orNone, sortedSet } from './json.ts';
import { isWithin } from './permit.ts';
import { isAhead } from './records.ts';

export interface Response {
  rulings: Ruling[];
  /** What to undo now. */
  heal: Change[];
  /** Whoever has allowed that heal, where the rules and the brakes alone would not. */
  approvedBy?: string;
  /** What to put before a person. It stays until an approved heal has been confirmed. */
  question?: Omit<Question, 'stack' | 'address'>;
  /** What has become of that question, if it needs no heal. */
  answer?: 'accepted' | 'rejected' | 'expired';
  /** What was accepted, which need not be all that was asked about. */
  accepted?: Change[];
  /** The fingerprint of what the stack's cap holds back. */
  capped?: string;
  /** What people have turned down, or left unanswered for too long. It is not asked about again. */
  declined: Change[];
}

const changesOf = (rulings: Ruling[]): Change[] => rulings.map(({ change }) => change);

const fingerprintOf = ({ record }: Situation, changes: Change[], attempt?: string): string =>
  digestOf([changes.map(changeDigest).sort(), record.declared.properties, attempt]).slice(0, 16);

/** The digests of the members that a heal must leave as they are, in the lists that it writes. */
export function sparedBy({ heal, rulings }: Response): string[] {
  const beside = changesOf(rulings).filter((it) => !it.perhapsDeclared && heal.some((one) => isSamePath(one, it)));
  return without(beside, heal.flatMap(digestsOf)).flatMap(digestsOf);
}

/** Weighs the rules, the brakes and any answer that a person has given. */
export function respond(situation: Situation): Response {
  const response = weigh(situation);
  return { ...response, heal: joined(response.heal) };
}

function weigh(situation: Situation): Response {
  const byRule = decide(situation).map((ruling) => unlessLeftOpen(situation, ruling));
  const brake = byRule.some(({ action }) => action === 'heal' || action === 'ask') ? brakeOn(situation) : undefined;
  const rulings = byRule.map(
    (ruling): Ruling => (brake && ruling.action === 'heal' ? { ...ruling, action: 'ask', why: brake.reason } : ruling),
  );
  const unasked = underCap(situation, changesOf(rulings.filter(({ action }) => action === 'heal')));
  const asked = rulings.filter(({ action }) => action === 'ask');
  if (asked.length === 0) return { rulings, ...unasked };

  const question = questionAbout(situation, asked, brake);
  const { alert, now } = situation;
  const response = { rulings, ...unasked, question };
  if (alert?.fingerprint !== question.fingerprint) return response;
  if (alert.decision?.verdict === 'approve') {
    const approved = without(healableAmong(situation, asked), undecidedIn(alert));
    return { ...response, heal: [...unasked.heal, ...approved], approvedBy: alert.decision.by };
  }
  if (alert.decision?.verdict === 'accept') {
    return { ...response, answer: 'accepted', accepted: joined(without(changesOf(asked), undecidedIn(alert))) };
  }
  const answer = refusalIn(alert, now);
  return answer ? { ...response, answer, declined: [...unasked.declined, ...changesOf(asked)] } : response;
}

/** What a decision in part has left open stays a question while the rest is carried out, whatever the rules say by then. */
function unlessLeftOpen({ alert }: Situation, ruling: Ruling): Ruling {
  const left = alert ? undecidedIn(alert) : [];
  const isLeft = ruling.action === 'heal' && digestsOf(ruling.change).some((digest) => left.includes(digest));
  return isLeft ? { ...ruling, action: 'ask', why: `${alert?.decision?.by} has left it undecided` } : ruling;
}

const refusalIn = ({ decision, expiresAt }: Alert, now: number): 'rejected' | 'expired' | undefined =>
  decision ? 'rejected' : isAhead(expiresAt, now) ? undefined : 'expired';

/** Once held back by the stack's cap, a resource waits for the answer to the stack's one alert. */
function underCap(situation: Situation, heal: Change[]): Pick<Response, 'heal' | 'approvedBy' | 'capped' | 'declined'> {
  const { record, cap, now } = situation;
  const isHeld =
    heal.length > 0 &&
    record.operation.lastWrite?.stage !== 'writing' &&
    (record.drift.capped !== undefined || cap.isReached);
  if (!isHeld) return { heal, declined: [] };
  const capped = fingerprintOf(situation, heal);
  const isListed = cap.alert?.members?.[record.logicalId] === capped;
  const alert =
    isListed && cap.alert && isDecidedFor(cap.alert, addressOf(record.stack, record.logicalId)) ? cap.alert : undefined;
  if (alert?.decision?.verdict === 'approve') return { heal, approvedBy: alert.decision.by, capped, declined: [] };
  return alert && refusalIn(alert, now) ? { heal: [], declined: heal } : { heal: [], capped, declined: [] };
}

/** What an approval would heal. A stranger's resource can be taken over as it is, but is never replaced. */
function healableAmong(situation: Situation, asked: Ruling[]): Change[] {
  const changes = changesOf(asked.filter(({ behind, change }) => !behind && !situation.noWayBack?.(change)));
  if (!isAnothers(situation)) return changes;
  // Nothing else of it may be written without taking it over.
  return isAnothers({ ...situation, changes }) && !changes.some(({ replaces }) => replaces) ? changes : [];
}

/** An approved heal that takes several calls changes the difference as it goes, without making the approval stale. */
function isUnderWay({ record, hasNews }: Situation, healable: Change[]): boolean {
  const { stage, approvedBy, hasBegun, changes = [] } = record.operation.lastWrite ?? {};
  const isHalfWay = (change: Change, shown: Change): boolean =>
    hasBegun === true && !change.extra?.length && propertyOf(change) === propertyOf(shown);
  const isShown = (change: Change): boolean =>
    changes.some((shown) => (isDeletion(shown) ? hasBegun : isWithin(change, shown) || isHalfWay(change, shown)));
  return stage === 'writing' && approvedBy !== undefined && !hasNews && healable.every(isShown);
}

function questionAbout(
  situation: Situation,
  asked: Ruling[],
  brake: ReturnType<typeof brakeOn>,
): NonNullable<Response['question']> {
  const { record, alert, traces } = situation;
  const { lastWrite } = record.operation;
  const changes = changesOf(asked);
  const healable = healableAmong(situation, asked);
  if (alert?.decision && isUnderWay(situation, without(healable, undecidedIn(alert)))) {
    const { kind, reason, effect, fingerprint, authors, unhealable, isWhole, rivals } = alert;
    return { kind, reason, effect, fingerprint, authors, unhealable, isWhole, rivals, changes: alert.changes };
  }
  // After a failure the same difference is a new question, or one approval would have it retried for ever.
  const attempt = brake?.kind === 'failure' ? lastWrite?.at : undefined;
  return {
    kind: asked.every(({ behind }) => behind) ? 'behind' : (brake?.kind ?? 'drift'),
    reason: [...new Set([brake?.reason, ...asked.map(({ why }) => why)])].filter(Boolean).join('; '),
    effect: effectOf(situation, healable, asked),
    fingerprint: fingerprintOf(situation, changes, [attempt, healable.length].join()),
    authors: creditedWith(changes, traces),
    changes: credited(changes, traces),
    unhealable: orNone(
      changes
        .filter((change) => !healable.includes(change))
        .flatMap(digestsOf)
        .sort(),
    ),
    isWhole: isAnothers(situation) || undefined,
    rivals: brake?.rivals,
  };
}

function effectOf(situation: Situation, changes: Change[], asked: Ruling[]): string | undefined {
  const { settings } = situation;
  if (changes.length === 0) return undefined;
  if (isAnothers(situation)) {
    return "Takes over the other resource, which is not Setpoint's, and gives it the declared values and parts.";
  }
  if (changes.some(isDeletion)) {
    return settings.mode === 'guard' ? undefined : 'Creates it again, and updates what depends on it.';
  }
  if (changes.some(({ replaces }) => replaces)) return 'Replaces the resource, and updates what depends on it.';
  const kinds = sortedSet(changes.map(({ undeclared }) => (undeclared ? 'earlier' : 'declared')));
  const spared = asked
    .filter(({ change }) => !changes.includes(change))
    .map(({ change, behind }) => (behind ? 'where a deployer has changed them' : `for ${propertyOf(change)}`));
  const except = spared.length > 0 ? `, except ${sortedSet(spared).join(' and ')}` : '';
  return `Puts back the ${kinds.join(' and ')} values${except}.`;
}
