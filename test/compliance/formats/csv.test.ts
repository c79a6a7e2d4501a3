import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { render } from '../../../lib/compliance/formats/index.ts';
import { aFinding, aReport, awkwardText, EMPTY, RUNS, reportSaying, TYPICAL } from './reports.ts';

const rowsOf = (report) => parse(render(report, 'csv'), { columns: true, record_delimiter: '\r\n' });
const cellFor = (id) => rowsOf(aReport({ findings: [aFinding({ id })] }))[0].id;
const isFormula = (cell) => /^[\t\r]|^[\s\u200b"]*[=+\-@]/.test(cell.normalize('NFKC'));

describe('a report as CSV', () => {
  it('has what was not checked, then the findings by status and severity', () => {
    expect(rowsOf(TYPICAL).map(({ status, severity, rule }) => [status, severity, rule])).toEqual([
      ['not-checked', '', 'owner-tag'],
      ['not-checked', '', ''],
      ['open', 'critical', 'EC2.19'],
      ['open', 'high', 'S3.8'],
      ['open', 'low', 'owner-tag'],
      ['excepted', 'critical', 'EC2.19'],
      ['resolved', 'high', 'retired'],
    ]);
  });

  it('gives the reason for a gap and for an exception, and the times', () => {
    const [, gap, , , , excepted, resolved] = rowsOf(TYPICAL);
    expect(gap).toMatchObject({ type: 'AWS::KMS::Key', id: '', message: 'KMS ListKeys was denied' });
    expect(excepted).toMatchObject({ exception_until: '2027-03-01', exception_reason: 'Needed for the migration' });
    expect(resolved).toMatchObject({
      finding_id: 'f-resolved',
      first_seen: '2026-11-20T06:02:00.000Z',
      resolved_at: '2026-11-28T06:02:00.000Z',
    });
  });

  it('is only the header when there is nothing to list', () => {
    expect(render(EMPTY, 'csv')).toMatch(/^status,severity,[a-z_,]+\r\n$/);
  });

  it.each([
    '=cmd()',
    '+1',
    '-1',
    '@SUM(A1)',
    '  =1',
    '\u3000＝1',
    '＋1',
    '－1',
    '＠a',
    '012345678901',
    '1234567890123456',
  ])('marks %j as text', (id) => expect(cellFor(id)).toBe(`'${id}`));

  it.each(['<script>', 'a-b=c', 'say "no", twice', 'two\nlines', '111122223333', 'größe'])('leaves %j as it is', (id) =>
    expect(cellFor(id)).toBe(id),
  );

  it.each([
    ['a;=1', "a;'=1"],
    ['\n+1', "'\n'+1"],
  ])('marks each place in %j where a cell could start', (id, cell) => expect(cellFor(id)).toBe(cell));

  it('spells out control characters', () => {
    expect(cellFor('\t=1\r\u001b[2J')).toBe('\\u0009=1\\u000d\\u001b[2J');
  });

  it('has no formula and no stray row, whatever the text and the list separator', () => {
    const property = fc.property(awkwardText, (text) => {
      const report = reportSaying(text);
      const rows = rowsOf(report);
      expect(rows.map(({ status }) => status)).toEqual(['not-checked', 'open', 'excepted', 'resolved']);
      expect(rows.flatMap(Object.values).filter(isFormula)).toEqual([]);
      const bySemicolon = parse(render(report, 'csv'), {
        delimiter: ';',
        record_delimiter: ['\r\n', '\n'],
        quote: false,
        relax_column_count: true,
      });
      expect(bySemicolon.flat().filter(isFormula)).toEqual([]);
    });
    fc.assert(property, { ...RUNS, numRuns: 400 });
  });
});
