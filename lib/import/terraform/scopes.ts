import { type Row, read } from '../../catalog/terraform.ts';
import { firstClassProvider } from '../../drivers/index.ts';
import type { ResourceRef } from '../../model/address.ts';
import { asList, type Json, own } from '../../model/json.ts';
import { blockAddressOf } from '../../model/terraform-code.ts';
import { scalarText } from '../../model/values.ts';
import type { Instance } from './state.ts';
import { TYPES } from './types.ts';

// Which account and region each instance is in. A role's policy that is taken for another account's would be healed onto
// the wrong role, so nothing here goes by what is likely.

export interface Place {
  account?: string;
  region?: string;
}

export function commonest<T>(values: (T | undefined)[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;

/** What an ARN, a queue's URL, an account's id or a region's name says. */
function placeIn(value: Json | undefined): Place {
  const text = scalarText(value);
  const [, ...inUrl] = /^https?:\/\/(?:sqs\.([^./]+))?[^/]*\/(\d{12})\//.exec(text) ?? [];
  const [region = text, account = text] = text.startsWith('arn:') ? text.split(':').slice(3) : inUrl;
  return { account: /^\d{12}$/.test(account) ? account : undefined, region: REGION.test(region) ? region : undefined };
}

const firstAmong = (places: Place[]): Place => ({
  account: places.find(({ account }) => account)?.account,
  region: places.find(({ region }) => region)?.region,
});

const identifiedPlace = ({ identity = {} }: Instance): Place =>
  firstAmong([identity.account_id, identity.region].map(placeIn));

/** What an instance says of where it is itself. A part's `arn` is not asked: an event target's names its destination. */
function statedPlace(instance: Instance, row: Row): Place {
  const { attributes } = instance;
  const ownNames = 'type' in row ? [attributes.arn, attributes.id] : [];
  const named = [attributes.region, read(row.place ?? null, attributes), ...ownNames, attributes.owner_id];
  return firstAmong([identifiedPlace(instance), ...named.map(placeIn)]);
}

/** The types without rows whose `arn` names something else. */
const NAMES_ANOTHER = ['aws_lakeformation_resource', 'aws_notifications_channel_association'];

/** What a data source can read in another account, with no provider for that account. */
const SHAREABLE = /^aws_(vpc|subnet|security_group|route|nat_|network_|internet_|kms_|secretsmanager_|ecr_|ssm_)/;

/** What an instance shows of its provider's place: for certain, by a type that Setpoint knows, and by any other. */
function evidenceIn(instance: Instance): [certain: Place, known: Place, other: Place] {
  const { type, condition, attributes } = instance;
  const [row] = asList(own(TYPES, type));
  const certain = type === 'aws_caller_identity' ? placeIn(attributes.account_id) : identifiedPlace(instance);
  if (condition === 'data') return [certain, {}, row && !SHAREABLE.test(type) ? placeIn(attributes.arn) : {}];
  if (row) return [certain, statedPlace(instance, row), 'of' in row ? placeIn(read(row.owner, attributes)) : {}];
  return [certain, {}, NAMES_ANOTHER.includes(type) ? {} : placeIn(attributes.arn)];
}

/** No two accounts or regions can each have one with the same id. The others go by their names. */
const hasUniqueId = (type: string): boolean =>
  /^AWS::(S3|EC2|Route53|CloudFront|ApiGateway(V2)?)::(?!Account$)|::(Key|EventSourceMapping)$/.test(type);

/** A resource of the state that an instance may be part of. */
export interface Candidate extends Place {
  address: string;
}

export interface Located<Host> extends Place {
  host?: Host;
  /** Why its place cannot be told from the state. */
  doubt?: string;
  /** A read can end that doubt, since no other resource has its id. */
  isUnique?: boolean;
}

const doubtOf = (what: keyof Place, { isProviderKnown }: Instance): string =>
  `the state does not say which ${what} it is in` +
  (isProviderKnown
    ? `; add a ${what === 'account' ? 'data "aws_caller_identity"' : 'resource with an ARN'} for its provider`
    : '; import the state itself, from "terraform state pull", which names each provider');

const distinct = (values: (string | undefined)[]): string[] => [...new Set(values.flatMap((value) => value ?? []))];

export class Places {
  /** By provider, the accounts and regions that it may stand for. `terraform show -json` gives all of them one name. */
  private readonly providers = new Map<string, Record<keyof Place, string[]>>();
  private readonly regions: string[];
  private mentioned?: { names: Set<string>; hasDependencies: boolean };

  constructor(private readonly instances: Instance[]) {
    const evidence = new Map<string, Place[][]>();
    for (const instance of instances) {
      const places = evidenceIn(instance);
      if (!evidence.get(instance.provider)?.push(places)) evidence.set(instance.provider, [places]);
    }
    const isOneEach = instances.every(({ isProviderKnown }) => isProviderKnown);
    for (const [provider, all] of evidence) {
      const ranked = (what: keyof Place): string[][] =>
        [0, 1, 2].map((rank) => distinct(all.map((places) => places[rank]?.[what])));
      const best = (what: keyof Place): string[] => ranked(what).find(({ length }) => length > 0) ?? [];
      const account = isOneEach ? best('account') : distinct(ranked('account').flat());
      // A resource can have a region of its own, whatever its provider's.
      const region = distinct(ranked('region').slice(0, 2).flat());
      this.providers.set(provider, { account, region: region.length > 0 ? region : best('region') });
    }
    this.regions = distinct([...this.providers.values()].flatMap(({ region }) => region));
  }

  /** `ref` is what it is part of, or else itself. `named` are the resources of the state that go by that name. */
  locate<Host extends Candidate>(instance: Instance, row: Row, ref: ResourceRef, named: Host[]): Located<Host> {
    const stated = firstAmong([...('of' in row ? [placeIn(ref.id)] : []), statedPlace(instance, row)]);
    const { account: accounts = [], region: regions = [] } = this.providers.get(instance.provider) ?? {};
    const sole = (values: string[]): string | undefined => (values.length === 1 ? values[0] : undefined);
    const [account, region] = [stated.account ?? sole(accounts), stated.region ?? sole(regions)];
    const [isUnique, isGlobal] = [hasUniqueId(ref.type), firstClassProvider(ref.type)?.global];
    const hosts = named.filter(
      (it) =>
        (!account || (it.account ?? account) === account) &&
        (!region || isUnique || isGlobal || (it.region ?? region) === region),
    );
    const [host] = hosts;
    if (host && isUnique) return { host, account: host.account ?? account, region: host.region ?? region };

    const isAccountOpen = account
      ? !stated.account && !isUnique && this.mayBeElsewhere(instance, account, ref, host)
      : accounts.length > 1 || this.providers.size > 1;
    if (isAccountOpen) return { region, isUnique, doubt: doubtOf('account', instance) };
    const isRegionOpen = !region && !isGlobal && (host ? hosts.length : this.regions.length) > 1;
    if (isRegionOpen) return { account, isUnique, doubt: doubtOf('region', instance) };
    return { host, account: account ?? host?.account, region: region ?? host?.region };
  }

  /**
   * Many a state in one account names another, as in a trust policy. That counts against a part only if the other has
   * something of its host's name, or if the part does not refer to the host that the state has.
   */
  private mayBeElsewhere(instance: Instance, account: string, { id }: ResourceRef, host?: Candidate): boolean {
    if (instance.isProviderKnown || id === '') return false;
    this.mentioned ??= {
      names: namesOutside(account, this.instances),
      hasDependencies: this.instances.some(({ dependsOn }) => dependsOn.length > 0),
    };
    const { names, hasDependencies } = this.mentioned;
    const isUnrelated = host && hasDependencies && !instance.dependsOn.includes(blockAddressOf(host.address));
    return names.has(lastName(id)) || (names.size > 0 && isUnrelated === true);
  }
}

const lastName = (text: string): string =>
  (text.split(/[:/|]/).findLast((step) => /\w/.test(step)) ?? '').toLowerCase();

function namesOutside(account: string, instances: Instance[]): Set<string> {
  const names = new Set<string>();
  for (const { attributes } of instances) {
    for (const [, other, rest = ''] of JSON.stringify(attributes).matchAll(
      /arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):([^"\\\s]+)/g,
    ))
      if (other !== account) names.add(lastName(rest));
  }
  return names;
}
