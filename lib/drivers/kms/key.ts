import type { KeyMetadata, KMS, Tag } from '@aws-sdk/client-kms';
import pLimit from 'p-limit';
import { isDenied, NotYet, tolerate } from '../../aws/errors.ts';
import { patiently } from '../../aws/waiting.ts';
import { servicePolicyHarm } from '../../catalog/added-by-aws.ts';
import { keyIdIn } from '../../catalog/key-names.ts';
import { type Fields, partOf, type Whole, when } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { type Properties, parseIfJson } from '../../model/json.ts';
import type { PropertyRule, Sides } from '../../model/rules.ts';
import type { Tags } from '../../model/tags.ts';
import { asText, isOn, optionalNumber, optionalText } from '../../model/values.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { INTENT_TAG, initialTags } from '../shared/tags.ts';
import { type At, neverSent, tagsFacet, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { isAwsAlias, listAliases } from './alias.ts';
import { GONE, isEarly, kmsClient, listed, oncePropagated, oneAttemptClient } from './api.ts';
import { grantsFacet } from './grants.ts';
import { accountsIn, defaultPolicy, grantsMoreThanDefault, withholdsWhatDefaultGrants } from './key-policy.ts';

const TYPE = 'AWS::KMS::Key';

/** In these states a key reads as disabled, though nobody disabled it and nobody can enable it. */
const NOT_SWITCHABLE = ['PendingImport', 'Unavailable', 'Updating'];

const isPendingDeletion = ({ KeyState }: KeyMetadata): boolean =>
  KeyState === 'PendingDeletion' || KeyState === 'PendingReplicaDeletion';

const canRotate = ({ KeySpec, Origin }: Properties): boolean => KeySpec === 'SYMMETRIC_DEFAULT' && Origin === 'AWS_KMS';

const kmsTags = (tags: Tags): Tag[] => Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }));

/** The first that the event has. KMS's own events name the key only among their resources. */
const keyIdsIn = (event: TrailEvent): string[] =>
  textsAt(event, 'requestParameters.keyId', 'responseElements.keyMetadata.keyId', 'resources.ARN')
    .map(keyIdIn)
    .filter((id) => !id.includes('/'))
    .slice(0, 1);

function adjustKey({ desired, live }: Sides): Sides {
  const adjusted: Properties = { ...live };
  // Every key has a policy. Undeclared, it counts only if it grants more than the default one.
  const account = asText(live.Arn).split(':')[4] ?? accountsIn(live.KeyPolicy)[0] ?? '';
  if (desired.KeyPolicy === undefined && !grantsMoreThanDefault(live.KeyPolicy, account)) delete adjusted.KeyPolicy;
  // Rotation reads as off while a deletion is pending, and comes back by itself with the key.
  if (live.PendingDeletion) adjusted.EnableKeyRotation = desired.EnableKeyRotation;
  return { desired, live: adjusted };
}

async function describeKey(kms: KMS, KeyId: string): Promise<KeyMetadata | undefined> {
  return (await tolerate(GONE, kms.describeKey({ KeyId })))?.KeyMetadata;
}

async function tagsOn(kms: KMS, KeyId: string): Promise<Tags> {
  const pairs = await listed(
    (Marker) => kms.listResourceTags({ KeyId, Marker }),
    (page) => page.Tags?.map(({ TagKey, TagValue }) => [TagKey, TagValue]),
  );
  return Object.fromEntries(pairs);
}

const allKeyIds = (kms: KMS): Promise<string[]> =>
  listed(
    (Marker) => kms.listKeys({ Limit: 1000, Marker }),
    (page) => page.Keys?.flatMap(({ KeyId }) => KeyId ?? []),
  );

/** A key has no name, so only the tag that it was created with can find it. */
async function findKey(
  kms: KMS,
  { aws, desired: { KeyPolicy } }: Omit<At, 'id'>,
  token?: string,
): Promise<string | undefined> {
  if (token === undefined) return undefined;
  const keyIds = await allKeyIds(kms);
  const denials: unknown[] = [];
  let found: string | undefined;
  await pLimit(8).map(keyIds, async (keyId) => {
    try {
      if (!found && (await tolerate(GONE, tagsOn(kms, keyId)))?.[INTENT_TAG] === token) found = keyId;
    } catch (error) {
      if (!isDenied(error)) throw error;
      denials.push(error);
    }
  });
  // Other people's keys may shut us out. Such a key can be ours only if our own policy, or our role, does the same.
  const mayBeOurs =
    denials.length === keyIds.length || (KeyPolicy !== undefined && withholdsWhatDefaultGrants(KeyPolicy, aws.account));
  if (!found && denials.length > 0 && mayBeOurs) throw denials[0];
  return found;
}

/** Rotation can be changed only while a key is enabled, so one that is to stay disabled is enabled for that call. */
async function switchKey(kms: KMS, { aws, id: KeyId, changed, live, target }: Writing): Promise<void> {
  const rotates = isOn(target.EnableKeyRotation);
  const setsRotation = changed.has('EnableKeyRotation') || (rotates && changed.has('RotationPeriodInDays'));
  // A key that waits for its material has no `Enabled` to change.
  const [wasDisabled, endsEnabled] = [live.Enabled === false, isOn(target.Enabled)];
  const enables = wasDisabled && (endsEnabled || setsRotation);
  const RotationPeriodInDays = optionalNumber(target.RotationPeriodInDays);
  try {
    if (enables) await patiently(aws, () => oncePropagated(kms.enableKey({ KeyId })));
    if (setsRotation) {
      await patiently(aws, () =>
        oncePropagated(
          rotates ? kms.enableKeyRotation({ KeyId, RotationPeriodInDays }) : kms.disableKeyRotation({ KeyId }),
        ),
      );
    }
  } finally {
    if (!endsEnabled && (enables || live.Enabled === true)) await oncePropagated(kms.disableKey({ KeyId }));
  }
}

/** Nothing that a disabled key has encrypted can be read. */
const Enabled: PropertyRule = { default: true, guarded: true, unreadWhenAbsent: true };

const inTerraform = (fields: Fields, lacks = 'Origin'): Whole => ({
  type: TYPE,
  lacks,
  fields,
  inline: { KeyPolicy: 'policy' },
});

export const key: Provider = table<KMS>({
  type: TYPE,
  service: 'kms',
  client: kmsClient,
  // Only `describeKey` says that a key is gone. Other calls can give the same error for one that is new.
  goneOn: [],
  busyOn: isEarly,
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: MINUTE_MS,
  createdAt: 'CreatedAt',
  whenDeleted: { ask: 'a new key cannot decrypt what the old one encrypted' },
  indexKey: keyIdIn,
  adjust: adjustKey,
  events: {
    idsIn: keyIdsIn,
    notFromServices: ['CreateGrant', 'RevokeGrant'],
    calls: {
      EnableKey: ['Enabled'],
      DisableKey: ['Enabled'],
      ImportKeyMaterial: ['Enabled'],
      DeleteImportedKeyMaterial: ['Enabled'],
      DeleteExpiredKeyMaterial: ['Enabled'],
      EnableKeyRotation: ['EnableKeyRotation', 'RotationPeriodInDays'],
      DisableKeyRotation: ['EnableKeyRotation', 'RotationPeriodInDays'],
    },
  },
  conditions: linkedRoleFor('mrk.kms.amazonaws.com'),
  harmless: { always: { ...anyValueOf('Description'), EnableKeyRotation: [true], KeyPolicy: 'fewer allows' } },
  terraform: {
    aws_kms_key: inTerraform({
      Enabled: 'is_enabled',
      KeySpec: 'customer_master_key_spec',
      RotationPeriodInDays: when('enable_key_rotation', 'rotation_period_in_days'),
    }),
    aws_kms_external_key: inTerraform({}, 'EnableKeyRotation Origin RotationPeriodInDays'),
    aws_kms_replica_key: inTerraform({}, 'EnableKeyRotation KeySpec KeyUsage MultiRegion Origin RotationPeriodInDays'),
    aws_kms_key_policy: partOf(TYPE, 'key_id', 'key_id')({ KeyPolicy: 'policy' }),
  },

  reads: ['DescribeKey', 'ListKeys'],
  async describe(kms, { id }) {
    const found = await describeKey(kms, id);
    if (!found) return undefined;
    if (found.KeyState === 'Creating') throw new NotYet(`key ${id} is still being created`);
    const { Arn, KeyId, KeySpec, KeyUsage, MultiRegion, Origin } = found;
    return {
      ...{ Arn, KeyId, KeySpec, KeyUsage, MultiRegion, Origin },
      CreatedAt: found.CreationDate,
      Description: found.Description || undefined,
      Enabled: NOT_SWITCHABLE.includes(found.KeyState ?? '') ? undefined : found.Enabled,
      PendingDeletion: isPendingDeletion(found) || undefined,
    };
  },
  facets: [
    {
      properties: {
        KeySpec: { default: 'SYMMETRIC_DEFAULT', createOnly: true },
        KeyUsage: { default: 'ENCRYPT_DECRYPT', createOnly: true },
        MultiRegion: { default: false, createOnly: true },
        Origin: { default: 'AWS_KMS', createOnly: true },
      },
    },
    // A policy that locks everyone out can be undone only by AWS Support, so that check is never bypassed.
    neverSent('BypassPolicyLockoutSafetyCheck PendingWindowInDays'),
    // It comes back disabled, and is enabled only once it has the right policy.
    {
      properties: { Enabled, PendingDeletion: { shape: { kind: 'boolean' }, guarded: true } },
      calls: ['ScheduleKeyDeletion', 'CancelKeyDeletion'],
      actions: ['CancelKeyDeletion'],
      write: async (kms, { id: KeyId, changed }) => changed.has('PendingDeletion') && kms.cancelKeyDeletion({ KeyId }),
    },
    {
      properties: {
        KeyPolicy: {
          guarded: true,
          harm: (desired, actual) =>
            desired === undefined && accountsIn(actual).every((account) => withholdsWhatDefaultGrants(actual, account))
              ? 'the default key policy grants access that this one withholds'
              : servicePolicyHarm(desired, actual),
        },
      },
      reads: ['GetKeyPolicy'],
      read: async (kms, { id: KeyId }) => ({
        KeyPolicy: parseIfJson((await kms.getKeyPolicy({ KeyId, PolicyName: 'default' })).Policy),
      }),
      calls: ['PutKeyPolicy'],
      write(kms, { aws, id: KeyId, target }) {
        const Policy = asText(target.KeyPolicy ?? defaultPolicy(aws.account, aws.partition));
        return kms.putKeyPolicy({ KeyId, PolicyName: 'default', Policy });
      },
    },
    {
      properties: {
        Enabled,
        EnableKeyRotation: {
          harm: (desired) => (desired === undefined ? 'the key would no longer be rotated' : undefined),
        },
        RotationPeriodInDays: { default: 365, unreadWhenAbsent: true },
      },
      reads: ['GetKeyRotationStatus'],
      async read(kms, at) {
        if (!canRotate(at.live) || !declares(at, 'EnableKeyRotation', 'RotationPeriodInDays')) return undefined;
        const { KeyRotationEnabled: on, RotationPeriodInDays } = await kms.getKeyRotationStatus({ KeyId: at.id });
        return { EnableKeyRotation: on, ...(on && { RotationPeriodInDays }) };
      },
      calls: ['EnableKey', 'DisableKey', 'EnableKeyRotation', 'DisableKeyRotation'],
      write: switchKey,
    },
    grantsFacet,
    {
      properties: { Description: {} },
      calls: ['UpdateKeyDescription'],
      write: (kms, { id: KeyId, target }) =>
        kms.updateKeyDescription({ KeyId, Description: asText(target.Description) }),
    },
    tagsFacet({
      reads: ['ListResourceTags'],
      get: (kms, { id }) => tagsOn(kms, id),
      calls: ['TagResource', 'UntagResource'],
      set: (kms, { id: KeyId }, tags) => kms.tagResource({ KeyId, Tags: kmsTags(tags) }),
      remove: (kms, { id: KeyId }, TagKeys) => kms.untagResource({ KeyId, TagKeys }),
    }),
  ],

  find: findKey,
  create: {
    calls: ['CreateKey'],
    // An account's first multi-Region key makes the role that keeps replicas in step.
    actions: ['CreateKey', 'iam:CreateServiceLinkedRole'],
    async run(_kms, { aws, desired }, token) {
      const { KeyMetadata: created } = await (await oneAttemptClient(aws)).createKey({
        Description: optionalText(desired.Description),
        KeySpec: optionalText(desired.KeySpec),
        KeyUsage: optionalText(desired.KeyUsage),
        MultiRegion: isOn(desired.MultiRegion) || undefined,
        Origin: optionalText(desired.Origin),
        Policy: optionalText(desired.KeyPolicy),
        Tags: kmsTags({ ...initialTags(desired), [INTENT_TAG]: token }),
      });
      return asText(created?.KeyId);
    },
  },
  delete: {
    calls: ['DeleteKey'],
    actions: ['ScheduleKeyDeletion'],
    async run(kms, { id: KeyId, desired }) {
      const found = await describeKey(kms, KeyId);
      if (!found || isPendingDeletion(found)) return;
      const PendingWindowInDays = optionalNumber(desired.PendingWindowInDays);
      await tolerate(GONE, kms.scheduleKeyDeletion({ KeyId, PendingWindowInDays }));
    },
  },
  list: {
    actions: ['ListAliases', 'ListKeys'],
    createdBy: ['CreateKey', 'ReplicateKey'],
    async run(kms, aws) {
      const [keyIds, aliases] = await Promise.all([allKeyIds(kms), listAliases(aws)]);
      const names = new Map(aliases.map(({ TargetKeyId, AliasName }) => [TargetKeyId, AliasName]));
      return keyIds.map((KeyId) => {
        const name = names.get(KeyId);
        // Nobody can change a key that AWS manages, so there is nothing in it worth reading.
        return entry(KeyId, { name, ...(isAwsAlias(name) && { isDefault: true, live: { KeyId, KeyManager: 'AWS' } }) });
      });
    },
  },
});
