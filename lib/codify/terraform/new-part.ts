import { type Block, type Part, read } from '../../catalog/terraform.ts';
import type { Estate, Instance, ModuleInstance } from '../../hcl/instances.ts';
import { attributeOf, textOf, type Block as Written } from '../../hcl/syntax.ts';
import { memberOf } from '../../hcl/value.ts';
import { asText } from '../../model/values.ts';
import { requireWritable } from './certainty.ts';
import { Code, printBlock } from './print.ts';
import { type Step, unsure } from './step.ts';

/** A split resource that the source does not have yet. */
export interface NewPart {
  type: string;
  row: Part;
  attributes: Block;
  /** What sets it apart from others of its type on the same host. */
  words: string;
}

export interface Host {
  instance: Instance;
  /** The attribute that holds its id, and that id. */
  idAttribute: string;
  id: string;
  /** The split resources that it has. */
  parts: Instance[];
}

const LONGEST_NAME = 60;

const nameFrom = (words: string): string =>
  words
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/([A-Z])([A-Z][a-z]{2})/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .slice(0, LONGEST_NAME)
    .replace(/^_|_$/g, '')
    .replace(/^(?=\d|$)/, '_');

function unused(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let count = 2; isTaken(candidate); count++) candidate = `${name}_${count}`;
  return candidate;
}

/** From the host outwards: itself, and then each module call that leads to it. */
const chainOf = (instance: Instance): Instance[] => [
  instance,
  ...(instance.module.caller ? chainOf(instance.module.caller) : []),
];

/** Adds split resources beside a host. Where its module serves others too, they go where that module is called. */
export class PartAdder {
  private readonly names = new Set<string>();

  constructor(
    private readonly estate: Estate,
    private readonly host: Host,
    /** Whether AWS has the parts already, so that Terraform must import them. */
    private readonly areLive: boolean,
  ) {}

  stepsFor({ type, row, attributes, words }: NewPart): Step[] {
    const { instance, idAttribute, id, parts } = this.host;
    const { owner, importId } = row;
    if (!importId || typeof owner !== 'string') unsure('Setpoint does not know how Terraform imports this type');
    const chain = chainOf(instance);
    const depth = chain.findIndex((it) => !it.block.file.readOnly && this.isAlone(it.module));
    const [outermost, passed] = [chain[depth] ?? chain.at(-1) ?? instance, chain.slice(0, depth + 1)];
    requireWritable(outermost.block);
    const provider = attributeOf(instance.block, 'provider')?.value;
    if (
      attributeOf(instance.block, 'region') ||
      (depth > 0 && (provider || passed.some(({ block }) => attributeOf(block, 'providers'))))
    )
      unsure('The resource has a provider or a region of its own');

    const { module } = outermost;
    const steps: Step[] = [];
    let reference = `${instance.step}.${idAttribute}`;
    for (const [index, caller] of passed.slice(1).entries())
      reference = `${caller.step}.${this.outputOf(passed[index] ?? instance, reference, steps)}`;

    const labels = passed.toReversed().flatMap(({ block, turn }) => [block.labels.at(-1), turn.key]);
    const wording = [...labels.filter((it) => it !== undefined && (it !== 'this' || depth === 0)), words].join(' ');
    const name = unused(
      nameFrom(wording),
      (it) => module.call.module.named.has(`${type}.${it}`) || this.names.has(`${type}.${it}`),
    );
    this.names.add(`${type}.${name}`);
    const body = { provider: provider && new Code(textOf(provider)), [owner]: new Code(reference), ...attributes };
    const neighbours = parts.filter(
      (it) => it.module === module && it.block.file === outermost.block.file && it.block.labels[0] === type,
    );
    const anchor = neighbours.at(-1)?.block ?? outermost.block;
    steps.push({ kind: 'append', at: anchor, lines: printBlock(`resource "${type}" "${name}"`, body) });
    if (!this.areLive) return steps;

    // Only the root module can have an import block.
    const top = module.caller ? (chain.at(-1)?.block ?? anchor) : anchor;
    requireWritable(top);
    const imported = asText(read(importId, { ...attributes, [owner]: id }));
    const lines = printBlock('import', { to: new Code(`${module.prefix}${type}.${name}`), id: imported });
    return [...steps, { kind: 'append', at: top, lines }];
  }

  private isAlone({ call }: ModuleInstance): boolean {
    return this.estate.modules.filter((other) => other.call.module === call.module).length === 1;
  }

  /** The name of an output that gives the host's id, in the module of `inner`. It is added if there is none. */
  private outputOf(inner: Instance, reference: string, steps: Step[]): string {
    const { instance, idAttribute } = this.host;
    const { module } = inner;
    const outputs = [...module.call.module.named.values()].filter(({ type }) => type === 'output');
    const nameOf = ({ labels: [name = ''] }: Written): string => name;
    const found = outputs.map(nameOf).find((name) => {
      const { address, attribute } = memberOf(module.outputs(), name).reference ?? {};
      return address === instance.address && attribute === idAttribute;
    });
    if (found) return found;

    const anchor = outputs.findLast(({ file }) => !file.readOnly) ?? inner.block;
    requireWritable(anchor);
    if (inner.turn.key !== undefined)
      unsure(`Its module has no output for its ${idAttribute}, and may not make that instance for every caller`);
    const noun = instance.block.labels[0]?.split('_').at(-1);
    const label = instance.block.labels.at(-1);
    const wording = `${noun} ${label === 'this' || label === noun ? '' : label} ${idAttribute}`;
    const name = unused(nameFrom(wording), (it) => module.call.module.named.has(`output.${it}`));
    steps.push({ kind: 'append', at: anchor, lines: printBlock(`output "${name}"`, { value: new Code(reference) }) });
    return name;
  }
}
