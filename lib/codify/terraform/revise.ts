import type { Block, Value as Setting } from '../../catalog/terraform.ts';
import { type Filled, plainBody } from '../../hcl/body.ts';
import { OVERRIDABLE } from '../../hcl/repetition.ts';
import { attributeOf, type Collection, literalOf, nameOfBlock, type Span } from '../../hcl/syntax.ts';
import { counterOf, memberOf, plainOf, type Value } from '../../hcl/value.ts';
import { asList, isObject, type Json, own, parseIfJson } from '../../model/json.ts';
import { objectOf } from '../../model/values.ts';
import { align, isAlike } from './align.ts';
import { agreement, documentIn, holdsUnknown, isBlocks, meaningOf } from './attributes.ts';
import { type Certainty, located, requireWritable } from './certainty.ts';
import { type Step, Unsure, unsure } from './step.ts';

export interface Revision {
  certainty: Certainty;
  /** The order of the lists in it is part of their meaning. */
  isOrdered: boolean;
  /** What it was deployed with is what AWS uses when nothing is set. */
  wasUnset: boolean;
}

const COMPUTED = 'An expression works its value out';

const saysNothing = (value: Setting): boolean =>
  value === undefined ||
  value === null ||
  value === false ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

/** Finds the steps that take a block from the attributes that it was deployed with to those that it should have. */
export class Reviser {
  readonly steps: Step[] = [];
  private readonly certainty: Certainty;

  constructor(private readonly revision: Revision) {
    this.certainty = revision.certainty;
  }

  /** `whole` is what is written where the source has nothing yet. */
  body(filled: Filled, before: Block, after: Block, whole = after): void {
    for (const name of Object.keys({ ...after, ...before })) {
      const [was, is] = [own(before, name), own(after, name)];
      if (this.isSame(was, is)) continue;
      const at = attributeOf(filled.block, name) ?? filled.block.blocks.find((it) => nameOfBlock(it) === name);
      try {
        if (filled.attributes.has(name)) this.attribute(filled, name, was, is);
        else if (filled.blocks.has(name)) this.blocks(filled, name, asList(was), asList(is));
        else if (is !== undefined && !(saysNothing(is) && saysNothing(was)))
          this.add(filled, name, own(whole, name) ?? is);
      } catch (error) {
        throw error instanceof Unsure && !error.at ? new Unsure(error.message, at ?? filled.block) : error;
      }
    }
  }

  private isSame(one: Setting, other: Setting): boolean {
    const { isOrdered } = this.revision;
    // Two spellings of one JSON object are different texts, where the text is what counts.
    const areTexts = typeof one === 'string' && typeof other === 'string' && !(documentIn(one) && documentIn(other));
    return areTexts ? one === other : meaningOf(one, isOrdered) === meaningOf(other, isOrdered);
  }

  private add(filled: Filled, name: string, value: Json): void {
    this.certainty.requireOwn(filled);
    const at = filled.block;
    if (!isBlocks(value)) this.steps.push({ kind: 'add', at, name, value });
    else this.steps.push(...value.map((member): Step => ({ kind: 'add-block', at, name, value: member })));
  }

  private attribute(filled: Filled, name: string, before: Setting, wanted: Setting): void {
    const [value, attribute] = [filled.attributes.get(name), attributeOf(filled.block, name)];
    // A switch or a list that is left out may be one that Terraform then leaves as it finds it.
    const after = wanted ?? (before === true ? false : Array.isArray(before) ? [] : undefined);
    if (!value || !attribute) return;
    if (isBlocks(after) && value.kind === 'list')
      unsure('It is a list of objects, each of which must give every attribute');
    if (after !== undefined) this.value(value, before, after);
    else if (plainOf(value) !== null) this.remove(filled, attribute, value, before);
  }

  private remove(filled: Filled, attribute: Span, value: Value, before: Setting): void {
    if (agreement(plainOf(value), before) < 0) this.differs(value);
    this.certainty.requireOwn(filled);
    requireWritable(attribute);
    this.steps.push({ kind: 'remove', at: attribute });
  }

  private blocks(filled: Filled, name: string, before: Json[], after: Json[]): void {
    const items = filled.blocks.get(name) ?? [];
    const [only] = items;
    if (only && items.length === 1 && after.length === 1 && before.length <= 1) {
      this.body(only, objectOf(before[0]), objectOf(after[0]));
      return;
    }
    const { isOrdered } = this.revision;
    const compare = (item: Filled, member: Json): [Json, Json] => [plainBody(item), member];
    const { changed, removed, added } = align({ items, before, after, isOrdered, compare, isSame: isAlike });
    for (const one of changed) this.body(one.item, objectOf(one.before), objectOf(one.after));
    for (const item of removed) {
      this.certainty.requireOwn(item);
      this.steps.push({ kind: 'remove', at: item.block });
    }
    const written = filled.block.blocks.filter((block) => nameOfBlock(block) === name);
    for (const { member, next } of added) {
      this.certainty.requireOwn(filled);
      if (written.some(({ type }) => type === 'dynamic')) unsure('A dynamic block makes its members');
      if (written.some(({ file }) => file !== filled.block.file)) unsure('An override file has its members');
      this.steps.push({ kind: 'add-block', at: filled.block, name, value: member, before: next?.block });
    }
  }

  private value(value: Value, before: Setting, after: Json): void {
    if (this.isSame(before, after)) return;
    const [inner, document] = [value.document?.(), documentIn(after)];
    const isWritten = value.site?.kind !== 'absent';
    if (inner && document) this.value(inner, parseIfJson(before), document);
    else if (isWritten && value.kind === 'map' && isObject(after) && (isObject(before) || before === undefined))
      this.map(value, before ?? {}, after);
    else if (isWritten && value.kind === 'list') this.list(value, value.items, asList(before), asList(after));
    else this.whole(value, before, after);
  }

  private whole(value: Value, before: Setting, after: Json): void {
    const { site } = value;
    const present = value.kind === 'scalar' ? value.value : plainOf(value);
    const isDocument = documentIn(after) !== undefined;
    const says = (expected: Setting): boolean =>
      isDocument
        ? meaningOf(present, this.revision.isOrdered) === meaningOf(expected, this.revision.isOrdered)
        : this.isSame(present, expected);
    if (says(after)) return;
    const isUnset = present === null || (site?.kind === 'absent' && value.kind === 'unknown');
    if (isDocument && value.kind === 'map') unsure('It is a map, where Setpoint expects JSON text');
    if (!site || (holdsUnknown(present) && !isUnset)) unsure(COMPUTED);
    const isOverridable = counterOf((it) => it === OVERRIDABLE)(value) > 0;
    const isAsDeployed = isUnset
      ? this.revision.wasUnset || !isOverridable
      : says(before) || (saysNothing(before) && saysNothing(present));
    if (!isAsDeployed) this.differs(value);

    // Terraform converts between them, and a map or a list must not come to hold both.
    const typed =
      typeof present === 'string' && typeof after !== 'object'
        ? String(after)
        : typeof present === 'number' && String(Number(after)) === after
          ? Number(after)
          : after;
    if (site.kind === 'written') {
      this.certainty.requireExpression(site.expression, present);
      this.steps.push({ kind: 'replace', at: site.expression, value: typed });
    } else {
      this.certainty.requireHolder(site.holder, { name: site.name });
      this.steps.push({ kind: 'add', at: site.holder, name: site.name, value: typed });
    }
  }

  /** What the source says is not quoted, since a variable may hold a secret. */
  private differs({ site }: Value): never {
    const at = site?.kind === 'written' ? ` at ${located(site.expression)}` : '';
    return unsure(
      `The value${at} is not the one that was deployed, so it has been edited since, or a -var-file or the environment overrides it`,
    );
  }

  private holderOf({ site }: Value, change: { name?: string; removed?: Span }): Collection {
    const holder = site?.kind === 'written' ? site.expression : undefined;
    if (holder?.kind !== 'tuple' && holder?.kind !== 'object') return unsure(COMPUTED);
    this.certainty.requireHolder(holder, change);
    return holder;
  }

  private map(map: Extract<Value, { kind: 'map' }>, before: Block, after: Block): void {
    for (const name of Object.keys({ ...after, ...before })) {
      const [was, is] = [own(before, name), own(after, name)];
      if (this.isSame(was, is)) continue;
      if (!map.entries.has(name)) {
        if (map.others && was !== undefined) unsure(COMPUTED);
        if (is !== undefined) this.steps.push({ kind: 'add', at: this.holderOf(map, { name }), name, value: is });
      } else if (is !== undefined) this.value(memberOf(map, name), was, is);
      else {
        if (agreement(plainOf(memberOf(map, name)), was) < 0) this.differs(memberOf(map, name));
        const written = map.site?.kind === 'written' ? map.site.expression : undefined;
        const entry =
          written?.kind === 'object' ? written.entries.find(({ key }) => String(literalOf(key)) === name) : undefined;
        const of = this.holderOf(map, { removed: entry });
        this.steps.push({ kind: 'remove', at: entry ?? unsure(COMPUTED), of });
      }
    }
  }

  private list(list: Value, items: Value[], before: Json[], after: Json[]): void {
    const { isOrdered } = this.revision;
    const compare = (item: Value, member: Json): [Json, Json] => [plainOf(item), member];
    const isSame = before.length === 1 && after.length === 1 ? () => true : isAlike;
    const { changed, removed, added } = align({ items, before, after, isOrdered, compare, isSame });
    const written = list.site?.kind === 'written' ? list.site.expression : undefined;
    // After `concat`, the items are not those of one tuple.
    const spanOf = (item: Value): Span =>
      (written?.kind === 'tuple' && written.items.length === items.length && written.items[items.indexOf(item)]) ||
      unsure(COMPUTED);
    const isAsDeployed = items.length + added.length - removed.length === after.length;
    if (!isAsDeployed && (added.length > 0 || changed.length + removed.length === 0)) this.differs(list);
    for (const one of changed) this.value(one.item, one.before, one.after);
    for (const at of removed.map(spanOf))
      this.steps.push({ kind: 'remove', at, of: this.holderOf(list, { removed: at }) });
    for (const { member, next } of added)
      this.steps.push({ kind: 'add', at: this.holderOf(list, {}), value: member, before: next && spanOf(next) });
  }
}
