import { grantingProperties, isAboutAccess } from '../../drivers/grants-access.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { splitAddress } from '../../model/address.ts';
import { propertyOf } from '../../model/change.ts';
import { liesWithin } from '../../model/holds.ts';
import { holdsIn, type InForce } from '../../model/in-force.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { isReadOnly } from '../../model/rules.ts';
import type { Holdable, HoldRow, Holds } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { inForceAt } from '../mirror/stack-mirror.ts';
import { originOf } from './differences.ts';
import { found, pageOf, type Query } from './query.ts';
import { rowsOf } from './summaries.ts';

export const describeOrder = ({ kind, what, by }: InForce): string =>
  kind === 'accepted' ? `the accepted value of ${what}` : `the ${kind} on ${what} by ${by}`;

/** A release names paths and not a hold, so it ends all that lies within them, whoever's that is. */
function endedWith(released: InForce, other: InForce): InForce[] {
  const paths = other.paths.filter((path) => released.paths.some((outer) => liesWithin(path, outer)));
  return released.paths.length === 0 ? [other] : paths.length > 0 ? [{ ...other, what: paths.join(', ') }] : [];
}

/** Takes all that is in force at one address. */
export function holdRowsOf(all: InForce[]): HoldRow[] {
  return all.map((one) => ({
    ...one,
    origin: originOf(one),
    resource: one.kind === 'pause' ? undefined : splitAddress(one.address),
    takesAlong: all.flatMap((other) => (other === one ? [] : endedWith(one, other))).map(describeOrder),
  }));
}

export function holdableOf({ type, declared, drift }: ResourceRecord): Holdable {
  const rules = rulesOfHost(type);
  const settings = Object.keys(rules.schema.properties).filter((name) => !isReadOnly(rules, name));
  const likely = [...drift.changes.map(propertyOf), ...Object.keys(declared.properties).sort()];
  return {
    properties: [...new Set([...likely.filter((name) => settings.includes(name)), ...settings.sort()])],
    granting: isAboutAccess(type) ? undefined : grantingProperties(type),
  };
}

/** Pauses first, and then what ends soonest. */
export async function holds(mirror: Mirror, query: Query): Promise<Holds> {
  await mirror.catchUp();
  const [stacks, globalPause, now] = [await mirror.stacks(), await mirror.pause(), mirror.plane.clock.now()];
  const pauses = holdsIn({ globalPause, stacks, resources: [] }, now).flatMap((pause) => holdRowsOf([pause]));
  const endOf = ({ until }: HoldRow): number => (until ? Date.parse(until) : Number.MAX_SAFE_INTEGER);
  const others = stacks
    .flatMap(({ stack }) => rowsOf(mirror, stack))
    .flatMap((row) => holdRowsOf(inForceAt(row, now)))
    .sort((a, b) => endOf(a) - endOf(b));
  const matching = found([...pauses, ...others], query, ({ kind, address, origin, what, by, reason }) => [
    ...[kind, address, origin, what, by, reason],
  ]);
  return { list: pageOf(matching, query), isReading: stacks.some(({ stack }) => !mirror.of(stack)?.rows) };
}
