import type { Block } from '../../catalog/terraform.ts';
import { asList, type Json } from '../../model/json.ts';
import { type Difference, documentIn, isBlocks, meaningOf } from './attributes.ts';
import { printInline } from './print.ts';

// An edit that is left to a person, in Terraform's words.

/** A nested block is shown without the brackets of a list. */
const shown = (value: Json): string =>
  isBlocks(value) ? value.map((it) => printInline(it)).join(', ') : printInline(value);

const beyond = (members: Json[], others: Json[]): Json[] =>
  members.filter((member) => !others.some((other) => meaningOf(other) === meaningOf(member)));

function sentencesFor({ path, before, after }: Difference, address: string): string[] {
  const name = `${path.join('.')} of ${address}`;
  if (after === undefined) return [`Remove ${name}.`];
  const [added, removed] = [beyond(asList(after), asList(before)), beyond(asList(before), asList(after))];
  if (!Array.isArray(before) || documentIn(after) || added.length + removed.length === 0)
    return [`Set ${name} to ${shown(after)}.`];
  return [
    ...added.map((member) => `Add ${shown(member)} to ${name}.`),
    ...removed.map((member) => `Remove ${shown(member)} from ${name}.`),
  ];
}

export const adviceToEdit = (differences: Difference[], address: string): string[] =>
  differences.flatMap((difference) => sentencesFor(difference, address));

export const adviceToAdd = (type: string, attributes: Block, host: string): string =>
  `Add an ${type} for ${host}, with ${printInline(attributes)}.`;
