import { BundleError, graphOf, type Problem, readBundle, validateBundle } from '../../bundle/index.ts';
import { count, printable } from '../../model/describe.ts';
import type { BundleOptions } from '../options.ts';
import type { Result } from '../output.ts';

export async function validate(path: string = '.', { env, name, parameter }: BundleOptions): Promise<Result> {
  const errors = await readBundle(path)
    .then((bundle) => validateBundle(bundle, { env, name, parameters: parameter }))
    .catch((error): Problem[] => {
      if (error instanceof BundleError) return error.problems;
      throw error;
    });
  if (errors.length === 0) return { json: { valid: true, errors }, text: 'The bundle is valid.' };
  const lines = errors.map(({ file, line, message }) => printable(`${file}:${line}: ${message}`));
  return { json: { valid: false, errors }, text: [...lines, count(errors.length, 'error')].join('\n'), exitCode: 1 };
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
