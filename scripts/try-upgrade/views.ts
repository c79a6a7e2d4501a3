import { isObject, type Json, type JsonObject } from '../../lib/model/json.ts';
import type { Cloud } from './cloud.ts';

/** By command, what it has printed with `--json`. */
export type Views = Record<string, JsonObject>;

/** Any read can move these times. */
const MOVING = ['seenAt', 'sweptAt'];

export async function viewsOf(cloud: Cloud): Promise<Views> {
  const { resources } = await cloud.setpoint<{ resources: { address: string }[] }>('status');
  const commands = ['status', 'alerts', 'history --limit 1000', 'report', 'outputs shop'];
  const views: Views = {};
  for (const command of [...commands, ...resources.map(({ address }) => `show ${address}`)]) {
    views[command] = await cloud.setpoint(...command.split(' '));
  }
  return views;
}

/** A later release can own up to more than an earlier one did. */
const GROWING = '.notChecked';

/** The first release counted only a sweep's own heals, and drew one sweep as several points. */
const RECOUNTED = ['report: .healed', 'report: .trend'];

/** Each place where `after` lacks or changes a value of `before`. It may have more fields, but no longer lists. */
export function lostBetween(before: Json | undefined, after: Json | undefined, place: string): string[] {
  if (RECOUNTED.includes(place) && after !== undefined) return [];
  if (place.endsWith(GROWING) && Array.isArray(before) && Array.isArray(after)) {
    const lost = before.filter((member) => !after.some((other) => lostBetween(member, other, '').length === 0));
    return lost.map((member) => `${place} has lost ${JSON.stringify(member)}`);
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((member, index) => lostBetween(member, after[index], `${place}[${index}]`));
  }
  if (isObject(before) && isObject(after)) {
    return Object.keys(before)
      .filter((key) => !(MOVING.includes(key) && typeof after[key] === 'string'))
      .flatMap((key) => lostBetween(before[key], after[key], `${place}.${key}`));
  }
  return before === after ? [] : [`${place} was ${JSON.stringify(before)}, and is ${JSON.stringify(after)}`];
}
