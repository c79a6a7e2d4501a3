import { randomUUID } from 'node:crypto';
import { controlsOf, type TrailRecord } from '../../localstack/controls.ts';

export const endpoint = process.env.AWS_ENDPOINT_URL as string;
export const controls = controlsOf(endpoint);

export const unique = (prefix: string): string => `${prefix}-${randomUUID().slice(0, 8)}`;

/** A caller that no other test shares, so that logs and faults can be scoped to it. */
export function aUser(accessKeyId = unique('user')) {
  const arn = `arn:aws:iam::000000000000:user/${accessKeyId}`;
  return {
    name: accessKeyId,
    arn,
    config: { credentials: { accessKeyId, secretAccessKey: 'local' }, maxAttempts: 1 },
    events: () => controls.events({ caller: arn }),
    lastEvent: async () => (await controls.events({ caller: arn })).at(-1) as TrailRecord,
  };
}
