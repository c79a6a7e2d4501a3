import type { ResourceType, Tag, TagSpecification } from '@aws-sdk/client-ec2';
import { ec2Client } from '../../aws/clients.ts';
import type { Aws } from '../../aws/session.ts';
import type { Properties } from '../../model/json.ts';
import { type Tags, tagList, tagsOf } from '../../model/tags.ts';
import type { Update } from '../../model/update.ts';

export const TAG_ACTIONS = ['ec2:CreateTags', 'ec2:DeleteTags'];

export const liveTags = (tags: Tag[] = []): Properties[] => tags.map(({ Key, Value = '' }) => ({ Key, Value }));

/** The tags for a create call, which refuses an empty list. */
export function tagsAtCreation(
  type: ResourceType,
  desired: Properties,
  more: Tags = {},
): TagSpecification[] | undefined {
  const Tags = tagList({ ...tagsOf(desired.Tags), ...more });
  return Tags.length > 0 ? [{ ResourceType: type, Tags }] : undefined;
}

export async function writeTags(aws: Aws, id: string, { tags: { set, remove } }: Update): Promise<void> {
  const ec2 = await ec2Client(aws);
  if (Object.keys(set).length > 0) await ec2.createTags({ Resources: [id], Tags: tagList(set) });
  // With no keys at all, this call would delete every tag.
  if (remove.length > 0) await ec2.deleteTags({ Resources: [id], Tags: remove.map((Key) => ({ Key })) });
}
