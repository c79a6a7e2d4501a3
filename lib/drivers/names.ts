import { orNone } from '../model/json.ts';
import { type Named, type NamedAttribute, type Origin, withoutParts } from '../model/origin.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { rulesOfHost } from './index.ts';
import { isList } from './part.ts';
import { terraformAttribute } from './terraform-attributes.ts';

/** A resource and some of its properties, as its owner calls them. Empty for one that has no origin. */
export function namesOf(type: string, origin: Origin | undefined, paths: string[][]): Named {
  if (!origin || 'cdk' in origin) return origin ? { origin } : {};
  const attributes = paths.flatMap((path): NamedAttribute[] => {
    const found = terraformAttribute(type, origin.terraform, path);
    // To point to the resource as a whole would say nothing.
    if (!found || (found.address === origin.terraform[0] && !found.attribute)) return [];
    const { address, resourceType, attribute, inline } = found;
    // One attachment's address would pass for that of whichever member has been added to the list.
    const isMembers = address !== origin.terraform[0] && isList(rulesOfHost(type), path[0] ?? '');
    return [
      {
        path,
        address: isMembers ? undefined : address,
        resourceType,
        attribute,
        inline: inline?.attribute || undefined,
      },
    ];
  });
  return { origin: withoutParts(origin), attributes: orNone(attributes) };
}

export const namesOfRecord = (
  { type, declared }: { type: string; declared: Pick<ResourceRecord['declared'], 'origin'> },
  changes: { path: string[] }[] = [],
): Named =>
  namesOf(
    type,
    declared.origin,
    changes.map(({ path }) => path),
  );
