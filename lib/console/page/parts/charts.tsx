import type { ComponentChildren, VNode } from 'preact';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../model/duration.ts';
import type { Bucket, Trend } from '../../api.ts';
import { duration, number } from '../format.ts';
import type { Tone } from './basics.tsx';

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

function labelOf(time: number, { bucketMs }: Trend): string {
  const parts: Intl.DateTimeFormatOptions =
    bucketMs >= DAY_MS
      ? { month: 'short', day: 'numeric' }
      : { hour: 'numeric', ...(bucketMs > HOUR_MS && { weekday: 'short' }) };
  return new Date(time).toLocaleString(undefined, parts);
}

interface ChartProps {
  trend: Trend;
  /** Each line's label, and its height as a share. */
  ticks: [label: string, share: number][];
  legend: [tone: Tone, text: string][];
  /** Said in place of the marks, when there are none. */
  nothing?: string;
  describe(bucket: Bucket): string;
  marks(bucket: Bucket): ComponentChildren;
}

function Chart({ trend, ticks, legend, nothing, describe, marks }: ChartProps): VNode {
  const { buckets } = trend;
  const texts = buckets.map((bucket) => describe(bucket) && `${labelOf(bucket.from, trend)}: ${describe(bucket)}`);
  return (
    <figure class="chart">
      <div class="plot" role="img" aria-label={nothing ?? texts.filter(Boolean).join('; ')}>
        {ticks.map(([label, share]) => (
          <span key={share} class="tick" style={{ bottom: percent(share) }}>
            <span>{nothing ? '' : label}</span>
          </span>
        ))}
        {buckets.map((bucket, index) => (
          <div key={bucket.from} class="bucket" title={texts[index] || undefined}>
            {marks(bucket)}
          </div>
        ))}
        {nothing && <p>{nothing}</p>}
      </div>
      <div class="axis" aria-hidden="true">
        <span>{labelOf(buckets[0]?.from ?? 0, trend)}</span>
        <span>{labelOf(buckets[buckets.length / 2]?.from ?? 0, trend)}</span>
        <span>now</span>
      </div>
      <figcaption>
        {legend.map(([tone, text]) => (
          <span key={tone} class={`key ${tone}`}>
            {text}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

const DRIFT = [
  ['healed', 'good', 'healed unasked'],
  ['asked', 'ask', 'asked about'],
  ['left', 'plain', 'left in place'],
] as const;

export function DriftChart({ trend }: { trend: Trend }): VNode {
  const most = Math.max(...trend.buckets.map(({ healed, asked, left }) => healed + asked + left));
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const top = Math.max(2, Math.ceil(most / step) * step);
  const totalOf = (field: (typeof DRIFT)[number][0]): number =>
    trend.buckets.reduce((sum, bucket) => sum + bucket[field], 0);
  return (
    <Chart
      trend={trend}
      ticks={[0, 0.5, 1].map((share) => [number(top * share), share])}
      legend={DRIFT.map(([field, tone, text]) => [tone, `${number(totalOf(field))} ${text}`])}
      nothing={most === 0 ? 'No drift in this time' : undefined}
      describe={(bucket) =>
        DRIFT.flatMap(([field, , text]) => (bucket[field] ? `${bucket[field]} ${text}` : [])).join(', ')
      }
      marks={(bucket) =>
        DRIFT.map(
          ([field, tone]) =>
            bucket[field] > 0 && (
              <span key={field} class={`column ${tone}`} style={{ height: percent(bucket[field] / top) }} />
            ),
        )
      }
    />
  );
}

const HEALS = [
  ['unaskedMs', 'good', 'unasked'],
  ['approvedMs', 'ask', 'with approval'],
] as const;

const MARKS: [string, number][] = [
  ['0.1 s', 100],
  ['1 s', SECOND_MS],
  ['10 s', 10 * SECOND_MS],
  ['1 min', MINUTE_MS],
  ['10 min', 10 * MINUTE_MS],
  ['1 h', HOUR_MS],
  ['1 day', DAY_MS],
  ['30 days', 30 * DAY_MS],
];

/** On a log scale, since a heal takes seconds and an approval can take days. */
export function HealChart({ trend }: { trend: Trend }): VNode {
  const times = trend.buckets.flatMap((bucket) => HEALS.flatMap(([field]) => bucket[field] ?? []));
  const most = Math.max(10 * SECOND_MS, ...times);
  const marks = MARKS.filter((_, index) => (MARKS[index - 1]?.[1] ?? 0) < most);
  const shareOf = (ms: number): number =>
    Math.min(1, Math.log(Math.max(1, ms / 100)) / Math.log((marks.at(-1)?.[1] ?? 0) / 100));
  const said = (of: Bucket | Trend): [Tone, string][] =>
    HEALS.flatMap(([field, tone, text]) =>
      of[field] === undefined ? [] : [[tone, `${duration(of[field])} ${text}`] as [Tone, string]],
    );
  return (
    <Chart
      trend={trend}
      ticks={marks.map(([label, ms]) => [label, shareOf(ms)])}
      legend={said(trend)}
      nothing={times.length === 0 ? 'No heals in this time' : undefined}
      describe={(bucket) =>
        said(bucket)
          .map(([, text]) => text)
          .join(', ')
      }
      marks={(bucket) =>
        HEALS.map(
          ([field, tone]) =>
            bucket[field] !== undefined && (
              <span key={field} class={`dot ${tone}`} style={{ bottom: percent(shareOf(bucket[field])) }} />
            ),
        )
      }
    />
  );
}
