// biome-ignore-all lint/suspicious/noExplicitAny: a call's input is whatever its API takes

// Where IAM's names are not the API's. A name that IAM does not know fails the check, so nothing is left out unseen.

const PREFIXES: Record<string, string> = { monitoring: 'cloudwatch', cloudcontrolapi: 'cloudformation' };

export const prefixOf = (signingName: string) => PREFIXES[signingName] ?? signingName;

const RENAMED: [RegExp, string][] = [
  [/^(cloudfront:\w+?)(WithTags)?2020_05_31$/, '$1'],
  [/^s3:HeadObject$/, 's3:GetObject'],
  [/^s3:DeleteObjects$/, 's3:DeleteObject'],
  [/^s3:(CreateMultipartUpload|UploadPart|CompleteMultipartUpload)$/, 's3:PutObject'],
  [/^s3:(HeadBucket|ListObjects|ListObjectsV2)$/, 's3:ListBucket'],
  [/^s3:ListObjectVersions$/, 's3:ListBucketVersions'],
  [/^s3:ListBuckets$/, 's3:ListAllMyBuckets'],
  // Removing a bucket's setting takes the right to put it.
  [/^s3:Delete(?!AccessPoint$|Bucket(Policy|Website)?$|Object)(.*)/, 's3:Put$2'],
  [/^s3:GetBucketMetadataConfiguration$/, 's3:GetBucketMetadataTableConfiguration'],
  [/^s3:List(Bucket\w+Configuration)s$/, 's3:Get$1'],
  [/^s3:(Get|Put)(PublicAccessBlock|ObjectLockConfiguration)$/, 's3:$1Bucket$2'],
  [/^s3:(Get|Put)BucketNotificationConfiguration$/, 's3:$1BucketNotification'],
  [
    /^s3:(Get|Put)Bucket(Accelerate|Analytics|Encryption|IntelligentTiering|Inventory|Lifecycle|Metrics|Replication)\w*/,
    's3:$1$2Configuration',
  ],
  [/^(sqs:(SendMessage|DeleteMessage|ChangeMessageVisibility)|sns:Publish)Batch$/, '$1'],
  [/^lambda:Invoke$/, 'lambda:InvokeFunction'],
];

export const actionOf = (call: string) => RENAMED.reduce((name, [api, iam]) => name.replace(api, iam), call);

/** What a call needs besides, when it is given one of these parameters or headers. */
const ALSO: Record<string, Record<string, string[]>> = {
  'cloudtrail:CreateTrail': { TagsList: ['AddTags'] },
  'cloudwatch:PutMetricAlarm': { Tags: ['TagResource'] },
  'dynamodb:CreateTable': { Tags: ['TagResource'], ResourcePolicy: ['PutResourcePolicy'] },
  'ecr:CreateRepository': { tags: ['TagResource'] },
  'events:PutRule': { Tags: ['TagResource'] },
  'iam:CreateInstanceProfile': { Tags: ['TagInstanceProfile'] },
  'iam:CreatePolicy': { Tags: ['TagPolicy'] },
  'iam:CreateUser': { Tags: ['TagUser'] },
  'iam:CreateRole': { Tags: ['TagRole'] },
  'kms:CreateKey': { Tags: ['TagResource'], Policy: ['PutKeyPolicy'] },
  'lambda:CreateEventSourceMapping': { Tags: ['TagResource'] },
  'lambda:CreateFunction': { Tags: ['TagResource'], Layers: ['GetLayerVersion'] },
  'lambda:UpdateFunctionConfiguration': { Layers: ['GetLayerVersion'] },
  'logs:CreateLogGroup': { tags: ['TagResource'] },
  's3:CreateBucket': {
    'x-amz-acl': ['PutBucketAcl'],
    'x-amz-bucket-object-lock-enabled': ['PutBucketObjectLockConfiguration', 'PutBucketVersioning'],
    'x-amz-object-ownership': ['PutBucketOwnershipControls'],
  },
  's3:PutObject': { 'x-amz-acl': ['PutObjectAcl'], 'x-amz-tagging': ['PutObjectTagging'] },
  'secretsmanager:CreateSecret': { Tags: ['TagResource'], AddReplicaRegions: ['ReplicateSecretToRegions'] },
  'sns:CreateTopic': { Tags: ['TagResource'], DataProtectionPolicy: ['PutDataProtectionPolicy'] },
  'sqs:CreateQueue': { tags: ['TagQueue'] },
  'ssm:PutParameter': { Tags: ['AddTagsToResource'] },
};

export function alsoNeeded(action: string, given: Record<string, any>) {
  const [prefix] = action.split(':');
  const also = prefix === 'ec2' ? { TagSpecifications: ['CreateTags'] } : (ALSO[action] ?? {});
  return Object.entries(also)
    .filter(([parameter]) => Object.keys(given[parameter] ?? {}).length > 0)
    .flatMap(([, names]) => names.map((name) => `${prefix}:${name}`));
}
