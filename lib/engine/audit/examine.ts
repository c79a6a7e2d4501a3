import pLimit from 'p-limit';
import type { Aws } from '../../aws/session.ts';
import { configurationItemOf } from '../../drivers/configuration-item.ts';
import { firstClassProvider, providerOf } from '../../drivers/index.ts';
import { isInventoried, kindOf } from '../../drivers/inventory.ts';
import type { Fact } from '../../drivers/shared/kind.ts';
import type { ConfigurationItem } from '../../model/compliance.ts';
import { messageOf } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import { observeMany, unknownBecause } from '../resource/observe.ts';

export type Examination =
  { kind: 'present'; item: ConfigurationItem } | { kind: 'absent' } | { kind: 'unknown'; reason: string };

interface Depth {
  /** Whether to add what no property says. */
  facts: boolean;
  /** The properties that the rules look at, if that is known. Others may then be left unread, which saves calls. */
  only?: readonly string[];
}

const FACTS_AT_ONCE = 5;

async function readLive(aws: Aws, type: string, ids: string[], only?: readonly string[]): Promise<Observation[]> {
  if (ids.length === 0) return [];
  const provider = isInventoried(type) ? firstClassProvider(type) : providerOf(type);
  if (provider) {
    const subjects = ids.map((id) => ({ id, desired: {}, whole: only ?? true }));
    return observeMany(provider, aws, subjects);
  }
  const kind = kindOf(type);
  if (!kind) throw new Error(`${type} is not a type that the inventory reads`);
  const listed = new Map((await kind.list(aws)).map(({ id, live }) => [id, live]));
  return ids.map((id) => listed.get(id)).map((live) => (live ? { kind: 'present', live } : { kind: 'absent' }));
}

async function addFact(aws: Aws, items: ConfigurationItem[], name: string, fact: Fact): Promise<void> {
  const prepared = fact(aws, items);
  await pLimit(FACTS_AT_ONCE).map(items, async (item) => {
    try {
      const value = await (await prepared)(item);
      if (value !== undefined) item.facts = { ...item.facts, [name]: value };
    } catch (error) {
      item.unknown = { ...item.unknown, [name]: messageOf(error) };
    }
  });
}

function examinationOf(type: string, id: string, observation: Observation): Examination {
  if (observation.kind === 'unknown') return { kind: 'unknown', reason: observation.reason };
  if (observation.kind === 'absent') return observation;
  return { kind: 'present', item: configurationItemOf(type, id, observation.live, 'live') };
}

/** Resources of one type as rules see them, in order. Only those without `live` are read. It never throws. */
export async function examine(
  aws: Aws,
  type: string,
  resources: { id: string; live?: Properties }[],
  { facts, only }: Depth,
): Promise<Examination[]> {
  const ids = resources.filter(({ live }) => !live).map(({ id }) => id);
  const observations = await readLive(aws, type, ids, only).catch((error) => ids.map(() => unknownBecause(error)));
  const read = new Map(ids.map((id, index) => [id, observations[index]]));
  const examinations = resources.map(({ id, live }) =>
    examinationOf(type, id, live ? { kind: 'present', live } : (read.get(id) ?? unknownBecause('it was not read'))),
  );
  const items = examinations.flatMap((examination) => (examination.kind === 'present' ? examination.item : []));
  if (facts && items.length > 0) {
    await Promise.all(Object.entries(kindOf(type)?.facts ?? {}).map(([name, fact]) => addFact(aws, items, name, fact)));
  }
  return examinations;
}
