import type { ResourceCode, TerraformCode } from '../model/terraform-code.ts';
import { callsUnder, loadConfiguration } from './configuration.ts';
import { attributeOf, type Block, blocksOf, type Expression, literalOf, nameOfBlock, stepsOf } from './syntax.ts';

/** These speak to Terraform, and set nothing on the resource. */
const META_ARGUMENTS = ['count', 'for_each', 'provider', 'depends_on', 'lifecycle', 'provisioner', 'connection'];

/** JSON, and code from before Terraform 0.12, give the path as text. */
function pathOf(expression: Expression): string[] | undefined {
  const text = literalOf(expression);
  if (typeof text !== 'string') return stepsOf(expression);
  return [...text.matchAll(/"([^"]*)"|[^.[\]"*]+/g)].map(([step, key]) => key ?? step);
}

export function ignoresOf(resource: Block): string[][] {
  const value = attributeOf(blocksOf(resource, 'lifecycle')[0], 'ignore_changes')?.value;
  if (value?.kind === 'tuple') return value.items.map(pathOf).filter((path) => path !== undefined);
  return value && pathOf(value)?.join() === 'all' ? [[]] : [];
}

function codeOf(resource: Block): ResourceCode {
  // To Terraform, an attribute that is null is not set.
  const attributes = resource.attributes.filter(({ value }) => literalOf(value) !== null).map(({ name }) => name);
  const names = new Set([...attributes, ...resource.blocks.map(nameOfBlock)]);
  return { sets: [...names].filter((name) => !META_ARGUMENTS.includes(name)).sort(), ignores: ignoresOf(resource) };
}

/** What each resource block of the configuration in a folder sets and ignores. */
export async function readTerraformCode(folder: string): Promise<TerraformCode> {
  const { root } = await loadConfiguration(folder);
  const code: TerraformCode = {};
  for (const { path, module } of callsUnder(root)) {
    const prefix = path.map((name) => `module.${name}.`).join('');
    for (const [name, block] of module.named) if (block.type === 'resource') code[prefix + name] = codeOf(block);
  }
  return code;
}
