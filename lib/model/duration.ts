export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

export const DURATION_PATTERN = /^(\d{1,6}[smhd]){1,4}$/;

/** Milliseconds for `90s`, `15m`, `1h30m` or `7d`; undefined for anything else, and for no time at all. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION_PATTERN.test(text)) return undefined;
  const parts = [...text.matchAll(/(\d+)(\w)/g)];
  return parts.reduce((total, [, count, unit = '']) => total + Number(count) * (UNIT_MS[unit] ?? 0), 0) || undefined;
}

/** Whether the text is a day that exists, as `2027-03-01`. `Date` alone would take 30 February for a day in March. */
export const isDay = (text: string): boolean =>
  /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

export const dayAfter = (day: string, days = 1): string =>
  new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
