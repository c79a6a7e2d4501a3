import { stsClient } from '../aws/clients.ts';
import type { Aws } from '../aws/session.ts';
import { FIRST_CALL_TIMEOUT_MS } from '../control-plane/client.ts';
import { partitionOf } from '../model/address.ts';
import { systemClock } from '../model/clock.ts';
import { UserError } from '../model/errors.ts';

/** The account that the user's credentials are for. Commands that need no control plane work on it directly. */
export async function ownAccount(wantedRegion: string | undefined): Promise<Aws> {
  const sts = await stsClient({ region: wantedRegion });
  const abortSignal = AbortSignal.timeout(FIRST_CALL_TIMEOUT_MS);
  const { Account: account = '' } = await sts.getCallerIdentity({}, { abortSignal });
  const region = await sts.config.region();
  return { partition: partitionOf(region), account, region, clock: systemClock };
}

/** The same, for a stack that may name its own account and region. */
export async function ownAccountFor(
  { stack, account, region }: { stack: string; account?: string; region?: string },
  wantedRegion: string | undefined,
): Promise<Aws> {
  const aws = await ownAccount(region ?? wantedRegion);
  if (account && account !== aws.account)
    throw new UserError(`${stack} is meant for account ${account}, but these credentials are for ${aws.account}.`);
  return aws;
}
