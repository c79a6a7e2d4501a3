/** What a resource's owner calls it: its Terraform address, followed by those of its parts, or its path in a CDK app. */
export type Origin = { terraform: string[] } | { cdk: string };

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
export function terraformOrigin(addresses: string[]): Origin | undefined {
  if (!terraformTypeOf(addresses[0] ?? '')) return undefined;
  const counts = new Map<string, number>();
  const kept = addresses.filter((address) => {
    const type = terraformTypeOf(address);
    if (!type) return false;
    const count = (counts.get(type) ?? 0) + 1;
    counts.set(type, count);
    return count <= MAX_PARTS_OF_A_TYPE;
  });
  return { terraform: kept.slice(0, MAX_ADDRESSES) };
}

export const cdkOrigin = (path: string | undefined): Origin | undefined =>
  path && path.length <= MAX_NAME_LENGTH ? { cdk: path } : undefined;

/** The one name that stands for the resource itself. */
export const nameIn = (origin: Origin | undefined): string | undefined =>
  origin && ('cdk' in origin ? origin.cdk : origin.terraform[0]);
