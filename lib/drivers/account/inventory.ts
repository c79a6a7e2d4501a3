import { someTrail } from '../cloudtrail/coverage.ts';
import { selectsAllManagementEvents, selectsAllObjects } from '../cloudtrail/selectors.ts';
import {
  hasRootKey,
  hasVirtualRootMfa,
  isSupportPolicyAttached,
  passwordPolicy,
  rootSignIn,
} from '../iam/account-settings.ts';
import { accountPublicAccessBlock } from '../s3/control-client.ts';
import { accountWide, entry, type Kind } from '../shared/kind.ts';
import { hasSecurityContact } from './contacts.ts';

/** The account itself, under the type that Security Hub gives it. Its facts are the same in every region. */
export const accountKind: Kind = {
  type: 'AWS::::Account',
  global: true,
  isSetting: true,
  actions: [
    'account:GetAlternateContact',
    'cloudtrail:DescribeTrails',
    'cloudtrail:GetEventSelectors',
    'cloudtrail:GetTrailStatus',
    'iam:GetAccountPasswordPolicy',
    'iam:GetAccountSummary',
    'iam:ListEntitiesForPolicy',
    'iam:ListVirtualMFADevices',
    's3:GetAccountPublicAccessBlock',
  ],
  createdBy: [],
  list: async ({ account }) => [entry(account, { live: {} })],
  facts: {
    AccountPublicAccessBlock: accountWide(accountPublicAccessBlock),
    HasAccountWideTrail: someTrail(selectsAllManagementEvents),
    HasRootKey: accountWide(hasRootKey),
    HasSecurityContact: accountWide(hasSecurityContact),
    HasVirtualRootMfa: accountWide(hasVirtualRootMfa),
    IsSupportPolicyAttached: accountWide(isSupportPolicyAttached),
    LogsObjectReads: someTrail(selectsAllObjects('ReadOnly')),
    LogsObjectWrites: someTrail(selectsAllObjects('WriteOnly')),
    PasswordPolicy: accountWide(passwordPolicy),
    RootSignIn: accountWide(rootSignIn),
  },
};
