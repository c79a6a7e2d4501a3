import { hasExpired } from '../../compliance/exceptions.ts';
import {
  describeGap,
  findingsInOrder,
  gravestFirst,
  linkOf,
  naturally,
  periodOf,
  ruleFinder,
} from '../../compliance/reading.ts';
import { combined } from '../../compliance/report.ts';
import { accountsWith, latestReport, type ReportSource } from '../../control-plane/reports.ts';
import { type Finding, type RuleSummary, SEVERITIES } from '../../model/compliance.ts';
import { printable } from '../../model/describe.ts';
import { digestOf } from '../../model/json.ts';
import { describeAttributes, nameIn } from '../../model/origin.ts';
import type { StackRecord } from '../../model/records.ts';
import { notCheckedIn, type Report } from '../../model/report.ts';
import type { Compliance, Control, ExceptionRow, FindingRow } from '../api.ts';
import { FRESH_MS } from '../mirror/cache.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { originOf } from './differences.ts';
import { found, mapped, pageOf, type Query } from './query.ts';
import { isUsers } from './summaries.ts';

interface Digested {
  report: Report;
  /** The open ones, then the excepted. */
  findings: Finding[];
  controls: Control[];
}

function digested(report: Report): Digested {
  const findings = findingsInOrder(report).filter(({ status }) => status !== 'resolved');
  const tallies = new Map(
    report.rules.map((rule) => [rule as RuleSummary, { ...rule, url: linkOf(rule), open: 0, excepted: 0 }]),
  );
  const ruleOf = ruleFinder(report);
  for (const finding of findings) {
    const tally = tallies.get(ruleOf(finding));
    if (tally) tally[finding.status === 'open' ? 'open' : 'excepted']++;
  }
  const controls = [...tallies.values()].sort(
    (a, b) => Number(b.open > 0) - Number(a.open > 0) || gravestFirst(a, b) || naturally(a.id, b.id),
  );
  return { report, findings, controls };
}

/** What `setpoint report` gives. A report is fetched once. They are added up again when one is new, and now and then for acceptances. */
async function latest(mirror: Mirror): Promise<Digested> {
  const { plane, recent, lasting } = mirror;
  const [stacks, states] = await Promise.all([mirror.stacks(), recent.get('sweeps', () => plane.ledger.sweepStates())]);
  const source: ReportSource = {
    ...plane,
    ledger: {
      stacks: async () => stacks,
      sweepStates: async () => states,
      history: (...query) => recent.get(`history ${digestOf(query)}`, () => plane.ledger.history(...query)),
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
  const subjects = [...stacks.filter(isUsers).map(({ stack }) => stack), ...(await accountsWith(source, undefined))];
  const inputs = [subjects, states.map(({ report }) => report), stacks.map(({ sequence }) => sequence)];
  return lasting.get(
    `reports ${digestOf(inputs)}`,
    async () => digested((await latestReport(source, subjects)) ?? combined([])),
    ({ findings }) => Math.max(FRESH_MS, findings.length),
  );
}

function exceptionsIn({ plane }: Mirror, stacks: StackRecord[]): ExceptionRow[] {
  const own = stacks.flatMap(({ stack, settings }) =>
    (settings.compliance?.exceptions ?? []).filter(({ mandatory }) => !mandatory).map((one) => ({ ...one, stack })),
  );
  return [...(plane.limits.compliance?.exceptions ?? []), ...own]
    .map((exception) => ({ ...exception, hasExpired: hasExpired(exception, plane.clock.now()) }))
    .sort((a, b) => a.until.localeCompare(b.until));
}

const findingRowOf = (finding: Finding): FindingRow => ({
  ...finding,
  origin: originOf(finding),
  attributes: describeAttributes(finding).map(printable),
});

export async function compliance(mirror: Mirror, query: Query): Promise<Compliance> {
  const { report, findings, controls } = await latest(mirror);
  const exceptions = exceptionsIn(mirror, await mirror.stacks());
  const notChecked = notCheckedIn(report);
  const open = findings.filter(({ status }) => status === 'open');
  const isOfSeverity = ({ severity }: Pick<Finding, 'severity'>): boolean =>
    !query.severity || severity === query.severity;
  const narrowed = findings.filter((finding) => isOfSeverity(finding) && (!query.rule || finding.rule === query.rule));
  const paged = <Item>(all: Item[], textsOf: (item: Item) => unknown[]) => pageOf(found(all, query, textsOf), query);
  return {
    sweptAt: periodOf(report).end,
    open: Object.fromEntries(
      SEVERITIES.map((severity) => [severity, open.filter((finding) => finding.severity === severity).length]),
    ) as Compliance['open'],
    totals: {
      controls: controls.length,
      findings: open.length,
      exceptions: exceptions.length,
      unmanaged: report.unmanaged.length,
      gaps: notChecked.length,
    },
    controls: paged(controls.filter(isOfSeverity), ({ id, title }) => [id, title]),
    control: controls.find(({ id }) => id === query.rule),
    findings: mapped(
      paged(narrowed, ({ rule, address, origin, id, message, status }) => [
        rule,
        address,
        nameIn(origin),
        id,
        message,
        status,
      ]),
      findingRowOf,
    ),
    exceptions: paged(exceptions, ({ rule, resource, stack, reason }) => [rule, resource, stack, reason]),
    unmanaged: paged(report.unmanaged, ({ type, id, name, creator, account, region }) => [
      type,
      id,
      name,
      creator,
      account,
      region,
    ]),
    gaps: paged(notChecked.map(describeGap), (gap) => [gap]),
  };
}
