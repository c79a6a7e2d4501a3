import { type Filled, fill, membersIn, valuesIn } from './body.ts';
import { type Configuration, loadConfiguration, type ModuleCall } from './configuration.ts';
import { Evaluator, type Scope } from './evaluate.ts';
import { type Inputs, readInputs } from './inputs.ts';
import { type Key, OVERRIDABLE, type Repetition, repetitionOf, type Turn } from './repetition.ts';
import { quote, readQuoted } from './strings.ts';
import { attributeOf, type Block, type Expression, literalOf } from './syntax.ts';
import { dependingOn, lazy, unknown, type Value } from './value.ts';

/** One instance of a resource, a data source, a provider or a module call. */
export class Instance {
  /** Within its module: `aws_sqs_queue.q[0]`. */
  readonly step: string;
  readonly address: string;
  readonly isDoubtful: boolean;
  /** The module that it calls, if that can be read. */
  readonly inner?: ModuleInstance;
  private filled?: Filled;
  private isFilling = false;

  constructor(
    readonly module: ModuleInstance,
    readonly name: string,
    readonly block: Block,
    readonly turn: Turn,
    isRepeated: boolean,
  ) {
    const { key } = turn;
    const index = key === undefined ? '*' : typeof key === 'number' ? key : quote(key);
    this.step = isRepeated ? `${name}[${index}]` : name;
    this.address = module.prefix + this.step;
    this.isDoubtful = turn.isDoubtful || module.caller?.isDoubtful === true;
    const call = block.type === 'module' ? module.call.calls.get(block.labels[0] ?? '') : undefined;
    this.inner = call && new ModuleInstance(module.estate, call, this);
  }

  get body(): Filled {
    if (this.filled) return this.filled;
    // Terraform refuses a block that needs itself.
    const block = this.isFilling ? { ...this.block, attributes: [], blocks: [] } : this.block;
    this.isFilling = true;
    this.filled = fill(this.module.estate.evaluator, block, this.turn.scope);
    return this.filled;
  }

  /** As an expression that refers to it sees it. */
  value(): Value {
    if (this.block.type === 'module') return this.inner?.outputs() ?? unknown();
    const named = (attribute: string, value = unknown()): Value => ({
      ...value,
      reference: { address: this.address, attribute },
    });
    const entries = new Map(membersIn(this.body).map(([name, value]) => [name, () => named(name, value)]));
    return { kind: 'map', entries, others: named, from: [] };
  }
}

const namespace = (member: (name: string) => Value, all: string[] = []): Value => ({
  kind: 'map',
  entries: new Map(all.map((name) => [name, () => member(name)])),
  others: member,
  from: [],
});

export class ModuleInstance {
  readonly prefix: string;
  private readonly values = new Map<string, () => Value>();
  private readonly expanded = new Map<string, Repetition & { instances: Instance[] }>();

  constructor(
    readonly estate: Estate,
    readonly call: ModuleCall,
    readonly caller?: Instance,
  ) {
    this.prefix = caller ? `${caller.address}.` : '';
  }

  readonly scope: Scope = (first) =>
    first === 'data' || first === 'ephemeral'
      ? namespace((type) => namespace((name) => this.valueOf(`${first}.${type}.${name}`)))
      : namespace((name) => this.valueOf(`${first}.${name}`));

  outputs(): Value {
    const names = [...this.call.module.named.values()].filter(({ type }) => type === 'output');
    return namespace(
      (name) => this.valueOf(`output.${name}`),
      names.map(({ labels: [name = ''] }) => name),
    );
  }

  /** The instances of each block that makes or calls something. */
  repetitions(): (Repetition & { instances: Instance[] })[] {
    const named = [...this.call.module.named].filter(([, { type }]) => type !== 'variable' && type !== 'output');
    return named.map(([name, block]) => this.expand(name, block));
  }

  private expand(name: string, block: Block): Repetition & { instances: Instance[] } {
    const known = this.expanded.get(name);
    if (known) return known;
    const repetition = repetitionOf(this.estate.evaluator, block, this.scope, this.estate.keysOf(this.prefix + name));
    this.estate.evaluator.spend(block, repetition.turns.length * 10);
    const instances = repetition.turns.map((turn) => new Instance(this, name, block, turn, Boolean(repetition.by)));
    const expanded = { ...repetition, instances };
    this.expanded.set(name, expanded);
    return expanded;
  }

  private valueOf(name: string): Value {
    const value = this.values.get(name) ?? lazy(() => this.workOut(name));
    this.values.set(name, value);
    return value();
  }

  private evaluate(expression: Expression | undefined, scope = this.scope): Value {
    return expression ? this.estate.evaluator.evaluate(expression, scope) : unknown();
  }

  private workOut(name: string): Value {
    const { named, locals } = this.call.module;
    if (name.startsWith('local.')) return this.evaluate(locals.get(name.slice('local.'.length))?.value);
    const block = named.get(name);
    if (!block) return unknown();
    if (block.type === 'variable') return this.variable(block);
    if (block.type === 'output') return this.evaluate(attributeOf(block, 'value')?.value);
    const { by, instances } = this.expand(name, block);
    if (!by) return instances[0]?.value() ?? unknown();
    const keyed = instances.filter(({ turn }) => turn.key !== undefined);
    if (by === 'count') {
      const items: Value[] = [];
      for (const instance of keyed) items[Number(instance.turn.key)] = instance.value();
      return { kind: 'list', items: Array.from(items, (item) => item ?? unknown()), from: [] };
    }
    const entries = new Map(keyed.map((instance) => [String(instance.turn.key), lazy(() => instance.value())]));
    const isOpen = keyed.length < instances.length;
    return {
      kind: 'map',
      entries,
      others: isOpen && keyed.length === 0 ? () => unknown() : undefined,
      from: isOpen ? [OVERRIDABLE] : [],
    };
  }

  private variable(block: Block): Value {
    const [name = ''] = block.labels;
    const fallback = attributeOf(block, 'default')?.value;
    if (!this.caller)
      return dependingOn(this.evaluate(this.estate.inputs.loaded.get(name)?.value ?? fallback), [OVERRIDABLE]);
    const argument = attributeOf(this.caller.block, name);
    if (!argument) return { ...this.evaluate(fallback), site: { kind: 'absent', holder: this.caller.block, name } };
    const value = this.evaluate(argument.value, this.caller.turn.scope);
    const isReplaced =
      value.kind === 'scalar' && value.value === null && literalOf(attributeOf(block, 'nullable')?.value) === false;
    return isReplaced ? unknown(value, this.evaluate(fallback)) : value;
  }
}

/** An address as Terraform writes it, with its keys spelled as they are here. */
const respelled = (address: string): string =>
  address.replace(/\["((?:[^"\\]|\\.)*)"\]/g, (_, key: string) => `[${quote(readQuoted(key))}]`);

/** Everything that a configuration makes, as far as its source tells. */
export class Estate {
  readonly evaluator: Evaluator;
  readonly root: ModuleInstance;
  readonly modules: ModuleInstance[] = [];
  readonly instances: Instance[] = [];
  private readonly deployed: string[];

  /** `deployed` are addresses that a state has, and that variables given at the apply may have made. */
  constructor(
    { root, files }: Configuration,
    readonly inputs: Inputs,
    deployed: string[],
  ) {
    this.deployed = deployed.map(respelled);
    this.evaluator = new Evaluator(files.grammar);
    this.root = new ModuleInstance(this, root);
    this.modules.push(this.root);
    for (const module of this.modules) {
      for (const instance of module.repetitions().flatMap(({ instances }) => instances)) {
        this.instances.push(instance);
        if (instance.inner) this.modules.push(instance.inner);
      }
    }
  }

  keysOf(block: string): Key[] {
    const keys = this.deployed.flatMap((address): Key[] => {
      const [, index, text] = /^\[(?:(\d+)|"((?:[^"\\]|\\.)*)")\]/.exec(address.slice(block.length)) ?? [];
      return !address.startsWith(block) ? [] : index ? [Number(index)] : text === undefined ? [] : [readQuoted(text)];
    });
    return [...new Set(keys)];
  }

  at(address: string): Instance | undefined {
    const wanted = respelled(address);
    return this.instances.find((instance) => instance.address === wanted);
  }

  /** Every value that reaches a provider, a module that cannot be read, or the number of some block's instances. */
  effects(): { address: string; values: Value[] }[] {
    const counts = this.modules.flatMap((module) =>
      module
        .repetitions()
        .map(({ over, instances }) => ({ address: module.prefix + (instances[0]?.name ?? 'count'), values: over })),
    );
    const made = this.instances.filter(({ inner }) => !inner);
    return [...made.map(({ address, body }) => ({ address, values: valuesIn(body) })), ...counts];
  }
}

/** `drafts` are texts that are read in place of the files at their paths. */
export async function loadEstate(folder: string, deployed: string[], drafts?: Map<string, string>): Promise<Estate> {
  const configuration = await loadConfiguration(folder, drafts);
  return new Estate(configuration, await readInputs(configuration.files), deployed);
}
