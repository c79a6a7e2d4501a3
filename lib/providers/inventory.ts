import { securityGroups } from './ec2/inventory.ts';
import type { Kind } from './kind.ts';
import { buckets } from './s3/inventory.ts';
import { queues } from './sqs/inventory.ts';

export type { Kind, Listed } from './kind.ts';

/** What the inventory lists. Parts of another resource, such as a bucket's policy or a route, are not among them. */
export const inventoryKinds: readonly Kind[] = [securityGroups, buckets, queues];

const byType = new Map(inventoryKinds.map((kind) => [kind.type, kind]));

export const kindOf = (type: string): Kind | undefined => byType.get(type);
