import { type Change, changeAt } from './change.ts';
import { differsAt, needsReplacement, withConsequences } from './consequences.ts';
import { differences, placeOf } from './equivalence.ts';
import { own, type Properties, valueAt } from './json.ts';
import { holdsAny, upToList } from './paths.ts';
import { isReadOnly, pathsWhere, ruleAt, type Sides, type TypeRules } from './rules.ts';

/** The paths whose values this read does not give. */
export const unreadPaths = (rules: TypeRules, live: Properties): string[][] => [
  ...pathsWhere(rules, (rule) => rule.writeOnly),
  ...pathsWhere(rules, (rule) => rule.unreadWhenAbsent && !rule.writeOnly).filter((path) => !holdsAny(live, path)),
];

/** Whether nobody can say what AWS puts in its place when it is left out. */
export function lacksDefault(rules: TypeRules, property: string): boolean {
  const rule = ruleAt(rules, property);
  return Boolean(rule.filled || (rules.unknownDefaults && rule.default === undefined));
}

/** What live state cannot show, because it is not read or its default is not known, is compared with the last bundle. */
export function bundleDifferences(rules: TypeRules, sides: Sides, previous: Properties, shown: Change[]): Change[] {
  const bundles = { desired: sides.desired, live: previous };
  const literal = literally(rules);
  const edited = unreadPaths(rules, sides.live)
    .filter((path) => differsAt(literal, path, bundles))
    .map((path) => upToList(holdsAny(previous, path) ? previous : sides.desired, path))
    .map((path) => changeAt(path, valueAt(sides.desired, path), valueAt(previous, path)));
  const dropped = Object.keys(previous)
    .filter((property) => property !== rules.schema.tags && !isReadOnly(rules, property))
    .flatMap((property) => droppedFrom(rules, property, sides, previous));
  return [
    ...edited.map((change) => withConsequences(literal, change, bundles)),
    ...dropped.map((change) => withConsequences(rules, change, sides)),
  ].filter((change, index, all) => !repeats(change, [...shown, ...all.slice(0, index)]));
}

/** The rules for comparing two bundles, in which nothing is unread and nothing is filled in. */
function literally({ schema, properties }: TypeRules): TypeRules {
  const stripped = Object.entries(properties).map(([path, { writeOnly, unreadWhenAbsent, filled, ...rule }]) => [
    path,
    rule,
  ]);
  return { schema, properties: Object.fromEntries(stripped) };
}

function droppedFrom(rules: TypeRules, property: string, sides: Sides, previous: Properties): Change[] {
  const [desired, actual, before] = [sides.desired, sides.live, previous].map((side) => own(side, property));
  const place = placeOf(rules, property);
  if (desired === undefined) {
    const whole = changeAt([property], undefined, actual);
    // A name that is no longer declared can only be shed with the resource.
    if (ruleAt(rules, property).filled) return needsReplacement(rules, whole, sides) ? [whole] : [];
    return lacksDefault(rules, property) ? differences(place, undefined, actual) : [];
  }
  // Live state matches both bundles, so what only the last one declared is still in place.
  const lingers =
    rules.unknownDefaults && [desired, before].every((side) => differences(place, side, actual).length === 0);
  const gone = lingers ? differences(place, before, desired) : [];
  return gone.map(({ path }) => changeAt(path, valueAt(sides.desired, path), valueAt(sides.live, path)));
}

const repeats = (change: Change, shown: Change[]): boolean =>
  shown.some((other) => other.path.join() === change.path.join() && (other.replaces || !change.replaces));
