import { SEVERITIES } from '../../../model/compliance.ts';
import type { Report } from '../../../model/report.ts';
import { figuresOf } from '../../figures.ts';
import { hasSucceeded, isComplete } from '../../reading.ts';
import { html, type Markup } from './markup.ts';
import { capitalised, counted, figure } from './parts.ts';

export const coversAccount = ({ sweeps }: Report): boolean => sweeps.some(({ subject }) => subject.startsWith('@'));

export const coversStack = ({ sweeps }: Report): boolean => sweeps.some(({ subject }) => !subject.startsWith('@'));

export const noSweepIn = ({ period }: Report): string =>
  period ? 'No sweep is on record for the end of this period.' : 'No sweep has finished yet.';

function problemsOf(report: Report): string {
  const { open, driftLeft: drifted } = figuresOf(report);
  return [open && counted(open, 'open finding'), drifted && counted(drifted, 'drifted resource')]
    .filter(Boolean)
    .join(' and ');
}

function conclusionOf(report: Report): { tone: string; headline: string; detail: Markup | string } {
  if (report.sweeps.length === 0) {
    return { tone: 'incomplete', headline: 'Nothing was checked', detail: noSweepIn(report) };
  }
  const problems = problemsOf(report);
  if (!hasSucceeded(report)) {
    return {
      tone: 'incomplete',
      headline: problems ? `Incomplete, with ${problems}` : 'Incomplete',
      detail: html`<a href="#not-checked">Some checks could not be made</a>, so there may be problems that this report does not show.`,
    };
  }
  const { excepted } = figuresOf(report);
  const remarks = [
    report.rules.length === 0 && 'No compliance rules were run.',
    report.rules.length > 0 &&
      isComplete(report) &&
      (report.period ? 'The last sweeps made every check.' : 'Every check was made.'),
    excepted > 0 && `An exception covers ${counted(excepted, 'finding')}.`,
  ];
  const said = remarks.filter(Boolean).join(' ');
  const detail = isComplete(report)
    ? said
    : html`<a href="#not-checked">Some things were not checked</a>, although no read failed. ${said}`;
  if (problems) return { tone: 'failing', headline: problems, detail };
  if (report.checked === 0 && isComplete(report))
    return { tone: 'empty', headline: 'There was nothing to check', detail: 'No resources were found.' };
  const headline = report.rules.length === 0 ? 'No drift is left' : 'No open findings';
  if (!isComplete(report)) return { tone: 'empty', headline: `${headline} in what was checked`, detail };
  return { tone: report.rules.length === 0 ? 'empty' : 'clean', headline, detail };
}

export function conclusion(report: Report): Markup {
  const { tone, headline, detail } = conclusionOf(report);
  return html`<div class="conclusion ${tone}"><strong>${headline}</strong><p>${detail}</p></div>`;
}

/** A dash stands for what this report does not cover: a zero would be a claim. */
export const tile = (label: string, number: number | null, tone = ''): Markup =>
  html`<div class="${number ? tone : 'zero'}"><dt>${label}</dt><dd>${number === null ? '–' : figure(number)}</dd></div>`;

export function totals(report: Report): Markup {
  const { openBySeverity, resources, notChecked, driftLeft, healed, excepted, unmanaged } = figuresOf(report);
  const judged = report.rules.length > 0 || report.findings.length > 0;
  const bySeverity = SEVERITIES.map((severity) =>
    tile(capitalised(severity), judged ? openBySeverity[severity] : null, severity),
  );
  return html`<dl class="totals severities" aria-label="Open findings">${bySeverity}</dl>
    <dl class="totals others">${[
      tile('Resources', resources),
      tile('Not checked', notChecked, 'unknown'),
      tile('Drift left', coversStack(report) ? driftLeft : null),
      tile('Healed', healed || (coversStack(report) ? 0 : null)),
      tile('Exceptions', excepted),
      tile('Unmanaged', unmanaged || (coversAccount(report) ? 0 : null)),
    ]}</dl>`;
}
