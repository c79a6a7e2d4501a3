import { OWN_STACK } from '../../../model/address.ts';
import type { Severity } from '../../../model/compliance.ts';
import { nameIn, type Origin } from '../../../model/origin.ts';
import { type Content, html, type Markup } from './markup.ts';

/** On a screen, a table of more rows scrolls in a box of its own, so that what follows it stays within reach. */
const LONG_TABLE_ROWS = 25;

export const figure: (number: number) => string = new Intl.NumberFormat('en').format;

export const counted = (number: number, noun: string): string => `${figure(number)} ${noun}${number === 1 ? '' : 's'}`;

export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export const minuteOf = (time: string): string => time.slice(0, 16).replace('T', ' ');

export const day = (time: string): Markup => html`<time datetime="${time}">${time.slice(0, 10)}</time>`;

export const minute = (time: string): Markup => html`<time datetime="${time}">${minuteOf(time)}</time>`;

export const badge = (severity: Severity): Markup =>
  html`<span class="badge ${severity}">${capitalised(severity)}</span>`;

export const aside = (content: Content): Content => content && html`<small>${content}</small>`;

export const nothing = (words: string): Markup => html`<p class="nothing">${words}</p>`;

/** Rules quote properties in backticks. */
export const prose = (text: string): Content =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export const place = ({ account, region }: { account: string; region: string }): Markup =>
  html`<span class="place">${account} · ${region}</span>`;

export const describeSubject = (subject: string): string =>
  subject.startsWith('@') ? 'The account' : subject === OWN_STACK ? "Setpoint's own resources" : `Stack ${subject}`;

interface Named {
  type: string;
  id: string | null;
  arn?: string;
  address?: string | null;
  origin?: Origin;
  name?: string;
  account?: string;
  region?: string;
}

export function resource({ type, id, arn, address, origin, name, account, region }: Named): Content {
  const headline = address ?? name ?? id ?? 'Every resource of this type';
  const identity = arn ?? id;
  return [
    html`<b>${headline}</b>`,
    origin && html`<div><code>${nameIn(origin)}</code></div>`,
    name && name !== headline && !identity?.endsWith(name) && aside(name),
    identity && identity !== headline && aside(html`<code>${identity}</code>`),
    aside([type, account && region && [' · ', place({ account, region })]]),
  ];
}

export interface Column<T> {
  heading: string;
  /** Without one, it shares what the others leave. */
  width?: 'number' | 'date' | 'time' | 'quarter';
  cell(row: T): Content;
}

export function table<T>(label: string, rows: T[], columns: Column<T>[], longest = LONG_TABLE_ROWS): Markup {
  const headings = columns.map(
    ({ heading, width }) => html`<th scope="col"${width && html` class="${width}"`}>${heading}</th>`,
  );
  const cells = (row: T) =>
    columns.map(
      ({ heading, width, cell }) =>
        html`<td data-label="${heading}"${width === 'number' && html` class="number"`}>${cell(row)}</td>`,
    );
  const whole = html`<table aria-label="${label}">
    <thead><tr>${headings}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>\n`)}</tbody>
    </table>`;
  if (rows.length <= longest) return whole;
  return html`<div class="long" tabindex="0" role="group" aria-label="${label}">${whole}</div>
    <p class="scroll-hint">This table scrolls: it has ${counted(rows.length, 'row')}.</p>`;
}

export interface Section {
  id: string;
  title: string;
  /** How many things it lists. */
  size?: number;
  body: Content;
}

export function groupedBy<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
