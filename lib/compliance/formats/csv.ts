import { describeAttributes, nameIn } from '../../model/origin.ts';
import { notCheckedIn, type Report } from '../../model/report.ts';
import { findingsInOrder, ruleFinder, visible, withResolvedOfPeriod } from '../reading.ts';
import { requirementsOf } from '../standards.ts';

const COLUMNS = [
  'status',
  'severity',
  'rule',
  'title',
  'account',
  'region',
  'type',
  'id',
  'address',
  'arn',
  'message',
  'fix',
  'exception_until',
  'exception_reason',
  'first_seen',
  'resolved_at',
  'finding_id',
  'origin',
  'attributes',
  'name',
  'exception_by',
  'resolution',
  'cis',
  'nist',
  'pci',
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], string | null>>;

// Where the list separator is `;`, a spreadsheet starts a cell after each one and each line break, even within our quotes.
const FORMULA = /(?<=^|[;\n])(?=[\s\p{Cf}"]*[=+\-@＝＋－＠﹦﹢﹣﹫−])/gu;
// As a number, an account id would lose its leading zero, and a longer id its last digits.
const FRAGILE_NUMBER = /^(?=0\d+$|\d{16,}$)/;

function cell(value: string): string {
  const text = visible(value).replace(FORMULA, "'").replace(FRAGILE_NUMBER, "'");
  return /[",;\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(report: Report): string {
  const ruleOf = ruleFinder(report);
  const findings = findingsInOrder(withResolvedOfPeriod(report)).map(
    (finding): Row => ({
      ...finding,
      title: ruleOf(finding).title,
      fix: ruleOf(finding).fix,
      exception_until: finding.exception?.until,
      exception_reason: finding.exception?.reason,
      exception_by: finding.exception?.by ?? finding.exception?.owner,
      cis: requirementsOf(finding.rule, 'cis')?.join(' '),
      nist: requirementsOf(finding.rule, 'nist')?.join(' '),
      pci: requirementsOf(finding.rule, 'pci')?.join(' '),
      first_seen: finding.firstSeen,
      resolved_at: finding.resolvedAt,
      finding_id: finding.findingId,
      origin: nameIn(finding.origin),
      attributes: describeAttributes(finding).join('\n'),
    }),
  );
  const gaps = notCheckedIn(report).map(
    (gap): Row => ({
      ...gap,
      status: 'not-checked',
      rule: gap.rules?.join(' '),
      message: gap.properties ? `${gap.properties.join(', ')}: ${gap.reason}` : gap.reason,
    }),
  );
  const lines = [...gaps, ...findings].map((row) => COLUMNS.map((column) => cell(row[column] ?? '')));
  return [COLUMNS, ...lines].map((line) => `${line.join(',')}\r\n`).join('');
}
