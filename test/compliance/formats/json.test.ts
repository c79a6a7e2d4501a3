import { expect, it } from 'vitest';
import { FORMATS, render } from '../../../lib/compliance/formats/index.ts';
import { reportSaying, TYPICAL } from './reports.ts';

it('keeps every value exactly in JSON', () => {
  const report = reportSaying('=cmd()\t<script>\ud83d');
  expect(JSON.parse(render(report, 'json'))).toEqual(report);
});

it.each(FORMATS)('leaves the report as it was when it writes %s', (format) => {
  const report = structuredClone(TYPICAL);
  expect(render(report, format)).toMatch(/\n$/);
  expect(report).toEqual(TYPICAL);
});
