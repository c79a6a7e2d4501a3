import { member } from '../../bundle/syntax/node.ts';
import { schemaFor } from '../../bundle/template/support.ts';
import { isObject, type Json } from '../../model/json.ts';
import type { Declaration, Source } from './source.ts';

/** An ARN, a URL or a generated id can stand for nothing but that one resource. A name could be chance. */
const IDENTIFIER = /^(arn:|https?:\/\/|[a-z]+-[0-9a-f]{8,}$)/;

/** Writes the id of another resource of the template as a reference to it, which holds in every environment. */
export function withReferences(source: Source, { resource, context }: Declaration, value: Json): Json {
  const { references } = source.deployment;
  const calls = new Map<Json, Json>();
  for (const { key, logicalId, type, role, node } of context.module.resources.values()) {
    if (role !== 'resource' || logicalId === resource.logicalId || member(node, 'Condition')) continue;
    if (schemaFor(type)?.attributes.includes('Arn'))
      calls.set(references(logicalId, 'Arn'), { 'Fn::GetAtt': [key, 'Arn'] });
    if (!calls.has(references(logicalId))) calls.set(references(logicalId), { Ref: key });
  }
  const within = (it: Json): Json => {
    if (Array.isArray(it)) return it.map(within);
    if (isObject(it))
      return Object.fromEntries(Object.entries(it).map(([key, member]) => [key, member && within(member)]));
    return typeof it === 'string' && IDENTIFIER.test(it) ? (calls.get(it) ?? it) : it;
  };
  return within(value);
}
