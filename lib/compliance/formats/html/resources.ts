import { notCheckedIn, type Report } from '../../../model/report.ts';
import { figuresOf } from '../../figures.ts';
import { isComplete, naturally } from '../../reading.ts';
import { html } from './markup.ts';
import {
  aside,
  capitalised,
  day,
  describeSubject,
  minute,
  nothing,
  place,
  resource,
  type Section,
  table,
} from './parts.ts';
import { periodCoverage } from './period.ts';
import { coversAccount, coversStack, noSweepIn } from './summary.ts';

const noneOf = (report: Report) => nothing(isComplete(report) ? 'None.' : 'None in what could be checked.');

export function coverageSection(report: Report): Section {
  const { sweeps, period } = report;
  const listing = table('Coverage', sweeps, [
    {
      heading: 'Subject',
      cell: ({ subject, sweep, leavesGlobal }) => [
        html`<b>${describeSubject(subject)}</b><small>Sweep <code>${sweep}</code></small>`,
        leavesGlobal && aside("Another region's sweep checks its global resources."),
      ],
    },
    { heading: 'Account and region', width: 'quarter', cell: (sweep) => place(sweep) },
    { heading: 'Started', width: 'time', cell: ({ startedAt }) => minute(startedAt) },
    { heading: 'Ended', width: 'time', cell: ({ endedAt }) => minute(endedAt) },
  ]);
  return {
    id: 'coverage',
    title: 'Coverage',
    body: [
      period && period.coverage.length > 0 && periodCoverage(period),
      period &&
        sweeps.length > 0 &&
        html`<p>Open findings, drift and the rest of this report are as these last sweeps found them.</p>`,
      sweeps.length > 0 ? listing : nothing(noSweepIn(report)),
    ],
  };
}

export function gapsSection(report: Report): Section {
  const section = { id: 'not-checked', title: 'Not checked', size: figuresOf(report).notChecked };
  if (isComplete(report))
    return {
      ...section,
      body: nothing(report.period ? 'Nothing in the last sweeps.' : 'Nothing: every check was made.'),
    };
  if (report.sweeps.length === 0) return { ...section, size: undefined, body: nothing('Everything.') };
  // A type that could not be listed may hide any number of resources.
  const gaps = notCheckedIn(report).toSorted(
    (a, b) =>
      Number(b.failed) - Number(a.failed) || Number(b.id === null) - Number(a.id === null) || naturally(a.type, b.type),
  );
  const listing = table('Not checked', gaps, [
    { heading: 'Resource', cell: resource },
    {
      heading: 'Rules',
      width: 'time',
      cell: ({ rules, properties, type }) => rules?.join(', ') || (properties || type === 'stack' ? '–' : 'All'),
    },
    { heading: 'Why', cell: ({ properties, reason }) => (properties ? `${properties.join(', ')}: ${reason}` : reason) },
  ]);
  const body = [
    html`<p>What was not read, compared or judged is unknown. It does not count as compliant.</p>`,
    gaps.length > 0 ? listing : nothing('The sweep counted unknown results, and did not say which they are.'),
  ];
  return { ...section, body };
}

export function driftSection(report: Report): Section {
  const section = { id: 'drift', title: 'Drift' };
  if (report.drift.length === 0 && !coversStack(report)) {
    return { ...section, body: nothing('Not covered: no stack is part of this report.') };
  }
  const drift = report.drift.toSorted(
    (a, b) => Number(a.status === 'in-sync') - Number(b.status === 'in-sync') || naturally(a.address, b.address),
  );
  const listing = table('Drift', drift, [
    { heading: 'Resource', cell: resource },
    {
      heading: 'What changed',
      cell: ({ changes, actor, actors = actor ? [actor] : [] }) => [
        changes.length > 0 && html`<pre>${changes.join('\n')}</pre>`,
        html`<small>By ${actors.length > 0 ? html`<code>${actors.join(', ')}</code>` : 'an unknown caller'}</small>`,
      ],
    },
    {
      heading: 'Now',
      width: 'date',
      cell: ({ status }) =>
        status === 'in-sync' ? 'Healed' : html`<span class="failed">${capitalised(status)}</span>`,
    },
  ]);
  return { ...section, size: drift.length, body: drift.length > 0 ? listing : noneOf(report) };
}

export function unmanagedSection(report: Report): Section {
  const section = { id: 'unmanaged', title: 'Unmanaged' };
  if (report.unmanaged.length === 0 && !coversAccount(report)) {
    return { ...section, body: nothing('Not covered: no sweep of the whole account is part of this report.') };
  }
  const unmanaged = report.unmanaged.toSorted((a, b) => naturally(a.type, b.type) || naturally(a.id, b.id));
  const listing = [
    html`<p>No stack records these resources. A creator is known only from CloudTrail's last 90 days.</p>`,
    table('Unmanaged resources', unmanaged, [
      { heading: 'Resource', cell: resource },
      { heading: 'Creator', cell: ({ creator }) => (creator ? html`<code>${creator}</code>` : 'Not known') },
      { heading: 'Created', width: 'date', cell: ({ createdAt }) => (createdAt ? day(createdAt) : '–') },
    ]),
  ];
  return { ...section, size: unmanaged.length, body: unmanaged.length > 0 ? listing : noneOf(report) };
}
