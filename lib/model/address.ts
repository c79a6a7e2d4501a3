/** Where a resource lives. */
export interface Scope {
  partition: string;
  account: string;
  region: string;
}

/** A resource as AWS names it: its CloudFormation type and physical id. */
export interface ResourceRef {
  type: string;
  id: string;
}

/** `shop/prod` and `Uploads` make `shop/prod/Uploads`. A nested stack's resources are `Network.Vpc`. */
export const addressOf = (stack: string, logicalId: string): string => `${stack}/${logicalId}`;

export function splitAddress(address: string): { stack: string; logicalId: string } {
  const cut = address.lastIndexOf('/');
  return { stack: address.slice(0, cut), logicalId: address.slice(cut + 1) };
}

/** Each half of a stack's name. They become parts of S3 keys and of generated resource names. */
export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$/;

export const DEFAULT_ENVIRONMENT = 'default';

export function partitionOf(region: string): string {
  if (region.startsWith('cn-')) return 'aws-cn';
  return region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
}
