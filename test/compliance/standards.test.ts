import { expect, it } from 'vitest';
import { baseline } from '../../lib/compliance/baseline/index.ts';
import { render } from '../../lib/compliance/formats/index.ts';
import { REQUIREMENTS } from '../../lib/compliance/requirements.ts';
import { requirementsOf, standardsOf } from '../../lib/compliance/standards.ts';
import { aFinding, aGap, aReport, aRule } from './formats/reports.ts';

const passing = (id: string) => aRule({ id, passed: 2, failed: 0 });

const report = aReport({
  rules: [
    ...['S3.1', 'S3.5', 'SQS.3', 'New.1', 'owner-tag'].map(passing),
    aRule({ id: 'S3.8', passed: 1, failed: 1 }),
    aRule({ id: 'EC2.6', passed: 0, failed: 1 }),
    aRule({ id: 'KMS.4', passed: 1, failed: 0, unknown: 1 }),
  ],
  findings: [aFinding(), aFinding({ findingId: 'b', rule: 'EC2.6', status: 'excepted' })],
});

it('gives each requirement the worst result of its controls, and names the controls that it cannot place', () => {
  const [cis, nist, pci] = standardsOf(report);
  expect(cis).toMatchObject({ unrelated: ['SQS.3'], unconfirmed: ['New.1'] });
  expect(cis?.requirements).toMatchObject([
    { id: '2.1.1', status: 'passed', controls: ['S3.5'] },
    { id: '2.1.4', status: 'failed', controls: ['S3.1', 'S3.8'], passed: 3, open: 1 },
    { id: '3.6', status: 'incomplete', unknown: 1 },
    { id: '3.7', status: 'excepted', excepted: 1 },
  ]);
  expect(nist?.requirements.find(({ id }) => id === 'AC-4')?.controls).toEqual(['S3.1', 'S3.5', 'S3.8']);
  expect(pci?.requirements.map(({ id }) => id)).toEqual(['1.4.4', '3.7.4', '4.2.1']);
});

it('passes no requirement while a whole type is unread', () => {
  const results = standardsOf({ ...report, gaps: [aGap()] }).flatMap(({ requirements }) => requirements);
  expect(new Set(results.map(({ status }) => status))).toEqual(new Set(['failed', 'incomplete']));
});

it('is in the page and in the CSV', () => {
  expect(render(report, 'html')).toMatch(
    /CIS AWS Foundations Benchmark v5.0.0.*2\.1\.4.*Failed.*not confirmed: New\.1/s,
  );
  expect(render(report, 'csv')).toMatch(/,2\.1\.4,AC-21 AC-3 .*,1\.4\.4\r\n/);
});

it('maps only controls of the pack, to well-formed requirements, each of them once', () => {
  const forms = { cis: /^\d(\.\d+){1,2}$/, nist: /^[A-Z]{2}-\d+(\(\d+\))?$/, pci: /^\d+(\.\d+){2,3}$/ } as const;
  expect(Object.keys(REQUIREMENTS).filter((id) => !baseline.some((control) => control.id === id))).toEqual([]);
  for (const control of Object.keys(REQUIREMENTS)) {
    for (const standard of ['cis', 'nist', 'pci'] as const) {
      const ids = requirementsOf(control, standard) ?? [];
      expect(ids, control).toEqual([...new Set(ids)].filter((id) => forms[standard].test(id)));
    }
  }
});
