import { randomBytes } from 'node:crypto';
import type { Aws } from '../../lib/aws/session.ts';
import { systemClock } from '../../lib/model/clock.ts';
import { controlsOf } from '../../localstack/controls.ts';

export const ACCOUNT = '000000000000';
export const REGION = 'us-east-1';

export const endpoint = () => process.env.AWS_ENDPOINT_URL as string;
export const controls = () => controlsOf(endpoint());

/** Test files share one cloud, so every name is their own. */
export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** The calls of a user whose name starts with `setpoint` are held to a writer's policy, or with this ending a reader's. */
export const ONLY_READING = '-reading';

export const arnOfUser = (name: string) => `arn:aws:iam::${ACCOUNT}:user/${name}`;

/** Settings for an SDK client whose calls the local cloud attributes to this IAM user. */
export const as = (user: string) => ({
  region: REGION,
  endpoint: endpoint(),
  credentials: { accessKeyId: user, secretAccessKey: 'test' },
});

export const awsAs = (user: string, overrides: Partial<Aws> = {}): Aws => ({
  ...as(user),
  partition: 'aws',
  account: ACCOUNT,
  clock: systemClock,
  ...overrides,
});
