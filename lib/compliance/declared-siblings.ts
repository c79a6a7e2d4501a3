import { parseArn, refsOfArn } from '../catalog/arns.ts';
import { schemaOf } from '../catalog/schemas.ts';
import { providerOf } from '../drivers/index.ts';
import type { Link } from '../drivers/shared/provider.ts';
import type { ResourceRef, Scope } from '../model/address.ts';
import type { Claim } from '../model/claims.ts';
import {
  isKnownAfterApply,
  KNOWN_AFTER_APPLY,
  PERHAPS_ABSENT,
  type References,
  type ResourceDefinition,
} from '../model/definition.ts';
import { UserError } from '../model/errors.ts';
import { asList, isObject, type Json, own, type Properties } from '../model/json.ts';

export interface DeclaredItem {
  resource: ResourceDefinition;
  /** What it is judged as. That is the resource's own type, unless it is `apart`. */
  type: string;
  properties: Properties;
  /** Those of its properties that other resources add to, as a `BucketPolicy` does. */
  shared: string[];
  /** The resource is a part whose host the bundle does not show. Of that host, only this property is known. */
  apart?: { property: string; isWhole: boolean; possibleHosts: DeclaredItem[] };
}

/** A resource that cannot be resolved has errors of its own, which are reported elsewhere. */
function resolved(resource: ResourceDefinition, references: References): Properties | undefined {
  try {
    return resource.resolve(references);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Takes the place of an id that is not known yet, so that a sibling's link can be traced to its target. */
const standInFor = (logicalId: string): string => `setpoint-pending-${Buffer.from(logicalId).toString('hex')}-`;
const STAND_IN = /setpoint-pending-([0-9a-f]*)-/;

function withoutStandIns(value: Json): Json {
  if (typeof value === 'string') return STAND_IN.test(value) ? KNOWN_AFTER_APPLY : value;
  if (Array.isArray(value)) return value.map(withoutStandIns);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withoutStandIns(member ?? null)]));
}

/** A parameter or a lookup that is still open gets a stand-in too, where a host's id could be. */
function withStandIns(type: string, properties: Properties): Properties {
  const filled = (value: Json): Json => (isKnownAfterApply(value) ? standInFor('') : value);
  const entries = Object.entries(properties).map(([name, value = null]) => {
    const shape = own(schemaOf(type)?.properties, name);
    if ((shape?.kind === 'list' ? shape.of : shape)?.kind !== 'string') return [name, properties[name]];
    return [name, Array.isArray(value) ? value.map(filled) : (filled(value) ?? undefined)];
  });
  return Object.fromEntries(entries);
}

function linksOf({ resource, properties }: DeclaredItem, references: References): Link[] {
  const links = providerOf(resource.type)?.links;
  if (!links) return [];
  const traced: References = (logicalId, attribute) => {
    const answer = references(logicalId, attribute);
    return isKnownAfterApply(answer) ? standInFor(logicalId) : answer;
  };
  const desired = withStandIns(resource.type, resolved(resource, traced) ?? properties);
  try {
    return links({ id: String(traced(resource.logicalId)), desired });
  } catch {
    // A provider need not make sense of values that are still open.
    return [];
  }
}

/** A name, an ARN and a URL of one resource have a key in common. */
function keysOf({ type, id }: ResourceRef): string[] {
  const inArn = refsOfArn(id).filter((ref) => ref.type === type);
  const names = inArn.map((ref) => (ref.id === id ? id.replace(/.*[:/]/, '') : ref.id));
  return [id, ...names].map((name) => `${type} ${providerOf(type)?.indexKey?.(name) ?? name}`);
}

/** Whether an ARN or a queue's URL is of another account or region, where the same name is another resource's. */
function isElsewhere(id: string, scope: Partial<Scope>): boolean {
  const url = /^https?:\/\/(?:sqs\.([a-z]+(?:-[a-z]+)+-\d+)\.)?[^/]+\/(\d{12})\//.exec(id);
  const named = parseArn(id) ?? { region: url?.[1], account: url?.[2] };
  return (['account', 'region'] as const).some((part) => named[part] && scope[part] && named[part] !== scope[part]);
}

type HostFinder = (link: ResourceRef) => DeclaredItem | undefined;

function hostFinder(all: Map<string, DeclaredItem>, references: References, scope: Partial<Scope>): HostFinder {
  const byKey = new Map<string, DeclaredItem>();
  for (const declared of all.values()) {
    const { logicalId, type, physicalId } = declared.resource;
    const name = own(declared.properties, providerOf(type)?.name?.property ?? '');
    const ids = [name, physicalId, references(logicalId)].filter((id) => typeof id === 'string');
    for (const key of ids.flatMap((id) => keysOf({ type, id }))) byKey.set(key, declared);
  }
  return ({ type, id }) => {
    if (isElsewhere(id, scope)) return undefined;
    const pending = [...id.matchAll(new RegExp(STAND_IN, 'g'))].map(([, hex = '']) =>
      all.get(Buffer.from(hex, 'hex').toString()),
    );
    return [...pending, ...keysOf({ type, id }).map((key) => byKey.get(key))].find((host) => host?.type === type);
  };
}

/** What a sibling puts on its host: the property's whole value, or one member of it. */
function claimedValue({ properties }: DeclaredItem, { property, member }: Claim): Json {
  const { PolicyDocument, PolicyName } = properties;
  if (member === undefined) return PolicyDocument ?? own(properties, property) ?? KNOWN_AFTER_APPLY;
  // An inline policy is claimed by its name alone.
  return withoutStandIns(PolicyName === undefined ? member : { PolicyName, PolicyDocument });
}

/** A part on a host of which nothing else is known. */
function apartFromHost(sibling: DeclaredItem, type: string, claim: Claim, possibleHosts: DeclaredItem[]): DeclaredItem {
  const [{ property, member }, value] = [claim, claimedValue(sibling, claim)];
  const names = Object.keys({ ...schemaOf(type)?.properties, ...providerOf(type)?.properties });
  const open = Object.fromEntries(names.filter((name) => !name.includes('.')).map((name) => [name, PERHAPS_ABSENT]));
  const isWhole = member === undefined;
  const properties = { ...open, [property]: isWhole ? value : [value, PERHAPS_ABSENT] };
  return { resource: sibling.resource, type, properties, shared: names, apart: { property, isWhole, possibleHosts } };
}

/**
 * A read shows what siblings declare as a part of the resource, so a rule must see it there on a template too. Gives
 * what is to be judged besides: parts without a host, and a host once more for each rival value of a property.
 */
function addSiblings(
  all: DeclaredItem[],
  references: References,
  hostOf: HostFinder,
  isPlanned: boolean,
): DeclaredItem[] {
  const apart: DeclaredItem[] = [];
  const rivals: [host: DeclaredItem, value: Properties][] = [];
  const links = all.flatMap((sibling) => linksOf(sibling, references).map((link) => ({ sibling, ...link })));
  for (const { sibling, type, id, claim } of links) {
    if (!claim) continue;
    const [host, { property, member }, value] = [hostOf({ type, id }), claim, claimedValue(sibling, claim)];
    if (!host) {
      // Until a plan has filled in the id, the host can be any of the bundle's own.
      const possibleHosts = !isPlanned && STAND_IN.test(id) ? all.filter((one) => one.type === type) : [];
      apart.push(apartFromHost(sibling, type, claim, possibleHosts));
      continue;
    }
    if (member !== undefined) host.properties[property] = [...asList(host.properties[property]), value];
    else if (host.properties[property] === undefined) host.properties[property] = value;
    else rivals.push([host, { [property]: value }]);
    host.shared.push(property);
  }
  for (const { property, isWhole, possibleHosts } of apart.flatMap((item) => item.apart ?? [])) {
    for (const host of isWhole ? possibleHosts : []) host.properties[property] ??= PERHAPS_ABSENT;
  }
  return [...rivals.map(([host, value]) => ({ ...host, properties: { ...host.properties, ...value } })), ...apart];
}

/** Each resource with its properties, as far as the bundle tells them, and `known` where more is known than that. */
export function declaredIn(resources: ResourceDefinition[], scope: Partial<Scope>, known?: References): DeclaredItem[] {
  const all = new Map<string, DeclaredItem>();
  const fromBundle: References = (logicalId, attribute = '') =>
    own(all.get(logicalId)?.properties, attribute) ?? KNOWN_AFTER_APPLY;
  const references = known ?? fromBundle;
  for (const resource of resources) {
    const { logicalId, type } = resource;
    const properties = resolved(resource, references);
    if (properties) all.set(logicalId, { resource, type, properties: { ...properties }, shared: [] });
  }
  const items = [...all.values()];
  return [...items, ...addSiblings(items, references, hostFinder(all, references, scope), known !== undefined)];
}
