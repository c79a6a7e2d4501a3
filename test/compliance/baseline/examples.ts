import type { Properties } from '../../../lib/model/json.ts';
import { cases } from './cases.ts';
import { lookAlikes } from './look-alikes.ts';

/** A resource's properties, with its facts beside them. It is of its control's first type unless it says otherwise. */
export type Resource = Properties & { type?: string; facts?: Properties };

export interface Examples {
  pass: Resource[];
  /** Each with a part of the message that it must get. */
  fail: [string, Resource][];
  /** Look-alikes, which a careless check would flag, each with why it must pass or be skipped. */
  alike: [string, Resource][];
  skip?: Resource[];
  /** Templates that cannot tell. */
  unknown?: Resource[];
}

const byService = import.meta.glob<Record<string, Examples>>('./examples/*.ts', { eager: true, import: 'examples' });

const withLookAlikes = Object.entries(cases).map(([id, given]) => [id, { alike: lookAlikes[id] ?? [], ...given }]);

/** By control. Every file in `examples/` adds its own. */
export const examples: Record<string, Examples> = Object.assign(
  Object.fromEntries(withLookAlikes),
  ...Object.values(byService),
);
