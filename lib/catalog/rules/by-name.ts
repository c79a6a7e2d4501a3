import { own } from '../../model/json.ts';
import type { PropertyRule, TypeRules } from '../../model/rules.ts';
import type { Fields, Schema, Shape } from '../../model/schema.ts';
import { pairNames } from '../../model/tags.ts';
import { servicePolicyHarm } from '../added-by-aws.ts';

// What can be told about a type from its properties' names and shapes alone.

/** By how a name ends: `SecretArn` and `TokenValidity` only speak of a secret. */
export const namesSecret = (name: string): boolean =>
  /(password|passphrase|secret|token|(private|api|access|auth|shared)key|activationcode|credentials)(s|string|value|data|key|accesskey)?$/i.test(
    name,
  );

const innermost = (shape: Shape): Shape => ('of' in shape ? innermost(shape.of) : shape);

/** The members of an object, or of the objects in a list or a map. */
export function fieldsIn(schema: Schema, shape: Shape | undefined): Fields | undefined {
  const inner = shape && innermost(shape);
  return inner?.kind === 'object' ? own(schema.definitions, inner.definition) : undefined;
}

const isFreeText = (shape: Shape): boolean => shape.kind === 'json' || (shape.kind === 'string' && !shape.allowed);

function holdsSecret(schema: Schema, name: string, shape: Shape, seen = new Set<Fields>()): boolean {
  const fields = fieldsIn(schema, shape);
  if (!fields) return namesSecret(name) && isFreeText(innermost(shape));
  if (seen.has(fields)) return false;
  seen.add(fields);
  return Object.entries(fields).some(([member, inner]) => holdsSecret(schema, member, inner, seen));
}

const shorterRetention: PropertyRule['harm'] = (desired, actual) =>
  desired === undefined || Number(desired) < Number(actual) ? 'a shorter retention can delete data' : undefined;

function harmOf(name: string, shape: Shape): PropertyRule['harm'] {
  if (/Retention/.test(name))
    return shape.kind === 'number' ? shorterRetention : () => 'retention decides what is deleted';
  if (/Lifecycle(Polic|Rule|Configuration)/.test(name)) return () => 'a lifecycle rule can delete data';
  return /Policy(Document|Text)?$/.test(name) ? servicePolicyHarm : undefined;
}

/** Tags in any other form are compared as the plain value that they are. */
function holdsTags(schema: Schema, shape: Shape | undefined): boolean {
  if (shape?.kind !== 'list') return shape?.kind === 'map' || shape?.kind === 'json';
  const { key, value } = pairNames(Object.keys(fieldsIn(schema, shape) ?? {}));
  return shape.of.kind === 'json' || (key !== undefined && value !== undefined);
}

export function rulesByName(schema: Schema): TypeRules {
  const ruleFor = (name: string, shape: Shape): PropertyRule => ({
    harm: harmOf(name, shape),
    ...(holdsSecret(schema, name, shape) && { secret: true }),
  });
  const declarable = Object.entries(schema.properties).map(([name, shape]) => [name, ruleFor(name, shape)]);
  const secretAttributes = schema.attributes.filter((name) => !name.includes('.') && namesSecret(name));
  return {
    schema: { ...schema, tags: holdsTags(schema, own(schema.properties, schema.tags ?? '')) ? schema.tags : undefined },
    properties: Object.fromEntries([...secretAttributes.map((name) => [name, { secret: true }]), ...declarable]),
    unknownDefaults: true,
  };
}
