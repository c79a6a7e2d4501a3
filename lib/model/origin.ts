import { startsWith } from './rules.ts';

/** What a resource's owner calls it: its Terraform address, followed by those of its parts, or its path in a CDK app. */
export type Origin = TerraformOrigin | { cdk: string };

export interface TerraformOrigin {
  terraform: string[];
  /** The properties from attributes that a refresh fills, and that the code is not known to set. */
  inline?: string[];
}

export const inTerraform = (origin: Origin | undefined): TerraformOrigin | undefined =>
  origin && 'terraform' in origin ? origin : undefined;

/** A record is one ledger item, and a security group can have thousands of rules that are each a Terraform resource. */
export const MAX_PARTS_OF_A_TYPE = 20;
const MAX_ADDRESSES = 100;
const MAX_NAME_LENGTH = 1000;

const STEP = String.raw`[^.[\s]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`;
const ADDRESS = new RegExp(String.raw`^(?:module\.${STEP}\.)*(?!module\.)([\w-]+)\.${STEP}$`);

/** `module.logs["a.b"].aws_s3_bucket.this` gives `aws_s3_bucket`. What is no resource's address gives undefined. */
export const terraformTypeOf = (address: string): string | undefined =>
  address.length > MAX_NAME_LENGTH ? undefined : ADDRESS.exec(address)?.[1];

/** Keeps the first parts of each type. Anyone can write `Metadata`, so what is not an address is left out. */
export function terraformOrigin(addresses: string[], inline: string[] = []): Origin | undefined {
  if (!terraformTypeOf(addresses[0] ?? '')) return undefined;
  const counts = new Map<string, number>();
  const kept = addresses.filter((address) => {
    const type = terraformTypeOf(address);
    if (!type) return false;
    const count = (counts.get(type) ?? 0) + 1;
    counts.set(type, count);
    return count <= MAX_PARTS_OF_A_TYPE;
  });
  const properties = inline.filter((name) => /^\w{1,100}$/.test(name)).slice(0, MAX_ADDRESSES);
  return { terraform: kept.slice(0, MAX_ADDRESSES), ...(properties.length > 0 && { inline: properties }) };
}

export const cdkOrigin = (path: string | undefined): Origin | undefined =>
  path && path.length <= MAX_NAME_LENGTH ? { cdk: path } : undefined;

/** Its own name, and then those of its parts. */
export const addressesIn = (origin: Origin | undefined): string[] =>
  !origin ? [] : 'cdk' in origin ? [origin.cdk] : origin.terraform;

/** The one name that stands for the resource itself. */
export const nameIn = (origin: Origin | undefined): string | undefined => addressesIn(origin)[0];

/** Where Terraform sets a property. */
export interface NamedAttribute {
  /** The property's. */
  path: string[];
  /** Left out where no one resource sets it: several of `resourceType` do, or a new one would. */
  address?: string;
  resourceType: string;
  /** Empty where it is that resource as a whole. */
  attribute: string;
  /** The attribute of the resource itself that can set it too. */
  inline?: string;
}

/** What is put before people carries these, so that it can be shown without the resource's record. */
export interface Named {
  /** Without the addresses of its parts. */
  origin?: Origin;
  /** For those of its properties that are shown, where that can be told. */
  attributes?: NamedAttribute[];
}

export const namesIn = ({ origin, attributes }: Named): Named => ({
  ...(origin && { origin }),
  ...(attributes && { attributes }),
});

export const withoutParts = (origin: Origin | undefined): Origin | undefined =>
  origin && 'terraform' in origin ? { terraform: origin.terraform.slice(0, 1) } : origin;

/** `shop/prod/Orders (aws_sqs_queue.orders)`. Setpoint's address stays, since commands take it. */
export const withOrigin = (address: string, origin: Origin | undefined): string =>
  origin ? `${address} (${nameIn(origin)})` : address;

/** `delay_seconds` of the resource itself, or `aws_s3_bucket_versioning.logs: versioning_configuration.status`. */
export function describeAttribute(
  { address, resourceType, attribute, inline }: NamedAttribute,
  origin?: Origin,
): string {
  const holder = address && address === nameIn(origin) ? '' : (address ?? resourceType);
  const name = [holder, attribute].filter(Boolean).join(': ');
  return inline ? `${inline}, or ${name}` : name;
}

export function attributeAt({ origin, attributes }: Named, path: string[]): string | undefined {
  const found = attributes?.find((one) => one.path.length === path.length && startsWith(one.path, path));
  return found && describeAttribute(found, origin);
}

export const describeAttributes = ({ origin, attributes = [] }: Named): string[] => [
  ...new Set(attributes.map((one) => describeAttribute(one, origin))),
];
