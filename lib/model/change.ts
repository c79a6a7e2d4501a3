import type { Json } from './json.ts';

/** One difference between a resource's desired and live properties. */
export interface Change {
  /** From the top-level property down to the value that differs. It stops at a list. */
  path: string[];
  /** Left out where the value should not be there at all. */
  desired?: Json;
  actual?: Json;
  /** In a set or a policy: the declared members that live state lacks. */
  missing?: Json[];
  /** In a set or a policy: the live members that nothing declares. */
  extra?: Json[];
  /** Nothing declares it. `desired` is its baseline. */
  undeclared?: true;
  /** Only a new resource can have the desired value. */
  replaces?: true;
  /** Why making this change loses data or cannot be undone. */
  harm?: string;
  /** One of its `extra` members is a sibling's, whose value is not known. So none of them is ever removed. */
  perhapsDeclared?: true;
  /** Where it is shown to people: who made it, latest first. Left out if nobody is known. */
  actors?: string[];
}

export const changeAt = (path: string[], desired: Json | undefined, actual: Json | undefined): Change => ({
  path,
  ...(desired !== undefined && { desired }),
  ...(actual !== undefined && { actual }),
});

export const propertyOf = (change: Change): string => change.path[0] ?? '';
