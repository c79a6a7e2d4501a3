import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import type { Properties } from '../../model/json.ts';
import { asProperties } from '../../model/values.ts';
import { iamClient, listed, NO_SUCH_ENTITY } from './api.ts';

// What IAM says of the account as a whole.

const summaryOf = async (aws: Aws): Promise<Partial<Record<string, number>>> =>
  (await (await iamClient(aws)).getAccountSummary({})).SummaryMap ?? {};

export async function hasRootKey(aws: Aws): Promise<boolean | undefined> {
  const present = (await summaryOf(aws)).AccountAccessKeysPresent;
  return present === undefined ? undefined : present > 0;
}

/** `none`, `password` or `mfa`. An organization can take the password of a member's root user away. */
export async function rootSignIn(aws: Aws): Promise<string | undefined> {
  const { AccountPasswordPresent, AccountMFAEnabled } = await summaryOf(aws);
  if (AccountPasswordPresent === 0) return 'none';
  if (AccountMFAEnabled === undefined) return undefined;
  return AccountMFAEnabled > 0 ? 'mfa' : 'password';
}

/** IAM shows a device's seed only as it creates the device. */
export async function hasVirtualRootMfa(aws: Aws): Promise<boolean> {
  const iam = await iamClient(aws);
  const devices = await listed(
    (paging) => iam.listVirtualMFADevices({ AssignmentStatus: 'Assigned', ...paging }),
    (page) => page.VirtualMFADevices,
  );
  return devices.some(({ User }) => User?.Arn === `arn:${aws.partition}:iam::${aws.account}:root`);
}

/** Empty where the account has none of its own, and so has AWS's default. */
export async function passwordPolicy(aws: Aws): Promise<Properties> {
  const answer = await tolerate(NO_SUCH_ENTITY, (await iamClient(aws)).getAccountPasswordPolicy({}));
  return asProperties(answer?.PasswordPolicy ?? {});
}

/** As a boundary, the policy gives nobody access. */
export async function isSupportPolicyAttached(aws: Aws): Promise<boolean> {
  const iam = await iamClient(aws);
  const PolicyArn = `arn:${aws.partition}:iam::aws:policy/AWSSupportAccess`;
  const holders = await listed(
    (paging) => iam.listEntitiesForPolicy({ PolicyArn, PolicyUsageFilter: 'PermissionsPolicy', ...paging }),
    ({ PolicyGroups = [], PolicyRoles = [], PolicyUsers = [] }) => [...PolicyGroups, ...PolicyRoles, ...PolicyUsers],
  );
  return holders.length > 0;
}
