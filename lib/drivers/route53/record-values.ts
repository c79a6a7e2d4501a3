import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import { at, type Block, texts } from '../../catalog/terraform.ts';
import type { Json, Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import type { ReadsAs } from '../../model/rules.ts';
import { asProperties, asText, asTexts, isOn, objectOf } from '../../model/values.ts';
import { canonicalCidr } from '../ec2/cidr.ts';
import { domainName, fromOctal } from './api.ts';

// A record set as a template, Route 53 and Terraform each spell it.

/** The routing policies other than the weighted one. */
export const POLICIES =
  'AZAffinity CidrRoutingConfig Failover GeoLocation GeoProximityLocation MultiValueAnswer Region';

const isText = (type: Json | undefined): boolean => /^(TXT|SPF)$/.test(asText(type));

/** Where one quoted string ends and the next begins is kept, but not the space between them. */
const textsIn = (value: string): string[] | undefined =>
  value
    .match(/"(\\.|[^"\\])*"/g)
    ?.map((text) => text.replace(/\\([0-7]{3}|.)/g, (_, it) => (it.length > 1 ? fromOctal(it) : it)));

function meaningOf(type: string, value: string): string {
  if (type === 'AAAA') return canonicalCidr(`${value}/128`);
  if (isText(type)) return JSON.stringify([textsIn(value), value.replace(/"(\\.|[^"\\])*"|\s/g, '')]);
  return /^(CNAME|MX|NS|PTR|SRV)$/.test(type) ? value.trim().split(/\s+/).map(domainName).join(' ') : value;
}

export const isSameValue: ReadsAs = (declared, read, { sides }) => {
  const type = asText(sides?.desired.Type);
  return meaningOf(type, asText(declared)) === meaningOf(type, asText(read));
};

/** The console, and Route 53 itself for a load balancer, put `dualstack.` in front. */
export const aliasName = (name: Json): string => domainName(name).replace(/^dualstack\./, '');

export const declarable = ({ TrafficPolicyInstanceId: _, ...set }: ResourceRecordSet): Properties =>
  asProperties({
    ...set,
    Name: domainName(set.Name),
    ResourceRecords: orNone((set.ResourceRecords ?? []).map(({ Value }) => Value)),
    TTL: set.TTL?.toString(),
  });

/** For `asInput`. A change replaces the whole set, so this is all of it. */
export function recordSetFor(properties: Properties): object {
  const { Name, Type, SetIdentifier, HealthCheckId, Weight = 0, AliasTarget, TTL, ResourceRecords } = properties;
  const isUsed = (name: string): boolean =>
    name === 'MultiValueAnswer' ? isOn(properties[name]) : Boolean(properties[name]);
  const policies = POLICIES.split(' ').filter(isUsed);
  return {
    Name: domainName(Name),
    Type,
    SetIdentifier: SetIdentifier || undefined,
    HealthCheckId: HealthCheckId || undefined,
    ...Object.fromEntries(policies.map((name) => [name, properties[name]])),
    Weight: SetIdentifier && policies.length === 0 ? Weight : undefined,
    ...(AliasTarget
      ? { AliasTarget: { EvaluateTargetHealth: false, ...objectOf(AliasTarget) } }
      : { TTL, ResourceRecords: asTexts(ResourceRecords).map((Value) => ({ Value })) }),
  };
}

/** Terraform keeps a text without its outer quotes. */
export const terraformValues = (record: Block): string[] =>
  texts(record, 'records').map((value) => (isText(at(record, 'type')) ? `"${value}"` : value));
