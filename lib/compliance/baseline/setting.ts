import { schemaOf } from '../../catalog/schemas.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import type { ConfigurationItem, Evaluation, RuleSummary } from '../../model/compliance.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { asList, type Json, own, type Properties, valueAt, withValueAt } from '../../model/json.ts';
import { ruleAt, startsWith } from '../../model/rules.ts';
import { asText } from '../../model/values.ts';
import { type Control, fail, failOn, guideTo, PASS, SKIP } from './control.ts';
import { type Fault, implies, match, type Surroundings } from './match.ts';
import { keyIn, type Pattern, stepsOf } from './pattern.ts';

/** Values that come from elsewhere when they are left out, as a replica's do from its source. */
interface Inherited {
  paths: string[];
  when?: Pattern;
  from: string;
  /** A read that leaves one out means that it is not set. */
  onTemplates?: true;
}

/** A type, with what it means to leave a value out. Paths run through lists unmarked. */
export interface Subject {
  type: string;
  /** AWS's defaults, where they are not off or empty and the catalog lacks them. A fact's holds only on templates. */
  defaults?: Record<string, Json>;
  inherited?: Inherited[];
  /** The facts of its listing that patterns name, as if they were properties. */
  facts?: string[];
}

export interface Requirement {
  of: Subject;
  /** Any other resource is skipped. */
  when?: Pattern;
  requires: Pattern;
}

interface Setting extends Omit<RuleSummary, 'url'>, Requirement {
  /** For a control that asks something else of other resources. */
  also?: Requirement[];
  /** The message, where the path and its value would not be clear, or could be secret. */
  fault?: string;
  /** In place of the edit that the pattern gives. `false` where it takes more than to set a value. */
  edit?: Properties | false;
  liveOnly?: true;
}

export const propertyIn = (path: string): string => stepsOf(path)[0] ?? '';

const propertiesIn = (pattern: Pattern = {}): string[] =>
  Array.isArray(pattern) ? pattern.flatMap((one) => propertiesIn(one)) : Object.keys(pattern).map(propertyIn);

function surroundingsOf(subject: Subject, item: ConfigurationItem, values: Properties): Surroundings {
  const { type, defaults, inherited = [], facts = [] } = subject;
  const isDeclared = item.id === '';
  const catalogDefault = (path: string): Json | undefined => ruleAt(rulesOfHost(type), path).default;

  function sourceOf(path: string, value: Json | undefined): Inherited | undefined {
    // A template comes with the catalog's defaults filled in, so one of those may have been left out.
    if (value !== undefined && !(isDeclared && value === catalogDefault(path))) return undefined;
    return inherited
      .filter(({ paths, onTemplates }) => paths.includes(path) && (isDeclared || !onTemplates))
      .find(({ when = {} }) => match(when, values, withoutInheritance).kind !== 'no');
  }

  const withoutInheritance: Surroundings = {
    // The item has those of the top level already.
    defaultOf: (path) => own(defaults, path) ?? (path.includes('.') ? catalogDefault(path) : undefined),
    whyUnknown(path) {
      const name = propertyIn(path);
      // A template marks the very values that are open, so the rest of such a property can be judged.
      if (own(item.unknown, name) !== undefined && !holdsUnknown(values[name])) return own(item.unknown, name);
      if (!facts.includes(name) || values[name] !== undefined) return undefined;
      if (!isDeclared) return 'it was not read';
      return own(defaults, path) === undefined ? 'only the live resource shows it' : undefined;
    },
  };
  return {
    ...withoutInheritance,
    whyUnknown(path, value) {
      const source = sourceOf(path, value);
      return withoutInheritance.whyUnknown(path, value) ?? (source && `if left out, it comes from ${source.from}`);
    },
  };
}

/** A list of keys and values is merged by key, so the edit holds only the members that must change. */
function withSetting(edit: Properties, [path, value]: NonNullable<Fault['setting']>): Properties {
  const steps = stepsOf(path);
  const Key = keyIn(steps.at(-1) ?? '');
  if (Key === undefined) return withValueAt(edit, steps, value);
  const list = steps.slice(0, -1);
  return withValueAt(edit, list, [...asList(valueAt(edit, list)), { Key, Value: asText(value) }]);
}

/** An edit mends every fault. None sets a value whose change replaces the resource, and with it the data. */
function editFor({ type, facts = [] }: Subject, faults: Fault[]): Properties | undefined {
  const fixed = [...facts, ...(schemaOf(type)?.createOnly ?? [])];
  const canBeSet = (path: string): boolean => !fixed.some((other) => startsWith(stepsOf(path), stepsOf(other)));
  const settings = faults.flatMap(({ setting }) => (setting && canBeSet(setting[0]) ? [setting] : []));
  return settings.length === faults.length ? settings.reduce(withSetting, {}) : undefined;
}

function evaluate(definition: Setting, { of, when = {}, requires }: Requirement, item: ConfigurationItem): Evaluation {
  const facts = Object.entries(item.facts ?? {}).filter(([name]) => of.facts?.includes(name));
  const values = { ...item.properties, ...Object.fromEntries(facts) };
  const surroundings = surroundingsOf(of, item, values);
  const applies = match(when, values, surroundings);
  if (applies.kind === 'no') return SKIP;
  const outcome = implies(applies, match(requires, values, surroundings));
  if (outcome.kind !== 'no') return outcome.kind === 'yes' ? PASS : outcome;
  const edit = (definition.edit ?? editFor(of, outcome.faults)) || undefined;
  const messages = outcome.faults.map(({ message }) => message);
  return definition.fault ? fail(definition.fault, edit) : failOn(messages, edit);
}

/** Where it is not known which requirement applies, to meet one of them is no pass. */
const WEIGHTIEST_FIRST: Evaluation['kind'][] = ['fail', 'unknown', 'pass'];

/** A control that is written as data: a pattern that a resource's settings must fit. */
export function setting(definition: Setting): Control & { requirements: Requirement[] } {
  const { id, title, severity, explanation, fix, liveOnly, of, when, requires, also = [] } = definition;
  const requirements = [{ of, when, requires }, ...also];
  const types = [...new Set(requirements.map((one) => one.of.type))];
  return {
    ...{ id, title, severity, explanation, fix, url: guideTo(id), types, requirements },
    judgesInPart: true,
    ...(liveOnly && { liveOnly }),
    reads: [...new Set(requirements.flatMap((one) => [...propertiesIn(one.when), ...propertiesIn(one.requires)]))],
    covers: (type) => types.includes(type),
    judge(item) {
      const verdicts = requirements
        .filter((one) => one.of.type === item.type)
        .map((one) => evaluate(definition, one, item));
      return WEIGHTIEST_FIRST.flatMap((kind) => verdicts.filter((verdict) => verdict.kind === kind))[0] ?? SKIP;
    },
  };
}
