import { isDenied } from '../../aws/errors.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { accessIn } from '../../drivers/grants-access.ts';
import { namesOf, namesOfRecord } from '../../drivers/names.ts';
import { addressOf, splitAddress } from '../../model/address.ts';
import { alertId } from '../../model/alert.ts';
import { credited } from '../../model/attribution.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { printable } from '../../model/describe.ts';
import { MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { cutByHolds, reachOf } from '../../model/holds.ts';
import type { Properties } from '../../model/json.ts';
import { addressesIn, describeAttribute } from '../../model/origin.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import type { Difference, Live, ResourceDetail, State } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { inForceAt, rowOf } from '../mirror/stack-mirror.ts';
import { differenceOf, valuesOf } from './differences.ts';
import { graphAround } from './graph.ts';
import { lastHealOf } from './heals.ts';
import { holdableOf, holdRowsOf } from './holds.ts';
import { NotFound, type Query } from './query.ts';
import { readLive } from './read-live.ts';
import { failedStepOf } from './rollout.ts';
import { resourceRowOf, rowsOf, stackNamed, timelineOf } from './summaries.ts';

/** A live read spends the account's API quota, and one that is denied may ring someone's alarm. */
const LIVE_KEPT_MS = 30 * SECOND_MS;
const FAILURE_KEPT_MS = 5 * MINUTE_MS;

const NEEDS = "Reading a resource itself takes rights of your own: none of Setpoint's policies gives them.";

const recordOf = ({ recent, plane }: Mirror, key: ResourceKey): Promise<ResourceRecord | undefined> =>
  recent.get(`resource ${addressOf(key.stack, key.logicalId)}`, () => plane.ledger.resource(key));

export async function recordAt(mirror: Mirror, { address = '' }: Query): Promise<ResourceRecord> {
  const { stack, logicalId } = splitAddress(address);
  const { scope } = await stackNamed(mirror, stack);
  const record = logicalId && (await recordOf(mirror, { stack, scope, logicalId }));
  if (!record) throw new NotFound(`${stack} has no resource ${logicalId}.`);
  return record;
}

const isHeld = ({ type, holds = [] }: ResourceRecord, change: Change, now: number): boolean =>
  holds.some((hold) => isAhead(hold.until, now) && reachOf(hold, change, accessIn(type)) === 'all');

function stateOf(record: ResourceRecord, properties: Properties, changes: Change[], now: number): State {
  const unheld = cutByHolds(changes, record.holds).filter((change) => !isHeld(record, change, now));
  const drifted = changes.map(propertyOf);
  return {
    values: valuesOf(properties),
    drifted,
    held: drifted.filter((name) => !unheld.map(propertyOf).includes(name)),
  };
}

function driftOf(record: ResourceRecord, now: number): Difference[] {
  const changes = credited(cutByHolds(record.drift.changes, record.holds), record.drift.traces);
  const names = namesOfRecord(record, changes);
  return changes.map((change) => ({ ...differenceOf(change, names), isHeld: isHeld(record, change, now) }));
}

function attributesOf({ type, declared, observed }: ResourceRecord): ResourceDetail['attributes'] {
  const paths = Object.keys({ ...declared.properties, ...observed.properties }).map((name) => [name]);
  const { origin, attributes = [] } = namesOf(type, declared.origin, paths);
  return Object.fromEntries(attributes.map((one) => [one.path[0], printable(describeAttribute(one, origin))]));
}

export async function resource(mirror: Mirror, query: Query): Promise<ResourceDetail> {
  const record = await recordAt(mirror, query);
  const { stack, logicalId, scope, declared } = record;
  const { properties: seen, at: seenAt } = record.observed;
  const now = mirror.plane.clock.now();
  const row = rowOf(record);
  await mirror.catchUp(await stackNamed(mirror, stack));
  const alert = (await mirror.alerts()).find(({ episode }) => episode === record.drift.alert);
  return {
    ...resourceRowOf(row, now),
    stack,
    version: record.version,
    account: scope.account,
    region: scope.region,
    parts: addressesIn(declared.origin).slice(1).map(printable),
    attributes: attributesOf(record),
    desired: valuesOf(declared.properties),
    failedStep: await failedStepOf(mirror, record),
    recorded: seen && stateOf(record, seen, record.drift.changes, now),
    recordedAt: seenAt,
    differences: driftOf(record, now),
    notChecked: Object.fromEntries(
      row.notChecked.flatMap(({ properties = [], reason }) =>
        properties.map((path) => [path.split('.')[0], path.includes('.') ? `${path}: ${reason}` : reason]),
      ),
    ),
    alert: alert && alertId(alert),
    holds: holdRowsOf(inForceAt(row, now)),
    holdable: holdableOf(record),
    heal: await lastHealOf(mirror, row),
    graph: graphAround([row], rowsOf(mirror, stack)),
    timeline: await timelineOf(mirror, stack, addressOf(stack, logicalId)),
  };
}

async function liveOf(plane: ControlPlane, record: ResourceRecord): Promise<Live> {
  const at = timeOf(plane.clock.now());
  const unknown = (reason: string, denied?: boolean): Live => ({
    at,
    kind: 'unknown',
    reason: denied ? `${NEEDS} ${reason}` : reason,
  });
  if (!record.id) return unknown('No id is recorded for it yet.');
  try {
    const reading = await readLive(plane, record);
    if (reading.kind === 'unknown') return unknown(reading.reason, reading.denied);
    if (reading.kind === 'absent') return { at, kind: 'absent' };
    return { at, kind: 'present', ...stateOf(record, reading.seen, reading.changes, plane.clock.now()) };
  } catch (error) {
    return unknown(messageOf(error), isDenied(error));
  }
}

export async function live(mirror: Mirror, query: Query): Promise<Live> {
  const record = await recordAt(mirror, query);
  return mirror.lasting.get(
    `live ${query.address} ${record.version}`,
    async () => ({ ...(await liveOf(mirror.plane, record)), version: record.version }),
    ({ kind }) => (kind === 'unknown' ? FAILURE_KEPT_MS : LIVE_KEPT_MS),
  );
}
