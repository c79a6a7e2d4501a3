import type { Change } from '../model/change.ts';
import { describeValue, printable } from '../model/describe.ts';

export const nameOfPath = (path: string[]): string => printable(path.join('.'));

/** A change, as what a person would do to the source. */
export function describeEdit({ path, actual, missing = [], extra = [] }: Change): string {
  const name = nameOfPath(path);
  if (actual === undefined) return `Remove ${name}.`;
  const sentences = [
    ...extra.map((member) => `Add ${describeValue(member)} to ${name}.`),
    ...missing.map((member) => `Remove ${describeValue(member)} from ${name}.`),
  ];
  return sentences.join(' ') || `Set ${name} to ${describeValue(actual)}.`;
}
