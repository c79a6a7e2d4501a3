import { BundleError, graphOf, readBundle, reviewBundle } from '../../bundle/index.ts';
import { count, printable } from '../../model/describe.ts';
import type { BundleOptions } from '../options.ts';
import type { Result } from '../output.ts';
import { warningLines } from '../views/warnings.ts';

export async function validate(path: string = '.', { env, name, parameter }: BundleOptions): Promise<Result> {
  const { errors, warnings } = await readBundle(path)
    .then((bundle) => reviewBundle(bundle, { env, name, parameters: parameter }))
    .catch((error) => {
      if (error instanceof BundleError) return { errors: error.problems, warnings: [] };
      throw error;
    });
  const valid = errors.length === 0;
  const warned = warnings.length > 0 ? [count(warnings.length, 'warning')] : [];
  const conclusion = valid
    ? `${['The bundle is valid', ...warned].join(', with ')}.`
    : [count(errors.length, 'error'), ...warned].join(', ');
  const lines = errors.map(({ file, line, message }) => printable(`${file}:${line}: ${message}`));
  const text = [...warningLines(warnings), ...lines, conclusion].join('\n');
  return { json: { valid, errors, warnings }, text, exitCode: valid ? undefined : 1 };
}

export async function graph(path: string = '.', { env, name, parameter }: BundleOptions): Promise<Result> {
  const resources = await graphOf(await readBundle(path), { env, name, parameters: parameter });
  // Numbered nodes, since a logical id can be a word that Mermaid keeps for itself, such as `end`.
  const nodes = new Map(resources.map(({ logicalId }, index) => [logicalId, `r${index + 1}`]));
  const label = (text: string): string => text.replace(/[^\w.:-]/gu, (character) => `#${character.codePointAt(0)};`);
  const lines = [
    ...resources.map(({ logicalId, type }) => `${nodes.get(logicalId)}["${label(logicalId)}<br>${label(type)}"]`),
    ...resources.flatMap(({ logicalId, dependsOn }) =>
      dependsOn.map((other) => `${nodes.get(logicalId)} --> ${nodes.get(other)}`),
    ),
  ];
  const mermaid = ['flowchart LR', ...lines.map((line) => `  ${line}`)].join('\n');
  return { json: { resources, mermaid }, text: mermaid };
}
