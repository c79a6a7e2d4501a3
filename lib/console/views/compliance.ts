import { hasExpired } from '../../compliance/exceptions.ts';
import { type Figures, figuresOf, figuresOfRules } from '../../compliance/figures.ts';
import {
  describeGap,
  findingsInOrder,
  gravestFirst,
  linkOf,
  naturally,
  ruleFinder,
  sweptDuring,
} from '../../compliance/reading.ts';
import { combined } from '../../compliance/report.ts';
import { type StandardResult, standardsOf } from '../../compliance/standards.ts';
import { type PeriodSource, periodReport } from '../../control-plane/period-report.ts';
import { latestReport, subjectsWith } from '../../control-plane/reports.ts';
import type { Finding, RuleSummary } from '../../model/compliance.ts';
import { printable } from '../../model/describe.ts';
import { dayAfter, SECOND_MS } from '../../model/duration.ts';
import { digestOf } from '../../model/json.ts';
import { describeAttributes, nameIn } from '../../model/origin.ts';
import { type StackRecord, timeOf } from '../../model/records.ts';
import { notCheckedIn, type Period, type Report, type RuleResult } from '../../model/report.ts';
import type { Compliance, Control, ExceptionRow, FindingRow } from '../api.ts';
import { FRESH_MS, restAfter } from '../mirror/cache.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { originOf } from './differences.ts';
import { found, mapped, pageOf, type Query } from './query.ts';

/** A period takes three queries for each stack, so it is not read for each of the page's requests. */
const PERIOD_FRESH_MS = 30 * SECOND_MS;

const LONGEST_PERIOD_DAYS = 400;

interface Digested {
  report: Report;
  figures: Figures;
  /** The open ones, then the excepted. */
  findings: (Finding & { ruleKey: string })[];
  controls: Control[];
  standards: StandardResult[];
}

const keyOf = ({ id, stacks }: RuleSummary & Pick<RuleResult, 'stacks'>): string =>
  stacks ? `${id} in ${stacks[0]}` : id;

function digested(report: Report): Digested {
  const ruleOf = ruleFinder(report);
  const findings = findingsInOrder(report)
    .filter(({ status }) => status !== 'resolved')
    .map((finding) => ({ ...finding, ruleKey: keyOf(ruleOf(finding)) }));
  const controls = figuresOfRules(report)
    .map((rule) => ({ ...rule, key: keyOf(rule), url: linkOf(rule) }))
    .sort((a, b) => Number(b.open > 0) - Number(a.open > 0) || gravestFirst(a, b) || naturally(a.id, b.id));
  return { report, figures: figuresOf(report), findings, controls, standards: standardsOf(report) };
}

/** A stored report is fetched only once. */
function sourceOf(mirror: Mirror): PeriodSource {
  const { plane, recent, lasting } = mirror;
  const { ledger } = plane;
  return {
    ...plane,
    ledger: {
      stacks: () => mirror.stacks(),
      sweepStates: () => recent.get('sweeps', () => ledger.sweepStates()),
      history: (...query) => recent.get(`history ${digestOf(query)}`, () => ledger.history(...query)),
      pastStacks: () => ledger.pastStacks(),
      sweptDays: (...query) => ledger.sweptDays(...query),
      resolved: (...query) => ledger.resolved(...query),
    },
    bundles: {
      report: (key) =>
        lasting.get(
          `report ${key}`,
          () => plane.bundles.report(key),
          () => Infinity,
        ),
    },
  };
}

/** What `setpoint report` gives. They are added up again when a report is new, and now and then for acceptances. */
async function latest(mirror: Mirror): Promise<Digested> {
  const source = sourceOf(mirror);
  const [subjects, stacks, states] = await Promise.all([
    subjectsWith(source, undefined),
    mirror.stacks(),
    source.ledger.sweepStates(),
  ]);
  const inputs = [subjects, states.map(({ report }) => report), stacks.map(({ sequence }) => sequence)];
  return mirror.recent.get(
    `reports ${digestOf(inputs)}`,
    async () => digested((await latestReport(source, subjects)) ?? combined([])),
    ({ findings }) => Math.max(FRESH_MS, findings.length, restAfter(subjects.length)),
  );
}

/** The same with the period, which ends today. */
function overPeriod(mirror: Mirror, { days }: Query): Promise<Digested> {
  const length = Math.min(Math.trunc(Number(days)), LONGEST_PERIOD_DAYS);
  const from = length > 0 ? dayAfter(timeOf(mirror.plane.clock.now()).slice(0, 10), 1 - length) : undefined;
  return mirror.recent.get(
    `period ${from}`,
    async () => digested(await periodReport(sourceOf(mirror), undefined, { from })),
    ({ report }) =>
      Math.max(PERIOD_FRESH_MS, restAfter(report.period?.coverage.reduce((sum, one) => sum + one.daysSwept, 0) ?? 0)),
  );
}

function idleExceptionsIn({ plane }: Mirror, stacks: StackRecord[], excepted: Finding[]): ExceptionRow[] {
  const own = stacks.flatMap(({ stack, settings }) =>
    (settings.compliance?.exceptions ?? []).filter(({ mandatory }) => !mandatory).map((one) => ({ ...one, stack })),
  );
  const all: Omit<ExceptionRow, 'hasExpired'>[] = [...(plane.limits.compliance?.exceptions ?? []), ...own];
  const isUsed = ({ rule, until, reason, stack }: (typeof all)[number]): boolean =>
    excepted.some(
      ({ exception, address, ...finding }) =>
        finding.rule === rule &&
        exception?.until === until &&
        exception.reason === reason &&
        (!stack || address?.startsWith(`${stack}/`)),
    );
  return all
    .filter((exception) => !isUsed(exception))
    .map((exception) => ({ ...exception, hasExpired: hasExpired(exception, plane.clock.now()) }))
    .sort((a, b) => a.until.localeCompare(b.until));
}

const findingRowOf = (finding: Digested['findings'][number]): FindingRow => ({
  ...finding,
  origin: originOf(finding),
  attributes: describeAttributes(finding).map(printable),
});

const textsOfFinding = (finding: Finding): unknown[] => {
  const { findingId, rule, address, origin, name, type, id, account, region, message, status, exception } = finding;
  return [
    findingId,
    rule,
    address,
    nameIn(origin),
    name,
    type,
    id,
    account,
    region,
    message,
    status,
    exception?.reason,
    exception?.by,
  ];
};

function periodOf({ from, to, notes, decisions, heals, holds }: Period, query: Query): Compliance['period'] {
  const acts = [...decisions, ...heals, ...holds].sort((a, b) => b.time.localeCompare(a.time));
  const shown = found(acts, query, ({ kind, address, actor, message }) => [kind, address, actor, message]);
  return { from, to, notes, acts: pageOf(shown, query) };
}

export async function compliance(mirror: Mirror, query: Query): Promise<Compliance> {
  const { report, figures, findings, controls, standards } = await (query.list === 'period'
    ? overPeriod(mirror, query)
    : latest(mirror));
  const excepted = findings.filter(({ status }) => status === 'excepted');
  const isOfSeverity = ({ severity }: Pick<Finding, 'severity'>): boolean =>
    !query.severity || severity === query.severity;
  const narrowed = findings.filter(
    (one) => isOfSeverity(one) && (!query.rule || [one.ruleKey, one.rule].includes(query.rule)),
  );
  const [control, ...namesakes] = controls.filter(({ id, key }) => [id, key].includes(query.rule ?? ''));
  const { requirements = [] } = standards.find(({ id }) => id === query.standard) ?? standards[0] ?? {};
  const paged = <Item>(all: Item[], textsOf: (item: Item) => unknown[]) => pageOf(found(all, query, textsOf), query);
  return {
    sweptAt: sweptDuring(report).end,
    totals: { ...figures, healed: report.period && figures.healed },
    controls: paged(controls.filter(isOfSeverity), ({ id, title }) => [id, title]),
    control: namesakes.length === 0 ? control : undefined,
    findings: mapped(paged(narrowed, textsOfFinding), findingRowOf),
    exceptions: mapped(paged(excepted, textsOfFinding), findingRowOf),
    idleExceptions: query.list === 'exceptions' ? idleExceptionsIn(mirror, await mirror.stacks(), excepted) : [],
    standards: standards.map(({ requirements: _, ...standard }) => standard),
    requirements: paged(requirements, ({ id, status, controls: ids }) => [id, status, ...ids]),
    period: report.period && periodOf(report.period, query),
    unmanaged: paged(report.unmanaged, ({ type, id, name, creator, account, region }) => [
      type,
      id,
      name,
      creator,
      account,
      region,
    ]),
    gaps: paged(notCheckedIn(report).map(describeGap), (gap) => [gap]),
  };
}
