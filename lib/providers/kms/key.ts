import type { KeySpec, KeyUsageType, KMS, OriginType, Tag } from '@aws-sdk/client-kms';
import { NotYet, tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import type { Json } from '../../model/json.ts';
import { type Tags, tagsOf } from '../../model/tags.ts';
import type { Update } from '../../model/update.ts';
import { EVERYTHING, type Provider } from '../provider.ts';
import { asText } from '../values.ts';
import { KMS_EVENTS, keyIdIn, kmsClient, kmsClientWithoutRetries, NOT_FOUND, oncePropagated } from './api.ts';
import { defaultPolicy } from './key-policy.ts';
import { adjustKey, keyProperties } from './key-rules.ts';
import { describeKey, findKey, INTENT_TAG, isPendingDeletion, readKey } from './key-state.ts';

const STATE_DELAYS_MS = [200, 500, 1000, 2000, 3000];

const isOn = (value: Json | undefined): boolean => asText(value).toLowerCase() === 'true';

const kmsTags = (tags: Tags): Tag[] => Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }));

/** For a write that needs the state which the one before it has set. */
async function patiently(aws: Aws, write: () => Promise<unknown>): Promise<unknown> {
  for (const delayMs of STATE_DELAYS_MS) {
    try {
      return await oncePropagated(write());
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await aws.clock.sleep(delayMs);
    }
  }
  return oncePropagated(write());
}

/** Rotation can be changed only while a key is enabled, so one that is to stay disabled is enabled for that call. */
async function switchKey(aws: Aws, kms: KMS, KeyId: string, { changed, live, target }: Update): Promise<void> {
  const rotates = isOn(target.EnableKeyRotation);
  const setsRotation = changed.has('EnableKeyRotation') || (rotates && changed.has('RotationPeriodInDays'));
  // A key that waits for its material has no `Enabled` to change.
  const [wasDisabled, endsEnabled] = [live.Enabled === false, isOn(target.Enabled)];
  const enables = wasDisabled && (endsEnabled || setsRotation);
  const RotationPeriodInDays = Number(target.RotationPeriodInDays) || undefined;
  try {
    if (enables) await patiently(aws, () => kms.enableKey({ KeyId }));
    if (setsRotation) {
      await patiently(aws, () =>
        rotates ? kms.enableKeyRotation({ KeyId, RotationPeriodInDays }) : kms.disableKeyRotation({ KeyId }),
      );
    }
  } finally {
    if (!endsEnabled && (enables || live.Enabled === true)) await oncePropagated(kms.disableKey({ KeyId }));
  }
}

/** The first that the event has. KMS's own events name the key only among their resources. */
const keyIdsIn = (event: TrailEvent): string[] =>
  textsAt(event, 'requestParameters.keyId', 'responseElements.keyMetadata.keyId', 'resources.ARN')
    .map(keyIdIn)
    .filter((id) => !id.includes('/'))
    .slice(0, 1);

export const key: Provider = {
  type: 'AWS::KMS::Key',
  properties: keyProperties,
  adjust: adjustKey,
  events: {
    source: KMS_EVENTS,
    calls: {
      CreateKey: EVERYTHING,
      DeleteKey: EVERYTHING,
      ScheduleKeyDeletion: ['Enabled', 'PendingDeletion'],
      CancelKeyDeletion: ['Enabled', 'PendingDeletion'],
      EnableKey: ['Enabled'],
      DisableKey: ['Enabled'],
      ImportKeyMaterial: ['Enabled'],
      DeleteImportedKeyMaterial: ['Enabled'],
      DeleteExpiredKeyMaterial: ['Enabled'],
      EnableKeyRotation: ['EnableKeyRotation', 'RotationPeriodInDays'],
      DisableKeyRotation: ['EnableKeyRotation', 'RotationPeriodInDays'],
      PutKeyPolicy: ['KeyPolicy'],
      UpdateKeyDescription: ['Description'],
      TagResource: ['Tags'],
      UntagResource: ['Tags'],
    },
    idsIn: keyIdsIn,
  },
  actions: {
    read: ['kms:DescribeKey', 'kms:GetKeyPolicy', 'kms:GetKeyRotationStatus', 'kms:ListKeys', 'kms:ListResourceTags'],
    write: [
      // An account's first multi-Region key makes the role that keeps replicas in step.
      'iam:CreateServiceLinkedRole',
      'kms:CancelKeyDeletion',
      'kms:CreateKey',
      'kms:DisableKey',
      'kms:DisableKeyRotation',
      'kms:EnableKey',
      'kms:EnableKeyRotation',
      'kms:PutKeyPolicy',
      'kms:ScheduleKeyDeletion',
      'kms:TagResource',
      'kms:UntagResource',
      'kms:UpdateKeyDescription',
    ],
  },
  settlesInMs: MINUTE_MS,
  whenDeleted: { ask: 'a new key cannot decrypt what the old one encrypted' },
  indexKey: keyIdIn,

  read: readKey,
  find: findKey,

  async create(aws, desired, token) {
    const created = (await kmsClientWithoutRetries(aws)).createKey({
      Description: asText(desired.Description) || undefined,
      KeySpec: (asText(desired.KeySpec) || undefined) as KeySpec | undefined,
      KeyUsage: (asText(desired.KeyUsage) || undefined) as KeyUsageType | undefined,
      MultiRegion: isOn(desired.MultiRegion) || undefined,
      Origin: (asText(desired.Origin) || undefined) as OriginType | undefined,
      Policy: asText(desired.KeyPolicy) || undefined,
      Tags: kmsTags({ ...tagsOf(desired.Tags), [INTENT_TAG]: token }),
    });
    return asText((await oncePropagated(created)).KeyMetadata?.KeyId);
  },

  async update(aws, KeyId, update) {
    const kms = await kmsClient(aws);
    const { changed, target, tags } = update;
    // It comes back disabled, and is enabled only once it has the right policy.
    if (changed.has('PendingDeletion')) await oncePropagated(kms.cancelKeyDeletion({ KeyId }));
    if (changed.has('KeyPolicy')) {
      const Policy = asText(target.KeyPolicy ?? defaultPolicy(aws.account, aws.partition));
      await oncePropagated(kms.putKeyPolicy({ KeyId, PolicyName: 'default', Policy }));
    }
    await switchKey(aws, kms, KeyId, update);
    if (changed.has('Description')) {
      await oncePropagated(kms.updateKeyDescription({ KeyId, Description: asText(target.Description) }));
    }
    if (tags.remove.length > 0) await oncePropagated(kms.untagResource({ KeyId, TagKeys: tags.remove }));
    if (Object.keys(tags.set).length > 0) await oncePropagated(kms.tagResource({ KeyId, Tags: kmsTags(tags.set) }));
  },

  async delete(aws, { id: KeyId, desired }) {
    const kms = await kmsClient(aws);
    const found = await describeKey(kms, KeyId);
    if (!found || isPendingDeletion(found)) return;
    const PendingWindowInDays = Number(desired.PendingWindowInDays) || undefined;
    await oncePropagated(tolerate(NOT_FOUND, kms.scheduleKeyDeletion({ KeyId, PendingWindowInDays })));
  },
};
