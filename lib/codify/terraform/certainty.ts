import { whereIs } from '../../bundle/shared/problems.ts';
import type { Filled } from '../../hcl/body.ts';
import type { Estate, Instance } from '../../hcl/instances.ts';
import { attributeOf, type Block, placeOf, type Span } from '../../hcl/syntax.ts';
import { counterOf, plainOf, type Site, type Value } from '../../hcl/value.ts';
import type { Json } from '../../model/json.ts';
import { unsure } from './step.ts';

// A place is certain if an edit there changes the one value that is meant, and nothing else.

const NAMED = 3;

export const located = (span: Span): string => whereIs(placeOf(span));

const contains = (outer: Span, inner: Span): boolean =>
  outer.file.path === inner.file.path && outer.start <= inner.start && inner.end <= outer.end;

const spanOf = (site: Site): Span => (site.kind === 'written' ? site.expression : site.holder);

function listed(addresses: string[]): string {
  const known = [...new Set(addresses)].filter((address) => !address.includes('[*]'));
  if (known.length === 0) return 'any other instance that variables can make';
  const more = known.length > NAMED ? ` and ${known.length - NAMED} more` : '';
  return known.slice(0, NAMED).join(', ') + more;
}

export function requireWritable(span: Span): void {
  if (span.file.readOnly) unsure(`${located(span)} is not edited, because ${span.file.readOnly}`, span);
}

/** Answers for the places that one instance's values come from. */
export class Certainty {
  constructor(
    private readonly estate: Estate,
    private readonly instance: Instance,
  ) {}

  /** Before an attribute or a nested block is added or removed. */
  requireOwn({ block, isGenerated }: Filled): void {
    requireWritable(block);
    if (isGenerated) unsure(`A dynamic block makes it, at ${located(block)}`, block);
    const others = this.estate.instances.filter((it) => it.block === this.instance.block && it !== this.instance);
    if (others.length > 0) unsure(`The block also makes ${listed(others.map(({ address }) => address))}`);
  }

  /** Before an expression is replaced. */
  requireExpression(expression: Span, present: Json): void {
    this.require(expression, (site) => contains(expression, spanOf(site)), present);
  }

  /** Before a member is added to a collection or a module call, or the one at `removed` is taken out. */
  requireHolder(holder: Span, { name, removed }: { name?: string; removed?: Span }): void {
    this.require(holder, (site) => {
      if (removed && contains(removed, spanOf(site))) return true;
      return spanOf(site) === holder && (site.kind === 'written' || site.name === name);
    });
  }

  /** Before the whole resource is removed. */
  requireUnused(): void {
    const { address, name, module } = this.instance;
    const count = counterOf(({ reference }) => reference?.address === address);
    const users = this.estate.effects().filter(({ values }) => values.some((value) => count(value) > 0));
    if (users.length > 0) unsure(`It is used by ${listed(users.map((user) => user.address))}`);
    // An output, a `depends_on` or an `import` block that names it would break too.
    const mention = new RegExp(`(?<![\\w-])${name.replace('.', '\\.')}(?![\\w-])`);
    const blocks = [module, this.estate.root].flatMap(({ call }) => [
      ...call.module.named.values(),
      ...call.module.others,
      ...call.module.locals.values(),
    ]);
    const other = blocks.find((block) => mention.test(block.file.text.slice(block.start, block.end || undefined)));
    if (other) unsure(`It is named at ${located(other)}`);
  }

  private require(at: Span, isAffected: (site: Site) => boolean, present?: Json): void {
    requireWritable(at);
    const count = counterOf(({ site }) => site !== undefined && isAffected(site));
    const uses = this.estate.effects().map(({ address, values }) => ({
      address,
      times: values.reduce((sum, value) => sum + count(value), 0),
    }));
    const others = uses.filter(({ address, times }) => times > 0 && address !== this.instance.address);
    const origin = `Its value is set at ${located(at)}`;
    if (others.length > 0) unsure(`${origin}, which also serves ${listed(others.map(({ address }) => address))}`);
    if (uses.some(({ times }) => times > 1)) unsure(`${origin}, which this resource uses more than once`);
    this.requireInForce(at, present);
  }

  /** A file that `-var-file` can load may be what has set the variable. */
  private requireInForce(at: Span, present: Json | undefined): void {
    const { inputs, evaluator, root } = this.estate;
    for (const { name, value, ...span } of inputs.optional) {
      const variable: Block | undefined = root.call.module.named.get(`var.${name}`);
      const inForce = inputs.loaded.get(name) ?? attributeOf(variable, 'default');
      if (!inForce || !contains(inForce, at)) continue;
      const given: Value = evaluator.evaluate(value, root.scope);
      const isOther =
        present !== null &&
        typeof present !== 'object' &&
        present !== undefined &&
        !textsIn(plainOf(given)).includes(String(present));
      if (!isOther)
        unsure(
          `The variable ${name} is set at ${located(at)}, and also at ${located(span)}, which a -var-file may load`,
        );
    }
  }
}

const textsIn = (value: Json | undefined): string[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)];
