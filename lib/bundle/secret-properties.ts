import { providerOf, rulesOf, rulesOfHost } from '../drivers/index.ts';
import { own } from '../model/json.ts';
import { ruleAt } from '../model/rules.ts';
import { didYouMean } from '../model/suggest.ts';
import { type Manifest, nodeAt } from './manifest.ts';
import { quoted, type Report } from './shared/problems.ts';
import type { FlatStack, IsHidden } from './template/flatten.ts';
import { schemaFor } from './template/support.ts';

/** A misspelt name in one of the manifest's lists of properties would leave a secret in the open, or a setting unwatched. */
export function checkPropertyNames(manifest: Manifest, flat: FlatStack, report: Report): void {
  for (const key of ['secretProperties', 'withheld', 'unset', 'asFound'] as const)
    checkNamesIn(key, manifest, flat, report);
}

function checkNamesIn(
  key: 'secretProperties' | 'withheld' | 'unset' | 'asFound',
  { root, mode, [key]: listed = {} }: Manifest,
  { resources, declared }: FlatStack,
  report: Report,
): void {
  if (!root) return;
  for (const [logicalId, names] of Object.entries(listed)) {
    const type = resources.get(logicalId)?.type;
    const place = (...path: number[]) => nodeAt(root, [key, logicalId, ...path]);
    if (!type) {
      if ([...declared.keys()].some((id) => id.startsWith(`${logicalId}.`)))
        report(place(), `${logicalId} is a module; name one of its resources, as ${logicalId}.Name`);
      continue;
    }
    // A read can show more than a template declares, such as a bucket's Policy.
    const known = Object.keys({ ...schemaFor(type)?.properties, ...providerOf(type)?.properties }).filter(
      (name) => !name.includes('.'),
    );
    names.forEach((name, index) => {
      if (!known.includes(name))
        report(place(index), `${type} has no top-level property ${quoted(name)}${didYouMean(name, known)}`);
      else if ((key === 'withheld' || key === 'asFound') && mode !== 'guard' && ruleAt(rulesOfHost(type), name).guarded)
        report(
          place(index),
          `manage mode would remove the withheld ${name} of ${logicalId}; declare it and take it off this list, or use guard mode`,
        );
    });
  }
}

export interface Secrecy {
  /** A resource's properties that the manifest names, or that the template builds from a secret. */
  secretsOf(logicalId: string): string[];
  isHidden: IsHidden;
}

export function secrecyIn({ secretProperties, withheld }: Manifest, { resources }: FlatStack): Secrecy {
  const known = new Map<string, string[]>();

  function secretsOf(logicalId: string): string[] {
    if (!known.has(logicalId)) {
      const named = [secretProperties, withheld].flatMap((listed) => own(listed, logicalId) ?? []);
      // Set first, since the branches of an undecided condition can refer to each other in a circle.
      known.set(logicalId, named);
      known.set(logicalId, [...new Set([...(resources.get(logicalId)?.secretProperties(isHidden) ?? []), ...named])]);
    }
    return known.get(logicalId) ?? [];
  }

  const isHidden: IsHidden = (logicalId, attribute = '') => {
    const [property = ''] = attribute.split('.');
    const provider = providerOf(resources.get(logicalId)?.type ?? '');
    return secretsOf(logicalId).includes(property) || Boolean(provider && ruleAt(rulesOf(provider), property).secret);
  };

  return { secretsOf, isHidden };
}
