import type { Json } from '../../model/json.ts';

/** Keys of mappings, and positions in lists. */
export type Path = (string | number)[];

/** The smallest edit of a document. An `insert`'s path ends in the position that the new member takes. */
export type Step = { kind: 'set' | 'insert'; path: Path; value: Json } | { kind: 'remove'; path: Path };
