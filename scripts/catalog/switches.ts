import type { Property, PropertyType, Resource, SpecDatabase } from '@aws-cdk/service-spec-types';

// Few schemas give a switch's default, but the reference that comes with CDK's specification often says it in words.

const DEFAULT_IS = String.raw`\bdefaults?( value| setting)?( is| to|\W*:)( set to)? \W*`;

const SAYS_ON = new RegExp(String.raw`${DEFAULT_IS}true\b|\b(enabled|true) by default`, 'i');

/** A text that also has off as a default, or speaks of a case, gives no one answer. */
const IS_QUALIFIED = new RegExp(
  String.raw`${DEFAULT_IS}(false|disabled|true\W* (for|when|if|unless|in|with) )|\b(disabled|false|not enabled) by default|default subnet`,
  'i',
);

const MAX_DEPTH = 5;

const innermost = (type: PropertyType): PropertyType => (type.type === 'array' ? innermost(type.element) : type);

/** The dotted paths of the switches that are on unless they are set. */
export function onByDefaultIn(database: SpecDatabase, resource: Resource): string[] {
  function within(properties: Record<string, Property>, above: string[]): string[] {
    return Object.entries(properties).flatMap(([name, { type: given, documentation = '' }]) => {
      const [path, type] = [[...above, name], innermost(given)];
      if (type.type === 'ref' && path.length < MAX_DEPTH)
        return within(database.get('typeDefinition', type.reference.$ref).properties, path);
      const isOn = given.type === 'boolean' && SAYS_ON.test(documentation) && !IS_QUALIFIED.test(documentation);
      return isOn ? path.join('.') : [];
    });
  }
  return within(resource.properties, []);
}
