import pLimit from 'p-limit';
import { findingsAfter, type Judgement, newlyOpen, newlyResolved, resolving } from '../../compliance/findings.ts';
import type { Finding } from '../../model/compliance.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { stableText } from '../../model/json.ts';
import type { FindingsRecord } from '../../model/records.ts';
import { findingsName } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import type { Policy } from './policy.ts';

// The ledger holds a resource's findings in one item, which is written only when they change.

const WRITES_AT_ONCE = 8;

export const nameOf = ({ declared, type, physical }: Pick<Judgement, 'declared' | 'type' | 'physical'>): string =>
  declared?.logicalId ?? findingsName(type, physical);

async function save(engine: Engine, before: FindingsRecord, findings: Finding[], bySweep?: true): Promise<Finding[]> {
  if (stableText(findings) === stableText(before.findings)) return findings;
  const { subject } = before;
  const news = newlyOpen(before.findings, findings);
  await commit(engine, (transaction) => {
    transaction.putFindings({ ...before, findings });
    transaction.putResolved(before, newlyResolved(before.findings, findings));
    const [first] = news;
    if (!first) return;
    const broken = news.map(({ rule, severity, message }) => `${rule} (${severity}): ${message}`).join('; ');
    const named = first.name && !first.id.endsWith(first.name) ? ` (${first.name})` : '';
    const message = first.address ? broken : `${first.type} ${first.id}${named}: ${broken}`;
    transaction.log({
      stack: subject,
      address: first.address ?? subject,
      origin: first.origin,
      kind: 'flagged',
      message,
    });
    transaction.notify({
      ...(transaction.entries.at(-1) as HistoryEntry),
      alert: undefined,
      bySweep,
      findings: news.map(({ findingId, rule, severity, type, id }) => ({ findingId, rule, severity, type, id })),
    });
  });
  return findings;
}

/** Brings the ledger in line with a judgement, and tells people of what is new. Throws `Conflict` if another has. */
export function recordJudgement(
  engine: Engine,
  subject: string,
  { exceptions }: Policy,
  judgement: Judgement,
  known: FindingsRecord | undefined,
  bySweep?: true,
): Promise<Finding[]> {
  const before = known ?? { subject, name: nameOf(judgement), findings: [] };
  return save(engine, before, findingsAfter(before.findings, judgement, exceptions, engine.clock.now()), bySweep);
}

/** Where an event has had a resource judged while a sweep was at it, the event's findings stand. */
async function givingWay(engine: Engine, subject: string, name: string, saved: Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await saved;
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    return (await engine.ledger.findings(subject, { from: name, to: name })).flatMap(({ findings }) => findings);
  }
}

/** The same for a sweep's judgements. Returns all their findings. */
export async function recordFindings(
  engine: Engine,
  subject: string,
  policy: Policy,
  judgements: Judgement[],
  known: FindingsRecord[],
): Promise<Finding[]> {
  const byName = new Map(known.map((stored) => [stored.name, stored]));
  const saved = await pLimit(WRITES_AT_ONCE).map(judgements, (judgement) => {
    const name = nameOf(judgement);
    return givingWay(
      engine,
      subject,
      name,
      recordJudgement(engine, subject, policy, judgement, byName.get(name), true),
    );
  });
  return saved.flat();
}

/** For resources that no rule covers any more, or that have left the subject. */
export async function resolveFindings(engine: Engine, recorded: FindingsRecord[]): Promise<Finding[]> {
  const saved = await pLimit(WRITES_AT_ONCE).map(recorded, (stored) => {
    const { subject, name, findings } = stored;
    return givingWay(engine, subject, name, save(engine, stored, resolving(findings, engine.clock.now())));
  });
  return saved.flat();
}
