import { counted, LIMITS } from '../bundle/shared/limits.ts';
import { refuse } from '../bundle/shared/problems.ts';
import { callFunction, operate } from './functions.ts';
import type { Grammar } from './grammar.ts';
import { parseHeredocJson } from './parse.ts';
import { type Entry, type Expression, type Loop, partsOf, placeOf, type Span } from './syntax.ts';
import {
  dependingOn,
  keyOf,
  lazy,
  mapOf,
  memberOf,
  membersOf,
  outlineOf,
  scalar,
  unknown,
  type Value,
} from './value.ts';

/** What each name stands for. */
export type Scope = (name: string) => Value;

export const withNames =
  (outer: Scope, names: [string, Value][]): Scope =>
  (name) =>
    names.find(([given]) => given === name)?.[1] ?? outer(name);

/** Works expressions out, within limits that hold for a whole configuration. */
export class Evaluator {
  private steps = 0;
  private depth = 0;
  private readonly documents = new Map<Expression, Expression | undefined>();

  constructor(private readonly grammar: Grammar) {}

  /** Counts work that is about to be done. */
  spend(at: Span, steps = 1): void {
    this.steps += steps;
    if (this.steps > LIMITS.expandedValues)
      refuse(
        placeOf(at),
        `the configuration expands to more than ${counted(LIMITS.expandedValues)} values, which is the limit`,
      );
  }

  evaluate(expression: Expression, scope: Scope): Value {
    this.spend(expression);
    if (++this.depth > LIMITS.evaluationDepth)
      refuse(
        placeOf(expression),
        `more than ${LIMITS.evaluationDepth} values depend on one another here, which is the limit`,
      );
    const value = this.valueOf(expression, scope);
    this.depth--;
    const isText = expression.kind === 'literal' || expression.kind === 'template';
    return isText && expression.file.text.startsWith('<<', expression.start)
      ? { ...value, document: this.documentIn(expression, scope) }
      : value;
  }

  private documentIn(heredoc: Expression, scope: Scope): Value['document'] {
    if (!this.documents.has(heredoc)) this.documents.set(heredoc, parseHeredocJson(this.grammar, heredoc));
    const document = this.documents.get(heredoc);
    return document && lazy(() => this.evaluate(document, scope));
  }

  private valueOf(expression: Expression, scope: Scope): Value {
    const all = (expressions: Expression[]): Value[] => expressions.map((inner) => this.evaluate(inner, scope));
    const site = { kind: 'written', expression } as const;
    switch (expression.kind) {
      case 'literal':
        return { ...scalar(expression.value), site };
      case 'tuple':
        return { kind: 'list', items: all(expression.items), site, from: [] };
      case 'object':
        return { ...this.object(expression.entries, scope), site };
      case 'template':
        return this.template(expression, expression.parts, scope);
      case 'name':
        return scope(expression.name);
      case 'member': {
        const [of, key] = all([expression.of, expression.key]) as [Value, Value];
        const name = keyOf(key);
        return name === undefined ? unknown(of, key) : dependingOn(memberOf(of, name), [key]);
      }
      case 'splat': {
        const of = this.evaluate(expression.of, scope);
        if (of.kind !== 'list') return unknown(of);
        const items = of.items.map((item) => this.evaluate(expression.each, withNames(scope, [['*', item]])));
        return { kind: 'list', items, from: [outlineOf(of)] };
      }
      case 'conditional': {
        const [condition, yes, no] = all(partsOf(expression)) as [Value, Value, Value];
        if (keyOf(condition) === undefined) return unknown(condition, yes, no);
        // The other side counts as used, since a variable that is given at the apply can choose it.
        return keyOf(condition) === 'true' ? dependingOn(yes, [condition, no]) : dependingOn(no, [condition, yes]);
      }
      case 'call':
        return callFunction(expression.name, all(expression.args), expression);
      case 'operation':
        return operate(expression.operator, all(expression.operands));
      case 'for':
        return this.loop(expression, scope);
      case 'other':
        return unknown(...all(partsOf(expression)));
    }
  }

  private object(written: Entry[], scope: Scope): Value {
    const entries = new Map<string, () => Value>();
    const from: Value[] = [];
    let others: (() => Value) | undefined;
    for (const entry of written) {
      const [key, value] = [this.evaluate(entry.key, scope), lazy(() => this.evaluate(entry.value, scope))];
      const name = keyOf(key);
      if (entry.key.kind !== 'literal') from.push(key);
      if (name === undefined) {
        others = () => unknown();
        from.push(value());
      } else entries.set(name, value);
    }
    return { kind: 'map', entries, others, from };
  }

  private template(at: Span, parts: (string | Expression)[], scope: Scope): Value {
    const values = parts.map((part) => (typeof part === 'string' ? scalar(part) : this.evaluate(part, scope)));
    const [only] = values;
    if (only && values.length === 1) return only;
    const texts = values.map(keyOf);
    if (texts.includes(undefined)) return unknown(...values);
    // Text that doubles at each step would otherwise fill the memory in a few dozen of them.
    this.spend(at, Math.floor(texts.reduce((length, text = '') => length + text.length, 0) / 32));
    return scalar(texts.join(''), ...values);
  }

  private loop({ names, collection, key, value, condition }: Loop, scope: Scope): Value {
    const over = this.evaluate(collection, scope);
    const members = membersOf(over);
    const turns = (members ?? [[unknown(), unknown(over)]]).map((pair) => {
      const bound = names.map((name, index): [string, Value] => [name, pair[index + 2 - names.length] ?? unknown()]);
      const read = (part: Expression | undefined, otherwise: Value): Value =>
        part ? this.evaluate(part, withNames(scope, bound)) : otherwise;
      return { test: read(condition, scalar(true)), key: read(key, scalar('')), value: read(value, unknown()) };
    });
    const from = [outlineOf(over), ...turns.flatMap((turn) => [turn.test, turn.key])];
    const kept = turns.filter(({ test }) => keyOf(test) !== 'false');
    const values = kept.map((turn) => turn.value);
    if (!members || kept.some((turn) => keyOf(turn.test) === undefined || keyOf(turn.key) === undefined))
      return { kind: 'unknown', from: [...from, ...values] };
    // Each member takes `from` over, so it is kept short.
    const inputs: Value[] = [{ kind: 'unknown', from }];
    if (!key) return { kind: 'list', items: values, from: inputs };
    return mapOf(
      kept.map((turn) => [keyOf(turn.key) ?? '', turn.value]),
      inputs,
    );
  }
}
