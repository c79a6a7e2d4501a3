import { whereIs } from '../../bundle/shared/problems.ts';
import { propertyOf } from '../../model/change.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { own, sortedSet } from '../../model/json.ts';
import { holdsDigest } from '../../model/secrets.ts';
import { describeEdit, nameOfPath } from '../describe.ts';
import type { Editor, Edits, Manual, Wanted } from '../edit.ts';
import { declarationIn, placeOfPath, withChange } from './change.ts';
import { Comparison } from './comparison.ts';
import type { Deployment } from './deployment.ts';
import { editsBetween, lineBefore } from './lines.ts';
import { isSam, propertiesOf } from './properties.ts';
import { type Declaration, Source } from './source.ts';
import { Uncertain } from './uncertain.ts';

export type { Deployment };

/** The editor of one stack's templates and manifest. */
export const templateEditor =
  (deployment: Deployment): Editor =>
  async (sourceDir, wanted) => {
    const original = await Source.read(sourceDir, deployment);
    const { cdk } = original.targets[0];
    if (cdk)
      return allByHand(
        wanted,
        cdk.template,
        `CDK writes this file, so edit the construct that makes ${wanted.logicalId}.`,
      );
    const declaration = declarationIn(original, wanted);
    if (!declaration) return undeclared(original, wanted);

    const notes = comparedWithDeployed(original, declaration, wanted);
    const manual: Manual[] = [];
    let source = original;
    for (const change of wanted.changes) {
      try {
        const edited = await withChange(source, wanted, change);
        source = edited.source;
        const others = edited.alsoIn.join(', ');
        if (others)
          notes.push(`The edit of ${nameOfPath(change.path)} also holds for ${others}, which has the same template.`);
      } catch (error) {
        if (!(error instanceof Uncertain)) throw error;
        const { file, line } = error.place;
        const where = whereIs({ file, line: lineBefore(original.textOf(file), source.textOf(file), line) });
        manual.push({ address: wanted.address, where, why: `${describeEdit(change)} ${printable(error.message)}` });
      }
    }
    const edited = [...source.bundle.files].filter(([path, file]) => file !== original.bundle.files.get(path));
    const edits = edited.flatMap(([path]) => editsBetween(path, original.textOf(path), source.textOf(path)));
    return { edits, manual, notes, whereIs: (path) => whereIs(placeOfPath(declaration, path)) };
  };

/** A resource that the source does not show may still come out of it, by a macro or a nested stack that is elsewhere. */
function undeclared(source: Source, wanted: Wanted): Edits {
  const { address, logicalId } = wanted;
  const entries = source.declarations();
  const around = entries.findLast(({ resource }) => logicalId.startsWith(`${resource.logicalId}.`));
  const module = around ? around.context.module.moduleOf(around.resource) : source.mainModule();
  const [macro] = module?.template.macros ?? [];
  const loop = [...(module?.resources.values() ?? [])].find(({ isSample }) => isSample);
  const [place, why] = !module
    ? [around?.resource.node, 'It is in a nested stack whose template is not a file of this source.']
    : macro
      ? [macro.place, `The template does not declare ${logicalId} itself, so ${printable(macro.name)} must make it.`]
      : [loop?.node, 'It may come from a loop over a parameter. Give its value with -p.'];
  if (!place) {
    throw new UserError(
      `${module?.template.file} does not declare ${logicalId}. Give the source that ${address} was deployed from.`,
    );
  }
  return allByHand(wanted, whereIs(place), why);
}

function allByHand({ address, changes }: Wanted, where: string, why: string): Edits {
  const manual = changes.map((change) => ({ address, where, why: `${describeEdit(change)} ${why}` }));
  return { edits: [], manual, whereIs: () => where };
}

/** Refuses a source that declares another resource under this logical id. Returns what else differs, as a note. */
function comparedWithDeployed(source: Source, declaration: Declaration, wanted: Wanted): string[] {
  const { address, type, declared, changes } = wanted;
  const { resource } = declaration;
  const another = (what: string): UserError =>
    new UserError(
      `${whereIs(resource.node)}: ${what}. Give the source that ${address} was deployed from, as it was deployed.`,
    );
  if (isSam(declaration)) return [];
  if (resource.type !== type) throw another(`${resource.key} is a ${resource.type} here, and not a ${type}`);

  const { properties, secret } = propertiesOf(source, declaration);
  const comparison = new Comparison(wanted, properties);
  const { createOnly, tags } = comparison.rules.schema;
  const isComparable = (name: string): boolean =>
    ![...secret, ...wanted.secret, ...changes.map(propertyOf), tags].includes(name) &&
    [properties, declared].every((side) => !holdsUnknown(own(side, name)) && !holdsDigest(own(side, name)));
  const differing = sortedSet(Object.keys(properties)).filter(
    (name) => isComparable(name) && !comparison.isAsDeployed([name]),
  );
  const identity = differing.filter((name) => createOnly.includes(name));
  if (identity.length > 0) throw another(`${resource.key} has another ${identity.join(', ')} here than was deployed`);
  return differing.length > 0 ? [`The source also differs from what was deployed in ${differing.join(', ')}.`] : [];
}
