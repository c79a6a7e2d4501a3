import { isArnIn, parseArn, refsOfArn, TYPES_WITH_ARNS } from '../catalog/arns.ts';
import { tailOf } from '../catalog/identifier.ts';
import { schemaOf } from '../catalog/schemas.ts';
import { iamPrefixesOf } from '../catalog/services.ts';
import { DEFAULT_ENVIRONMENT, type ResourceRef } from '../model/address.ts';
import { own } from '../model/json.ts';
import { inTerraform, nameIn } from '../model/origin.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { closestTo } from '../model/suggest.ts';
import { tagsOf } from '../model/tags.ts';
import { firstClassProvider } from './index.ts';
import { hostTypeOf } from './part.ts';

// Which records a person means by a name, an id, an ARN, a Terraform address or a CDK path. Pure.

/**
 * - `exact`: the text names this very resource.
 * - `part`: it is the address of what Terraform keeps apart, and the record holds with the rest of the resource.
 * - `loose`: it leaves something out, such as a Terraform index. That counts only where nothing fits better.
 */
export type Fit = 'exact' | 'part' | 'loose';

export interface Match<Found extends ResourceRecord = ResourceRecord> {
  record: Found;
  fit: Fit;
}

const ANY_ID = /./;
const ARN_OR_URL = /^(arn|https?):/;

/** These are parts of another resource. An id of this form is that resource's, and so does not mean the part. */
const HOSTS_IDS: Record<string, RegExp> = {
  'AWS::EC2::SubnetNetworkAclAssociation': /^subnet-/,
  'AWS::EC2::SubnetRouteTableAssociation': /^subnet-/,
  'AWS::Lambda::Url': /^(?!https:)/,
  'AWS::S3::BucketPolicy': ANY_ID,
  'AWS::SNS::TopicInlinePolicy': ARN_OR_URL,
  'AWS::SNS::TopicPolicy': ARN_OR_URL,
  'AWS::SQS::QueueInlinePolicy': ARN_OR_URL,
  'AWS::SQS::QueuePolicy': ARN_OR_URL,
  'AWS::SecretsManager::ResourcePolicy': ANY_ID,
  'AWS::SecretsManager::SecretTargetAttachment': ANY_ID,
};

/** The attributes that hold another id of the resource itself, which AWS's console shows. */
const OTHER_IDS = ['Id', 'AllocationId', 'AssociationId', 'DbiResourceId', 'FunctionUrl'];

/** For the types whose name is in none of the usual places. */
const NAME_PROPERTIES: Record<string, string> = {
  'AWS::ECS::TaskDefinition': 'Family',
  'AWS::IAM::GroupPolicy': 'PolicyName',
  'AWS::IAM::RolePolicy': 'PolicyName',
  'AWS::IAM::UserPolicy': 'PolicyName',
};

const SECRET = 'AWS::SecretsManager::Secret';

/** AWS ends a secret's ARN with six characters of its own, which people leave out. */
const withoutSecretSuffix = (arn: string): string => arn.replace(/-[A-Za-z0-9]{6}$/, '');

const nounOf = (type: string): string => type.slice(type.lastIndexOf(':') + 1);

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

const isPart = (type: string): boolean => Object.hasOwn(HOSTS_IDS, type) || hostTypeOf(type) !== undefined;

/** Of a type that Cloud Control drives: it is identified by another resource, as a stream's policy is by `ResourceArn`. */
function mayHaveHostsId(type: string): boolean {
  const schema = firstClassProvider(type) ? undefined : schemaOf(type);
  const [property, ...others] = schema?.identifier ?? [];
  if (!schema || !property || others.length > 0 || schema.readOnly.includes(property)) return false;
  const [named, noun] = [property.replace(/(Name|Id|Identifier|Arn|ARN)$/, ''), nounOf(type)];
  return !noun.toLowerCase().endsWith(named.toLowerCase()) && !named.endsWith(noun);
}

function idsOf({ type, id, observed }: ResourceRecord): string[] {
  const ids = [id, ...OTHER_IDS.map((name) => own(observed.properties, name))].filter(isText);
  return ids.filter((one) => !own(HOSTS_IDS, type)?.test(one));
}

/** The name in a queue's URL or in an ARN. A resource that is missing has no read that shows it. */
function nameInId(type: string, id: string): string | undefined {
  if (!ARN_OR_URL.test(id)) return undefined;
  if (type === SECRET) return withoutSecretSuffix(id).replace(/^.*?:secret:/, '');
  return /:(?:targetgroup|loadbalancer\/\w+)\/([^/]+)\//.exec(id)?.[1] ?? id.replace(/.*[/:]/, '');
}

/** What AWS calls it. A type that has no names goes by its `Name` tag, as in AWS's console. */
function physicalNamesOf({ type, id, declared, observed }: ResourceRecord): string[] {
  if (isPart(type)) return [];
  const named = firstClassProvider(type)?.name?.property;
  const property = named ?? own(NAME_PROPERTIES, type);
  const places = property ? [property] : [`${nounOf(type)}Name`, 'Name'];
  const isOpen = (name: string): boolean => !declared.secret.includes(name) && !observed.secret?.includes(name);
  const valuesOf = (name: string) =>
    isOpen(name) ? [own(declared.properties, name), own(observed.properties, name)] : [];
  const names = [...places.flatMap(valuesOf), named && id && nameInId(type, id)].filter(isText);
  // A domain's name is written with or without its last dot.
  if (names.length > 0) return names.flatMap((name) => (name.endsWith('.') ? [name, name.slice(0, -1)] : name));
  return valuesOf(schemaOf(type)?.tags ?? 'Tags')
    .map((tags) => tagsOf(tags).Name)
    .filter(isText);
}

/** An L2 construct's path stands for its one `Resource` or `Default` child. */
const constructOf = (path: string): string => path.replace(/^\//, '').replace(/\/(Resource|Default)$/, '');

const withoutIndexes = (address: string): string => address.replace(/\[(?:"(?:[^"\\]|\\.)*"|\d+)\]/g, '');

/** Without quotes around it, a shell takes those inside `["key"]` away. */
const withoutQuotes = (address: string): string => address.replaceAll('"', '');

function fitOfOrigin(text: string, { declared: { origin } }: ResourceRecord): Fit | undefined {
  if (origin && 'cdk' in origin) return constructOf(text) === constructOf(origin.cdk) ? 'exact' : undefined;
  const addresses = inTerraform(origin)?.terraform ?? [];
  const at = addresses.findIndex((address) => address === text || withoutQuotes(address) === text);
  if (at >= 0) return at === 0 ? 'exact' : 'part';
  const isInstance = (address: string): boolean => withoutIndexes(address) === text || address.startsWith(`${text}[`);
  return addresses.some(isInstance) ? 'loose' : undefined;
}

/** Everything but its ARN and its origin that it is called. */
function plainNamesOf(record: ResourceRecord): string[] {
  const { stack, logicalId } = record;
  const [bundle, environment] = stack.split('/');
  const short = environment === DEFAULT_ENVIRONMENT ? [`${bundle}/${logicalId}`] : [];
  return [logicalId, ...short, ...physicalNamesOf(record), ...idsOf(record)];
}

const fitOfOwnId = ({ type }: ResourceRecord): Fit => (mayHaveHostsId(type) ? 'loose' : 'exact');

function fitOfName(text: string, record: ResourceRecord): Fit | undefined {
  if (!plainNamesOf(record).includes(text)) return fitOfOrigin(text, record);
  return text === record.id && text !== record.logicalId ? fitOfOwnId(record) : 'exact';
}

function isRef(record: ResourceRecord, { type, id }: ResourceRef): boolean {
  if (type !== record.type) return false;
  // The index takes `db-secret` for `db`, with the suffix that AWS adds.
  if (type === SECRET && parseArn(record.id ?? '')) return withoutSecretSuffix(record.id ?? '') === id;
  const keyOf = firstClassProvider(type)?.indexKey ?? String;
  return idsOf(record).some((one) => keyOf(one) === keyOf(id));
}

function fitterOfArn(text: string): ((record: ResourceRecord) => Fit | undefined) | undefined {
  const [arn, refs] = [parseArn(text), refsOfArn(text)];
  if (!arn) return undefined;
  const kind = /^\/?([\w-]+)[/:]/.exec(arn.resource)?.[1]?.replaceAll('-', '').toLowerCase();
  return (record) => {
    const { type, id, scope, observed } = record;
    if (isPart(type)) return undefined;
    // These are its ARN as AWS gave it, also where that is in another account, as a subscription's can be.
    const read = ['Arn', 'ARN', `${nounOf(type)}Arn`].map((name) => own(observed.properties, name));
    if (id === text) return fitOfOwnId(record);
    if (read.includes(text)) return 'exact';
    if (!isArnIn(arn, scope)) return undefined;
    if (refs.some((ref) => isRef(record, ref))) return 'exact';
    if (TYPES_WITH_ARNS.has(type) || id !== tailOf(text) || read.some(isText)) return undefined;
    // No read of this type shows its ARN. Most end in its kind and its id.
    return kind && nounOf(type).toLowerCase().endsWith(kind) && iamPrefixesOf(type).includes(arn.service)
      ? 'loose'
      : undefined;
  };
}

function bestAmong<Found extends ResourceRecord>(text: string, records: readonly Found[]): Match<Found>[] {
  const fitOf = fitterOfArn(text) ?? ((record: ResourceRecord) => fitOfName(text, record));
  const matches = records.flatMap((record) => {
    const fit = fitOf(record);
    return fit ? { record, fit } : [];
  });
  const close = matches.filter(({ fit }) => fit !== 'loose');
  return close.length > 0 ? close : matches;
}

/** The records that fit best. More than one means that the text is ambiguous. A stack's name and a slash narrow it. */
export function matchesOf<Found extends ResourceRecord>(text: string, records: readonly Found[]): Match<Found>[] {
  const matches = bestAmong(text, records);
  const [, stack, rest] = /^([^/]+\/[^/]+)\/(.+)$/s.exec(text) ?? [];
  if (matches.length > 0 || !rest) return matches;
  const inStack = records.filter((record) => record.stack === stack);
  return bestAmong(rest, inStack).map(({ record }) => ({ record, fit: 'loose' }));
}

function spellingsOf(record: ResourceRecord): string[] {
  const { origin } = record.declared;
  const path = nameIn(origin) ?? '';
  const origins = origin ? (inTerraform(origin)?.terraform ?? [path, constructOf(path)]) : [];
  return [...plainNamesOf(record), ...origins];
}

/** The name that a text which matches nothing most likely misspells. Two ARNs that differ little are two resources. */
export const nearestName = (text: string, records: readonly ResourceRecord[]): string | undefined =>
  parseArn(text) ? undefined : closestTo(text, new Set(records.flatMap(spellingsOf)));

/** Below this length, a text is part of too many names to say anything. */
const SHORTEST_FRAGMENT = 3;

/** The records with a name that holds the text, as a generated name holds its logical id, or that holds an ARN's last part. */
export function recordsNear<Found extends ResourceRecord>(text: string, records: readonly Found[]): Found[] {
  const fragment = tailOf(text).toLowerCase();
  if (fragment.length < SHORTEST_FRAGMENT) return [];
  return records.filter((record) =>
    [...spellingsOf(record), record.id ?? ''].some((name) => name.toLowerCase().includes(fragment)),
  );
}
