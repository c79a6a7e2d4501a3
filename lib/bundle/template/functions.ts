import type { Place } from '../problems.ts';
import { didYouMean } from '../suggest.ts';
import { type Mapping, type Node, type Scalar, scalar } from '../syntax/node.ts';
import { subnetsOf } from './cidr.ts';
import { toDocument } from './conform.ts';
import { type Context, fail, lookUp } from './context.ts';
import { withDynamicReferences } from './dynamic-references.ts';
import { argumentsOf, type Intrinsic } from './intrinsic.ts';
import { LOGIC } from './logic.ts';
import { withItems } from './loops.ts';
import { attributeOf, referenceTo } from './references.ts';
import {
  comesLater,
  described,
  fromJson,
  isPresent,
  isSameText,
  isSecret,
  isText,
  isUnknown,
  sketched,
  sketchOf,
  type Unknown,
  unknown,
  unknownFrom,
} from './value.ts';

type Apply = Intrinsic['apply'];

function joined(place: Place, parts: (Scalar | Unknown)[], delimiter: string, { budget }: Context): Scalar | Unknown {
  const texts = parts.map(sketchOf);
  budget.spend(
    place,
    parts.length,
    texts.reduce((length, text) => length + text.length + delimiter.length, 0),
  );
  return sketched(
    place,
    texts.join(delimiter),
    parts.some((part) => part.secret),
  );
}

const getAtt: Apply = (given, context) => {
  const parts = given.kind === 'list' ? given.items : [given];
  if (!parts.every(isText)) return undefined;
  const path = joined(given, parts, '.', context);
  if (path.kind !== 'scalar') return unknownFrom(path);
  return /^[^.]+\../.test(path.text) ? attributeOf(path, context) : undefined;
};

const sub: Apply = (given, context) => {
  const [text, variables] = given.kind === 'list' ? argumentsOf(given, 1, 2) : [given];
  if (!isText(text) || (variables && variables.kind !== 'mapping' && variables.kind !== 'unknown')) return undefined;
  if (text.kind === 'unknown' || variables?.kind === 'unknown') return unknownFrom(given);

  const variable = (name: string): Scalar | Unknown => {
    const written = { ...scalar(text, name.trim()), secret: text.secret };
    const value =
      variables?.entries.get(written.text) ??
      (name.includes('.') ? attributeOf(written, context) : referenceTo(written, context));
    if (value.kind === 'nothing') return scalar(text, '');
    return isText(value)
      ? value
      : fail(context, text, `Fn::Sub needs text for ${described(written)}, not ${described(value)}`);
  };
  const bindings = new Map([...context.bindings].filter(([name]) => !variables?.entries.has(name)));
  const pieces = withItems(text.text, bindings).split(/\$\{((?:[^${}]|\$(?!\{)|\$\{[^${}]*\})*)\}/);
  const parts = pieces.map((piece, index) => {
    if (index % 2 === 1 && !piece.startsWith('!')) return variable(piece);
    return { ...scalar(text, index % 2 === 0 ? piece : `\${${piece.slice(1)}}`), secret: text.secret };
  });
  return joined(text, parts, '', context);
};

const join: Apply = (given, context) => {
  const [delimiter, values] = argumentsOf(given, 2);
  if (!isText(delimiter) || (values?.kind !== 'list' && values?.kind !== 'unknown')) return undefined;
  if (values.kind === 'unknown') return unknownFrom(given);
  const parts = values.items.filter(isPresent);
  if (!parts.every(isText)) return undefined;
  const result = joined(given, parts, sketchOf(delimiter), context);
  return delimiter.secret ? { ...result, secret: true } : result;
};

const select: Apply = (given, context) => {
  const [index, values] = argumentsOf(given, 2);
  if (!isText(index) || (values?.kind !== 'list' && values?.kind !== 'unknown')) return undefined;
  if (index.kind === 'unknown' || values.kind === 'unknown') return unknownFrom(given);
  if (!/^\d+$/.test(index.text)) return undefined;
  const chosen = values.items[Number(index.text)];
  return (
    chosen ?? fail(context, given, `Fn::Select finds no index ${described(index)} in a list of ${values.items.length}`)
  );
};

const split: Apply = (given, { budget }) => {
  const [delimiter, text] = argumentsOf(given, 2);
  if (!isText(delimiter) || !isText(text)) return undefined;
  if (delimiter.kind === 'unknown' || text.kind === 'unknown') return unknownFrom(given);
  if (delimiter.text === '') return undefined;
  const pieces = text.text.split(delimiter.text);
  budget.spend(given, pieces.length);
  return fromJson(given, pieces, text.secret);
};

function entryOf({ entries }: Mapping<Node>, key: Scalar): Node | undefined {
  const exact = entries.get(key.text) ?? entries.get(String(key.flag ?? key.text));
  if (exact || !/^(true|false)$/.test(key.text)) return exact;
  // An unquoted `True:` is the key "true" to CloudFormation.
  return entries.get(key.text.toUpperCase()) ?? entries.get(key.text.replace(/./, (first) => first.toUpperCase()));
}

const findInMap: Apply = (given, context) => {
  const [name, first, second, options] = argumentsOf(given, 3, 4);
  const fallback = options?.kind === 'mapping' ? options.entries.get('DefaultValue') : undefined;
  if (!isText(name) || !isText(first) || !isText(second) || (options && !fallback)) return undefined;
  let found: Node = context.module.template.Mappings;
  let where = 'Mappings';
  for (const key of [name, first, second]) {
    if (key.kind === 'unknown') return unknownFrom(given);
    if (found.kind !== 'mapping') return fail(context, found, `${where} must be a mapping`);
    const next = entryOf(found, key);
    if (!next && fallback && key !== name) return fallback;
    const advice = next || key.secret ? '' : didYouMean(key.text, found.entries.keys());
    if (!next) return fail(context, given, `Fn::FindInMap finds no ${described(key)} in ${where}${advice}`);
    [found, where] = [next, `${where}.${key.secret ? '*' : key.text}`];
  }
  return found;
};

const base64: Apply = (given, context) => {
  if (!isText(given)) return undefined;
  const text = withDynamicReferences(given, context);
  if (text.kind !== 'scalar') return unknownFrom(text);
  return fromJson(given, Buffer.from(text.text).toString('base64'), text.secret);
};

const cidr: Apply = (given, context) => {
  const [block, count, bits] = argumentsOf(given, 3);
  if (!isText(block) || !isText(count) || !isText(bits)) return undefined;
  if (isUnknown(given)) return unknownFrom(given);
  const subnets = subnetsOf(sketchOf(block), Number(sketchOf(count)), Number(sketchOf(bits)));
  return Array.isArray(subnets) ? fromJson(given, subnets, block.secret) : fail(context, given, `Fn::Cidr: ${subnets}`);
};

const getAZs: Apply = (given, context) => {
  if (given.kind === 'list' || given.kind === 'mapping') return undefined;
  const { region } = context.run.scope;
  if (region === undefined || given.kind === 'unknown') return unknownFrom(given);
  const own = scalar(given, region);
  if (given.kind === 'scalar' && given.text !== '' && !isSameText(given, own)) {
    return fail(context, given, `Fn::GetAZs lists the zones of ${region} only, not of ${described(given)}`);
  }
  return lookUp(context, 'the zones of', own, { key: 'zones', ask: (lookups) => lookups.availabilityZones() });
};

const importValue: Apply = (given, context) => {
  if (!isText(given)) return undefined;
  if (comesLater(given)) return fail(context, given, 'the name in Fn::ImportValue cannot depend on a resource');
  if (given.kind === 'unknown') return unknownFrom(given);
  if (given.secret) return fail(context, given, 'the name in Fn::ImportValue cannot be secret');
  if (!context.isTentative) context.run.imports.add(given.text);
  const key = `export ${given.text}`;
  return lookUp(context, 'the export', given, { key, ask: (lookups) => lookups.exportedValue(given.text) });
};

const length: Apply = (given) => {
  if (given.kind !== 'list' && given.kind !== 'unknown') return undefined;
  if (given.kind === 'unknown' || given.items.some((item) => item.kind === 'unknown' && !comesLater(item))) {
    return unknownFrom(given);
  }
  return scalar(given, given.items.filter(isPresent).length);
};

const toJsonString: Apply = (given, context) => {
  const value = withDynamicReferences(given, context);
  if (isUnknown(value)) return unknownFrom(value);
  return value.kind === 'nothing' ? undefined : fromJson(given, JSON.stringify(toDocument(value)), isSecret(value));
};

/** The rule functions that list what the account has. A rule that needs one is not checked. */
const accountWide: Intrinsic = { takes: 'anything', apply: (given) => unknown(given) };

export const FUNCTIONS: ReadonlyMap<string, Intrinsic> = new Map(
  Object.entries<Intrinsic>({
    Ref: {
      takes: 'the name of a parameter or a resource',
      apply: (given, context) =>
        given.kind === 'scalar' ? referenceTo(given, context) : isText(given) ? unknownFrom(given) : undefined,
    },
    'Fn::GetAtt': { takes: 'a resource and an attribute, such as Bucket.Arn', apply: getAtt },
    'Fn::Sub': { takes: 'a text, or a list of a text and a mapping of variables', apply: sub },
    'Fn::Join': { takes: 'a delimiter and a list of texts', apply: join },
    'Fn::Select': { takes: 'an index from 0 and a list', apply: select },
    'Fn::Split': { takes: 'a delimiter and a text', apply: split },
    'Fn::FindInMap': { takes: "a mapping's name, two keys and perhaps a DefaultValue", apply: findInMap },
    'Fn::Base64': { takes: 'a text', apply: base64 },
    'Fn::Cidr': { takes: 'a CIDR block, a count and a number of bits', apply: cidr },
    'Fn::GetAZs': { takes: "a region, or '' for the stack's own", apply: getAZs },
    'Fn::ImportValue': { takes: "an export's name", apply: importValue },
    'Fn::Length': { takes: 'a list', apply: length },
    'Fn::ToJsonString': { takes: 'a mapping or a list', apply: toJsonString },
    'Fn::RefAll': accountWide,
    'Fn::ValueOf': accountWide,
    'Fn::ValueOfAll': accountWide,
    ...LOGIC,
  }),
);
