import type { RouteTable } from '@aws-sdk/client-ec2';
import { ec2Client } from '../../aws/clients.ts';
import { hasCode, notYetOn } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { scalarText } from '../../model/values.ts';
import { despiteLag } from '../shared/lag.ts';
import type { Provider, Subject } from '../shared/provider.ts';
import { canonicalCidr } from './cidr.ts';
import { isUnseen } from './creation.ts';
import { routeTables } from './lookups.ts';
import { readsOf } from './reads.ts';
import { DESTINATIONS, destinationField, destinationOf, pick, routeProperties, TARGETS } from './route-parts.ts';
import { deleteRoute, routeTable } from './route-table.ts';

interface Place {
  tableId: string;
  destination: string;
}

const declaredPlace = (declared: Properties): Place => ({
  tableId: scalarText(declared.RouteTableId),
  destination: destinationOf(declared),
});

const idOf = ({ tableId, destination }: Place): string => `${tableId}|${destination}`;

/** Older CloudFormation stacks and other tools have ids that say nothing. */
function placeOf({ id, desired }: Subject): Place {
  const [tableId = '', destination] = id.split('|');
  return destination ? { tableId, destination: canonicalCidr(destination) } : declaredPlace(desired);
}

function routeIn({ RouteTableId, Routes = [] }: RouteTable, destination: string): Properties | undefined {
  // A propagated route can share the destination.
  const routes = Routes.filter(({ Origin }) => Origin === 'CreateRoute' || Origin === 'CreateRouteTable');
  const found = routes.map(routeProperties).find((other) => destinationOf(other) === destination);
  return found && { ...found, RouteTableId, CidrBlock: destination };
}

async function routeAt(aws: Aws, { tableId, destination }: Place): Promise<Properties | undefined> {
  const table = await routeTables.byId(aws, tableId);
  return table && routeIn(table, destination);
}

/**
 * A target can read back under another property than it was given in (an endpoint as a gateway), or with company (an
 * instance with its interface). Its id is what counts.
 */
function withDeclaredTarget({ desired, live }: Sides): Sides {
  const [wanted, actual] = [pick(desired, TARGETS), pick(live, TARGETS)];
  if (!Object.values(wanted).some((id) => Object.values(actual).includes(id))) return { desired, live };
  const others = Object.entries(live).filter(([name]) => !TARGETS.includes(name));
  return { desired, live: { ...Object.fromEntries(others), ...wanted } };
}

function targetIn(properties: Properties): Record<string, string> {
  const target = pick(properties, TARGETS);
  if (Object.keys(target).length !== 1) throw new UserError(`a route takes exactly one of ${TARGETS.join(', ')}`);
  return target;
}

/** A gateway can be a target only once it is attached, which may be under way. */
const awaitsAttachment = (error: Error): boolean =>
  hasCode(error, 'Gateway.NotAttached') || /belong to different networks/.test(error.message);

export const route: Provider = despiteLag(isUnseen, {
  type: 'AWS::EC2::Route',
  properties: {
    ...Object.fromEntries(DESTINATIONS.map((name) => [name, { canonical: canonicalCidr }])),
    ...Object.fromEntries(TARGETS.map((name) => [name, { guarded: true }])),
    RouteTableId: {},
  },
  adjust: withDeclaredTarget,
  actions: {
    read: ['ec2:DescribeRouteTables'],
    write: ['ec2:ReplaceRoute'],
    lifecycle: ['ec2:CreateRoute', 'ec2:DeleteRoute'],
  },
  settlesInMs: routeTable.settlesInMs,
  whenDeleted: { recreate: true },
  stubbed: ['DestinationIpv6CidrBlock', 'DestinationPrefixListId'],

  links(subject) {
    const { tableId, destination } = placeOf(subject);
    const claim = { property: 'Routes', member: destinationField(destination) };
    return tableId ? [{ type: routeTable.type, id: tableId, claim }] : [];
  },

  ...readsOf(
    routeTables,
    (table, subject) => routeIn(table, placeOf(subject).destination),
    (subject) => placeOf(subject).tableId,
  ),

  find: async (aws, desired) => (await routeAt(aws, declaredPlace(desired))) && idOf(declaredPlace(desired)),

  async create(aws, desired) {
    const place = declaredPlace(desired);
    if (!place.destination) throw new UserError(`a route takes one of ${DESTINATIONS.join(', ')}`);
    const request = { RouteTableId: place.tableId, ...destinationField(place.destination), ...targetIn(desired) };
    await notYetOn(awaitsAttachment, (await ec2Client(aws)).createRoute(request));
    return idOf(place);
  },

  async update(aws, _id, { target, live }) {
    const { tableId, destination } = declaredPlace(live);
    const to = target.GatewayId === 'local' ? { LocalTarget: true } : targetIn(target);
    const request = { RouteTableId: tableId, ...destinationField(destination), ...to };
    await notYetOn(awaitsAttachment, (await ec2Client(aws)).replaceRoute(request));
  },

  delete(aws, subject) {
    const { tableId, destination } = placeOf(subject);
    return deleteRoute(aws, tableId, destination);
  },
});
