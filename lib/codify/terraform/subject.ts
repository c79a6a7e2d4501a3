import { isSet, type Part, read, type Whole } from '../../catalog/terraform.ts';
import { attributesRead } from '../../catalog/terraform-trace.ts';
import { providerOf, rulesOfHost } from '../../drivers/index.ts';
import { rowsOf } from '../../drivers/terraform-attributes.ts';
import { plainBody } from '../../hcl/body.ts';
import type { Estate, Instance } from '../../hcl/instances.ts';
import { keyOf } from '../../hcl/value.ts';
import { siblingsFor } from '../../import/siblings.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { differences, placeOf } from '../../model/equivalence.ts';
import { asList, type Json, own, type Properties } from '../../model/json.ts';
import { ruleAt, type TypeRules } from '../../model/rules.ts';
import { tagsOf } from '../../model/tags.ts';
import type { Wanted } from '../edit.ts';
import { withSetting } from '../settings.ts';
import { meaningOf } from './attributes.ts';
import type { Move } from './translate.ts';

/** A block of the source, with the row that says what its attributes mean. */
export interface Carrier<Row> {
  instance: Instance;
  row: Row;
}

/** A resource as Terraform has it. */
export interface Subject {
  type: string;
  /** Left out where it is in another state, and only a part of it is here. */
  host?: Carrier<Whole>;
  parts: Carrier<Part>[];
  /** Parts that the source would make if a variable switched them on. */
  dormant: Carrier<Part>[];
  live: Properties;
  /** Each with the changes that it was asked for. */
  moves: (Move & { asked: Change[] })[];
}

export const typeOf = ({ block }: Instance): string => block.labels[0] ?? '';

function carriers<Row extends Whole | Part>(rows: [string, Row][], instance: Instance): Carrier<Row>[] {
  const applies = ({ when }: Row): boolean => !when || isSet(read(when, plainBody(instance.body)));
  const ofType = rows.filter(([name]) => name === typeOf(instance)).map(([, row]) => row);
  const certain = ofType.filter(applies);
  // The attribute that tells its rows apart may be one that the source does not spell out.
  return (certain.length > 0 || ofType.length > 1 ? certain : ofType).map((row) => ({ instance, row }));
}

/** Those that the state had, and those that refer to the host, which may have been written since. */
function partsOf(
  estate: Estate,
  type: string,
  host: Instance,
  { id }: Wanted,
  addresses: string[],
): Pick<Subject, 'parts' | 'dormant'> {
  const deployed = new Set(addresses.map((address) => estate.at(address)));
  const namesHost = ({ instance, row }: Carrier<Part>): boolean =>
    attributesRead(row.owner, {})
      .flatMap((name) => instance.body.attributes.get(name) ?? [])
      .flatMap((value) => (value.kind === 'list' ? value.items : value))
      .some((value) => value.reference?.address === host.address || (id !== undefined && keyOf(value) === id));
  const all = estate.instances
    .filter(({ block }) => block.type === 'resource')
    .flatMap((instance) => carriers(rowsOf(type).parts, instance))
    .filter((part) => deployed.has(part.instance) || (typeof part.row.owner === 'string' && namesHost(part)));
  const isMade = ({ instance }: Carrier<Part>): boolean => deployed.has(instance) || !instance.isDoubtful;
  return { parts: all.filter(isMade), dormant: all.filter((part) => !isMade(part)) };
}

/** The members that stay are spelled as on the other side, so that only what has changed differs. */
function deployedAt({ desired, actual, missing, extra }: Change): Json | undefined {
  if (!missing || !extra || ![desired, actual].some(Array.isArray)) return desired;
  const added = new Set(extra.map((member) => meaningOf(member)));
  return [...asList(actual).filter((member) => !added.has(meaningOf(member))), ...missing];
}

function moveOf(rules: TypeRules, live: Properties, property: string, changes: Change[]): Move {
  const side = (valueFor: (change: Change) => Json | undefined): Json | undefined => {
    const start = property === rules.schema.tags ? {} : live;
    const value = own(
      changes.reduce((rest, it) => withSetting(rules, rest, it.path, valueFor(it)), start),
      property,
    );
    return property === rules.schema.tags ? tagsOf(value) : (value ?? undefined);
  };
  return { rules, property, changes, before: side(deployedAt), after: side(({ actual }) => actual) };
}

/** A group's open egress is watched by itself, but it is declared as a member of the list that it moves with. */
function asDeclared(rules: TypeRules, live: Properties, change: Change): Change {
  const { attached, movesWith: [list, other] = [] } = ruleAt(rules, propertyOf(change));
  if (!attached || !list || other) return change;
  const [desired, actual] = [asList(change.desired), asList(change.actual)];
  const known = new Set([...desired, ...actual].map((member) => meaningOf(member)));
  const rest = asList(own(live, list)).filter((member) => !known.has(meaningOf(member)));
  return { ...change, path: [list], desired: [...rest, ...desired], actual: [...rest, ...actual] };
}

/** A property is edited as a whole, but each tag by itself. */
function movesOf(rules: TypeRules, { live, changes }: Wanted): Subject['moves'] {
  const groups = new Map<string, Change[]>();
  for (const change of changes.map((it) => asDeclared(rules, live, it))) {
    const key = propertyOf(change) === rules.schema.tags ? change.path.join('.') : propertyOf(change);
    groups.set(key, [...(groups.get(key) ?? []), change]);
  }
  return [...groups.values()].map((asked) => ({
    ...moveOf(rules, live, propertyOf(asked[0] as Change), asked),
    asked,
  }));
}

const MARK = 'mark';

/** A template has a resource for a bucket's policy or a route. To Terraform's mappings, that is a property of its host. */
function asPartOfHost(instance: Instance, wanted: Wanted): Subject | undefined {
  const { type, id = '', live, declared, changes } = wanted;
  const link = providerOf(type)
    ?.links?.({ id, desired: live })
    .find(({ claim }) => claim);
  if (!link?.claim) return undefined;
  const [rules, { property }] = [rulesOfHost(link.type), link.claim];
  const isList = placeOf(rules, property).shape.kind === 'list';
  const [sibling] = siblingsFor({ ...link, label: { words: '' } }, property, isList ? {} : MARK);
  if (sibling?.type !== type) return undefined;

  const holder = Object.keys(sibling.properties).find((name) => sibling.properties[name] === MARK);
  const isCarried = (name: string): boolean => (holder ? name === holder : !(name in sibling.properties));
  if (!changes.every((change) => isCarried(propertyOf(change)))) return undefined;
  const valueIn = (properties: Properties): Json | undefined =>
    holder
      ? own(properties, holder)
      : [Object.fromEntries(Object.entries(properties).filter(([name]) => isCarried(name)))];
  const [before, after] = [valueIn(declared), valueIn(live)];
  const move = { rules, property, before, after, changes: differences(placeOf(rules, property), before, after) };
  const { wholes, parts } = rowsOf(link.type);
  const found = { host: carriers(wholes, instance)[0], parts: carriers(parts, instance) };
  return { type: link.type, ...found, dormant: [], live: {}, moves: [{ ...move, asked: changes }] };
}

export function subjectOf(
  estate: Estate,
  instance: Instance,
  wanted: Wanted,
  addresses: string[],
): Subject | undefined {
  const { type, live } = wanted;
  const [host] = carriers(rowsOf(type).wholes, instance);
  if (!host) return asPartOfHost(instance, wanted);
  const parts = partsOf(estate, type, instance, wanted, addresses);
  return { type, host, ...parts, live, moves: movesOf(rulesOfHost(type), wanted) };
}
