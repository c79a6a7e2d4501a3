import { schemaOf } from '../../catalog/schemas.ts';
import type { ConfigurationItem, Evaluation, RuleSummary } from '../../model/compliance.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { asList, type Json, own, type Properties, valueAt, withValueAt } from '../../model/json.ts';
import { startsWith } from '../../model/rules.ts';
import { asText } from '../../model/values.ts';
import { type Control, fail, failOn, guideTo, PASS, SKIP } from './control.ts';
import { type Fault, implies, match, type Surroundings } from './match.ts';
import { keyIn, type Pattern, stepsOf } from './pattern.ts';

/** A type, with what it means to leave a value out. Paths run through lists unmarked. */
export interface Subject {
  type: string;
  /** AWS's defaults, where the catalog has none and they are not off or empty. */
  defaults?: Record<string, Json>;
  /** The values that come from elsewhere when they are left out, as a replica's do from its source. */
  inherited?: { paths: string[]; when?: Pattern; from: string }[];
}

export interface Requirement {
  of: Subject;
  /** Any other resource is skipped. */
  when?: Pattern;
  requires: Pattern;
}

interface Setting extends Omit<RuleSummary, 'url'>, Requirement {
  /** For a control that asks something of a second type too. */
  also?: Requirement;
  /** The message, where the path and its value would not be clear, or could be secret. */
  fault?: string;
  /** It takes more than to set the value, so there is no edit. */
  byHand?: true;
  liveOnly?: true;
}

const propertyIn = (path: string): string => stepsOf(path)[0] ?? '';

const propertiesIn = (pattern: Pattern = {}): string[] =>
  Array.isArray(pattern) ? pattern.flatMap((one) => propertiesIn(one)) : Object.keys(pattern).map(propertyIn);

const patternsOf = ({ of, when, requires }: Requirement): (Pattern | undefined)[] => [
  when,
  requires,
  ...(of.inherited ?? []).map((inherited) => inherited.when),
];

function surroundingsOf({ defaults, inherited = [] }: Subject, item: ConfigurationItem): Surroundings {
  const { properties, unknown } = item;
  const surroundings: Surroundings = {
    defaultOf: (path) => own(defaults, path),
    whyUnknown(path, value) {
      const name = propertyIn(path);
      // A template marks the very values that are open, so the rest of such a property can be judged.
      if (own(unknown, name) !== undefined && !holdsUnknown(properties[name])) return own(unknown, name);
      if (value !== undefined) return undefined;
      const source = inherited.find(
        ({ paths, when = {} }) => paths.includes(path) && match(when, properties, surroundings).kind !== 'no',
      );
      return source && `it is left out, so it comes from ${source.from}`;
    },
  };
  return surroundings;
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
function editFor(type: string, faults: Fault[]): Properties | undefined {
  const replaces = (path: string): boolean =>
    (schemaOf(type)?.createOnly ?? []).some((fixed) => startsWith(stepsOf(path), stepsOf(fixed)));
  const settings = faults.flatMap(({ setting }) => (setting && !replaces(setting[0]) ? [setting] : []));
  return settings.length === faults.length ? settings.reduce(withSetting, {}) : undefined;
}

function evaluate({ fault, byHand }: Setting, requirement: Requirement, item: ConfigurationItem): Evaluation {
  const surroundings = surroundingsOf(requirement.of, item);
  const applies = match(requirement.when ?? {}, item.properties, surroundings);
  if (applies.kind === 'no') return SKIP;
  const outcome = implies(applies, match(requirement.requires, item.properties, surroundings));
  if (outcome.kind !== 'no') return outcome.kind === 'yes' ? PASS : outcome;
  const edit = byHand ? undefined : editFor(item.type, outcome.faults);
  const messages = outcome.faults.map(({ message }) => message);
  return fault ? fail(fault, edit) : failOn(messages, edit);
}

/** A control that is written as data: a pattern that a resource's settings must fit. */
export function setting(definition: Setting): Control & { requirements: Requirement[] } {
  const { id, title, severity, explanation, fix, liveOnly, of, when, requires, also } = definition;
  const requirements = [{ of, when, requires }, ...asList(also)];
  const requirementOn = (type: string): Requirement | undefined => requirements.find((one) => one.of.type === type);
  return {
    ...{ id, title, severity, explanation, fix, url: guideTo(id), requirements },
    ...(liveOnly && { liveOnly }),
    types: requirements.map((one) => one.of.type),
    reads: [...new Set(requirements.flatMap(patternsOf).flatMap((pattern) => propertiesIn(pattern)))],
    covers: (type) => requirementOn(type) !== undefined,
    judge(item) {
      const requirement = requirementOn(item.type);
      return requirement ? evaluate(definition, requirement, item) : SKIP;
    },
  };
}
