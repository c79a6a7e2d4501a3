import { addressOf } from '../model/address.ts';
import { printable } from '../model/describe.ts';
import { UserError } from '../model/errors.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { columns, indent } from './output.ts';

const MOST_SHOWN = 20;

/** One thing that a name can mean. `address` is what to give in its place. */
export interface Candidate {
  address: string;
  type: string;
  id: string | null;
}

export const candidateOf = ({ stack, logicalId, type, id }: ResourceRecord): Candidate => ({
  address: addressOf(stack, logicalId),
  type,
  id: id ?? null,
});

/** A name that does not lead to one resource. With `--json`, the candidates are the document's `errors`. */
export class Unresolved extends UserError {
  constructor(
    readonly kind: 'ambiguous' | 'unknown',
    sentence: string,
    readonly errors: Candidate[] = [],
  ) {
    const rows = errors.slice(0, MOST_SHOWN).map(({ address, type, id }) => [address, type, id ?? '-'].map(printable));
    const rest = errors.length > MOST_SHOWN ? [`and ${errors.length - MOST_SHOWN} more`] : [];
    super([printable(sentence), ...indent([...columns(rows), ...rest])].join('\n'));
  }
}
