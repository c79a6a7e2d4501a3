import type { Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import { type Tags, tagList, tagsOf } from '../../model/tags.ts';

/** Ties a resource that has no name to the create that made it. Its value is that create's token. */
export const INTENT_TAG = 'setpoint:intent';

/** The tags for a create call, if there are any. AWS keeps the `aws:` keys for itself. */
export const initialTagList = (desired: Properties, more: Tags = {}): ReturnType<typeof tagList> | undefined =>
  orNone(tagList({ ...tagsOf(desired.Tags), ...more }).filter(({ Key }) => !Key.startsWith('aws:')));

/** The same for a call that takes a map. */
export function initialTags(desired: Properties): Tags | undefined {
  const list = initialTagList(desired);
  return list && tagsOf(list);
}

interface TagCalls {
  set(tags: Tags): Promise<unknown>;
  remove(keys: string[]): Promise<unknown>;
}

/**
 * Makes only the calls that have something to do: given no keys, some services remove every tag. Removing comes first,
 * since tags have a quota, and some services take keys that differ in case for one.
 */
export async function writeTags({ set, remove }: { set: Tags; remove: string[] }, calls: TagCalls): Promise<void> {
  if (remove.length > 0) await calls.remove(remove);
  if (Object.keys(set).length > 0) await calls.set(set);
}
