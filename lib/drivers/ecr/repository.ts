import type { CreateRepositoryRequest, ECR, PutImageTagMutabilityRequest, Repository } from '@aws-sdk/client-ecr';
import { ecrClient } from '../../aws/clients.ts';
import { hasCode, tolerate } from '../../aws/errors.ts';
import { allPages, inChunks } from '../../aws/paging.ts';
import { shortKeyName } from '../../catalog/key-names.ts';
import { blocks, partOf } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { UserError } from '../../model/errors.ts';
import { type Json, type Properties, parseIfJson, valueAt, withValueAt } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { asText, isOn, objectOf, objectsOf, optionalText } from '../../model/values.ts';
import { checkAlias, withAliasResolved } from '../kms/key-names.ts';
import { keyUseThrough } from '../shared/conditions.ts';
import { BY_CREATION_TIME } from '../shared/creation-time.ts';
import { GUARDED_POLICY } from '../shared/guarded-policy.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { accountWide, entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { neverSent, tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';

const TYPE = 'AWS::ECR::Repository';

const NAMES_PER_CALL = 25;
const NO_POLICY = 'RepositoryPolicyNotFoundException';
const NO_LIFECYCLE = 'LifecyclePolicyNotFoundException';
const KEY = ['EncryptionConfiguration', 'KmsKey'];

const declaredKey = (declared: Properties): Json | undefined =>
  asText(valueAt(declared, ['EncryptionConfiguration', 'EncryptionType'])).startsWith('KMS')
    ? valueAt(declared, KEY) || 'alias/aws/ecr'
    : undefined;

const describe = async (ecr: ECR, name: string): Promise<Repository | undefined> =>
  (await ecr.describeRepositories({ repositoryNames: [name] })).repositories?.[0];

const allRepositories = (ecr: ECR): Promise<Repository[]> =>
  allPages(
    (nextToken?: string) => ecr.describeRepositories({ maxResults: 1000, nextToken }),
    (page) => [page.repositories, page.nextToken],
  );

const stateOf = ({ encryptionConfiguration: encryption, ...found }: Repository): object => ({
  Arn: found.repositoryArn,
  CreatedAt: found.createdAt,
  EncryptionConfiguration: { EncryptionType: encryption?.encryptionType, KmsKey: encryption?.kmsKey },
  ImageScanningConfiguration: { ScanOnPush: found.imageScanningConfiguration?.scanOnPush },
  ImageTagMutability: found.imageTagMutability,
  ImageTagMutabilityExclusionFilters: found.imageTagMutabilityExclusionFilters?.map(({ filterType, filter }) => ({
    ImageTagMutabilityExclusionFilterType: filterType,
    ImageTagMutabilityExclusionFilterValue: filter,
  })),
  RepositoryName: found.repositoryName,
  RepositoryUri: found.repositoryUri,
});

function mutabilityOf(repository: Properties): Omit<PutImageTagMutabilityRequest, 'repositoryName'> {
  const mutability = asText(repository.ImageTagMutability ?? 'MUTABLE');
  const filters = objectsOf(repository.ImageTagMutabilityExclusionFilters).map((filter) => ({
    filterType: filter.ImageTagMutabilityExclusionFilterType as 'WILDCARD',
    filter: asText(filter.ImageTagMutabilityExclusionFilterValue),
  }));
  return {
    imageTagMutability: mutability as PutImageTagMutabilityRequest['imageTagMutability'],
    // The other modes refuse filters, even those that are already there.
    imageTagMutabilityExclusionFilters: mutability.endsWith('_WITH_EXCLUSION') ? filters : undefined,
  };
}

const scanningOf = (repository: Properties): { imageScanningConfiguration: { scanOnPush: boolean } } => ({
  imageScanningConfiguration: { scanOnPush: isOn(objectOf(repository.ImageScanningConfiguration).ScanOnPush) },
});

function encryptionOf(repository: Properties): Pick<CreateRepositoryRequest, 'encryptionConfiguration'> {
  const { EncryptionType, KmsKey } = objectOf(repository.EncryptionConfiguration);
  const encryptionType = EncryptionType as 'AES256' | 'KMS' | 'KMS_DSSE' | undefined;
  return { encryptionConfiguration: encryptionType && { encryptionType, kmsKey: optionalText(KmsKey) } };
}

export const repository: Provider = table<ECR>({
  type: TYPE,
  service: 'ecr',
  client: ecrClient,
  goneOn: 'RepositoryNotFoundException',
  // A new role takes a while to reach ECR, which then calls the policy invalid.
  busyOn: ({ message }) => /Principal not found|Invalid repository policy/i.test(message),
  knowsEveryDefault: true,
  verbatim: true,
  name: { property: 'RepositoryName', maxLength: 256, lowerCase: true },
  ...BY_CREATION_TIME,
  whenDeleted: { recreate: true, warning: 'its images are gone' },
  ...BY_CREATION_TIME,
  adjust: ({ desired, live }) =>
    withAliasResolved(
      { desired: valueAt(live, KEY) ? withValueAt(desired, KEY, declaredKey(desired)) : desired, live },
      KEY,
    ),
  implied: ({ EncryptionConfiguration = {}, ImageScanningConfiguration = {} }) => ({
    EncryptionConfiguration,
    ImageScanningConfiguration,
  }),
  events: {
    idsIn: (event) =>
      textsAt(
        event,
        'requestParameters.repositoryName',
        'requestParameters.resourceArn',
        'responseElements.repositoryName',
        'responseElements.repository.repositoryName',
      ).map((name) => name.replace(/^arn:.*?:repository\//, '')),
  },
  conditions: keyUseThrough('ecr'),
  stubbed: ['ImageTagMutabilityExclusionFilters'],
  harmless: {
    always: { ImageScanningConfiguration: [{ ScanOnPush: true }], ImageTagMutability: ['IMMUTABLE'] },
    whenNew: anyValueOf('RepositoryName', 'ImageScanningConfiguration', 'ImageTagMutability'),
  },
  terraform: {
    aws_ecr_repository: {
      type: TYPE,
      lacks: 'LifecyclePolicy',
      fields: {
        ImageTagMutabilityExclusionFilters: blocks('image_tag_mutability_exclusion_filter', {
          ImageTagMutabilityExclusionFilterType: 'filter_type',
          ImageTagMutabilityExclusionFilterValue: 'filter',
        }),
        RepositoryName: 'name',
      },
    },
    aws_ecr_lifecycle_policy: partOf(
      TYPE,
      'repository',
      'repository',
    )({ LifecyclePolicy: { LifecyclePolicyText: 'policy' } }),
    aws_ecr_repository_policy: partOf(TYPE, 'repository', 'repository')({ RepositoryPolicyText: 'policy' }),
  },

  reads: ['DescribeRepositories'],
  describe: (ecr, { id }) => describe(ecr, id).then((found) => found && stateOf(found)),
  // It lists them all, because asking by name fails for every one if one is gone.
  describeMany: async (ecr) => new Map((await allRepositories(ecr)).map((it) => [it.repositoryName, stateOf(it)])),
  facets: [
    { properties: { RepositoryName: { filled: true } } },
    // Setpoint does not empty a repository to delete it.
    neverSent('EmptyOnDelete'),
    {
      properties: {
        EncryptionConfiguration: {},
        'EncryptionConfiguration.EncryptionType': { default: 'AES256' },
        'EncryptionConfiguration.KmsKey': { canonical: shortKeyName },
      },
      reads: ['kms:DescribeKey'],
      // A repository keeps its key for life. An alias that has moved on since is no reason to replace it.
      read: async (_ecr, { aws, desired, previous = desired, live }) =>
        declaredKey(previous) === declaredKey(desired) ? {} : checkAlias(aws, declaredKey(desired), valueAt(live, KEY)),
    },
    {
      properties: { RepositoryPolicyText: GUARDED_POLICY },
      reads: ['GetRepositoryPolicy'],
      unsetOn: NO_POLICY,
      read: async (ecr, { id: repositoryName }) => ({
        RepositoryPolicyText: parseIfJson((await ecr.getRepositoryPolicy({ repositoryName })).policyText),
      }),
      calls: ['SetRepositoryPolicy', 'DeleteRepositoryPolicy'],
      async write(ecr, { id: repositoryName, target }) {
        const policyText = asText(target.RepositoryPolicyText);
        if (policyText) await ecr.setRepositoryPolicy({ repositoryName, policyText });
        else await tolerate(NO_POLICY, ecr.deleteRepositoryPolicy({ repositoryName }));
      },
    },
    {
      properties: { ImageTagMutability: { default: 'MUTABLE' }, ImageTagMutabilityExclusionFilters: {} },
      calls: ['PutImageTagMutability'],
      write: (ecr, { id, target }) => ecr.putImageTagMutability({ repositoryName: id, ...mutabilityOf(target) }),
    },
    {
      properties: { ImageScanningConfiguration: {} },
      calls: ['PutImageScanningConfiguration'],
      write: (ecr, { id, target }) => ecr.putImageScanningConfiguration({ repositoryName: id, ...scanningOf(target) }),
    },
    {
      properties: {
        LifecyclePolicy: {
          // One that nobody declared deletes images.
          guarded: true,
          harm: (desired) =>
            valueAt(desired, ['LifecyclePolicyText']) ? 'a lifecycle policy deletes images' : undefined,
        },
        'LifecyclePolicy.LifecyclePolicyText': { shape: { kind: 'json' } },
        'LifecyclePolicy.RegistryId': { filled: true, unreadWhenAbsent: true },
      },
      reads: ['GetLifecyclePolicy'],
      unsetOn: NO_LIFECYCLE,
      async read(ecr, { id: repositoryName }) {
        const { lifecyclePolicyText, registryId } = await ecr.getLifecyclePolicy({ repositoryName });
        return { LifecyclePolicy: { LifecyclePolicyText: lifecyclePolicyText, RegistryId: registryId } };
      },
      calls: ['PutLifecyclePolicy', 'DeleteLifecyclePolicy'],
      async write(ecr, { id: repositoryName, target }) {
        const lifecyclePolicyText = asText(valueAt(target, ['LifecyclePolicy', 'LifecyclePolicyText']));
        if (lifecyclePolicyText) await ecr.putLifecyclePolicy({ repositoryName, lifecyclePolicyText });
        else await tolerate(NO_LIFECYCLE, ecr.deleteLifecyclePolicy({ repositoryName }));
      },
    },
    tagsFacet({
      reads: ['ListTagsForResource'],
      get: async (ecr, { live }) => (await ecr.listTagsForResource({ resourceArn: asText(live.Arn) })).tags,
      calls: ['TagResource', 'UntagResource'],
      set: (ecr, { live }, tags) => ecr.tagResource({ resourceArn: asText(live.Arn), tags: tagList(tags) }),
      remove: (ecr, { live }, tagKeys) => ecr.untagResource({ resourceArn: asText(live.Arn), tagKeys }),
    }),
  ],

  find: async (ecr, { desired }) => (await describe(ecr, asText(desired.RepositoryName)))?.repositoryName,
  create: {
    calls: ['CreateRepository'],
    actions: ['CreateRepository', 'kms:CreateGrant', 'kms:RetireGrant'],
    async run(ecr, { desired }) {
      const repositoryName = asText(desired.RepositoryName);
      const settings = { ...mutabilityOf(desired), ...scanningOf(desired), ...encryptionOf(desired) };
      await ecr.createRepository({ repositoryName, ...settings, tags: initialTagList(desired) });
      return repositoryName;
    },
  },
  delete: {
    calls: ['DeleteRepository'],
    run: (ecr, { id: repositoryName }) =>
      ecr.deleteRepository({ repositoryName }).catch((error: unknown) => {
        if (!hasCode(error, 'RepositoryNotEmptyException')) throw error;
        throw new UserError(
          `the repository ${repositoryName} holds images, which Setpoint never deletes: delete them yourself`,
        );
      }),
  },
  list: {
    actions: ['BatchGetRepositoryScanningConfiguration', 'GetRegistryScanningConfiguration'],
    run: async (ecr) =>
      (await allRepositories(ecr)).map(({ repositoryName: name, createdAt }) =>
        entry(name, { name, created: createdAt }),
      ),
    facts: {
      RegistryScanType: accountWide(
        async (aws) =>
          (await (await ecrClient(aws)).getRegistryScanningConfiguration({})).scanningConfiguration?.scanType,
      ),
      /** How often it is scanned, by the registry's rules or its own setting. */
      async ScanFrequency(aws, repositories) {
        const ecr = await ecrClient(aws);
        const names = repositories.map(({ id }) => id);
        const frequencies = new Map<string | undefined, string | undefined>();
        for (const repositoryNames of inChunks(names, NAMES_PER_CALL)) {
          const { scanningConfigurations = [] } = await ecr.batchGetRepositoryScanningConfiguration({
            repositoryNames,
          });
          for (const found of scanningConfigurations) frequencies.set(found.repositoryName, found.scanFrequency);
        }
        return ({ id }) => frequencies.get(id);
      },
    },
  },
});
