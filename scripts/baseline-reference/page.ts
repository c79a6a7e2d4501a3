import type { Control } from '../../lib/compliance/baseline/control.ts';
import { baseline } from '../../lib/compliance/baseline/index.ts';

export const PAGE = 'docs/baseline.md';

const MARKER = '<!-- `npm run docs:baseline` writes the rest of this page from the pack. -->';

const row = (cells: string[]): string => `| ${cells.join(' | ').replaceAll('*', '\\*')} |`;

const serviceOf = ({ id }: Control): string => id.replace(/\..*/, '').replace('Autoscaling', 'AutoScaling');

const rowOf = ({ id, url, severity, types, title, explanation, fix, liveOnly }: Control): string =>
  row([
    `[${id}](${url})`,
    severity,
    [...new Set(types.map((type) => type.split('::').at(-1)))].join(', '),
    `${title}. ${explanation}`,
    fix,
    liveOnly ? 'no' : 'yes',
  ]);

const sectionOf = (service: string): string =>
  [
    `### ${service}\n`,
    row(['Control', 'Severity', 'Checks', 'What and why', 'Fix', 'On templates']),
    row(Array(6).fill('---')),
    ...baseline.filter((control) => serviceOf(control) === service).map(rowOf),
  ].join('\n');

/** The page, with its prose as it is and its tables as the pack now is. */
export function withFreshTables(page: string): string {
  if (!page.includes(MARKER)) throw new Error(`${PAGE} lacks the line ${MARKER}`);
  const onTemplates = baseline.filter(({ liveOnly }) => !liveOnly).length;
  const count = `The pack has ${baseline.length} controls, of which ${onTemplates} are also checked on templates.`;
  const sections = [...new Set(baseline.map(serviceOf))].map(sectionOf);
  return `${page.slice(0, page.indexOf(MARKER))}${[MARKER, count, ...sections].join('\n\n')}\n`;
}
