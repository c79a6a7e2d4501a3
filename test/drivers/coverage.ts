import { schemaOf } from '../../lib/catalog/schemas.ts';
import { rulesOf } from '../../lib/drivers/index.ts';
import type { Provider } from '../../lib/drivers/shared/provider.ts';
import type { Contract } from './contract.ts';
import { isWatchedUndeclared } from './undeclared.ts';

// Holds a contract to its type's schema, so that no setting is left out in silence.

/** The top-level properties that AWS changes in place and gives back, whether or not the provider reads them. */
export function mutableSettings(provider: Provider): string[] {
  const { schema, properties } = rulesOf(provider);
  const { readOnly = [], writeOnly = [] } = provider.schema ? {} : (schemaOf(provider.type) ?? {});
  return [...new Set([...Object.keys(schema.properties), ...Object.keys(properties)])].filter((name) => {
    const rule = properties[name] ?? { writeOnly: [...readOnly, ...writeOnly].includes(name) };
    return !name.includes('.') && !rule.writeOnly && (rule.createOnly ?? schema.createOnly.includes(name)) !== true;
  });
}

/** What is wrong with a contract's list of changes and reasons, one line for each property. */
export function gapsIn(provider: Provider, contract: Contract, settings = mutableSettings(provider)): string[] {
  const { examples, unchangeable = {}, unwatched = {}, alwaysDeclared = {} } = contract;
  const { properties, tags } = rulesOf(provider).schema;
  const changes = examples.flatMap((example) => example.changes);

  function gapAt(name: string): string | undefined {
    const tried = changes.filter(({ differs, sets = [] }) => [differs, sets].flat().includes(name));
    const hasReason = Boolean(unchangeable[name] ?? unwatched[name]);
    if (!settings.includes(name)) return 'has a reason, but is not a mutable setting';
    if (tried.length === 0) return hasReason ? undefined : 'has neither a hand change nor a reason';
    if (hasReason) return 'has a hand change, so its reason is out of date';
    // No template can leave out what is required, and undeclared tags are anyone's.
    if (name === tags || properties[name]?.required || alwaysDeclared[name]) return undefined;
    const shownAs = tried.flatMap(({ differs, sets }) => (sets?.includes(name) ? differs : name));
    return shownAs.every((shown) => isWatchedUndeclared(provider, shown)) ? undefined : 'is not watched if undeclared';
  }

  const names = new Set([...settings, ...Object.keys({ ...unchangeable, ...unwatched, ...alwaysDeclared })]);
  return [...names].flatMap((name) => (gapAt(name) ? `${name} ${gapAt(name)}` : []));
}
