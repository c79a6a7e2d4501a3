import { rulesOf } from '../catalog/rules/index.ts';
import { schemaOf } from '../catalog/schemas.ts';
import { serviceOf } from '../catalog/services.ts';
import { UserError } from '../model/errors.ts';
import { NO_SCHEMA, type TypeRules } from '../model/rules.ts';
import { cloudControlProvider } from './cloud-control/provider.ts';
import { found } from './first-class.generated.ts';
import { hostTypeOf, partProvider } from './part.ts';
import type { ReadOnlyProvider } from './shared/provider.ts';

export { rulesOf };

/** The types that have a table of SDK calls, and tests that heal them. Cloud Control drives the rest. */
export const firstClassProviders: readonly ReadOnlyProvider[] = found;

const firstClass = new Map(firstClassProviders.map((provider) => [provider.type, provider]));
const providers = new Map<string, ReadOnlyProvider | undefined>(firstClass);

export const firstClassProvider = (type: string): ReadOnlyProvider | undefined => firstClass.get(type);

/** All that is known of a type. It makes no call. Undefined for a type that Setpoint cannot read. */
export function providerOf(type: string): ReadOnlyProvider | undefined {
  if (providers.has(type)) return providers.get(type);
  const host = found.find((provider) => provider.terraform && provider.type === hostTypeOf(type));
  if (host) providers.set(type, partProvider(host));
  const published = schemaOf(type);
  if (published)
    providers.set(type, published.verbs.includes('read') ? cloudControlProvider(type, published) : undefined);
  return providers.get(type);
}

/** Some types can be guarded, but not created or deleted. */
export const can = (provider: ReadOnlyProvider, verb: 'create' | 'delete'): boolean => verb in provider;

/** How a claim on a host of this type is matched. */
export function rulesOfHost(type: string): TypeRules {
  const provider = providerOf(type);
  return provider ? rulesOf(provider) : { schema: NO_SCHEMA, properties: {} };
}

const readOnlyTwins = new WeakMap<ReadOnlyProvider, ReadOnlyProvider>();

/** A type as an install has it, which says why it may not write, if so. Throws for one that Setpoint cannot read. */
export function installedProvider(type: string, genericWrites: readonly string[]): ReadOnlyProvider {
  const provider = providerOf(type);
  if (!provider) {
    const why = schemaOf(type) ? 'Cloud Control cannot read it' : 'AWS publishes no schema under that name';
    throw new UserError(`${type} is not a supported resource type: ${why}`);
  }
  const service = serviceOf(type);
  if (
    firstClass.has(hostTypeOf(type) ?? type) ||
    genericWrites.some((name) => name.toLowerCase() === service.toLowerCase())
  )
    return provider;
  const unwritable = `Setpoint only reports on ${type}: to let it write, add '${service}' to the genericWrites prop of the Setpoint construct`;
  const twin = readOnlyTwins.get(provider) ?? { ...provider, unwritable };
  readOnlyTwins.set(provider, twin);
  return twin;
}
