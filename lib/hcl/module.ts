import { refuse, whereIs } from '../bundle/shared/problems.ts';
import { isOverride } from './files.ts';
import {
  type Attribute,
  attributeOf,
  type Block,
  type Body,
  blocksOf,
  literalOf,
  nameOfBlock,
  placeOf,
} from './syntax.ts';

/** What the files of one folder declare, with their overrides applied. */
export interface Module {
  folder: string;
  /** By the name that expressions use: `aws_sqs_queue.q`, `data.aws_region.here`, `var.size`, `module.svc`. */
  named: Map<string, Block>;
  locals: Map<string, Attribute>;
  /** Those that have no name, such as `import` and `moved`. */
  others: Block[];
}

function nameOf(block: Block): string | undefined {
  const { type, labels } = block;
  if (labels.length === 0) return undefined;
  if (type === 'resource') return labels.join('.');
  const alias = type === 'provider' ? literalOf(attributeOf(block, 'alias')?.value) : undefined;
  return [type === 'variable' ? 'var' : type, ...labels, ...(alias ? [alias] : [])].join('.');
}

/** An override replaces attributes one by one, and nested blocks by their type. It merges `lifecycle`. */
function overridden(base: Block, over: Block): Block {
  const [lifecycle] = blocksOf(base, 'lifecycle');
  const replaced = new Set([...over.attributes.map(({ name }) => name), ...over.blocks.map(nameOfBlock)]);
  return {
    ...base,
    attributes: [...base.attributes.filter(({ name }) => !replaced.has(name)), ...over.attributes],
    blocks: [
      ...base.blocks.filter((block) => !replaced.has(nameOfBlock(block))),
      ...over.blocks.map((block) => (lifecycle && block.type === 'lifecycle' ? overridden(lifecycle, block) : block)),
    ],
  };
}

function declare<T extends Block | Attribute>(all: Map<string, T>, name: string, one: T, merge: (base: T) => T): void {
  const earlier = all.get(name);
  if (earlier && !isOverride(one.file.path))
    refuse(placeOf(one), `${name} is already declared at ${whereIs(placeOf(earlier))}`);
  all.set(name, earlier ? merge(earlier) : one);
}

export function moduleOf(folder: string, bodies: Body[]): Module {
  const module: Module = { folder, named: new Map(), locals: new Map(), others: [] };
  const blocks = bodies.flatMap((body) => body.blocks);
  const isLate = ({ file }: Block): number => Number(isOverride(file.path));
  for (const block of blocks.sort((a, b) => isLate(a) - isLate(b))) {
    const name = nameOf(block);
    if (name) declare(module.named, name, block, (base) => overridden(base, block));
    else if (block.type !== 'locals') module.others.push(block);
    else for (const local of block.attributes) declare(module.locals, local.name, local, () => local);
  }
  return module;
}
