import { XMLParser } from 'fast-xml-parser';
import { headerOf, partsOf } from '../protocol/http.ts';
import type { Fields } from '../protocol/models.ts';
import type { ApiRequest } from '../protocol/request.ts';
import { type Dialect, usual } from './dialect.ts';

const EVENT_NAMES: Record<string, string> = {
  DeletePublicAccessBlock: 'DeleteBucketPublicAccessBlock',
  PutBucketAccelerateConfiguration: 'PutAccelerateConfiguration',
  PutBucketLifecycleConfiguration: 'PutBucketLifecycle',
  PutBucketNotificationConfiguration: 'PutBucketNotification',
  PutObjectLockConfiguration: 'PutBucketObjectLockConfiguration',
  PutPublicAccessBlock: 'PutBucketPublicAccessBlock',
};

const xml = new XMLParser({ ignoreDeclaration: true, ignoreAttributes: false, attributeNamePrefix: '' });

const isAccountLevel = ({ operation }: ApiRequest): boolean => !operation?.http.requestUri.startsWith('/{Bucket}');

/** S3 logs the HTTP request more than the API call: the query's keys, and the XML body as it stands. */
export const s3: Partial<Dialect> = {
  eventName: (request) =>
    isAccountLevel(request)
      ? request.name.replace(/PublicAccessBlock$/, 'Account$&')
      : (EVENT_NAMES[request.name] ?? request.name),
  parameters: (request) => {
    const { http, fields } = request;
    const query = [...partsOf(http).query].filter(([key]) => !/^x-(id|amz-)/i.test(key));
    return {
      ...(isAccountLevel(request) ? usual.parameters(request) : { bucketName: fields?.Bucket }),
      Host: headerOf(http, 'host'),
      ...Object.fromEntries(query),
      ...(http.headers['x-amz-acl'] && { 'x-amz-acl': http.headers['x-amz-acl'] }),
      ...bodyOf(request),
    };
  },
  response: () => ({}),
  resources: ({ requestParameters, recipientAccountId: accountId }) => {
    const { bucketName, resourceArn } = requestParameters ?? {};
    const ARN = bucketName ? `arn:aws:s3:::${bucketName}` : resourceArn;
    return typeof ARN === 'string' ? [{ accountId, type: 'AWS::S3::Bucket', ARN }] : undefined;
  },
};

const bodyOf = ({ name, http }: ApiRequest): Fields =>
  name === 'PutBucketPolicy' ? { bucketPolicy: JSON.parse(http.body.toString()) } : xml.parse(http.body);
