export type Unit = 'ms' | 's' | '×' | 'MB' | '$' | '';

export interface Target {
  bound: 'at most' | 'at least' | 'under' | 'exactly';
  value: number;
}

/** One line of the table. */
export interface Figure {
  name: string;
  unit: Unit;
  median: number;
  least: number;
  most: number;
  runs: number;
  target?: Target;
  /** Whether the target is met: by the median, or for a count, which no machine's mood excuses, by every run. */
  holds?: boolean;
}

export const atMost = (value: number): Target => ({ bound: 'at most', value });
export const atLeast = (value: number): Target => ({ bound: 'at least', value });
export const under = (value: number): Target => ({ bound: 'under', value });
export const exactly = (value: number): Target => ({ bound: 'exactly', value });

/** By nearest rank, so it is always a value that was seen. */
export function percentile(values: number[], percent: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
  if (value === undefined) throw new Error('nothing was measured');
  return value;
}

export function medianOf(values: number[]): number {
  const middle = values.toSorted((a, b) => a - b).slice((values.length - 1) >> 1, (values.length >> 1) + 1);
  return (percentile(middle, 50) + percentile(middle, 100)) / 2;
}

/** Each run against its own counterpart, which was taken beside it. */
export const ratios = (tops: number[], bottoms: number[]): number[] =>
  tops.map((top, run) => top / (bottoms[run] ?? Number.NaN));

const meets = (seen: number, { bound, value }: Target): boolean =>
  ({ 'at most': seen <= value, 'at least': seen >= value, under: seen < value, exactly: seen === value })[bound];

export function figure(name: string, unit: Unit, values: number[], target?: Target): Figure {
  const median = medianOf(values);
  const spread = { least: Math.min(...values), most: Math.max(...values), runs: values.length };
  const judged = unit === '' ? values : [median];
  return { name, unit, median, ...spread, ...(target && { target, holds: judged.every((one) => meets(one, target)) }) };
}

const rounded = (value: number): string =>
  value.toLocaleString('en-US', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function shown(value: number, unit: Unit): string {
  if (unit === '$') return value.toLocaleString('en-US', { style: 'currency', currency: 'USD' });
  return unit === '×' ? `${rounded(value)}×` : `${rounded(value)} ${unit}`.trimEnd();
}

export function lineOf({ name, unit, median, least, most, runs, target, holds }: Figure): string {
  const verdict = target ? (holds ? 'ok' : 'MISS') : '';
  const spread = runs > 1 ? `${rounded(least)}–${rounded(most)} in ${runs}` : '';
  const aim = target ? `${target.bound} ${shown(target.value, unit)}` : '';
  return [verdict.padEnd(4), name.padEnd(58), shown(median, unit).padStart(10), ` ${spread.padEnd(22)}`, aim]
    .join(' ')
    .trimEnd();
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs each in turn, so many times over, so that the machine's moods fall on all alike. Gives each one's results. */
export async function inTurns<Name extends string, Result>(
  runs: number,
  contenders: Record<Name, () => Promise<Result>>,
): Promise<Record<Name, Result[]>> {
  const entries = Object.entries<() => Promise<Result>>(contenders).map(([name, run]) => ({
    name,
    run,
    results: [] as Result[],
  }));
  for (let turn = 0; turn < runs; turn++) for (const { run, results } of entries) results.push(await run());
  return Object.fromEntries(entries.map(({ name, results }) => [name, results])) as Record<Name, Result[]>;
}
