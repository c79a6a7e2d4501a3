import { stringify } from 'yaml';
import { namesOf } from '../drivers/names.ts';
import type { ResourceRef, Scope } from '../model/address.ts';
import type { ConfigurationItem, Evaluation, Exception, Excuse, Finding } from '../model/compliance.ts';
import { DAY_MS } from '../model/duration.ts';
import { GLOBAL } from '../model/global-resources.ts';
import { digestOf, isObject, type Properties } from '../model/json.ts';
import type { Origin } from '../model/origin.ts';
import { timeOf } from '../model/records.ts';
import { exceptionFor, hasExpired, ownerOf } from './exceptions.ts';
import type { Rule } from './shared/rule.ts';

const KEEP_RESOLVED_MS = 30 * DAY_MS;

/** A resource to check. */
export interface Candidate extends ResourceRef {
  scope: Scope;
  /** Its account, region, type and id, in one spelling. */
  physical: string;
  /** It is the same resource in every region. */
  isGlobal?: boolean;
  declared?: { address: string; logicalId: string; origin?: Origin };
}

/** What the rules say of one resource. One that is gone has no verdicts. */
export interface Judgement extends Candidate {
  item?: ConfigurationItem;
  isGone?: true;
  verdicts: [Rule, Evaluation][];
}

export const isIncomplete = ({ verdicts }: Judgement): boolean => verdicts.some(([, { kind }]) => kind === 'unknown');

const findingIdOf = (rule: Rule, physical: string): string => digestOf([rule.id, physical]).slice(0, 24);

const editOf = (logicalId: string, edit: Properties): string => stringify({ [logicalId]: { Properties: edit } });

const pathsIn = (edit: Properties): string[][] =>
  Object.entries(edit).flatMap(([name, value]) => {
    const inside = isObject(value) ? pathsIn(value) : [];
    return inside.length > 0 ? inside.map((path) => [name, ...path]) : [[name]];
  });

/** The finding under this exception, or open without one. */
export const excused = (finding: Finding, exception: Excuse | undefined): Finding => ({
  ...finding,
  status: exception ? 'excepted' : 'open',
  exception,
});

const acceptanceOf = ({ exception }: Finding, now: number): Excuse | undefined =>
  exception?.owner === 'approver' && !hasExpired(exception, now) ? exception : undefined;

/** A resource's findings once it has been judged. One whose rule could not be checked stays as it was. */
export function findingsAfter(
  before: readonly Finding[],
  judgement: Judgement,
  exceptions: readonly Exception[],
  now: number,
): Finding[] {
  const { type, id, scope, physical, isGlobal, declared, item, verdicts } = judgement;
  const excuseFor = (rule: Rule, { name, arn }: Pick<Finding, 'name' | 'arn'>): Excuse | undefined => {
    const names = [declared?.logicalId, declared?.address, name, id, arn].filter((one) => one !== undefined);
    const found = exceptionFor(exceptions, rule, names, now);
    return found && { until: found.until, reason: found.reason, owner: ownerOf(found) };
  };
  const standing = verdicts.flatMap(([rule, verdict]): Finding[] => {
    const findingId = findingIdOf(rule, physical);
    const earlier = before.find((finding) => finding.findingId === findingId && finding.status !== 'resolved');
    if (verdict.kind === 'unknown') {
      // An exception begins and ends whether or not the resource can be read.
      return earlier ? [excused(earlier, acceptanceOf(earlier, now) ?? excuseFor(rule, earlier))] : [];
    }
    if (verdict.kind !== 'fail') return [];
    // Whoever has accepted one open port has not accepted the next.
    const accepted = earlier?.message === verdict.message ? acceptanceOf(earlier, now) : undefined;
    const exception = accepted ?? excuseFor(rule, item ?? {});
    return [
      {
        ...{ findingId, rule: rule.id, severity: rule.severity, type, id, name: item?.name ?? id, arn: item?.arn },
        ...{
          account: scope.account,
          region: isGlobal ? GLOBAL : scope.region,
          address: declared?.address ?? null,
        },
        ...namesOf(type, declared?.origin, pathsIn(verdict.edit ?? {})),
        message: verdict.message,
        edit: declared && verdict.edit && editOf(declared.logicalId, verdict.edit),
        status: exception ? 'excepted' : 'open',
        exception,
        firstSeen: earlier?.firstSeen ?? timeOf(now),
      },
    ];
  });
  const ended = before.filter(({ findingId }) => !standing.some((finding) => finding.findingId === findingId));
  const resolutionOf = (finding: Finding): Finding['resolution'] => {
    if (verdicts.some(([rule]) => findingIdOf(rule, physical) === finding.findingId)) return 'fixed';
    return judgement.isGone && finding.id === id ? 'deleted' : 'dropped';
  };
  return [...standing, ...resolving(ended, now, resolutionOf)];
}

/** Findings as a sweep has left them, with what approvers have decided since and without the exceptions that have run out. */
export function broughtUpToDate(findings: readonly Finding[], decided: readonly Finding[], now: number): Finding[] {
  const keyOf = ({ findingId, firstSeen, message }: Finding): string => [findingId, firstSeen, message].join();
  const latest = new Map(decided.map((finding) => [keyOf(finding), finding]));
  return findings.map((finding) => {
    const { exception } = latest.get(keyOf(finding)) ?? finding;
    if (finding.status === 'resolved' || !(exception || finding.exception)) return finding;
    return excused(finding, exception && !hasExpired(exception, now) ? exception : undefined);
  });
}

/** These findings as resolved, less those that have been so for too long to be of interest. */
export const resolving = (
  findings: readonly Finding[],
  now: number,
  resolutionOf: (finding: Finding) => Finding['resolution'] = () => 'dropped',
): Finding[] =>
  findings
    .map(
      (finding): Finding =>
        finding.resolvedAt
          ? finding
          : { ...finding, status: 'resolved', resolvedAt: timeOf(now), resolution: resolutionOf(finding) },
    )
    .filter(({ resolvedAt = '' }) => now - Date.parse(resolvedAt) < KEEP_RESOLVED_MS);

export const newlyResolved = (before: readonly Finding[], after: readonly Finding[]): Finding[] =>
  after.filter(
    ({ findingId, resolvedAt }) =>
      resolvedAt && before.some((earlier) => earlier.findingId === findingId && !earlier.resolvedAt),
  );

/** What people have not been told of: findings that are new, back, or past their exception. */
export const newlyOpen = (before: readonly Finding[], after: readonly Finding[]): Finding[] =>
  after.filter(
    ({ findingId, status }) =>
      status === 'open' && !before.some((earlier) => earlier.findingId === findingId && earlier.status === 'open'),
  );
