import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/duration.ts';

export const number = (value: number): string => value.toLocaleString('en');

export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

export function duration(ms: number): string {
  if (ms < 10 * SECOND_MS) return `${(ms / SECOND_MS).toFixed(1)} s`;
  if (ms < 90 * SECOND_MS) return `${Math.round(ms / SECOND_MS)} s`;
  if (ms < 90 * MINUTE_MS) return `${Math.round(ms / MINUTE_MS)} min`;
  return ms < 36 * HOUR_MS ? `${Math.round(ms / HOUR_MS)} h` : `${Math.round(ms / DAY_MS)} days`;
}

export function relative(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  if (Number.isNaN(ahead)) return 'at an unknown time';
  if (Math.abs(ahead) < 10 * SECOND_MS) return 'just now';
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

export const absolute = (time: string | number): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });

/** The control plane's sentences give times in UTC. */
export const withLocalTimes = (text: string): string =>
  text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z\b/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : absolute(time),
  );

/** `user/alice`, or `break-glass/on-call` for a role's session. */
export const shortActor = (arn: string): string => arn.replace(/^arn:[^/]*:(assumed-role\/)?/, '');

export const shortType = (type: string): string => type.replace(/^AWS::/, '').replaceAll('::', ' ');
