import { refsOfArn } from '../catalog/arns.ts';
import type { ControlPlane } from '../control-plane/client.ts';
import { firstClassProviders } from '../drivers/index.ts';
import { type Match, matchesOf } from '../drivers/matching.ts';
import { physicalOf } from '../engine/resource/physical-index.ts';
import { addressOf, NAME_PATTERN, OWN_STACK, type ResourceRef, type Scope, scopesOf } from '../model/address.ts';
import type { StackRecord } from '../model/records.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { unlessDamaged } from '../store/damaged-item.ts';
import type { ListedResource } from '../store/ledger.ts';

// Reads the records that a text can mean. It uses only the reads that a viewer may make, and never scans the table.

type Ledger = ControlPlane['ledger'];

/** DynamoDB refuses a sort key of more than 1,024 bytes. */
export const fitsInKey = (text: string): boolean => text !== '' && Buffer.byteLength(text) <= 1000;

/** The stack and the logical id, if the text has the form of an address. So do many a secret's name and CDK path. */
export function asAddress(text: string): { stack: string; logicalId: string } | undefined {
  const [bundle = '', environment = '', logicalId = '', ...more] = text.split('/');
  const isOne = NAME_PATTERN.test(bundle) && NAME_PATTERN.test(environment) && fitsInKey(logicalId);
  return isOne && more.length === 0 ? { stack: `${bundle}/${environment}`, logicalId } : undefined;
}

function refsOfName(name: string, { partition, region, account }: Scope): ResourceRef[] {
  const named = firstClassProviders.filter((provider) => provider.name).map(({ type }) => ({ type, id: name }));
  return [...named, ...refsOfArn(`arn:${partition}:sns:${region}:${account}:${name}`)];
}

/**
 * What the index of physical ids has under an ARN or a name, in two reads however large the ledger is. It knows no logical
 * id or origin, so it cannot show that a name is unambiguous.
 */
export async function indexedMatches(ledger: Ledger, stacks: StackRecord[], text: string): Promise<Match[]> {
  if (!fitsInKey(text)) return [];
  const physicals = scopesOf(stacks).flatMap((scope) =>
    (text.startsWith('arn:') ? refsOfArn(text) : refsOfName(text, scope)).map((ref) => physicalOf(scope, ref)),
  );
  const owners = (await ledger.owners(physicals).catch(unlessDamaged)) ?? [];
  const keys = new Map(owners.flatMap((owner) => (owner ? [[addressOf(owner.stack, owner.logicalId), owner]] : [])));
  const records = (await ledger.resourcesAt([...keys.values()]).catch(unlessDamaged)) ?? [];
  return matchesOf(
    text,
    records.filter((record) => record !== undefined),
  );
}

export interface Search {
  matches: Match<ListedResource>[];
  /** The users' records that were read, for suggestions. Damaged ones are among them. */
  records: ListedResource[];
}

const isUsers = ({ stack }: ResourceRecord): boolean => stack !== OWN_STACK;

/** A name takes a query of each stack, as `status` does. Setpoint's own stack counts only where no other has a match. */
export async function search(ledger: Ledger, stacks: StackRecord[], text: string): Promise<Search> {
  const indexed = text.startsWith('arn:') ? await indexedMatches(ledger, stacks, text) : [];
  if (indexed.length > 0) return { matches: indexed, records: [] };
  const all = (await Promise.all(stacks.map((stack) => ledger.listResources(stack)))).flat();
  const [records, own] = [all.filter(isUsers), all.filter((record) => !isUsers(record))];
  const matches = matchesOf(text, records);
  return { matches: matches.length > 0 ? matches : matchesOf(text, own), records };
}
