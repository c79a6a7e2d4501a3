import type { SecretListEntry, SecretsManager } from '@aws-sdk/client-secrets-manager';
import { secretsManagerClient } from '../../aws/clients.ts';
import { NotYet, notYetOn, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { keyName, shortKeyName } from '../../catalog/key-names.ts';
import { partOf } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { isObject, type Properties, parseIfJson } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { asProperties, asText, isOn, optionalNumber, optionalText } from '../../model/values.ts';
import { checkEchoedAlias, withAliasResolved } from '../kms/key-names.ts';
import { keyUseThrough } from '../shared/conditions.ts';
import { GUARDED_POLICY } from '../shared/guarded-policy.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { describeSecret, SECRET_GONE, secretName } from './lookup.ts';
import { DEFAULT_KEY, replicaHarm, replicasIn, writeReplicas } from './replicas.ts';

const TYPE = 'AWS::SecretsManager::Secret';

/** What UpdateSecret sets, beside the value. */
const METADATA = ['Description', 'KmsKeyId', 'Type'];

function updated({ requestParameters }: TrailEvent): string[] {
  const sent = Object.keys(requestParameters ?? {}).map((name) => name.toLowerCase());
  return METADATA.filter((property) => sent.length === 0 || sent.includes(property.toLowerCase()));
}

/** The value that a template gives or describes. Undefined for a secret that is declared empty. */
async function declaredValue(secrets: SecretsManager, desired: Properties): Promise<string | undefined> {
  const { SecretString, GenerateSecretString: recipe } = desired;
  if (!isObject(recipe)) return optionalText(SecretString);
  if (SecretString) throw new UserError('a secret takes SecretString or GenerateSecretString: remove one of them');

  const { SecretStringTemplate, GenerateStringKey, PasswordLength, ExcludeCharacters, ...switches } = recipe;
  const template = parseIfJson(SecretStringTemplate);
  if ((template || GenerateStringKey) && !(isObject(template) && GenerateStringKey)) {
    throw new UserError('GenerateStringKey and SecretStringTemplate go together, and the template is a JSON object');
  }
  const { RandomPassword } = await secrets.getRandomPassword({
    ...Object.fromEntries(Object.entries(switches).map(([name, value]) => [name, isOn(value)])),
    PasswordLength: optionalNumber(PasswordLength),
    ExcludeCharacters: optionalText(ExcludeCharacters),
  });
  return isObject(template) ? asText({ ...template, [asText(GenerateStringKey)]: RandomPassword }) : RandomPassword;
}

async function allSecrets(aws: Aws): Promise<SecretListEntry[]> {
  const secrets = await secretsManagerClient(aws);
  return allPages(
    (NextToken: string | undefined) => secrets.listSecrets({ MaxResults: 100, NextToken }),
    (page) => [page.SecretList, page.NextToken],
  );
}

export const secret: Provider = table<SecretsManager>({
  type: TYPE,
  service: 'secretsmanager',
  client: secretsManagerClient,
  // Only `describeSecret` says that a secret is gone. Other calls can give the same error for one that is new.
  goneOn: [],
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'Name', maxLength: 256 },
  whenDeleted: { ask: 'its value is gone, and a new secret has another ARN' },
  // A secret can be recorded by its name, and only its full ARN is unique.
  incarnation: 'Id',
  createdAt: 'CreatedAt',
  indexKey: secretName,
  lifecycleProperties: ['ReplicaRegions'],
  adjust: (sides) => withAliasResolved(sides, ['KmsKeyId']),
  events: {
    calls: { UpdateSecret: updated },
    idsIn: (event) =>
      textsAt(event, 'responseElements.arn', 'requestParameters.secretId', 'requestParameters.name').slice(0, 1),
  },
  conditions: keyUseThrough('secretsmanager'),
  stubbed: ['ReplicaRegions', 'Type'],
  harmless: { always: anyValueOf('Description'), whenNew: anyValueOf('Name', 'GenerateSecretString') },
  terraform: {
    aws_secretsmanager_secret: {
      type: TYPE,
      lacks: 'Type',
      id: 'arn',
      fields: { ReplicaRegions: 'replica' },
      inline: { ResourcePolicy: 'policy' },
    },
    aws_secretsmanager_secret_policy: partOf(TYPE, 'secret_arn', 'secret_arn')({ ResourcePolicy: 'policy' }),
    aws_secretsmanager_secret_version: "a secret's value is never copied or compared",
  },

  reads: ['DescribeSecret', 'GetResourcePolicy', 'kms:DescribeKey'],
  // ListSecrets lags by minutes and hides what is being deleted, so there is no bulk read.
  async describe(secrets, { aws, id: SecretId, desired }) {
    const found = await describeSecret(aws, SecretId);
    if (!found) return undefined;
    // A secret that is pending deletion refuses to show its policy.
    const policy = found.DeletedDate ? undefined : await secrets.getResourcePolicy({ SecretId });
    const { ARN: Id, CreatedDate: CreatedAt, Description, KmsKeyId, Name, Tags, Type } = found;
    return {
      ...(await checkEchoedAlias(aws, desired.KmsKeyId, KmsKeyId)),
      ...{ CreatedAt, Description, Id, KmsKeyId, Name, Tags, Type },
      PendingDeletion: found.DeletedDate && true,
      ReplicaRegions: replicasIn(found),
      ResourcePolicy: parseIfJson(policy?.ResourcePolicy),
    };
  },
  facets: [
    { properties: { Name: { filled: true } } },
    {
      properties: { PendingDeletion: { shape: { kind: 'boolean' }, guarded: true } },
      calls: ['RestoreSecret'],
      write: async (secrets, { id: SecretId, live }) => live.PendingDeletion && secrets.restoreSecret({ SecretId }),
    },
    {
      properties: { ResourcePolicy: GUARDED_POLICY },
      calls: ['PutResourcePolicy', 'DeleteResourcePolicy'],
      async write(secrets, { id: SecretId, target }) {
        const ResourcePolicy = asText(target.ResourcePolicy);
        if (ResourcePolicy) await secrets.putResourcePolicy({ SecretId, ResourcePolicy });
        else await secrets.deleteResourcePolicy({ SecretId });
      },
    },
    {
      properties: { Description: {}, KmsKeyId: { default: DEFAULT_KEY, canonical: keyName }, Type: { filled: true } },
      // Secrets Manager uses a customer's key in its caller's name.
      actions: ['UpdateSecret', 'kms:Decrypt', 'kms:Encrypt', 'kms:GenerateDataKey'],
      write(secrets, { id: SecretId, values }) {
        // The empty text clears a description, and goes back to the default key.
        const metadata = Object.entries(values).map(([name, value]) => [
          name,
          name === 'KmsKeyId' && value === DEFAULT_KEY ? '' : asText(value),
        ]);
        return secrets.updateSecret({ SecretId, ...Object.fromEntries(metadata) });
      },
    },
    tagsFacet({
      calls: ['TagResource', 'UntagResource'],
      set: (secrets, { id: SecretId }, tags) => secrets.tagResource({ SecretId, Tags: tagList(tags) }),
      remove: (secrets, { id: SecretId }, TagKeys) => secrets.untagResource({ SecretId, TagKeys }),
    }),
    {
      properties: {
        ReplicaRegions: { harm: replicaHarm },
        'ReplicaRegions.KmsKeyId': { default: DEFAULT_KEY, canonical: shortKeyName },
      },
      calls: ['ReplicateSecretToRegions', 'RemoveRegionsFromReplication', 'StopReplicationToReplica'],
      // A replica is a secret itself, so its actions are those of a create and a delete.
      actions: [],
      write: (secrets, at) => writeReplicas(secrets, at.id, at),
    },
    // These differ only when a new bundle changes them, never in a heal.
    {
      properties: {
        GenerateSecretString: {
          writeOnly: true,
          harm: (desired) => (desired ? 'a newly generated value replaces the one in use' : undefined),
        },
        SecretString: { writeOnly: true, secret: true },
      },
      actions: ['GetRandomPassword', 'UpdateSecret'],
      async write(secrets, { id: SecretId, changed, values, target }) {
        const settings = [...changed].filter((property) => !(property in values));
        // If a setting were slow to read back, the retry would generate a second value and push out the previous one.
        if (target.GenerateSecretString && settings.length > 0) {
          throw new NotYet(`the new value follows once ${settings.join(', ')} can be read back`);
        }
        const SecretString = await declaredValue(secrets, target);
        if (SecretString !== undefined) await secrets.updateSecret({ SecretId, SecretString });
      },
    },
  ],

  // One that is pending deletion keeps its name. Only `update` restores one, and only a secret that is on record.
  find: async (_secrets, { aws, desired }) => (await describeSecret(aws, asText(desired.Name)))?.ARN,
  create: {
    calls: ['CreateSecret'],
    actions: ['CreateSecret', 'ReplicateSecretToRegions'],
    async run(secrets, { desired }) {
      const created = secrets.createSecret({
        ...Object.fromEntries(METADATA.filter((name) => desired[name]).map((name) => [name, asText(desired[name])])),
        Name: asText(desired.Name),
        SecretString: await declaredValue(secrets, desired),
        Tags: initialTagList(desired),
      });
      // A secret that was deleted by force holds on to its name for a moment.
      return asText(
        (await notYetOn(({ message }) => /scheduled for deletion|was deleted/i.test(message), created)).ARN,
      );
    },
  },
  delete: {
    calls: ['DeleteSecret'],
    actions: ['DeleteSecret', 'RemoveRegionsFromReplication'],
    async run(secrets, { aws, id: SecretId }) {
      const found = await describeSecret(aws, SecretId);
      if (!found || found.DeletedDate) return;
      const RemoveReplicaRegions = found.ReplicationStatus?.map(({ Region }) => asText(Region)) ?? [];
      if (RemoveReplicaRegions.length > 0)
        await secrets.removeRegionsFromReplication({ SecretId, RemoveReplicaRegions });
      // With no options, the longest recovery window applies.
      const deleted = notYetOn(({ message }) => /still has replica/i.test(message), secrets.deleteSecret({ SecretId }));
      await tolerate(SECRET_GONE, deleted);
    },
  },
  list: {
    actions: ['ListSecrets'],
    run: async (_secrets, aws) =>
      (await allSecrets(aws)).map(({ ARN, Name, CreatedDate, OwningService }) =>
        entry(ARN, { name: Name, created: CreatedDate, isDefault: Boolean(OwningService) }),
      ),
    facts: {
      async Usage(aws) {
        const listed = new Map((await allSecrets(aws)).map((found) => [found.ARN, found]));
        return async ({ id }) => {
          // The listing lags by minutes, so a new secret may not be in it.
          const found = listed.get(id) ?? (await describeSecret(aws, id));
          if (!found) return undefined;
          const { RotationEnabled, CreatedDate, LastAccessedDate, LastRotatedDate } = found;
          return asProperties({ RotationEnabled, CreatedDate, LastAccessedDate, LastRotatedDate });
        };
      },
    },
  },
});
