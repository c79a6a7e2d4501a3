import { NAME_RULE } from '../bundle/shared/fields.ts';
import { NAME_PATTERN } from '../model/address.ts';
import { UserError } from '../model/errors.ts';

/** For the commands that take a stack's name from their options, with no bundle to check it. */
export function requireStackName(name: string, env: string): void {
  const bad = [name, env].find((text) => !NAME_PATTERN.test(text));
  if (bad !== undefined) throw new UserError(`"${bad}" cannot name a stack or an environment: use ${NAME_RULE}.`);
}
