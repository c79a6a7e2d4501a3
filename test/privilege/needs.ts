// biome-ignore-all lint/suspicious/noExplicitAny: a call's input is whatever its API takes

import type { Exchange } from '../../localstack/calls/calls.ts';
import { isWrite } from '../../localstack/protocol/kinds.ts';
import { inputOf } from '../../localstack/protocol/request.ts';
import type { Request } from '../cdk/iam.ts';
import { actionOf, alsoNeeded, prefixOf } from './actions.ts';
import { arnIn, type Place, resourcesOf } from './resources.ts';

/** One question that IAM would be asked. */
export interface Need extends Request {
  /** The resource is the KMS key of this table or bucket, if it has one. */
  keyOf?: string;
}

interface Call extends Place {
  prefix: string;
  action: string;
  /** Its parameters and its headers. */
  input: any;
  status: number;
}

/** The headers that a bucket's policy can test. */
const CONDITION_HEADERS = [
  'x-amz-server-side-encryption',
  'x-amz-server-side-encryption-aws-kms-key-id',
  'if-none-match',
];

const ROLE_ARN = /^arn:aws:iam::\d{12}:role\//;

/** A role that a call hands to a service, under any parameter whose name speaks of one. */
const rolesIn = (value: any, name = ''): string[] => {
  if (typeof value === 'string') return /role|AttributeValue/i.test(name) && ROLE_ARN.test(value) ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([key, member]) => rolesIn(member, key));
};

/** Turns calls into what IAM would ask of them. It must see everyone's, since some of that depends on earlier ones. */
export class Needs {
  /** By ARN without the path, which most calls leave out. */
  private readonly roles = new Map<string, { arn: string; boundary?: string }>();
  private readonly objectsWithoutKey = new Set<string>();

  of({ request, caller, status }: Exchange): Need[] {
    const prefix = prefixOf(request.service);
    const { region } = request;
    // An object's body is its content, not parameters.
    const input = { ...request.http.headers, ...(request.fields?.Key ? request.fields : inputOf(request)) };
    const name = request.http.url.startsWith('/v20180820/')
      ? request.name.replace(/(?=PublicAccessBlock)/, 'Account')
      : request.name;
    // API Gateway's actions are its HTTP verbs.
    const action = actionOf(`${prefix}:${prefix === 'apigateway' ? request.http.method : name}`);
    const call = { prefix, action, input, status, region, account: caller.accountId };
    if (call.action === 'sts:GetCallerIdentity') return [];

    const own = this.ofService(call);
    const also = alsoNeeded(call.action, input).flatMap((action) => own.map((need) => ({ ...need, action })));
    const passed = isWrite(request) && prefix !== 'iam' ? rolesIn(input) : [];
    const passing = passed.map((resource) => ({ action: 'iam:PassRole', resource, context: {} }));
    const listed = action === 's3:ListBucket' && new URLSearchParams(request.http.url.split('?')[1]).get('prefix');
    const always = {
      'aws:RequestedRegion': region,
      'aws:userid': caller.principalId,
      ...(listed && { 's3:prefix': listed }),
    };
    return [...own, ...also, ...passing].map((need) => ({ ...need, context: { ...always, ...need.context } }));
  }

  private ofService(call: Call): Need[] {
    const { prefix, action, input } = call;
    const plain = (context = {}) => resourcesOf(prefix, input, call).map((resource) => ({ action, resource, context }));
    if (prefix === 'dynamodb' && /Items?$|Query$|Scan$/.test(action)) return onItems(call);
    if (prefix === 's3' && input.Key) return this.onObject(call);
    if (prefix === 'iam' && input.RoleName) return this.onRole(call);
    if (prefix === 'lambda') return [...onFunction(call), ...this.forCode(call)];
    if (action === 'events:PutEvents')
      return plain({ 'events:source': input.Entries.map(({ Source }: any) => Source) });
    if (action === 'sts:AssumeRole') {
      const account = input.RoleArn.split(':')[4];
      return plain({ 'sts:RoleSessionName': input.RoleSessionName, 'aws:ResourceAccount': account });
    }
    return plain();
  }

  private onObject(call: Call, context = {}): Need[] {
    const { action, input, status } = call;
    const bucket = `arn:aws:s3:::${input.Bucket}`;
    const resource = `${bucket}/${input.Key}`;
    if (action === 's3:PutObject' && status < 300) {
      const isWithout = input['x-amz-server-side-encryption'] === 'AES256';
      this.objectsWithoutKey[isWithout ? 'add' : 'delete'](resource);
    }
    const headers = CONDITION_HEADERS.filter((name) => input[name]).map((name) => [`s3:${name}`, input[name]]);
    const onObject = { ...context, ...Object.fromEntries(headers) };
    const needs: Need[] = [{ action: input.VersionId ? `${action}Version` : action, resource, context: onObject }];
    // To a caller who may not list the bucket, S3 says "denied" where the emulator says "not found".
    if (status === 404 && action === 's3:GetObject') {
      needs.push({ action: input.VersionId ? 's3:ListBucketVersions' : 's3:ListBucket', resource: bucket, context });
    } else if (status < 300 && /(Get|Put)Object$/.test(action) && !this.objectsWithoutKey.has(resource)) {
      const use = usingKey(action === 's3:PutObject' ? 'kms:GenerateDataKey' : 'kms:Decrypt', bucket, call);
      needs.push({ ...use, context: { ...use.context, 'kms:EncryptionContext:aws:s3:arn': resource } });
    }
    return needs;
  }

  /** Lambda fetches code from S3 in its caller's name. */
  private forCode(call: Call): Need[] {
    const { S3Bucket: Bucket, S3Key: Key, S3ObjectVersion: VersionId } = call.input.Code ?? call.input;
    const fetch = { ...call, prefix: 's3', action: 's3:GetObject', input: { Bucket, Key, VersionId }, status: 200 };
    return Bucket ? this.onObject(fetch, { 'aws:ViaAWSService': 'true' }) : [];
  }

  private onRole(call: Call): Need[] {
    const { action, input, status } = call;
    const id = arnIn(call, 'iam', `role/${input.RoleName}`);
    const known = action === 'iam:CreateRole' ? undefined : this.roles.get(id);
    const arn = known?.arn ?? arnIn(call, 'iam', `role${input.Path ?? '/'}${input.RoleName}`);
    const boundary = input.PermissionsBoundary ?? known?.boundary;
    const isRemoved = /^iam:DeleteRole(PermissionsBoundary)?$/.test(action);
    if (status < 300) this.roles.set(id, { arn, boundary: isRemoved ? undefined : boundary });

    if (!input.InstanceProfileName) {
      return [{ action, resource: arn, context: boundary ? { 'iam:PermissionsBoundary': boundary } : {} }];
    }
    const profile = { action, resource: resourcesOf('iam', input, call)[0] as string, context: {} };
    return action.startsWith('iam:Add') ? [profile, { action: 'iam:PassRole', resource: arn, context: {} }] : [profile];
  }
}

const usingKey = (action: string, keyOf: string, { prefix, region }: Call): Need => ({
  action,
  resource: '*',
  keyOf,
  context: { 'kms:ViaService': `${prefix}.${region}.amazonaws.com` },
});

function onFunction(call: Call): Need[] {
  const { action, input } = call;
  const isMapping = action.endsWith('EventSourceMapping') && input.FunctionName;
  const context = isMapping ? { 'lambda:FunctionArn': resourcesOf('lambda', { ...input, UUID: '' }, call) } : {};
  return resourcesOf('lambda', input, call).map((resource) => ({ action, resource, context }));
}

const IN_TRANSACTION: Record<string, string> = {
  Put: 'PutItem',
  Update: 'UpdateItem',
  Delete: 'DeleteItem',
  Get: 'GetItem',
  ConditionCheck: 'ConditionCheckItem',
};

/** A transaction is no action of its own: each of its parts is asked about. */
function onItems(call: Call): Need[] {
  const { action, input } = call;
  const inTransaction = input.TransactItems?.flatMap(Object.entries).map(([kind, part]: any) => ({
    ...part,
    action: `dynamodb:${IN_TRANSACTION[kind]}`,
  }));
  const inBatch = Object.entries<any>(input.RequestItems ?? {}).flatMap(([TableName, requests]) =>
    (requests.Keys ?? requests).map((Key: any) => ({ TableName, Key, action })),
  );
  const parts: any[] = inTransaction ?? (input.RequestItems ? inBatch : [{ ...input, action }]);
  return parts.flatMap((part) => {
    const resource = arnIn(call, 'dynamodb', `table/${part.TableName}`);
    const queried = /\bpk = (:\w+)/.exec(part.KeyConditionExpression ?? '')?.[1] ?? '';
    const pk = (part.Key ?? part.Item)?.pk ?? part.Key?.LockID ?? part.ExpressionAttributeValues?.[queried];
    // `ForAllValues` holds for no values, so a key that is not found here must not be left out.
    const context = { 'dynamodb:LeadingKeys': [pk?.S ?? '(any)'] };
    return [{ action: part.action, resource, context }, usingKey('kms:Decrypt', resource, call)];
  });
}
