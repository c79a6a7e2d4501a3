import { rulesOf } from '../../lib/drivers/index.ts';
import { EVERYTHING, type EventTable, type ReadOnlyProvider } from '../../lib/drivers/shared/provider.ts';
import { hasBaseline } from '../../lib/model/baseline.ts';
import { own, stableText } from '../../lib/model/json.ts';
import { isHandled, type PropertyRule, pathsWhere, ruleAt, type TypeRules } from '../../lib/model/rules.ts';

/** What Setpoint does about a change to one top-level property. */
export interface Coverage {
  event: 'yes' | 'no';
  sweep: 'yes' | 'when shown';
  undeclared: 'default' | 'default in some cases' | 'baseline' | 'nothing';
  heal: string;
}

export interface TypeCoverage {
  checked: Map<string, Coverage>;
  /** Written, but not to be read back. Some are nested in a checked property. */
  writeOnly: string[];
  /** Neither read nor written. */
  unsupported: string[];
}

/** These begin or end a resource, so they say nothing of a change to one that lives on. */
const LIFECYCLE_CALL = /^(Acquire|Create|Delete|Import|RestoreTable|Run|Terminate)/;

function hasOwnEvent({ source, calls }: EventTable, property: string, isFixed: boolean): boolean {
  return Object.entries(calls).some(([eventName, call]) => {
    const touched = typeof call === 'function' ? call({ eventSource: source, eventName }) : call;
    return touched === EVERYTHING ? isFixed || !LIFECYCLE_CALL.test(eventName) : touched.includes(property);
  });
}

/** Whether it is held on another resource, as a policy's `Roles` are, and so changes by that resource's events. */
function decidesLinks({ links, properties }: ReadOnlyProvider, property: string): boolean {
  const desired = Object.fromEntries(Object.keys(properties).map((name) => [name, 'one']));
  const linksWith = (value: string): string =>
    stableText(links?.({ id: 'id', desired: { ...desired, [property]: value } }) ?? []);
  return linksWith('one') !== linksWith('other');
}

function isFoundByEvent(provider: ReadOnlyProvider, property: string, isFixed: boolean): boolean {
  if (!provider.events) return provider.links !== undefined;
  return hasOwnEvent(provider.events, property, isFixed) || decidesLinks(provider, property);
}

const within = (property: string, paths: string[][]): string[][] => paths.filter(([top]) => top === property);

function replacement(rules: TypeRules, property: string): 'always' | 'sometimes' | 'never' {
  const { createOnly = rules.schema.createOnly.includes(property) } = ruleAt(rules, property);
  if (createOnly === true) return 'always';
  return createOnly || rules.schema.createOnly.some((path) => path.startsWith(`${property}.`)) ? 'sometimes' : 'never';
}

function healOf({ harm }: PropertyRule, replaces: ReturnType<typeof replacement>): string {
  if (replaces === 'always') return 'asks to replace';
  // A reason that looks at neither value holds for every change.
  if (harm?.length === 0) return 'asks';
  const asks = [...(harm ? ['harmful'] : []), ...(replaces === 'sometimes' ? ['it replaces'] : [])];
  return asks.length > 0 ? `yes; asks if ${asks.join(' or ')}` : 'yes';
}

function propertyCoverage(provider: ReadOnlyProvider, rules: TypeRules, property: string): Coverage {
  const rule = ruleAt(rules, property);
  const replaces = replacement(rules, property);
  const guardedPaths = pathsWhere(rules, ({ guarded }) => guarded);
  const isPartlyGuarded = within(property, guardedPaths).length > 0;
  const byEvent = isFoundByEvent(provider, property, replaces !== 'never');
  // What no call changes and no template declares is a state that AWS alone sets.
  const isState = !byEvent && !own(rules.schema.properties, property);
  return {
    event: byEvent ? 'yes' : 'no',
    sweep: rule.unreadWhenAbsent ? 'when shown' : 'yes',
    undeclared:
      rule.guarded === true
        ? 'default'
        : hasBaseline(rules, {}, property)
          ? 'baseline'
          : isPartlyGuarded
            ? 'default in some cases'
            : 'nothing',
    heal: isState || rule.onlyCompared ? 'no' : healOf(rule, replaces),
  };
}

export function coverageOf(provider: ReadOnlyProvider): TypeCoverage {
  const rules = rulesOf(provider);
  const checked = Object.keys(rules.properties).filter(
    (path) => !path.includes('.') && !own(rules.properties, path)?.writeOnly,
  );
  return {
    checked: new Map(checked.sort().map((property) => [property, propertyCoverage(provider, rules, property)])),
    writeOnly: pathsWhere(rules, (rule) => rule.writeOnly).map((path) => path.join('.')),
    unsupported: Object.keys(rules.schema.properties).filter((property) => !isHandled(rules, property)),
  };
}
