import { addressOf } from '../../model/address.ts';
import { authorsOf } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { changeDigest, isDeletion } from '../../model/decide.ts';
import type { NewEntry } from '../../model/history.ts';
import { stableText } from '../../model/json.ts';
import { type LastWrite, type ResourceRecord, type ResourceStatus, timeOf } from '../../model/records.ts';
import { alertFor, endAlert, storeAlert } from '../alerts.ts';
import type { Engine } from '../engine.ts';
import type { RecordWriter } from '../lease.ts';
import type { Assessment } from './assess.ts';

export interface Recording {
  /** A refresh: it opens no alert, and carries out no decision. */
  readOnly?: boolean;
  /** A sweep, which writes nothing for a resource whose status stays as it is. */
  quiet?: boolean;
}

/** Brings the record, its alert and the history in line with an assessment, in one write or none. */
export async function record(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  { readOnly, quiet }: Recording = {},
): Promise<void> {
  const before = writer.record;
  const { observation, concealer, subject, traces, seen, notChecked, response, driver } = assessment;
  if (observation.kind === 'unknown') {
    const reason = concealer.message(observation.reason, subject.desired);
    if (before.status !== 'unknown' || before.lease) await writer.save({ status: 'unknown', reason, lease: undefined });
    return;
  }

  const now = engine.clock.now();
  const where = { stack: before.stack, address: addressOf(before.stack, before.logicalId) };
  const rulings = response.rulings.filter(({ action }) => action !== 'ignore');
  const drift = rulings.map(({ change }) => change);
  const digests = drift.map(changeDigest);
  const healed = confirmedHeal(before.lastWrite, drift);
  const declined = readOnly ? undefined : response.declined;
  const resource = { stack: before.stack, logicalId: before.logicalId, scope: before.scope };
  const asked = response.question && !declined ? { ...response.question, ...where, resource } : undefined;
  const alert = asked && (readOnly ? assessment.alert : alertFor(asked, assessment.alert, now));

  const stillThere = (known: string[] = []): string[] | undefined => orNone(known.filter((d) => digests.includes(d)));
  const turnedDown = declined ? (response.question?.changes.map(changeDigest) ?? []) : [];
  const incarnation = driver.provider.incarnation && seen?.[driver.provider.incarnation];
  const beliefs: Partial<ResourceRecord> = {
    status: statusOf(drift, alert !== undefined),
    reason: declined ? 'it was not approved' : reasonOf(assessment),
    drift: orNone(drift),
    traces: orNone(traces),
    notChecked,
    alert: alert?.episode,
    declined: stillThere([...(before.declined ?? []), ...turnedDown]),
    inherited: stillThere(before.inherited),
    incarnation: before.incarnation ?? incarnation,
    lastWrite: healed ? { ...healed, stage: 'confirmed' } : unlessOutlived(before.lastWrite, drift),
    lease: undefined,
  };
  const isSame = (fields: Partial<ResourceRecord>): boolean =>
    stableText({ ...before, ...fields }) === stableText(before);
  if (isSame(beliefs) && alert === assessment.alert && (quiet || isSame({ seen }))) return;

  const isNews = digests.some((digest) => !before.drift?.map(changeDigest).includes(digest));
  await writer.save({ ...beliefs, seen, seenAt: timeOf(now) }, (transaction) => {
    if (healed) transaction.log({ ...where, ...healedEntry(healed, assessment) });
    if (isNews && !alert) {
      const actor = authorsOf(drift, traces).authors[0]?.actor;
      transaction.log({ ...where, kind: 'drifted', actor, message: beliefs.reason ?? '', changes: drift });
    }
    if (alert) storeAlert(transaction, alert, assessment.alert);
    else endAlert(transaction, assessment.alert, declined ?? (healed?.approvedBy ? 'approved' : 'resolved'));
  });
}

const orNone = <Member>(list: Member[]): Member[] | undefined => (list.length > 0 ? list : undefined);

function statusOf(drift: Change[], isAsked: boolean): ResourceStatus {
  if (drift.length === 0) return 'in-sync';
  if (isAsked) return 'waiting';
  return drift.some(isDeletion) ? 'missing' : 'drifted';
}

function reasonOf({ response, context }: Assessment): string | undefined {
  const reasons = response.rulings
    .filter(({ action }) => action !== 'ignore')
    .map(({ action, why }) =>
      action !== 'heal' ? why : context?.pause ? 'healing is paused' : 'it is not healed yet',
    );
  return orNone([...new Set(reasons)])?.join('; ');
}

/** A heal counts only when a read shows that nothing it set out to mend still differs. */
function confirmedHeal(lastWrite: LastWrite | undefined, drift: Change[]): LastWrite | undefined {
  if (lastWrite?.stage !== 'writing' && lastWrite?.stage !== 'written') return undefined;
  const mended = lastWrite.changes.map(({ path }) => stableText(path));
  const remains = lastWrite.changes.some(isDeletion)
    ? drift.length > 0
    : drift.some((change) => isDeletion(change) || mended.includes(stableText(change.path)));
  return remains ? undefined : lastWrite;
}

/** A failure stops further heals only for as long as the drift lasts. */
const unlessOutlived = (lastWrite: LastWrite | undefined, drift: Change[]): LastWrite | undefined =>
  lastWrite?.stage === 'failed' && drift.length === 0 ? undefined : lastWrite;

function healedEntry(
  { changes, actor, approvedBy }: LastWrite,
  { driver }: Assessment,
): Omit<NewEntry, 'stack' | 'address'> {
  const { whenDeleted } = driver.provider;
  const warning = changes.some(isDeletion) && 'warning' in whenDeleted && whenDeleted.warning;
  const notes = ['healed and read back', approvedBy && `approved by ${approvedBy}`, warning];
  return { kind: 'healed', actor, changes, message: notes.filter(Boolean).join('; ') };
}
