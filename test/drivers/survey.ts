import { randomInt } from 'node:crypto';
import type { Aws } from '../../lib/aws/session.ts';
import { baseline } from '../../lib/compliance/baseline/index.ts';
import { readsOf } from '../../lib/compliance/shared/rule.ts';
import { inventoryKinds, type Kind, kindOf, packKinds } from '../../lib/drivers/inventory.ts';
import { examine } from '../../lib/engine/audit/examine.ts';
import { awsAs } from '../support/aws.ts';

/** An access key of 12 digits is the root user of an account that no other test touches. */
export function newAccount(): Aws {
  const account = String(randomInt(100_000_000_000, 999_999_999_999));
  return awsAs(account, { account });
}

export const ALL_KINDS = [...inventoryKinds, ...packKinds];

/** Lists what an account holds, and puts it to the pack. */
export async function survey(aws: Aws, { kinds = ALL_KINDS, whole = false, now = Date.now() } = {}) {
  const surveyed = kinds.map(async ({ type, isSetting, list }) => {
    const listed = await list(aws);
    const examinations = await examine(aws, type, listed, {
      facts: true,
      only: whole ? undefined : readsOf(baseline, type),
    });
    return listed.map(({ id, isDefault }, index) => {
      const found = examinations[index];
      if (found?.kind !== 'present') throw new Error(`${type} ${id} was listed, but is ${JSON.stringify(found)}`);
      const rules = baseline.filter((rule) => rule.covers(type));
      const those = (kind: string) =>
        rules.filter((rule) => rule.judge(found.item, { ...aws, now }).kind === kind).map((rule) => rule.id);
      const isUnmanaged = !isDefault && !isSetting;
      return { type, id, isUnmanaged, failing: those('fail'), unknown: those('unknown'), item: found.item };
    });
  });
  return (await Promise.all(surveyed)).flat();
}

export const only = (...types: string[]) => ({ kinds: types.map((type) => kindOf(type) as Kind) });
