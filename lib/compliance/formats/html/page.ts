import { createHash } from 'node:crypto';
import type { Report } from '../../../model/report.ts';
import { describeDays } from '../../period.ts';
import { isComplete, sweptDuring } from '../../reading.ts';
import { findingSections, rulesSection } from './findings.ts';
import { html, Markup } from './markup.ts';
import { counted, figure, minute, type Section } from './parts.ts';
import { actSections, periodSection } from './period.ts';
import { coverageSection, driftSection, gapsSection, unmanagedSection } from './resources.ts';
import { standardsSection } from './standards.ts';
import { STYLE } from './style.ts';
import { conclusion, totals } from './summary.ts';
import { trendSection } from './trend.ts';

const styleHash = createHash('sha256').update(STYLE).digest('base64');

// Should text ever get past the escaping, it can still neither run, load, restyle nor send anything.
const POLICY = `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;

function subjectOf({ sweeps }: Report): string {
  const [first] = sweeps;
  if (!first) return 'No sweeps';
  if (sweeps.length === 1 && !first.subject.startsWith('@')) return first.subject;
  const accounts = new Set(sweeps.map(({ account }) => account));
  const regions = new Set(sweeps.map(({ region }) => region));
  const account = accounts.size === 1 ? `Account ${first.account}` : counted(accounts.size, 'account');
  return `${account}, ${regions.size === 1 ? first.region : counted(regions.size, 'region')}`;
}

function sectionsOf(report: Report): Section[] {
  const sections = [
    ...periodSection(report),
    coverageSection(report),
    trendSection(report),
    ...standardsSection(report),
    ...findingSections(report),
    driftSection(report),
    ...actSections(report),
    unmanagedSection(report),
    rulesSection(report),
  ];
  // Gaps qualify all the rest, so they are read first.
  return isComplete(report) ? [...sections, gapsSection(report)] : [gapsSection(report), ...sections];
}

const headingOf = ({ title, size }: Section): Markup =>
  html`${title}${size !== undefined && html` <span class="size">${figure(size)}</span>`}`;

export function toHtml(report: Report): string {
  const sections = sectionsOf(report);
  const { period } = report;
  const { start, end } = sweptDuring(report);
  return html`<!doctype html>
    <html lang="en"${!isComplete(report) && html` class="partial"`}>
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${new Markup(POLICY)}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Setpoint compliance report: ${subjectOf(report)}</title>
    <style>${new Markup(STYLE)}</style>
    </head>
    <body>
    <header>
    <p class="product">Setpoint compliance report</p>
    <h1>${subjectOf(report)}</h1>
    ${period && html`<p><b>Period: ${describeDays(period)}.</b> ${period.notes.join(' ')}</p>`}
    ${start && end && html`<p class="when">${period ? 'Last swept' : 'Swept'} from ${minute(start)} to ${minute(end)}. All times are UTC.</p>`}
    ${conclusion(report)}
    ${report.sweeps.length > 0 && totals(report)}
    </header>
    <nav aria-label="Sections">${sections.map((section) => html`<a href="#${section.id}">${headingOf(section)}</a>`)}</nav>
    <main>
    ${sections.map((section) => html`<section id="${section.id}"><h2>${headingOf(section)}</h2>${section.body}</section>\n`)}
    </main>
    </body>
    </html>
    `.source;
}
