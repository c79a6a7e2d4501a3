import { SEVERITIES } from '../../../model/compliance.ts';
import type { Report, TrendPoint } from '../../../model/report.ts';
import { html, type Markup } from './markup.ts';
import { capitalised, figure, minute, minuteOf, nothing, type Section } from './parts.ts';

type Measure = Exclude<keyof TrendPoint, 'time'>;

/** The part of its slot that a bar fills, and the most of the chart's width, so that two bars are not two slabs. */
const BAR_SHARE = 0.75;
const WIDEST_BAR = 0.08;

// Percentages let the chart follow the page's width, with no text in it to shrink.
const percent = (share: number): string => `${Number((share * 100).toFixed(3))}%`;

const sumOf = (point: TrendPoint, measures: readonly Measure[]): number =>
  measures.reduce((sum, measure) => sum + (point[measure] ?? 0), 0);

const isUnjudged = (point: TrendPoint | undefined, measures: readonly Measure[]): boolean =>
  measures.every((measure) => point?.[measure] === null);

/** A bar for each sweep, stacked with the first measure at the bottom. */
function chart(title: string, points: TrendPoint[], measures: readonly Measure[]): Markup {
  if (points.every((point) => isUnjudged(point, measures)))
    return html`<p class="chart-title"><b>${title}</b> no rules were run</p>`;
  const sums = points.map((point) => sumOf(point, measures));
  const peak = Math.max(...sums);
  const width = Math.min(BAR_SHARE / points.length, WIDEST_BAR);
  const bars = points.map((point, index) => {
    const x = (index * (1 - width)) / (points.length - 1);
    if (isUnjudged(point, measures))
      return html`<g><title>${minuteOf(point.time)}: no rules were run</title><rect class="unjudged" x="${percent(x)}" width="${percent(width)}" height="100%"/></g>`;
    const present = measures.filter((measure) => point[measure]);
    const pieces = present.map((measure, level) => {
      const y = 1 - sumOf(point, present.slice(0, level + 1)) / peak;
      return html`<rect class="${measure}" x="${percent(x)}" y="${percent(y)}" width="${percent(width)}" height="${percent(sumOf(point, [measure]) / peak)}"/>`;
    });
    const words = present.map((measure) => `${figure(sumOf(point, [measure]))} ${measure}`).join(', ');
    return pieces.length > 0 && html`<g><title>${minuteOf(point.time)}: ${words}</title>${pieces}</g>`;
  });
  const latest = isUnjudged(points.at(-1), measures) ? 'not checked' : figure(sums.at(-1) ?? 0);
  const isPatchy = points.some((point) => isUnjudged(point, measures));
  const range = peak > 0 || isPatchy ? `latest ${latest}, peak ${figure(peak)}` : 'none';
  const size = peak === 0 && !isPatchy ? 'flat' : measures.length > 1 ? 'tall' : 'short';
  return html`<p class="chart-title"><b>${title}</b> ${range}</p>
    <svg class="${size}" role="img" aria-label="${title}: ${range}">${bars}</svg>`;
}

function body(points: TrendPoint[]): Markup {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return nothing('There are no earlier sweeps to compare with.');
  if (points.length === 1) return nothing('There is only a first sweep. The trend starts with the next.');
  const legend = SEVERITIES.map((severity) => html`<span class="key ${severity}">${capitalised(severity)}</span>`);
  return html`<figure>
    ${chart('Open findings', points, SEVERITIES)}
    ${chart('Drifted', points, ['drifted'])}
    ${chart('Not checked', points, ['unknown'])}
    <p class="axis">${minute(first.time)}${minute(last.time)}</p>
    <figcaption><span>Each bar is a sweep. They are in order, and not spaced by time.${points.some((point) => isUnjudged(point, SEVERITIES)) && ' An outline is one that ran no rules.'}</span>${legend}</figcaption>
    </figure>`;
}

export const trendSection = ({ trend }: Report): Section => ({ id: 'trend', title: 'Trend', body: body(trend) });
