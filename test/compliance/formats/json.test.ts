import { expect, it } from 'vitest';
import { figuresOf } from '../../../lib/compliance/figures.ts';
import { FORMATS, render } from '../../../lib/compliance/formats/index.ts';
import { aGap, aReport, reportSaying, TYPICAL } from './reports.ts';

it('keeps every value exactly in JSON', () => {
  const report = reportSaying('=cmd()\t<script>\ud83d');
  const { passedOver: _, ...stored } = report;
  const notChecked = report.gaps.map((gap) => ({ ...gap, failed: true }));
  expect(JSON.parse(render(report, 'json'))).toEqual({
    ...stored,
    notChecked,
    totals: figuresOf(report),
    standards: [],
  });
});

const PASSED_OVER = {
  ...aGap({
    type: 'Custom::Seed',
    id: null,
    address: 'shop/prod/Seed',
    rules: undefined,
    reason: 'it is a custom resource',
  }),
  failed: false,
};

it.each(FORMATS)('lists in %s what was passed over, and does not claim every check', (format) => {
  const text = render(aReport({ passedOver: [PASSED_OVER] }), format);
  expect(text).toContain('shop/prod/Seed');
  expect(text).toContain('it is a custom resource');
  expect(text).not.toMatch(/[Ee]very check|Incomplete|"executionSuccessful": false/);
});

it.each(FORMATS)('leaves the report as it was when it writes %s', (format) => {
  const report = structuredClone(TYPICAL);
  expect(render(report, format)).toMatch(/\n$/);
  expect(report).toEqual(TYPICAL);
});
