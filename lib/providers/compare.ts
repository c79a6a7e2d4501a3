import { type Diff, type DiffOptions, diff } from '../model/diff.ts';
import { UserError } from '../model/errors.ts';
import type { Properties } from '../model/json.ts';
import { nativeProvider, rulesOf } from './index.ts';
import type { Provider } from './provider.ts';

/** How a resource's live properties differ in meaning from its desired ones. Pure. */
export function compare(type: string | Provider, desired: Properties, live: Properties, options?: DiffOptions): Diff {
  const provider = typeof type === 'string' ? nativeProvider(type) : type;
  if (!provider) throw new UserError(`${type} is not a supported resource type`);
  return diff(rulesOf(provider), { desired, live }, options);
}
