import { messageOf } from '../model/errors.ts';
import { type Properties, sortedSet, stableText } from '../model/json.ts';
import type { Declared } from '../model/records.ts';
import { pathsWhere, type TypeRules } from '../model/rules.ts';
import { Concealer } from '../model/secrets.ts';
import type { Vault } from '../store/vault.ts';

// Desired properties on their way into the ledger, which holds no secret, and back out.

/** Those that the bundle builds from secrets, and those that are secret in every resource of the type. */
export const secretProperties = (rules: TypeRules, fromBundle: readonly string[]): string[] =>
  sortedSet([...fromBundle, ...pathsWhere(rules, (rule) => rule.secret).flat()]);

export async function concealerFor(vault: Vault, secret: readonly string[]): Promise<Concealer> {
  return new Concealer(secret, secret.length > 0 ? await vault.digestKey() : undefined);
}

/** Returns `current` itself when nothing has changed. */
export async function declare(
  vault: Vault,
  desired: Properties,
  secret: string[],
  current: Declared | undefined,
): Promise<Declared> {
  const properties = (await concealerFor(vault, secret)).properties(desired);
  if (current && stableText([properties, secret]) === stableText([current.properties, current.secret])) return current;
  const values = Object.entries(desired).filter(([name]) => secret.includes(name));
  return { properties, secret, ...(values.length > 0 && { sealed: await vault.seal(Object.fromEntries(values)) }) };
}

export async function desiredOf(vault: Vault, { properties, sealed }: Declared): Promise<Properties> {
  return sealed ? { ...properties, ...(await vault.unseal(sealed)) } : properties;
}

/** An error that is fit for a log or a report. One that nobody expected can quote a declared secret. */
export async function withoutSecrets(vault: Vault, declared: Declared, error: unknown): Promise<unknown> {
  const message = new Concealer(declared.secret, undefined).message(messageOf(error), await desiredOf(vault, declared));
  return message === messageOf(error) ? error : new Error(message);
}
