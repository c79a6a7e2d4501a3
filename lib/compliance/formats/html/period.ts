import { SEVERITIES, type Severity } from '../../../model/compliance.ts';
import type { Act, Period, PeriodCoverage, Report } from '../../../model/report.ts';
import { figuresOf, type PeriodFigures } from '../../figures.ts';
import { describeDays, lengthOf } from '../../period.ts';
import { describeSpan } from '../../reading.ts';
import { type Content, html } from './markup.ts';
import {
  aside,
  badge,
  type Column,
  capitalised,
  counted,
  describeSubject,
  figure,
  minute,
  nothing,
  place,
  type Section,
  table,
} from './parts.ts';
import { tile } from './summary.ts';

// The sections that only a report on a period has.

const daysColumn = (heading: string, key: 'daysSwept' | 'daysWithRules' | 'daysWithGaps'): Column<PeriodCoverage> => ({
  heading,
  width: 'number',
  cell: (row) => figure(row[key]),
});

export const periodCoverage = (period: Period): Content => [
  html`<p>On how many of the period's ${counted(lengthOf(period), 'day')} each was swept. A day is judged by its last sweep.</p>`,
  table('Days swept', period.coverage, [
    { heading: 'Subject', cell: (row) => [html`<b>${describeSubject(row.subject)}</b>`, aside(place(row))] },
    daysColumn('Swept', 'daysSwept'),
    daysColumn('With rules', 'daysWithRules'),
    daysColumn('With a failed read', 'daysWithGaps'),
    { heading: 'No sweep on record', cell: ({ unswept }) => unswept.map(describeDays).join(', ') || '–' },
  ]),
];

const span = (ms: number | null): string => (ms === null ? '–' : describeSpan(ms));

function findingsOverTime(figures: PeriodFigures): Content {
  const { deleted, dropped } = figures;
  const of = (severity: Severity | undefined) => (severity ? figures.bySeverity[severity] : figures);
  return [
    table<Severity | undefined>(
      'Findings opened and fixed',
      [...SEVERITIES, undefined],
      [
        { heading: 'Severity', cell: (severity) => (severity ? badge(severity) : html`<b>All</b>`) },
        { heading: 'Opened', width: 'number', cell: (severity) => figure(of(severity).opened) },
        { heading: 'Fixed', width: 'number', cell: (severity) => figure(of(severity).fixed) },
        { heading: 'Median time to fix', width: 'time', cell: (severity) => span(of(severity).medianMs) },
        { heading: 'Longest', width: 'time', cell: (severity) => span(of(severity).longestMs) },
      ],
    ),
    html`<p>A finding is fixed when its resource is read and passes. The time runs from when it was first seen.</p>`,
    deleted + dropped > 0 &&
      html`<p>Not counted as fixed: ${figure(deleted)} whose resource was deleted, and ${figure(dropped)} that ended in another way.</p>`,
  ];
}

export function periodSection(report: Report): Section[] {
  const [{ period }, figures] = [report, figuresOf(report).period];
  if (!period || !figures) return [];
  const { days, opened, fixed, heals, holds, decisions } = figures;
  const isJudged =
    opened + period.resolved.length > 0 || period.coverage.some(({ daysWithRules }) => daysWithRules > 0);
  const body = [
    html`<dl class="totals others">${[
      tile('Days', days),
      tile('Opened', isJudged ? opened : null),
      tile('Fixed', isJudged ? fixed : null),
      tile('Heals', heals),
      tile('Holds', holds),
      tile('Decisions', decisions),
    ]}</dl>`,
    isJudged && findingsOverTime(figures),
  ];
  return [{ id: 'period', title: 'The period', body }];
}

function actsSection(id: string, title: string, acts: Act[], who: string, size = acts.length): Section {
  const listing = table(title, acts, [
    { heading: 'When', width: 'time', cell: ({ time }) => minute(time) },
    {
      heading: 'What',
      cell: ({ kind, address, message, changes }) => [
        html`<b>${capitalised(kind)}</b> ${address === '*' ? 'every stack' : address}`,
        aside(message),
        changes.length > 0 && html`<pre>${changes.join('\n')}</pre>`,
      ],
    },
    { heading: who, width: 'quarter', cell: ({ actor }) => (actor ? html`<code>${actor}</code>` : '–') },
  ]);
  return { id, title, size, body: acts.length > 0 ? listing : nothing('None in the period.') };
}

export function actSections(report: Report): Section[] {
  const { period } = report;
  if (!period) return [];
  return [
    actsSection('decisions', 'Decisions', period.decisions, 'By'),
    actsSection('heals', 'Heals', period.heals, 'Whose change was undone'),
    actsSection('holds', 'Holds', period.holds, 'By', figuresOf(report).period?.holds),
  ];
}
