import { at, type Block, type Field, isSet, type Part, type Whole } from '../../catalog/terraform.ts';
import { attributesRead } from '../../catalog/terraform-trace.ts';
import { byName, rowsOf } from '../../drivers/terraform-attributes.ts';
import { plainBody } from '../../hcl/body.ts';
import type { Instance } from '../../hcl/instances.ts';
import { placeOf } from '../../model/equivalence.ts';
import { asList, isObject, type Json, own } from '../../model/json.ts';
import { ruleAt } from '../../model/rules.ts';
import { holdsDigest } from '../../model/secrets.ts';
import { asText } from '../../model/values.ts';
import { align, nameOfMember } from './align.ts';
import { isBlocks, merged } from './attributes.ts';
import type { NewPart } from './new-part.ts';
import { attributeFor } from './propose.ts';
import { unsure } from './step.ts';
import { type Carrier, type Subject, typeOf } from './subject.ts';
import { attributesFor, type Move, type Source, type Translation, translate, translateWhole } from './translate.ts';

// Which Terraform resources a property's change concerns, and what becomes of each.

export interface Revising extends Translation {
  kind: 'revise';
  instance: Instance;
  /** In full, the blocks of `after` that the source does not have. */
  whole?: Block;
}

export type Task = Revising | { kind: 'remove'; instance: Instance } | { kind: 'add'; part: NewPart };

const NO_ATTRIBUTE = 'Setpoint knows of no attributes that would give this value';

const givenBy = ({ body }: Instance): Block => plainBody(body);

const sourceOfPart = ({ fields, lacks }: Part, { property }: Move): Source => ({
  field: own(fields, property) ?? null,
  lacks,
});

function ownField(
  { row, instance }: Carrier<Whole>,
  { rules, property }: Pick<Move, 'rules' | 'property'>,
  type: string,
): Field {
  const stated = own({ ...row.fields, ...row.inline }, property);
  if (stated !== undefined) return stated;
  const isSplit = property !== rules.schema.tags && rowsOf(type).parts.some(([, part]) => property in part.fields);
  const isNamed = !isSplit && own(rules.schema.properties, property) && byName(rules, row, property);
  return isNamed ? attributeFor(placeOf(rules, property), givenBy(instance)) : null;
}

function revision({ instance }: Carrier<unknown>, source: Source, move: Move): Revising {
  return { kind: 'revise', instance, ...(translate(move, source, givenBy(instance)) ?? unsure(NO_ATTRIBUTE)) };
}

/** What a new block leaves out gets Terraform's default, so it takes the live values of every property that it holds. */
function withWholeBlocks(task: Revising, { type, live }: Subject, host: Carrier<Whole>, move: Move): Task {
  const given = givenBy(host.instance);
  const names = Object.keys(task.after).filter((name) => isBlocks(task.after[name]) && !(name in given));
  const properties = Object.keys(names.length > 0 ? live : {}).filter((name) => !holdsDigest(live[name]));
  const others = properties.sort().reduce((whole, property) => {
    const place = { rules: move.rules, property };
    const source = { field: ownField(host, place, type), lacks: host.row.lacks };
    const all = attributesFor(place, source, live[property], given);
    return merged(whole, Object.fromEntries(names.map((name) => [name, all[name]])));
  }, {});
  return { ...task, whole: merged(others, task.after) };
}

function newPart(type: string, move: Move, value: Json): Task {
  const rows = rowsOf(type).parts.filter(([, row]) => own(row.fields, move.property));
  const [name, row] = rows.find(([, { importId }]) => importId) ?? rows[0] ?? unsure(NO_ATTRIBUTE);
  const isList = placeOf(move.rules, move.property).shape.kind === 'list';
  const attributes = translateWhole(move, sourceOfPart(row, move), isList ? [value] : value) ?? unsure(NO_ATTRIBUTE);
  const words = !isList
    ? ''
    : isObject(value)
      ? wordsFor(value, attributes)
      : (asText(value).split(/[/:]/).at(-1) ?? '');
  return { kind: 'add', part: { type: name, row, attributes, words } };
}

/** Its name if it has one. A rule is known by its direction and its port. */
const wordsFor = (member: Json, { type, from_port }: Block): string =>
  asText(nameOfMember(member)) || [type, from_port].filter(Boolean).join(' ');

/** For a list whose members are each a resource. */
function memberTasks(type: string, parts: Carrier<Part>[], move: Move): Task[] {
  const keyOf = ruleAt(move.rules, move.property).key ?? nameOfMember;
  const { changed, removed, added } = align({
    items: parts,
    ...{ before: asList(move.before), after: asList(move.after), isOrdered: false },
    compare({ instance, row }, member) {
      const given = givenBy(instance);
      return [given, attributesFor(move, sourceOfPart(row, move), [member], given)];
    },
    isSame: (one, other) => isObject(one) && keyOf(one) !== undefined && keyOf(one) === keyOf(other),
  });
  // If it was edited in place it has kept its id, and Terraform would delete it along with the old resource.
  if (removed.length > 0 && added.some(({ member }) => isObject(member) && !nameOfMember(member)))
    unsure(
      'One member has gone and another has come, and Setpoint cannot tell whether AWS takes them for the same',
      removed[0]?.instance.block,
    );
  return [
    ...changed.map(({ item, before, after }) =>
      revision(item, sourceOfPart(item.row, move), { ...move, before: [before], after: [after] }),
    ),
    ...removed.map(({ instance }): Task => ({ kind: 'remove', instance })),
    ...added.map(({ member }) => newPart(type, move, member)),
  ];
}

function partTasks({ type, dormant }: Subject, parts: Carrier<Part>[], move: Move): Task[] {
  const { rules, property, after, changes } = move;
  const exclusive = parts.find(({ row }) => row.fields[property] === null);
  if (exclusive) unsure(`${exclusive.instance.address} must list every member too`, exclusive.instance.block);
  // An `aws_iam_policy_attachment` is a part of each of the roles, users and groups that it lists.
  const common = parts.find(({ row }) => typeof row.owner === 'string' && row.owner.endsWith('s'));
  if (common && changes.some(({ missing }) => missing?.length))
    unsure(`${common.instance.address} may serve other resources too`, common.instance.block);
  const [only, second] = parts;
  if (placeOf(rules, property).shape.kind !== 'list') {
    if (second) unsure(`Both ${only?.instance.address} and ${second.instance.address} set it`, second.instance.block);
    const off = !only && after !== undefined && dormant.find(({ row }) => property in row.fields);
    if (off) unsure(`${off.instance.address} would set it too, if its variables switched it on`, off.instance.block);
    if (!only) return isSet(after) && after ? [newPart(type, move, after)] : [];
    return [
      after === undefined
        ? { kind: 'remove', instance: only.instance }
        : revision(only, sourceOfPart(only.row, move), move),
    ];
  }
  const listing = parts.find(
    ({ row }) => typeof row.fields[property] === 'string' && /s$/.test(String(row.fields[property])),
  );
  if (!listing) return memberTasks(type, parts, move);
  if (second && changes.some(({ missing }) => missing?.length))
    unsure(`${listing.instance.address} and other resources list its members`, listing.instance.block);
  return [revision(listing, sourceOfPart(listing.row, move), move)];
}

export function tasksFor(subject: Subject, move: Move): Task[] {
  const { type, host } = subject;
  const { rules, property } = move;
  const parts = subject.parts.filter(({ row }) => property in row.fields);
  if (!host) return partTasks(subject, parts, move);

  const [field, given] = [ownField(host, move, type), givenBy(host.instance)];
  const isSetThere = attributesRead(field, given).some(
    (path) => (at(given, path.split('.')[0] ?? '') ?? null) !== null,
  );
  const isInline = own(host.row.inline, property) !== undefined;
  const [part] = parts;
  if (part && property === rules.schema.tags)
    unsure(`${typeOf(part.instance)} resources set some of its tags`, part.instance.block);
  if (part && isInline && isSetThere) unsure(`Both the resource itself and ${part.instance.address} set it`);
  const isSplit = rowsOf(type).parts.some(([, row]) => own(row.fields, property));
  if (field === null && !isSplit) unsure(NO_ATTRIBUTE);
  // An inline attribute would have Terraform remove what the parts in other states have added.
  if (!isSetThere && (part || field === null || (isInline && isSplit))) return partTasks(subject, parts, move);
  return [withWholeBlocks(revision(host, { field, lacks: host.row.lacks }, move), subject, host, move)];
}
