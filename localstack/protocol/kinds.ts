import type { ApiRequest } from './request.ts';

const READ =
  /^(Batch|Transact)?(Get|List|Describe|Head|Lookup|Query|Scan|Search|Filter|Select|Receive|Check|Test|Validate|Simulate|Estimate|AssumeRole|Decrypt|Encrypt|ReEncrypt|GenerateDataKey|GenerateRandom|GenerateMac|Sign$|Verify$|Unknown$)/;

/** Calls on what a resource holds, not on the resource. A trail leaves them out unless it is told otherwise. */
const DATA: Record<string, RegExp> = {
  dynamodb: /Items?$|^(Query|Scan|GetRecords)$|^(Batch)?Execute/,
  ecr: /Layer/,
  events: /^PutEvents$/,
  kinesis: /Records?$/,
  lambda: /^Invoke/,
  logs: /LogEvents$/,
  monitoring: /MetricData$/,
  s3: /^(?!.*ObjectLockConfiguration).*(Object|Upload|Parts)/,
  sns: /^Publish/,
  sqs: /Message(Visibility)?(Batch)?$/,
  states: /^SendTask|^GetActivityTask$/,
};

export const isWrite = ({ name, operation }: ApiRequest): boolean => !operation?.readonly && !READ.test(name);

export const isData = ({ service, name }: ApiRequest): boolean => DATA[service]?.test(name) ?? false;
