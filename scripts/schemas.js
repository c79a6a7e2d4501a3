// Boils AWS's resource specification down to the `Schema` of lib/model/schema.ts, one file per service.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec';

const TAG = { Key: { kind: 'string', required: true }, Value: { kind: 'string' } };

function schemaOf(database, resource) {
  const definitions = {};

  function shapeOf(type) {
    switch (type.type) {
      case 'string':
      case 'date-time':
        return { kind: 'string', allowed: type.allowedValues };
      case 'number':
      case 'integer':
        return { kind: 'number' };
      case 'boolean':
        return { kind: 'boolean' };
      case 'array':
        return { kind: 'list', of: shapeOf(type.element) };
      case 'map':
        return { kind: 'map', of: shapeOf(type.element) };
      case 'tag':
        definitions.Tag = TAG;
        return { kind: 'object', definition: 'Tag' };
      case 'ref':
        return define(database.get('typeDefinition', type.reference.$ref));
      default:
        return { kind: 'json' };
    }
  }

  function define({ name, properties }) {
    if (!(name in definitions)) {
      definitions[name] = {}; // Reserved first, since a definition can contain itself.
      definitions[name] = fieldsOf(properties);
    }
    return { kind: 'object', definition: name };
  }

  function fieldsOf(properties) {
    const field = ({ type, required }) => ({ ...shapeOf(type), required: required || undefined });
    return Object.fromEntries(Object.entries(properties).map(([name, property]) => [name, field(property)]));
  }

  const { properties, additionalReplacementProperties = [], cfnRefIdentifier = [] } = resource;
  return {
    properties: fieldsOf(properties),
    definitions,
    attributes: Object.keys(resource.attributes),
    createOnly: [
      ...Object.keys(properties).filter((name) => properties[name].causesReplacement === 'yes'),
      ...additionalReplacementProperties.map((path) => path.join('.')),
    ],
    identifier: resource.primaryIdentifier ?? [],
    ref: cfnRefIdentifier.length === 1 ? cfnRefIdentifier[0] : undefined,
    tags: resource.tagInformation?.tagPropertyName,
    stateful: resource.isStateful || undefined,
  };
}

/** The names that each service goes by in its ARNs, such as `states` for `StepFunctions`. */
function arnPrefixesOf(resources) {
  const prefixes = {};
  for (const { cloudFormationType, arnTemplate } of resources) {
    const service = cloudFormationType.split('::')[1].toLowerCase();
    prefixes[service] = [...new Set([...(prefixes[service] ?? []), ...(arnTemplate?.split(':').slice(2, 3) ?? [])])];
  }
  return prefixes;
}

export function writeSchemas(folder) {
  const database = loadAwsServiceSpecSync();
  const resources = database.all('resource').filter((resource) => !resource.cloudFormationTransform);
  const files = { types: resources.map((resource) => resource.cloudFormationType).sort() };
  files.services = arnPrefixesOf(resources);
  for (const resource of resources) {
    const service = resource.cloudFormationType.split('::', 2).join('-');
    files[service] ??= {};
    files[service][resource.cloudFormationType] = schemaOf(database, resource);
  }
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(content));
  }
}
