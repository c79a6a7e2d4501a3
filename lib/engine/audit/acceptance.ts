import { hasExpired } from '../../compliance/exceptions.ts';
import { excused } from '../../compliance/findings.ts';
import { OWN_STACK } from '../../model/address.ts';
import type { Excuse, Finding } from '../../model/compliance.ts';
import { DAY_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { NewEntry } from '../../model/history.ts';
import { type FindingsRecord, timeOf } from '../../model/records.ts';
import { type Caller, EVERY_STACK, may } from '../../model/teams.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';

// An approver can accept a finding on a resource that no stack records. The acceptance is kept in the finding, and ends with it.

/** Where the ledger has a finding. */
export interface FindingKey extends Pick<FindingsRecord, 'subject' | 'name'> {
  findingId: string;
}

const LONGEST_MS = 366 * DAY_MS;

async function requireFinding({ ledger }: Engine, key: FindingKey): Promise<[Finding, FindingsRecord]> {
  const { subject, name, findingId } = key;
  const [stored] = await ledger.findings(subject, { from: name, to: name });
  const finding = stored?.findings.find((one) => one.findingId === findingId);
  if (!stored || !finding) throw new UserError(`There is no finding ${findingId}.`);
  if (finding.status === 'resolved') throw new UserError(`The finding ${findingId} has been resolved.`);
  if (!finding.address) return [finding, stored];
  throw new UserError(
    `The finding ${findingId} is about ${finding.address}, which a stack declares, so its exception belongs in that stack's setpoint.yaml. ` +
      `Under compliance.exceptions, it looks like { rule: ${finding.rule}, resource: ${name}, until: DAY, reason: TEXT }.`,
  );
}

/**
 * The stack whose approvers may decide on a finding. No team owns the resource, so any stack in its account will do.
 * The installer's rules are not for one team to set aside.
 */
export async function whoDecides(
  engine: Engine,
  key: FindingKey,
  caller: Caller,
): Promise<{ stack: string; isInstallers: boolean }> {
  const { limits, ledger } = engine;
  const [[{ account, rule }], stacks] = await Promise.all([requireFinding(engine, key), ledger.stacks()]);
  const { packs = [], enforced = [] } = limits.compliance ?? {};
  const isInstallers = packs.length > 0 || enforced.some(({ id }) => id === rule);
  const there = stacks.flatMap(({ stack, scope }) => (scope.account === account && stack !== OWN_STACK ? stack : []));
  const stack = there.find((one) => may(limits, caller, 'decide', one)) ?? there[0];
  return { stack: isInstallers ? EVERY_STACK : (stack ?? EVERY_STACK), isInstallers };
}

const describeFinding = ({ findingId, rule, type, id, name = id }: Finding): string =>
  `finding ${findingId} (${rule} on ${type} ${name})`;

type Decision = Pick<NewEntry, 'kind' | 'actor' | 'message'> & { exception?: Excuse };

function decide(engine: Engine, key: FindingKey, decisionOn: (finding: Finding) => Decision): Promise<Finding> {
  return retryingConflicts(engine, async () => {
    const [before, stored] = await requireFinding(engine, key);
    const { exception, ...entry } = decisionOn(before);
    const finding = excused(before, exception);
    await commit(engine, (transaction) => {
      transaction.putFindings({ ...stored, findings: stored.findings.map((one) => (one === before ? finding : one)) });
      transaction.log({ ...entry, stack: key.subject, address: key.subject, finding });
    });
    return finding;
  });
}

/** A second acceptance takes the place of the first. */
export async function acceptFinding(
  engine: Engine,
  { until, reason, ...key }: FindingKey & Pick<Excuse, 'until' | 'reason'>,
  by: string,
): Promise<Finding> {
  const now = engine.clock.now();
  if (hasExpired({ until }, now)) throw new UserError(`${until} has passed. Give the last day on which it is to hold.`);
  const last = timeOf(now + LONGEST_MS).slice(0, 10);
  if (until > last) throw new UserError(`A finding can be accepted for a year at most, which is until ${last}.`);
  return decide(engine, key, (finding) => ({
    kind: 'accepted',
    actor: by,
    message: `${describeFinding(finding)} until ${until}: ${reason}`,
    exception: { until, reason, owner: 'approver', by, at: timeOf(now) },
  }));
}

export function releaseFinding(engine: Engine, key: FindingKey, by: string): Promise<Finding> {
  return decide(engine, key, (finding) => {
    const { owner, by: approver } = finding.exception ?? {};
    if (owner !== 'approver') {
      const hint =
        owner === 'installer' ? " Its exception is the installer's, and only the installer can take that out." : '';
      throw new UserError(`The finding ${key.findingId} has no acceptance to withdraw.${hint}`);
    }
    return { kind: 'released', actor: by, message: `the acceptance of ${describeFinding(finding)} by ${approver}` };
  });
}
