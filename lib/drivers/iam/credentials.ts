import type { AccessKeyMetadata, IAM, MFADevice } from '@aws-sdk/client-iam';
import { notYetOn, tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { isObject, type JsonObject, type Properties, sortedSet } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { asText, isOn, objectOf } from '../../model/values.ts';
import { attachments, writeAttachments } from '../shared/attachments.ts';
import type { Fact } from '../shared/kind.ts';
import type { Link } from '../shared/provider.ts';
import type { Facet } from '../table/facet.ts';
import { iamClient, listed, NO_SUCH_ENTITY } from './api.ts';

// What a user signs in with: a password, MFA devices and access keys. IAM never gives any of their secrets back.

export const loginProfile: Facet<IAM> = {
  properties: {
    LoginProfile: { guarded: true },
    'LoginProfile.Exists': { shape: { kind: 'boolean' }, default: false },
    // As text, since an import drops a member that equals its default, and would then not see the profile at all.
    'LoginProfile.PasswordResetRequired': { default: 'false', unreadWhenAbsent: true },
  },
  asks: 'it sets or deletes the password that the user signs in with, or the duty to change it',
  calls: ['CreateLoginProfile', 'DeleteLoginProfile', 'UpdateLoginProfile'],
  reads: ['GetLoginProfile'],
  unsetOn: NO_SUCH_ENTITY,
  async read(iam, { id: UserName, desired }) {
    const { PasswordResetRequired = false } = (await iam.getLoginProfile({ UserName })).LoginProfile ?? {};
    // IAM clears the flag when the user obeys it, and that is no drift.
    const isObeyed = !PasswordResetRequired && isOn(objectOf(desired.LoginProfile).PasswordResetRequired);
    return { LoginProfile: isObeyed ? {} : { PasswordResetRequired } };
  },
  write(iam, { id: UserName, target, live, changes }) {
    if (!target.LoginProfile) return tolerate(NO_SUCH_ENTITY, iam.deleteLoginProfile({ UserName }));
    const declared = objectOf(target.LoginProfile);
    const request = { UserName, PasswordResetRequired: isOn(declared.PasswordResetRequired) };
    const Password = asText(declared.Password);
    // Only a bundle can make the password differ. Otherwise the one that the user has chosen since must stay.
    const isNewPassword = changes.some(({ path }) => path.join('.') === 'LoginProfile.Password');
    const written: Promise<unknown> = live.LoginProfile
      ? iam.updateLoginProfile({ ...request, ...(isNewPassword && { Password }) })
      : iam.createLoginProfile({ ...request, Password });
    return notYetOn([NO_SUCH_ENTITY, 'EntityTemporarilyUnmodifiableException'], written);
  },
};

const marked = (side: Properties): Properties =>
  isObject(side.LoginProfile) ? { ...side, LoginProfile: { ...side.LoginProfile, Exists: true } } : side;

/** Without its password a login profile can be empty, and would then pass for none. */
export const markingProfiles = ({ desired, live }: Sides): Sides => ({ desired: marked(desired), live: marked(live) });

const devicesOf = (iam: IAM, UserName: string): Promise<MFADevice[]> =>
  listed(
    (paging) => iam.listMFADevices({ UserName, ...paging }),
    (page) => page.MFADevices,
  );

const keysOf = (iam: IAM, UserName: string): Promise<AccessKeyMetadata[]> =>
  listed(
    (paging) => iam.listAccessKeys({ UserName, ...paging }),
    (page) => page.AccessKeyMetadata,
  );

const keyRule = attachments(['AccessKeyId'], 'it deactivates the access key, so whatever signs with it stops working');

/** Only the active ones. A key is never deleted, so that it can be activated again. */
export const accessKeys: Facet<IAM> = {
  properties: { AccessKeys: keyRule },
  reads: ['GetAccessKeyLastUsed', 'ListAccessKeys'],
  async read(iam, { id }) {
    const active = (await keysOf(iam, id)).filter(({ Status }) => Status === 'Active');
    return { AccessKeys: sortedSet(active.map(({ AccessKeyId }) => ({ AccessKeyId }))) };
  },
  calls: ['CreateAccessKey', 'DeleteAccessKey', 'UpdateAccessKey'],
  actions: ['UpdateAccessKey'],
  write(iam, at) {
    const set = ({ AccessKeyId }: JsonObject, Status: 'Active' | 'Inactive'): Promise<unknown> =>
      iam.updateAccessKey({ UserName: at.id, AccessKeyId: asText(AccessKeyId), Status });
    return writeAttachments(at, ['AccessKeys', keyRule], {
      detach: (key) => tolerate(NO_SUCH_ENTITY, set(key, 'Inactive')),
      attach: (key) => set(key, 'Active'),
    });
  },
};

/** What an `AWS::IAM::AccessKey` declares. Nothing can read that type, but IAM says whose key its id is. */
export async function accessKeyClaims(aws: Aws, AccessKeyId: string): Promise<Required<Link>[]> {
  const found = await tolerate(NO_SUCH_ENTITY, (await iamClient(aws)).getAccessKeyLastUsed({ AccessKeyId }));
  const claim = { property: 'AccessKeys', member: { AccessKeyId } };
  return found?.UserName ? [{ type: 'AWS::IAM::User', id: found.UserName, claim }] : [];
}

/** The kinds of credential that a user has and that a template does not declare, in words. */
export async function credentialsOf(iam: IAM, userName: string): Promise<string[]> {
  const [keys, devices] = await Promise.all([keysOf(iam, userName), devicesOf(iam, userName)]);
  return [...(keys.length > 0 ? ['access keys'] : []), ...(devices.length > 0 ? ['MFA devices'] : [])];
}

// The credential report would give these facts in one call, but it can be four hours old, and asking for it is a write.

/** `none`, `password` or `mfa`. */
export const consoleAccess: Fact = async (aws) => {
  const iam = await iamClient(aws);
  return async ({ id, properties }) => {
    if (!properties.LoginProfile) return 'none';
    return (await devicesOf(iam, id)).length > 0 ? 'mfa' : 'password';
  };
};

/** When each of a user's active access keys was created. */
export const activeKeyDates: Fact = async (aws) => {
  const iam = await iamClient(aws);
  return async ({ id }) =>
    (await keysOf(iam, id)).flatMap(
      ({ Status, CreateDate }) => (Status === 'Active' && CreateDate?.toISOString()) || [],
    );
};

const latest = (...dates: (Date | undefined)[]): string =>
  new Date(Math.max(...dates.map((date) => date?.getTime() ?? Number.NEGATIVE_INFINITY))).toISOString();

/** A user's password and each active key, with when it was last used, or else made. */
export const credentialUse: Fact = async (aws) => {
  const iam = await iamClient(aws);
  async function passwordUse(UserName: string): Promise<JsonObject> {
    const [{ User }, { LoginProfile }] = await Promise.all([
      iam.getUser({ UserName }),
      iam.getLoginProfile({ UserName }),
    ]);
    // The last use can be that of an earlier password.
    return { Credential: 'the password', IdleSince: latest(User?.PasswordLastUsed, LoginProfile?.CreateDate) };
  }
  async function keyUse({ AccessKeyId, CreateDate }: AccessKeyMetadata): Promise<JsonObject> {
    const { AccessKeyLastUsed } = await iam.getAccessKeyLastUsed({ AccessKeyId });
    const Credential = `the access key that ends in ${AccessKeyId?.slice(-4)}`;
    return { Credential, IdleSince: latest(AccessKeyLastUsed?.LastUsedDate, CreateDate) };
  }
  return async ({ id, properties }) => {
    const active = (await keysOf(iam, id)).filter(({ Status }) => Status === 'Active');
    return Promise.all([...(properties.LoginProfile ? [passwordUse(id)] : []), ...active.map(keyUse)]);
  };
};
