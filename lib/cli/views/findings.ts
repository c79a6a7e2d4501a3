import { figuresOf } from '../../compliance/figures.ts';
import { describeDays } from '../../compliance/period.ts';
import { describeSpan, ruleFinder } from '../../compliance/reading.ts';
import { openIn } from '../../compliance/report.ts';
import { type Finding, SEVERITIES, type Severity } from '../../model/compliance.ts';
import { count, printable } from '../../model/describe.ts';
import { describeAttributes, withOrigin } from '../../model/origin.ts';
import { notCheckedIn, type Report, type Unmanaged } from '../../model/report.ts';
import { columns, indent, paint, type Result, type Style } from '../output.ts';
import { exitCodeFor, some } from './not-checked.ts';

const STYLES: Record<Severity, Style> = { critical: 'red', high: 'red', medium: 'yellow', low: 'dim' };

const whereIs = ({ findingId, type, id, name = id, address, account, region }: Finding): string =>
  `${type} ${address ? name : id}, ${account}, ${region}, finding ${findingId}`;

const findingLines = (finding: Finding): string[] => [
  printable(`${withOrigin(finding.address ?? finding.name ?? finding.id, finding.origin)}: ${finding.message}`),
  ...indent([paint('dim', printable(whereIs(finding)))]),
  ...editLines(finding),
];

const editLines = ({ edit, origin, attributes }: Finding): string[] => [
  ...(attributes
    ? indent(['In Terraform:', ...indent(describeAttributes({ origin, attributes }).map(printable))])
    : []),
  ...(edit ? indent(['In the template:', ...indent(edit.trimEnd().split('\n').map(printable))]) : []),
];

function ruleLines(report: Report): string[] {
  const open = openIn(report);
  const ruleOf = ruleFinder(report);
  const groups = new Map<string, Finding[]>();
  for (const finding of open) {
    const key = JSON.stringify(ruleOf(finding));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(finding);
  }
  return [...groups.values()].flatMap((findings) => {
    const { id, title, fix } = ruleOf(findings[0] as Finding);
    const severity = findings[0]?.severity ?? 'medium';
    const heading = `${paint(STYLES[severity], severity)}  ${paint('bold', printable(id))}  ${printable(title)}`;
    const remedy = fix && findings.some(({ edit }) => !edit) ? [paint('dim', printable(`Fix: ${fix}`))] : [];
    return ['', heading.trimEnd(), ...indent([...some(findings, findingLines), ...remedy])];
  });
}

function totalLine(report: Report): string {
  const { open, openBySeverity, excepted } = figuresOf(report);
  const detail = SEVERITIES.flatMap((severity) =>
    openBySeverity[severity] > 0 ? `${openBySeverity[severity]} ${severity}` : [],
  );
  return `${count(open, 'finding')}${open > 0 ? `: ${detail.join(', ')}` : ''}${excepted > 0 ? `; ${excepted} more excepted` : ''}.`;
}

/** A report in a few lines, for whoever has written it to a file. */
export function summaryLines(report: Report): string[] {
  const [{ period }, figures] = [report, figuresOf(report).period];
  const total = report.rules.length > 0 ? [totalLine(report)] : [];
  if (!period || !figures) return total;
  const { opened, fixed, medianMs, heals, holds, decisions } = figures;
  const median = medianMs === null ? '' : ` in a median of ${describeSpan(medianMs)}`;
  const acts = [count(heals, 'heal'), count(holds, 'hold'), count(decisions, 'decision')].join(', ');
  const findings =
    report.rules.length + opened + fixed > 0 ? `${count(opened, 'finding')} opened, ${fixed} fixed${median}; ` : '';
  return [...total, `${describeDays(period)}: ${findings}${acts}.`, ...period.notes.map(printable)];
}

export const complianceLines = (report: Report): string[] =>
  report.rules.length > 0 ? [...ruleLines(report), '', totalLine(report)] : [];

export function unmanagedTable(resources: Unmanaged[]): string[] {
  const rows = resources.map(({ type, id, name, creator, createdAt }) => [
    type,
    name && !id.endsWith(name) ? `${id} (${name})` : id,
    createdAt?.slice(0, 10) ?? '-',
    creator ?? '-',
  ]);
  return columns([['TYPE', 'ID', 'CREATED', 'BY'], ...rows].map((row) => row.map(printable)));
}

/** What `sweep` and `scan` both give programs. Only open findings are `findings`. */
export const complianceFields = (report: Report): object => ({
  totals: figuresOf(report),
  findings: openIn(report),
  excepted: report.findings.filter(({ status }) => status === 'excepted'),
  gaps: report.gaps,
  notChecked: notCheckedIn(report),
  unmanaged: report.unmanaged,
});

export const exitCodeOf = (report: Report): Result['exitCode'] =>
  exitCodeFor(notCheckedIn(report), report.drifted + openIn(report).length > 0);
