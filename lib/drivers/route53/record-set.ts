import type { ListResourceRecordSetsRequest, ResourceRecordSet, Route53, RRType } from '@aws-sdk/client-route-53';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { schemaOf } from '../../catalog/schemas.ts';
import { type Block, blocks, when } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { UserError } from '../../model/errors.ts';
import { type Json, type Properties, valueAt } from '../../model/json.ts';
import { NO_SCHEMA } from '../../model/rules.ts';
import type { Schema } from '../../model/schema.ts';
import { asText, objectOf, objectsOf, optionalText, scalarText } from '../../model/values.ts';
import { entry, type Listed } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { type At, each } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { allZones, domainName, ROUTE53_TABLE, zoneIdIn, zonesNamed } from './api.ts';
import { aliasName, declarable, isSameValue, POLICIES, recordSetFor, terraformValues } from './record-values.ts';

const TYPE = 'AWS::Route53::RecordSet';

const MOVES_TRAFFIC = 'a change of a record moves traffic';

/** What an id is made of, in Cloud Control's order. Where only a zone's name is known, that is here, with its last dot. */
type Place = [name: string, zone: string, type: string, setIdentifier: string];

type Part = Json | undefined;

const idOf = (name: Part, zone: Part, type: Part, setIdentifier: Part): string =>
  [domainName(name), zoneIdIn(zone), asText(type), asText(setIdentifier)].join('|');

const idOfSet = (zone: string, { Name, Type, SetIdentifier }: ResourceRecordSet): string =>
  idOf(Name, zone, Type, SetIdentifier);

function placeIn(id: string): Place {
  const [name = '', zone = '', type = '', ...setIdentifier] = id.split('|');
  return [name, zone, type, setIdentifier.join('|')];
}

const isZoneName = (zone: string): boolean => zone.endsWith('.');

/** CloudFormation's physical id is only the record's name. */
function identify(id: string, desired: Properties): string {
  if (id.includes('|')) return idOf(...placeIn(id));
  const [zoneId, zoneName] = [scalarText(desired.HostedZoneId), scalarText(desired.HostedZoneName)];
  const zone = zoneId || (zoneName && `${domainName(zoneName)}.`);
  return zone && scalarText(desired.Type) ? idOf(id, zone, desired.Type, scalarText(desired.SetIdentifier)) : id;
}

/** An event has only the zone's id, so a record whose zone is known by name is indexed without it. */
function indexKey(id: string): string {
  const [name, zone, ...rest] = placeIn(id);
  return isZoneName(zone) ? idOf(name, '', ...rest) : id;
}

const changesIn = ({ requestParameters }: TrailEvent): Properties[] =>
  objectsOf(valueAt(requestParameters, ['changeBatch', 'changes']));

function idsIn(event: TrailEvent): string[] {
  const zones = textsAt(event, 'requestParameters.hostedZoneId').flatMap((zone) => [zone, '']);
  return changesIn(event).flatMap(({ resourceRecordSet }) => {
    const { name, type, setIdentifier } = objectOf(resourceRecordSet);
    return name ? zones.map((zone) => idOf(name, zone, type, setIdentifier)) : [];
  });
}

async function zoneIdOf(route53: Route53, zone: string): Promise<string | undefined> {
  if (!zone) throw new UserError('A record needs its Type, and its HostedZoneId or HostedZoneName.');
  if (!isZoneName(zone)) return zone;
  const [found, ...others] = await zonesNamed(route53, zone);
  if (others.length > 0) throw new UserError(`Several zones are named ${zone} Give the record a HostedZoneId.`);
  return found && zoneIdIn(found.Id);
}

type Start = Omit<ListResourceRecordSetsRequest, 'HostedZoneId'>;

/** A zone's records from `start` on, for as long as `goesOn` wants the next page. */
const setsIn = (
  route53: Route53,
  HostedZoneId: string,
  start: Start = {},
  goesOn: (next: Start) => boolean = () => true,
): Promise<ResourceRecordSet[]> =>
  allPages(
    (next?: Start) => route53.listResourceRecordSets({ HostedZoneId, ...start, ...next }),
    ({ ResourceRecordSets, IsTruncated, NextRecordName, NextRecordType, NextRecordIdentifier }) => {
      const next = {
        StartRecordName: NextRecordName,
        StartRecordType: NextRecordType,
        StartRecordIdentifier: NextRecordIdentifier,
      };
      return [ResourceRecordSets, IsTruncated && goesOn(next) ? next : undefined];
    },
  );

/** Route 53 has no call for one record. Its listing starts at a name, and gives the next record if there is none. */
async function setAt(route53: Route53, id: string): Promise<{ zoneId: string; set: ResourceRecordSet } | undefined> {
  const [name, zone, type, setIdentifier] = placeIn(id);
  const zoneId = await zoneIdOf(route53, zone);
  if (!zoneId) return undefined;
  const start = { StartRecordName: `${name.replaceAll('*', '\\052')}.`, StartRecordType: type as RRType };
  const isSibling = (next: Start): boolean =>
    domainName(next.StartRecordName) === name && next.StartRecordType === type;
  const sets = await setsIn(route53, zoneId, { ...start, MaxItems: setIdentifier ? 100 : 1 }, isSibling);
  const set = sets.find((found) => idOfSet(zone, found) === id);
  return set && { zoneId, set };
}

const stateOf = (HostedZoneId: string, set: ResourceRecordSet): Properties => ({ ...declarable(set), HostedZoneId });

/** Route 53 allows an account five calls a second. A zone is listed for no more pages than it has records to read. */
async function describeMany(route53: Route53, subjects: At[]): Promise<Map<string, Properties>> {
  const zones = subjects.map(({ id }) => placeIn(id)[1]).filter(Boolean);
  const found = new Map<string, Properties>();
  for (const zone of new Set(zones)) {
    let pagesLeft = zones.filter((other) => other === zone).length;
    const zoneId = await zoneIdOf(route53, zone);
    if (!zoneId) continue;
    const sets = setsIn(route53, zoneId, {}, () => --pagesLeft > 0);
    for (const set of (await tolerate(ROUTE53_TABLE.goneOn, sets)) ?? [])
      found.set(idOfSet(zone, set), stateOf(zoneId, set));
  }
  return found;
}

/** Returns the record's id, with its zone's id in it. */
async function change(route53: Route53, Action: string, id: string, properties: Properties): Promise<string> {
  const [name, zone, ...rest] = placeIn(id);
  const HostedZoneId = await zoneIdOf(route53, zone);
  if (!HostedZoneId) throw new UserError(`There is no zone named ${zone}`);
  const Changes = [{ Action, ResourceRecordSet: recordSetFor(properties) }];
  const ChangeBatch = { Comment: optionalText(properties.Comment), Changes };
  await route53.changeResourceRecordSets(asInput({ HostedZoneId, ChangeBatch }));
  return idOf(name, HostedZoneId, ...rest);
}

async function list(route53: Route53): Promise<Listed[]> {
  const listed: Listed[] = [];
  // The records of a zone that a service such as Cloud Map keeps are that service's.
  for (const zone of (await allZones(route53)).filter(({ LinkedService }) => !LinkedService)) {
    const zoneId = zoneIdIn(zone.Id);
    for (const set of (await tolerate(ROUTE53_TABLE.goneOn, setsIn(route53, zoneId))) ?? []) {
      const isZonesOwn = set.Name === zone.Name && (set.Type === 'NS' || set.Type === 'SOA');
      const isDefault = isZonesOwn || set.TrafficPolicyInstanceId !== undefined;
      const live = stateOf(zoneId, set);
      listed.push(entry(idOfSet(zoneId, set), { name: domainName(set.Name), isDefault, live }));
    }
  }
  return listed;
}

const idInState = ({ fqdn, zone_id, type, set_identifier }: Block): string => idOf(fqdn, zone_id, type, set_identifier);

/** The catalog's shapes have `GeoProximityLocation` only for the records of a group. */
function withProximity(): Schema {
  const [own = NO_SCHEMA, group] = [schemaOf(TYPE), schemaOf(`${TYPE}Group`)];
  return {
    ...own,
    properties: { GeoProximityLocation: { kind: 'object', definition: 'GeoProximityLocation' }, ...own.properties },
    definitions: { ...group?.definitions, ...own.definitions },
  };
}

export const recordSet: Provider = table<Route53>({
  ...ROUTE53_TABLE,
  type: TYPE,
  schema: withProximity(),
  knowsEveryDefault: true,
  verbatim: true,
  whenDeleted: { ask: `${MOVES_TRAFFIC}, and what it pointed to may be gone` },
  knownByName: true,
  identify,
  indexKey,
  ref: (id) => placeIn(id)[0],
  stubbed: ['AZAffinity', 'GeoProximityLocation'],
  events: { idsIn },
  terraform: {
    aws_route53_record: {
      type: TYPE,
      lacks: 'AZAffinity HostedZoneName',
      id: idInState,
      fields: {
        AliasTarget: blocks('alias', { DNSName: 'name', HostedZoneId: 'zone_id' }),
        CidrRoutingConfig: 'cidr_routing_policy',
        Failover: 'failover_routing_policy.type',
        GeoLocation: blocks('geolocation_routing_policy', {
          ContinentCode: 'continent',
          CountryCode: 'country',
          SubdivisionCode: 'subdivision',
        }),
        GeoProximityLocation: 'geoproximity_routing_policy',
        HostedZoneId: 'zone_id',
        MultiValueAnswer: 'multivalue_answer_routing_policy',
        Name: 'fqdn',
        // The attribute `region` is the provider's.
        Region: 'latency_routing_policy.region',
        ResourceRecords: terraformValues,
        TTL: when('records', ({ ttl }) => asText(ttl)),
        Weight: 'weighted_routing_policy.weight',
      },
    },
  },

  reads: ['ListHostedZonesByName', 'ListResourceRecordSets'],
  async describe(route53, { id }) {
    const found = await setAt(route53, id);
    return found && stateOf(found.zoneId, found.set);
  },
  describeMany,
  facets: [
    {
      properties: {
        HostedZoneId: { canonical: zoneIdIn, filled: true },
        Name: { canonical: domainName },
        // To Route 53 these make it another record.
        ...each('SetIdentifier Type', { createOnly: true }),
      },
    },
    {
      properties: { HostedZoneName: { canonical: domainName, unreadWhenAbsent: true } },
      reads: ['GetHostedZone'],
      async read(route53, { id, desired }) {
        // A template names its zone in one way only, so an import must not be given both.
        if (!desired.HostedZoneName) return undefined;
        const [, Id] = placeIn(id);
        return { HostedZoneName: isZoneName(Id) ? Id : (await route53.getHostedZone({ Id })).HostedZone?.Name };
      },
    },
    {
      // A change replaces the whole set, so what is not declared is as much a part of it as what is.
      properties: {
        ...each(`AliasTarget HealthCheckId ${POLICIES}`, { guarded: true }),
        'AliasTarget.DNSName': { canonical: aliasName },
        Comment: { writeOnly: true, harm: undefined },
        'GeoProximityLocation.Bias': { default: 0 },
        ResourceRecords: { guarded: true, readsAs: isSameValue },
        TTL: {
          guarded: true,
          // An alias has none, so without one on both sides it is the kind of record that changes.
          harm: (desired, actual) => (desired === undefined || actual === undefined ? MOVES_TRAFFIC : undefined),
        },
        // A Terraform state cannot tell a weight of 0 from none.
        Weight: { guarded: true, default: 0 },
      },
      asks: MOVES_TRAFFIC,
      calls: ['ChangeResourceRecordSets'],
      write: (route53, { id, target }) => change(route53, 'UPSERT', id, target),
    },
  ],

  async find(route53, { desired }) {
    const found = await setAt(route53, identify(asText(desired.Name), desired));
    return found && idOfSet(found.zoneId, found.set);
  },
  create: {
    calls: ['ChangeResourceRecordSets'],
    run: (route53, { desired }) => change(route53, 'CREATE', identify(asText(desired.Name), desired), desired),
  },
  delete: {
    calls: ['ChangeResourceRecordSets'],
    async run(route53, { id }) {
      const found = await setAt(route53, id);
      if (!found) return;
      // A delete has to repeat the set exactly.
      const ChangeBatch = { Changes: [{ Action: 'DELETE' as const, ResourceRecordSet: found.set }] };
      await route53.changeResourceRecordSets({ HostedZoneId: found.zoneId, ChangeBatch });
    },
  },
  list: {
    actions: ['ListHostedZones'],
    isCreation: (event) => changesIn(event).some(({ action }) => action === 'CREATE'),
    run: list,
  },
});
