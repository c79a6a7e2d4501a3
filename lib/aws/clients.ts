import { lazyClient } from './session.ts';

// The clients that both the control plane and the providers use.

export const ecrClient = lazyClient(async () => (await import('@aws-sdk/client-ecr')).ECR);
export const s3Client = lazyClient(async () => (await import('@aws-sdk/client-s3')).S3);

// One bucket often holds the Terraform states of every region.
export const stateClient = lazyClient(async () => (await import('@aws-sdk/client-s3')).S3, {
  followRegionRedirects: true,
});

// A queue's URL can come from an event or a template, so it must not decide where signed requests go.
export const sqsClient = lazyClient(async () => (await import('@aws-sdk/client-sqs')).SQS, {
  useQueueUrlAsEndpoint: false,
});

export const snsClient = lazyClient(async () => (await import('@aws-sdk/client-sns')).SNS);

export const ssmClient = lazyClient(async () => (await import('@aws-sdk/client-ssm')).SSM);

export const dynamoDbClient = lazyClient(async () => (await import('@aws-sdk/client-dynamodb')).DynamoDB);

export const eventBridgeClient = lazyClient(async () => (await import('@aws-sdk/client-eventbridge')).EventBridge);

export const cloudTrailClient = lazyClient(async () => (await import('@aws-sdk/client-cloudtrail')).CloudTrail);

export const stepFunctionsClient = lazyClient(async () => (await import('@aws-sdk/client-sfn')).SFN);

export const ec2Client = lazyClient(async () => (await import('@aws-sdk/client-ec2')).EC2);

export const stsClient = lazyClient(async () => (await import('@aws-sdk/client-sts')).STS);

export const secretsManagerClient = lazyClient(
  async () => (await import('@aws-sdk/client-secrets-manager')).SecretsManager,
);

export const cloudFormationClient = lazyClient(
  async () => (await import('@aws-sdk/client-cloudformation')).CloudFormation,
);
