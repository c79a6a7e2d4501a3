import type { BucketLocationConstraint, S3 } from '@aws-sdk/client-s3';
import { s3Client } from '../../aws/clients.ts';
import { hasCode, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { serviceGrantHarm } from '../../catalog/added-by-aws.ts';
import { domainOf } from '../../model/address.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { asText, isOn, objectOf } from '../../model/values.ts';
import { holdsTrailLogs } from '../cloudtrail/coverage.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { accountWide, entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import type { Provider, Subject } from '../shared/provider.ts';
import { declares, readEach } from '../shared/reads.ts';
import { unlessFound } from '../shared/repeats.ts';
import { initialTagList } from '../shared/tags.ts';
import { table } from '../table/table.ts';
import { effectiveAcl, grantsToOthers, NO_OWNERSHIP_CONTROLS } from './access.ts';
import { ACCESS_POINTS, accessPointsIn } from './access-points.ts';
import { accountPublicAccessBlock } from './control-client.ts';
import { facets } from './facets.ts';
import { withEventBridgeSwitch } from './notifications.ts';
import { BUCKET, BUCKET_GONE, isUnseen, type Owned, onBucket } from './reach.ts';
import { bucketInTerraform } from './terraform.ts';

/** The oldest regions' website endpoints have a dash where the others have a dot. */
const DASHED = /^(us-east-1|us-west-[12]|us-gov-west-1|eu-west-1|sa-east-1|ap-southeast-[12]|ap-northeast-1)$/;

function attributesOf({ partition, region }: Aws, name: string): Properties {
  const domain = domainOf(partition);
  return {
    Arn: `arn:${partition}:s3:::${name}`,
    DomainName: `${name}.s3.${domain}`,
    RegionalDomainName: `${name}.s3.${region}.${domain}`,
    DualStackDomainName: `${name}.s3.dualstack.${region}.${domain}`,
    WebsiteURL: `http://${name}.s3-website${DASHED.test(region) ? '-' : '.'}${region}.${domain}`,
  };
}

/** Spells out what one declared setting implies for another. */
function withImplied({ desired, live }: Sides): Sides {
  const implied: Properties = {};
  const logging = objectOf(desired.LoggingConfiguration);
  if (Object.keys(logging).length > 0 && !logging.DestinationBucketName) {
    implied.LoggingConfiguration = { ...logging, DestinationBucketName: desired.BucketName ?? live.BucketName };
  }
  // Grants need ACLs to be switched on, which S3's default ownership forbids. So do those that AWS has added.
  const needsAcls =
    effectiveAcl(desired.AccessControl ?? 'Private') !== 'Private' ||
    serviceGrantHarm([], grantsToOthers(live.AccessControl));
  if (!desired.OwnershipControls && needsAcls) {
    implied.OwnershipControls = live.OwnershipControls ?? NO_OWNERSHIP_CONTROLS;
  }
  // Under object lock, versioning cannot go back to its default.
  if (!desired.VersioningConfiguration && isOn(live.ObjectLockEnabled) && live.VersioningConfiguration) {
    implied.VersioningConfiguration = live.VersioningConfiguration;
  }
  return { desired: withEventBridgeSwitch({ ...desired, ...implied }), live: withEventBridgeSwitch(live) };
}

/** Unlike HeadBucket, this call says why it failed, and needs no right to list objects. */
const exists = async (s3: S3, at: Owned): Promise<boolean> => Boolean(await tolerate(BUCKET_GONE, s3.getBucketAcl(at)));

const ALL_BLOCKED = {
  BlockPublicAcls: true,
  BlockPublicPolicy: true,
  IgnorePublicAcls: true,
  RestrictPublicBuckets: true,
};

async function create(s3: S3, at: Owned, region: string, desired: Properties): Promise<string> {
  // In us-east-1, creating a bucket that we already own succeeds and resets its ACL.
  if (await exists(s3, at)) return at.Bucket;
  const Tags = initialTagList(desired);
  const settings = {
    ...(region !== 'us-east-1' && { LocationConstraint: region as BucketLocationConstraint }),
    ...(Tags && { Tags }),
  };
  const created = s3.createBucket({
    Bucket: at.Bucket,
    CreateBucketConfiguration: Object.keys(settings).length > 0 ? settings : undefined,
    ObjectLockEnabledForBucket: isOn(desired.ObjectLockEnabled) || undefined,
  });
  await unlessFound('BucketAlreadyOwnedByYou', created, () => exists(s3, at));
  return at.Bucket;
}

const rows: Provider = table<S3>({
  type: BUCKET,
  service: 's3',
  client: s3Client,
  goneOn: BUCKET_GONE,
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: MINUTE_MS,
  name: { property: 'BucketName', maxLength: 63, lowerCase: true },
  whenDeleted: { recreate: true, warning: 'its objects are gone' },
  // Its `CreationDate` is documented to move when the bucket is edited.
  knownByName: true,
  lifecycleProperties: [ACCESS_POINTS],
  adjust: withImplied,
  events: {
    idsIn: (event) => [
      ...textsAt(event, 'requestParameters.bucketName', 'requestParameters.CreateAccessPointRequest.Bucket'),
      // The tagging calls take an ARN, which can also be an access point's.
      ...textsAt(event, 'requestParameters.resourceArn', 'resources.ARN').flatMap(
        (arn) => /^arn:[\w-]+:s3:::([^/]+)$/.exec(arn)?.[1] ?? [],
      ),
    ],
  },
  stubbed: ['AbacStatus', 'IntelligentTieringConfigurations', 'InventoryConfigurations', 'MetricsConfigurations'],
  harmless: {
    always: {
      PublicAccessBlockConfiguration: [ALL_BLOCKED],
      VersioningConfiguration: [{ Status: 'Enabled' }],
    },
    whenNew: {
      ...anyValueOf('BucketName', 'LifecycleConfiguration', 'VersioningConfiguration'),
      AccessControl: ['Private'],
      BucketEncryption: ['AES256', 'aws:kms'].map((SSEAlgorithm) => ({
        ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm } }],
      })),
      OwnershipControls: [{ Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] }],
    },
  },
  terraform: bucketInTerraform,

  // No one call describes a bucket. The rows that are always read find out whether it exists.
  reads: [],
  describe: async (_s3, { aws, id }) => ({ BucketName: id, ...attributesOf(aws, id) }),
  facets,
  removesFirst: true,

  find: (_s3, { aws, desired }) =>
    onBucket(aws, asText(desired.BucketName), async (s3, at) => ((await exists(s3, at)) ? at.Bucket : undefined)),
  create: {
    calls: ['CreateBucket'],
    run: (_s3, { aws, desired }) =>
      onBucket(aws, asText(desired.BucketName), (s3, at) => create(s3, at, aws.region, desired)),
  },
  delete: {
    calls: ['DeleteBucket'],
    actions: ['DeleteAccessPoint', 'DeleteBucket'],
    run: (_s3, { aws, id }) =>
      onBucket(aws, id, (s3, at) => s3.deleteBucket(at)).catch((error: unknown) => {
        if (!hasCode(error, 'BucketNotEmpty')) throw error;
        throw new UserError(
          `bucket ${id} is not empty, and Setpoint never empties one: remove its objects and their versions yourself`,
        );
      }),
  },
  list: {
    actions: ['GetAccountPublicAccessBlock', 'ListAllMyBuckets', 'cloudtrail:DescribeTrails'],
    async run(s3, { region: BucketRegion }) {
      const found = await allPages(
        (ContinuationToken?: string) => s3.listBuckets({ BucketRegion, MaxBuckets: 10_000, ContinuationToken }),
        (page) => [page.Buckets, page.ContinuationToken],
      );
      return found.map(({ Name, CreationDate }) => entry(Name, { name: Name, created: CreationDate }));
    },
    facts: {
      AccountPublicAccessBlock: accountWide(accountPublicAccessBlock),
      HoldsTrailLogs: holdsTrailLogs,
      // S3 does not allow it together with lifecycle rules, which saves the call.
      HasMfaDelete:
        async (aws) =>
        async ({ id, properties }) =>
          !properties.LifecycleConfiguration &&
          (await onBucket(aws, id, (s3, at) => s3.getBucketVersioning(at))).MFADelete === 'Enabled',
    },
  },
});

const read: Provider['read'] = (aws, subject) => onBucket(aws, subject.id, () => rows.read(aws, subject));

const BUCKETS_AT_ONCE = 16;

/** Only access points can be listed for all buckets at once. A bucket that fails is left to be read by itself. */
async function readMany(aws: Aws, subjects: Subject[]): Promise<Map<string, Properties>> {
  const wanting = subjects.filter((subject) => declares(subject, ACCESS_POINTS));
  const pointsOf = wanting.length > 0 ? await accessPointsIn(aws) : undefined;
  const others = Object.keys(rows.properties).filter((name) => name !== ACCESS_POINTS);
  async function readOne(subject: Subject): Promise<Properties | undefined> {
    const whole = others.filter((name) => declares(subject, name));
    const live = await read(aws, { ...subject, whole }).catch(() => undefined);
    return live && { ...live, ...pointsOf?.(subject.id) };
  }
  return readEach(wanting, readOne, BUCKETS_AT_ONCE);
}

export const bucket: Provider = despiteLag(isUnseen, {
  ...rows,
  read,
  readMany,
  update: (aws, id, update) => onBucket(aws, id, () => rows.update(aws, id, update)),
});
