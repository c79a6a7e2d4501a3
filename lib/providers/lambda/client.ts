import { NotYet } from '../../aws/errors.ts';
import { type Aws, lazyClient } from '../../aws/session.ts';
import type { Update } from '../../model/update.ts';

const load = async (): Promise<typeof import('@aws-sdk/client-lambda').Lambda> =>
  (await import('@aws-sdk/client-lambda')).Lambda;

export const lambdaClient = lazyClient(load);

/** For a create that has neither a name nor a token, where the SDK's retry could make a twin. */
export const oneAttemptClient = lazyClient(load, { maxAttempts: 1 });

export const GONE = 'ResourceNotFoundException';

/** How Lambda words a role, a grant or a principal that IAM has not spread yet. All have one error code. */
const NOT_SPREAD =
  /cannot be assumed by Lambda|execution role does not have permission|ensure the role can perform|KMS key is invalid for CreateGrant|provided principal was invalid/i;

/** Another change is under way, or IAM lags. */
export const isEarly = ({ name, message }: Error): boolean =>
  name === 'ResourceConflictException' ||
  name === 'ResourceInUseException' ||
  (name === 'InvalidParameterValueException' && NOT_SPREAD.test(message));

const POLL_DELAYS_MS = [0, 200, 400, 800, 1600, 2000];

/** Lambda applies changes in the background. Looks until `busyWith` names nothing, or throws `NotYet`. */
export async function atRest<T>(
  aws: Aws,
  look: () => Promise<T>,
  busyWith: (seen: T) => string | undefined,
): Promise<T> {
  let reason: string | undefined;
  for (const delayMs of POLL_DELAYS_MS) {
    if (delayMs > 0) await aws.clock.sleep(delayMs);
    const seen = await look();
    reason = busyWith(seen);
    if (!reason) return seen;
  }
  throw new NotYet(reason);
}

export async function writeTags(aws: Aws, Resource: string, { set, remove }: Update['tags']): Promise<void> {
  const lambda = await lambdaClient(aws);
  if (Object.keys(set).length > 0) await lambda.tagResource({ Resource, Tags: set });
  if (remove.length > 0) await lambda.untagResource({ Resource, TagKeys: remove });
}
