import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { type Json, type Properties, valueAt, withValueAt } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { GONE, kmsClient } from '../kms/api.ts';
import { asText } from './values.ts';

/** A KMS key's id, from its id or its ARN. An alias stays as it is. */
export const keyIdIn = (key: Json | undefined): string => asText(key).replace(/^arn:.*:key\//, '');

/** A KMS key's id, or `alias/name`, whether it was given so or as an ARN. */
export const shortKeyName = (key: Json | undefined): string => asText(key).replace(/^arn:([^:]*:){4}(key\/)?/, '');

const isAlias = (key: Json | undefined): boolean => shortKeyName(key).startsWith('alias/');

// Some services take an alias and answer with the ARN of the key behind it. Only KMS can compare the two, so a read
// asks it, and leaves a mark in live state for the diff.

/** The mark for `withAliasResolved`, if the declared key is an alias of another key than the live one. */
export async function checkAlias(aws: Aws, declared: Json | undefined, live: Json | undefined): Promise<Properties> {
  if (!isAlias(declared) || !live || isAlias(live)) return {};
  const found = await tolerate(GONE, (await kmsClient(aws)).describeKey({ KeyId: asText(declared) }));
  return found?.KeyMetadata?.Arn === live ? {} : { AliasNamesAnotherKey: true };
}

/** Spells the live key at `path` as the declared alias, unless a read has found that they differ. */
export function withAliasResolved({ desired, live }: Sides, path: string[]): Sides {
  const [declared, actual] = [valueAt(desired, path), valueAt(live, path)];
  const same = isAlias(declared) && actual && !isAlias(actual) && !live.AliasNamesAnotherKey;
  return { desired, live: same ? withValueAt(live, path, declared) : live };
}
