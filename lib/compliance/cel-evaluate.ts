import { type ASTNode, Environment, EvaluationError, type ParseResult } from '@marcbachmann/cel-js';
import { CEL_LIMITS, MACROS, patternOf } from './cel-syntax.ts';
import { combined, Gap, gapAmong, isGap, not, type Truth, Unread } from './cel-values.ts';

// The library's own evaluator has no notion of a value that is not known yet, no limit on its work, and matches by
// backtracking. So the tree is walked here, and the library is handed single operations on known values.

type Variables = ReadonlyMap<string, unknown>;

const library = new Environment({ unlistedVariablesAreDyn: true });
const isEqual = library.parse('a == b');
const operations = new Map<string, ParseResult>();

const CHARACTERS_PER_STEP = 20;
/** A call with a time zone takes about as long as this many other steps. */
const STEPS_PER_DATE_CALL = 200;

const ABSENT = Symbol('absent');

class OutOfSteps extends Error {}

const sizeOf = (value: unknown): number =>
  Array.isArray(value)
    ? value.reduce((sum: number, item) => sum + 1 + (typeof item === 'string' ? sizeOf(item) : 0), 0)
    : typeof value === 'string' || value instanceof Uint8Array
      ? value.length / CHARACTERS_PER_STEP
      : 0;

const isNumber = (value: unknown): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';

/** A node as the rule spells it. The parser leaves brackets at either end out of a node's range. */
export function sourceOf({ input, start, end }: ASTNode): string {
  const text = input.slice(start, end).replace(/\s+/g, ' ');
  let [depth, lowest] = [0, 0];
  for (const [token] of text.matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()]/g)) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    lowest = Math.min(lowest, depth);
  }
  return `${'('.repeat(-lowest)}${text}${')'.repeat(depth - lowest)}`;
}

/** One run of a rule on one resource. */
class Evaluation {
  private steps = 0;
  private readonly sources = new Map<ASTNode, string>();
  private readonly patterns = new Map<string, ReturnType<typeof patternOf>>();

  private spend(steps: number): void {
    this.steps += steps;
    if (this.steps > CEL_LIMITS.steps) throw new OutOfSteps();
  }

  private error(node: ASTNode, what: string): Gap {
    const source = this.sources.get(node) ?? sourceOf(node);
    this.sources.set(node, source);
    return new Gap(`${source} ${what}`);
  }

  truth(node: ASTNode, variables: Variables): Truth {
    const value = this.value(node, variables);
    return typeof value === 'boolean' || isGap(value) ? value : this.error(node, 'is neither true nor false');
  }

  private *truths<Item>(items: Iterable<Item>, truthOf: (item: Item) => Truth): Iterable<Truth> {
    for (const item of items) yield truthOf(item);
  }

  private value(node: ASTNode, variables: Variables): unknown {
    this.spend(1);
    const evaluated = (child: ASTNode): unknown => this.value(child, variables);
    switch (node.op) {
      case 'value':
        return node.args;
      case 'id':
        return variables.has(node.args) ? variables.get(node.args) : this.operation(node, node.args, []);
      case '.':
      case '[]': {
        const member = this.member(node, variables, false);
        return member === ABSENT ? this.error(node, 'is not set') : member;
      }
      case 'list':
        return this.collection(node.args.map(evaluated));
      case 'map':
        return new Map(node.args.map(([key, member]) => [evaluated(key), evaluated(member)]));
      case '&&':
      case '||':
        return combined(
          node.op === '||',
          this.truths(node.args, (operand) => this.truth(operand, variables)),
        );
      case '!_':
        return not(this.truth(node.args, variables));
      case '-_':
        return this.operation(node, '-a0', [evaluated(node.args)]);
      case '?:':
        return this.choice(node.args, variables);
      case 'call':
      case 'rcall':
        return this.call(node, variables);
      case '.?':
      case '[?]':
        return this.error(node, 'is not supported');
      default:
        return this.binary(node, evaluated(node.args[0]), evaluated(node.args[1]));
    }
  }

  /** A list may hold values that are not known, but no errors. */
  private collection(items: unknown[]): unknown {
    return items.find((item) => isGap(item) && item.may.length === 0) ?? items;
  }

  /** When `isLenient`, as in `has`, a member of what is absent is absent too. */
  private member(node: ASTNode, variables: Variables, isLenient: boolean): unknown {
    if (node.op !== '.' && node.op !== '[]') return this.value(node, variables);
    const [left, right] = node.args;
    const owner = isLenient ? this.member(left, variables, true) : this.value(left, variables);
    const key = typeof right === 'string' ? right : this.value(right, variables);
    const gap = gapAmong([owner, key]);
    if (gap) return gap.may.length > 0 ? new Unread(gap.why, gap.may) : gap;
    if (Array.isArray(owner) && isNumber(key)) return owner[Number(key)] ?? ABSENT;
    return owner instanceof Map ? this.lookUp(owner, key) : ABSENT;
  }

  private lookUp(map: Map<unknown, unknown>, key: unknown): unknown {
    if (map.has(key)) return map.get(key);
    this.spend(map.size / 10);
    const open = [...map.keys()].find(isGap);
    return open ? new Unread(open.why, open.may) : ABSENT;
  }

  private presence(member: unknown): Truth {
    const isUndecided = member instanceof Unread || (isGap(member) && member.may.length === 0);
    return isUndecided ? member : member !== ABSENT;
  }

  private choice([condition, ...branches]: ASTNode[], variables: Variables): unknown {
    const truth = this.truth(condition as ASTNode, variables);
    const taken = (outcome: boolean): unknown => this.value(branches[outcome ? 0 : 1] as ASTNode, variables);
    if (!isGap(truth)) return taken(truth);
    const results = truth.may.map(taken);
    if (results.length === 2 && this.equals(results[0], results[1]) === true) return results[0];
    const outcomes = results.flatMap((result) =>
      isGap(result) ? result.may : typeof result === 'boolean' ? [result] : [true, false],
    );
    return new Gap(truth.why, outcomes.length > 0 ? [...new Set(outcomes)] : []);
  }

  private equals(left: unknown, right: unknown): Truth {
    this.spend(1 + (typeof left === 'string' ? sizeOf(left) : 0));
    const gap = gapAmong([left, right]);
    if (gap) return gap;
    if (isNumber(left) && isNumber(right)) return left <= right && left >= right;
    const allEqual = <Key>(keys: Iterable<Key>, pairAt: (key: Key) => [unknown, unknown]): Truth =>
      combined(
        false,
        this.truths(keys, (key) => this.equals(...pairAt(key))),
      );
    if (Array.isArray(left) && Array.isArray(right))
      return left.length === right.length && allEqual(left.keys(), (index) => [left[index], right[index]]);
    if (left instanceof Map && right instanceof Map) {
      this.spend(left.size + right.size);
      const open = gapAmong([...left.keys(), ...right.keys()]);
      return open ?? (left.size === right.size && allEqual(left.keys(), (key) => [left.get(key), right.get(key)]));
    }
    const isOpaque = (value: unknown): boolean =>
      typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Map);
    return isOpaque(left) || isOpaque(right) ? isEqual({ a: left, b: right }) : left === right;
  }

  private binary(node: ASTNode, left: unknown, right: unknown): unknown {
    if (node.op === '==') return this.equals(left, right);
    if (node.op === '!=') return not(this.equals(left, right));
    if (node.op === 'in' && Array.isArray(right) && !(isGap(left) && left.may.length === 0))
      return combined(
        true,
        this.truths(right, (item) => this.equals(left, item)),
      );
    if (node.op === 'in' && right instanceof Map) return gapAmong([left]) ?? this.presence(this.lookUp(right, left));
    if (node.op === '+' && Array.isArray(left) && Array.isArray(right)) {
      this.spend(left.length + right.length);
      return left.concat(right);
    }
    // JSON does not tell 60 from 60.0, so a rule should not have to.
    const isMixed = isNumber(left) && isNumber(right) && typeof left !== typeof right;
    return this.operation(node, `a0 ${node.op} a1`, isMixed ? [Number(left), Number(right)] : [left, right]);
  }

  private call(node: ASTNode & { op: 'call' | 'rcall' }, variables: Variables): unknown {
    const [name] = node.args;
    const operands = node.op === 'call' ? node.args[1] : [node.args[1], ...node.args[2]];
    if (node.op === 'rcall' && MACROS.includes(name)) return this.macro(name, operands, variables);
    if (name === 'has') {
      const member = this.member(operands[0] as ASTNode, variables, true);
      // As for a protocol buffer's field: to AWS, an empty list is the same as none.
      const isEmpty = Array.isArray(member) ? member.length === 0 : member instanceof Map && member.size === 0;
      return !isEmpty && this.presence(member);
    }

    const values = operands.map((operand) => this.value(operand, variables));
    const [first, second] = values;
    if (name === 'size' && Array.isArray(first)) return BigInt(first.length);
    if (name === 'matches') return gapAmong(values) ?? this.matches(node, first, second);
    if (name === 'join' && Array.isArray(first)) this.spend(first.length * sizeOf(second));
    // The library reads a duration with a pattern that backtracks.
    if (name === 'duration') this.spend((typeof first === 'string' ? first.length : 0) ** 3 / 1000);
    if (first instanceof Date) this.spend(STEPS_PER_DATE_CALL);
    const names = values.map((_, index) => `a${index}`);
    const form = node.op === 'call' ? `${name}(${names.join()})` : `a0.${name}(${names.slice(1).join()})`;
    if (name === 'size' && first instanceof Map) return BigInt(first.size);
    if (name === 'type' && (first instanceof Map || Array.isArray(first)))
      return this.operation(node, form, [Array.isArray(first) ? [] : {}]);
    return name === 'dyn' ? first : this.operation(node, form, values);
  }

  private matches(node: ASTNode, text: unknown, source: unknown): Truth {
    if (typeof text !== 'string' || typeof source !== 'string') return this.error(node, 'needs text');
    let pattern = this.patterns.get(source);
    if (!pattern) {
      this.spend(CEL_LIMITS.patternInstructions);
      try {
        pattern = patternOf(source);
      } catch {
        return this.error(node, 'has a pattern that is not usable RE2');
      }
      this.patterns.set(source, pattern);
    }
    this.spend((sizeOf(text) * pattern.programSize()) / 5);
    return pattern.matcher(text).find();
  }

  private macro(name: string, operands: ASTNode[], variables: Variables): unknown {
    const [receiver, variable, first, second] = operands as [ASTNode, ASTNode, ASTNode, ASTNode?];
    const given = (value: unknown): Variables => new Map(variables).set(String(variable.args), value);
    if (name === 'bind') return this.value(second as ASTNode, given(this.value(first, variables)));

    const range = this.value(receiver, variables);
    if (!Array.isArray(range) && !(range instanceof Map))
      return gapAmong([range]) ?? this.error(receiver, 'is neither a list nor a map');
    const items: unknown[] = range instanceof Map ? [...range.keys()] : range;
    this.spend(items.length / 10);
    const test = (item: unknown): Truth => this.truth(first, given(item));
    if (name === 'all' || name === 'exists') return combined(name === 'exists', this.truths(items, test));
    if (name === 'map' && !second) return this.collection(items.map((item) => this.value(first, given(item))));

    const truths = items.map(test);
    const kept = items.filter((_, index) => truths[index] === true);
    const gap = gapAmong(truths);
    if (name === 'exists_one') return gap?.may.length && kept.length > 1 ? false : (gap ?? kept.length === 1);
    return gap ?? (second ? this.collection(kept.map((item) => this.value(second, given(item)))) : kept);
  }

  /** Has the library work out `form`, in which `a0`, `a1` and so on stand for the values. */
  private operation(node: ASTNode, form: string, values: unknown[]): unknown {
    this.spend(values.reduce((sum: number, value) => sum + sizeOf(value), 0));
    const gap = gapAmong(values.flat());
    if (gap) return gap;
    try {
      const operation = operations.get(form) ?? library.parse(form);
      operations.set(form, operation);
      const result = operation(Object.fromEntries(values.map((value, index) => [`a${index}`, value])));
      this.spend(sizeOf(result));
      return result;
    } catch (error) {
      if (error instanceof OutOfSteps) throw error;
      // Errors are slow to make. Their own words are left out, since most of them quote a value.
      this.spend(50);
      const isMismatch = error instanceof EvaluationError && error.code.endsWith('_overload');
      return this.error(node, isMismatch ? 'is given a value of the wrong type' : 'cannot be worked out');
    }
  }
}

/** The truth of each condition in turn, up to one that is false. Together they may take `CEL_LIMITS.steps`. */
export function evaluate(conditions: ASTNode[], variables: Variables): Truth[] {
  const evaluation = new Evaluation();
  const truths: Truth[] = [];
  try {
    for (const condition of conditions) {
      truths.push(evaluation.truth(condition, variables));
      if (truths.at(-1) === false) break;
    }
    return truths;
  } catch (error) {
    const why = error instanceof OutOfSteps ? `takes over ${CEL_LIMITS.steps} steps` : 'cannot be worked out';
    return [new Gap(`the rule ${why} on this resource`)];
  }
}
