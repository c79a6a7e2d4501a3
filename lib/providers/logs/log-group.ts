import type { LogGroupClass } from '@aws-sdk/client-cloudwatch-logs';
import { tolerate } from '../../aws/errors.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { tagsOf } from '../../model/tags.ts';
import { EVERYTHING, type Provider } from '../provider.ts';
import { asText } from '../values.ts';
import { arnOf, logsClient, NOT_FOUND, onceReady } from './api.ts';
import { logGroupProperties, withoutFixedRetention } from './log-group-rules.ts';
import { describeGroup, nameIn, readGroup, readGroups } from './log-group-state.ts';
import { isOn, writes } from './log-group-writes.ts';

const ID_FIELDS = ['logGroupName', 'logGroupIdentifier', 'resourceArn', 'resourceIdentifier'];

export const logGroup: Provider = {
  type: 'AWS::Logs::LogGroup',
  properties: logGroupProperties,
  adjust: withoutFixedRetention,
  events: {
    source: 'logs.amazonaws.com',
    calls: {
      CreateLogGroup: EVERYTHING,
      DeleteLogGroup: EVERYTHING,
      PutBearerTokenAuthentication: ['BearerTokenAuthenticationEnabled'],
      PutDataProtectionPolicy: ['DataProtectionPolicy'],
      DeleteDataProtectionPolicy: ['DataProtectionPolicy'],
      PutLogGroupDeletionProtection: ['DeletionProtectionEnabled'],
      PutIndexPolicy: ['FieldIndexPolicies'],
      DeleteIndexPolicy: ['FieldIndexPolicies'],
      AssociateKmsKey: ['KmsKeyId'],
      DisassociateKmsKey: ['KmsKeyId'],
      PutResourcePolicy: ['ResourcePolicyDocument'],
      DeleteResourcePolicy: ['ResourcePolicyDocument'],
      PutRetentionPolicy: ['RetentionInDays'],
      DeleteRetentionPolicy: ['RetentionInDays'],
      TagLogGroup: ['Tags'],
      UntagLogGroup: ['Tags'],
      TagResource: ['Tags'],
      UntagResource: ['Tags'],
    },
    idsIn: (event) =>
      textsAt(event, ...ID_FIELDS.map((field) => `requestParameters.${field}`)).flatMap((id) => nameIn(id) ?? []),
  },
  actions: {
    read: [
      'logs:DescribeIndexPolicies',
      'logs:DescribeLogGroups',
      'logs:DescribeResourcePolicies',
      'logs:GetDataProtectionPolicy',
      'logs:ListTagsForResource',
    ],
    write: [
      'logs:AssociateKmsKey',
      // A data protection policy sets up the delivery of its findings in the caller's name.
      'logs:CreateLogDelivery',
      'logs:CreateLogGroup',
      'logs:DeleteDataProtectionPolicy',
      'logs:DeleteIndexPolicy',
      'logs:DeleteLogGroup',
      'logs:DeleteResourcePolicy',
      'logs:DeleteRetentionPolicy',
      'logs:DisassociateKmsKey',
      'logs:PutBearerTokenAuthentication',
      'logs:PutDataProtectionPolicy',
      'logs:PutIndexPolicy',
      'logs:PutLogGroupDeletionProtection',
      'logs:PutResourcePolicy',
      'logs:PutRetentionPolicy',
      'logs:TagResource',
      'logs:UntagResource',
    ],
  },
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'LogGroupName', maxLength: 512 },
  whenDeleted: { recreate: true, warning: 'its log events are gone' },

  read: readGroup,
  readMany: readGroups,

  find: async (aws, { LogGroupName }) =>
    (await describeGroup(await logsClient(aws), asText(LogGroupName)))?.logGroupName,

  async create(aws, desired) {
    const logGroupName = asText(desired.LogGroupName);
    const tags = tagsOf(desired.Tags);
    const created = (await logsClient(aws)).createLogGroup({
      logGroupName,
      deletionProtectionEnabled: isOn(desired.DeletionProtectionEnabled) || undefined,
      kmsKeyId: asText(desired.KmsKeyId) || undefined,
      logGroupClass: (asText(desired.LogGroupClass) || undefined) as LogGroupClass | undefined,
      tags: Object.keys(tags).length > 0 ? tags : undefined,
    });
    await onceReady(created);
    return logGroupName;
  },

  async update(aws, name, { changed, target, tags }) {
    const logs = await logsClient(aws);
    for (const [property, write] of Object.entries(writes)) {
      if (changed.has(property)) await onceReady(write(logs, name, target[property], aws));
    }
    const resourceArn = arnOf(aws, name);
    if (tags.remove.length > 0) await logs.untagResource({ resourceArn, tagKeys: tags.remove });
    if (Object.keys(tags.set).length > 0) await logs.tagResource({ resourceArn, tags: tags.set });
  },

  // Deletion protection stays on: a group that has it is not deleted.
  async delete(aws, { id: logGroupName }) {
    await onceReady(tolerate(NOT_FOUND, (await logsClient(aws)).deleteLogGroup({ logGroupName })));
  },
};
