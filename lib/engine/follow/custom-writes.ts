import { writeOfCustom } from '../../drivers/custom-resources.ts';
import { digestOf, orNone, parseIfJson, valueAt } from '../../model/json.ts';
import type { Following } from '../../model/records.ts';
import { logicalIdIn, type StackSnapshot } from './snapshot.ts';

/** The settings that a deployment's custom resources write on its other resources. The CDK's templates are JSON. */
export function customWritesIn(parts: StackSnapshot[]): Following['customWrites'] {
  const writes = parts.flatMap((part) => {
    const customs = Object.entries(part.types).filter(([, type]) => writeOfCustom(type));
    const template = customs.length > 0 ? parseIfJson(part.body) : undefined;
    return customs.flatMap(([name, type]) => {
      const { host = '', property = '' } = writeOfCustom(type) ?? {};
      const target = valueAt(template, ['Resources', name, 'Properties', host, 'Ref']);
      if (typeof target !== 'string' || !Object.hasOwn(part.resources, target)) return [];
      return { logicalId: logicalIdIn(part, target), property, stamp: digestOf([name, part.times[name]]).slice(0, 12) };
    });
  });
  return orNone(writes);
}
