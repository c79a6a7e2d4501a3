import type { TypeRules } from '../model/rules.ts';
import type { Schema } from '../model/schema.ts';
import { schemaOf } from '../schema/index.ts';
import { providers as cloudtrail } from './cloudtrail/index.ts';
import { providers as cloudwatch } from './cloudwatch/index.ts';
import { providers as dynamodb } from './dynamodb/index.ts';
import { providers as ec2 } from './ec2/index.ts';
import { providers as ecr } from './ecr/index.ts';
import { providers as eventbridge } from './eventbridge/index.ts';
import { providers as iam } from './iam/index.ts';
import { providers as kms } from './kms/index.ts';
import { providers as lambda } from './lambda/index.ts';
import { providers as logs } from './logs/index.ts';
import type { Provider } from './provider.ts';
import { providers as s3 } from './s3/index.ts';
import { providers as secretsManager } from './secrets-manager/index.ts';
import { providers as sns } from './sns/index.ts';
import { queue } from './sqs/queue.ts';
import { queuePolicy } from './sqs/queue-policy.ts';
import { providers as ssm } from './ssm/index.ts';

/** The event rules, the IAM policies and the reference table are all derived from this list. */
export const nativeProviders: readonly Provider[] = [
  queue,
  queuePolicy,
  ...s3,
  ...iam,
  ...ec2,
  ...ssm,
  ...sns,
  ...dynamodb,
  ...logs,
  ...kms,
  ...lambda,
  ...eventbridge,
  ...ecr,
  ...secretsManager,
  ...cloudtrail,
  ...cloudwatch,
];

const byType = new Map(nativeProviders.map((provider) => [provider.type, provider]));

export const nativeProvider = (type: string): Provider | undefined => byType.get(type);

const NO_SCHEMA: Schema = { properties: {}, definitions: {}, attributes: [], createOnly: [], identifier: [] };

export function rulesOf({ type, schema, properties, adjust, unknownDefaults }: Provider): TypeRules {
  return { schema: schema ?? schemaOf(type) ?? NO_SCHEMA, properties, adjust, unknownDefaults };
}
