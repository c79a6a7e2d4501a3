import type { Block, Collection, Expression, Span } from '../../hcl/syntax.ts';
import type { Json } from '../../model/json.ts';

/** One change to the source, before it is laid out as text. */
export type Step =
  | { kind: 'replace'; at: Expression; value: Json }
  /** An attribute or a block, or with `of` a member of that collection. */
  | { kind: 'remove'; at: Span; of?: Collection }
  /** An attribute of a block, or a member of a collection. It goes last, unless it must stand `before` another. */
  | { kind: 'add'; at: Block | Collection; name?: string; value: Json; before?: Span }
  | { kind: 'add-block'; at: Block; name: string; value: Json; before?: Span }
  /** A block of the file's own, after the one `at`. */
  | { kind: 'append'; at: Block; lines: string[] };

/** Says why no edit is certain. */
export class Unsure extends Error {
  constructor(
    reason: string,
    readonly at?: Span,
  ) {
    super(reason);
  }
}

export function unsure(reason: string, at?: Span): never {
  throw new Unsure(reason, at);
}
