import type { Report } from '../../../model/report.ts';
import { type RequirementResult, type StandardResult, standardsOf } from '../../standards.ts';
import { type Content, html } from './markup.ts';
import { type Column, capitalised, figure, nothing, type Section, table } from './parts.ts';

const TONES: Record<RequirementResult['status'], string> = {
  failed: 'failed',
  incomplete: 'unknown',
  excepted: '',
  passed: '',
};

const outcome = (heading: string, key: 'passed' | 'open' | 'excepted' | 'unknown'): Column<RequirementResult> => ({
  heading,
  width: 'number',
  cell: (row) => html`<span class="${row[key] > 0 ? '' : 'zero'}">${figure(row[key])}</span>`,
});

const standardArticle = ({ name, requirements, unrelated, unconfirmed }: StandardResult): Content =>
  html`<div class="standard"><h3>${name}</h3>
    ${
      requirements.length > 0
        ? table(name, requirements, [
            { heading: 'Requirement', width: 'time', cell: ({ id }) => html`<b>${id}</b>` },
            {
              heading: 'Result',
              width: 'date',
              cell: ({ status }) => html`<span class="${TONES[status]}">${capitalised(status)}</span>`,
            },
            { heading: 'Controls', cell: ({ controls }) => controls.join(', ') },
            outcome('Passed', 'passed'),
            outcome('Open', 'open'),
            outcome('Excepted', 'excepted'),
            outcome('Unknown', 'unknown'),
          ])
        : nothing('No control that was run is related to it.')
    }
    ${unrelated.length > 0 && html`<small>Related to none of its requirements: ${unrelated.join(', ')}.</small>`}
    ${unconfirmed.length > 0 && html`<small>Left out, since their requirements are not confirmed: ${unconfirmed.join(', ')}.</small>`}
    </div>`;

export function standardsSection(report: Report): Section[] {
  const standards = standardsOf(report);
  const body = [
    html`<p>The pack's controls, by the requirements that AWS Security Hub relates them to. The numbers count each control
      on each resource. A requirement that is not listed was not checked, and one that passes here can ask for more than
      its controls check.</p>`,
    standards.map(standardArticle),
  ];
  return standards.length > 0 ? [{ id: 'standards', title: 'Standards', body }] : [];
}
