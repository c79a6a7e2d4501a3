import { Document, isMap, isSeq, type Node, Pair, parseDocument, Scalar, visit, YAMLMap, YAMLSeq } from 'yaml';
import { IMPORT_HEADING } from '../bundle/skeleton.ts';
import { schemaOf } from '../catalog/schemas.ts';
import { providerOf } from '../drivers/index.ts';
import { isObject, type Json, type Properties, stableText, valueAt } from '../model/json.ts';
import { MASK } from '../model/secrets.ts';
import { type Draft, declaredBy } from './draft.ts';
import { Reference, Referrer, type Written } from './references.ts';

export type Importer = 'terraform' | 'live';

const HEADERS: Record<Importer, string> = {
  terraform: ' Written by `setpoint import terraform`. The next import replaces this file: edit setpoint.yaml instead.',
  live: ' Written by `setpoint import live`. The next import adds to this file, and keeps your edits.',
};

export const importerOf = (template: string): Importer | undefined =>
  IMPORT_HEADING.exec(template)?.[1] as Importer | undefined;

const LEADING = [
  'Sid',
  'Id',
  'Version',
  'Effect',
  'Principal',
  'Action',
  'Resource',
  'Key',
  'Name',
  'PolicyName',
  'AttributeName',
  'IpProtocol',
  'FromPort',
  'ToPort',
];
const MAX_FLOW_WIDTH = 90;

/** Text that any YAML reader would take for something else, such as `yes` or `<<`, is quoted. */
const YAML_OPTIONS = { compat: 'yaml-1.1', merge: true, logLevel: 'error' } as const;

/** The library's check for repeated keys is quadratic, and the bundle's own parser has made it already. */
export const UNCHECKED_KEYS = { uniqueKeys: false } as const;

export const yamlText = (document: Document): string => document.toString({ lineWidth: 0 });

const parseYaml = (text: string): Document => parseDocument(text, { ...YAML_OPTIONS, ...UNCHECKED_KEYS });

function nodeOf(value: Written | undefined, leading: string[] = LEADING): Node {
  if (value instanceof Reference) return Object.assign(new Scalar(value.text), { tag: value.tag });
  if (typeof value !== 'object' || value === null) return new Scalar(value);
  const isShort =
    Object.values(value).every((member) => typeof member !== 'object') && JSON.stringify(value).length < MAX_FLOW_WIDTH;
  if (Array.isArray(value))
    return Object.assign(new YAMLSeq(), { items: value.map((member) => nodeOf(member)), flow: isShort });
  const rank = (key: string): number => (key === 'Tags' ? 99 : leading.includes(key) ? leading.indexOf(key) : 50);
  const map = Object.assign(new YAMLMap(), { flow: isShort });
  for (const [key, member] of Object.entries(value).sort(([a], [b]) => rank(a) - rank(b))) map.set(key, nodeOf(member));
  return map;
}

const looksLikeFunction = (value: Json | undefined): boolean =>
  typeof value === 'object' &&
  value !== null &&
  Object.entries(value).some(([key, member]) => /^(Ref$|Fn::|Rain::|<<$)/.test(key) || looksLikeFunction(member));

/** A filter on a field called `Ref` must not be taken for a function, so such a document stays JSON text. */
const literal = (properties: Properties): Properties =>
  Object.fromEntries(
    Object.entries(properties).map(([name, value]) => [name, looksLikeFunction(value) ? JSON.stringify(value) : value]),
  );

/** The defaults that all resources of a type either have or override. They are written once. */
function sharedDefaults(drafts: Draft[]): Properties {
  const candidates: Properties = Object.assign({}, ...drafts.map(({ defaults }) => defaults));
  const suits = ([name, value]: [string, Json | undefined]): boolean =>
    drafts.every(({ properties, defaults }) => name in properties || stableText(defaults[name]) === stableText(value));
  return Object.fromEntries(Object.entries(candidates).filter(suits));
}

function resourceNode(draft: Draft, referrer: Referrer, shared: Properties, retains: boolean): YAMLMap {
  const { type, sources, inline, properties } = draft;
  const own = Object.entries(declaredBy(draft)).filter(
    ([name, value]) => name in properties || !(name in shared || isObject(value)),
  );
  const resource = new YAMLMap();
  resource.set('Type', type);
  if (retains && schemaOf(type)?.stateful) resource.set('DeletionPolicy', 'Retain');
  if (sources.length > 0) {
    const metadata = new YAMLMap();
    metadata.set('Terraform', sources.length === 1 ? sources[0] : sources);
    if (inline.length > 0) metadata.set('Inline', nodeOf(inline));
    resource.set('Metadata', metadata);
  }
  const written = referrer.properties(draft, literal(Object.fromEntries(own)));
  const name = providerOf(type)?.name?.property ?? '';
  resource.set('Properties', Object.assign(nodeOf(written, [name]), { flow: false }));
  return resource;
}

interface Contents {
  importer: Importer;
  drafts: Draft[];
  /** A template to add them to. */
  earlier?: string;
  /** Whether Setpoint will be able to destroy them. Those that hold data are then retained. */
  isManaged: boolean;
}

export function writeTemplate({ importer, drafts, earlier, isManaged }: Contents): string {
  const document = earlier ? parseYaml(earlier) : new Document({}, YAML_OPTIONS);
  if (!earlier) document.commentBefore = HEADERS[importer];
  const sorted = drafts.toSorted((a, b) => `${a.type} ${a.logicalId}`.localeCompare(`${b.type} ${b.logicalId}`, 'en'));
  const referrer = new Referrer(sorted);
  const defaults = new YAMLMap();
  const existing = document.get('Resources');
  const resources = isMap(existing) ? existing : new YAMLMap();

  for (const type of new Set(sorted.map((draft) => draft.type))) {
    const ofType = sorted.filter((draft) => draft.type === type);
    const shared = sharedDefaults(ofType);
    const block =
      Object.keys(shared).length > 0 ? Object.assign(nodeOf(shared) as YAMLMap, { flow: false }) : undefined;
    if (block) defaults.set(type, block);
    for (const draft of ofType) {
      const resource = resourceNode(draft, referrer, shared, isManaged);
      const merge = new Scalar(Symbol('<<'));
      const alias = block && document.createAlias(block, `${type.split('::').at(-1)}Defaults`);
      if (alias) (resource.get('Properties') as YAMLMap).items.push(new Pair(merge, alias));
      const key = Object.assign(new Scalar(draft.logicalId), { spaceBefore: resources.items.length > 0 });
      resources.items.push(document.createPair(key, resource));
    }
  }
  if (defaults.items.length > 0) {
    defaults.commentBefore =
      " AWS's defaults, as the state has them. They are declared so that a change to one is drift.";
    document.set('Metadata', { Defaults: defaults });
    document.add({ key: Object.assign(new Scalar('Resources'), { spaceBefore: true }), value: resources });
  } else document.set('Resources', resources);
  return yamlText(document);
}

/** What an earlier import wrote of one resource. */
export interface Entry {
  logicalId: string;
  type: string;
  sources: string[];
  inline: string[];
}

export function entriesIn(template: string): Entry[] {
  const resources = parseYaml(template).get('Resources');
  return (isMap(resources) ? resources.items : []).flatMap(({ key, value }) => {
    if (!isMap(value)) return [];
    const texts = (name: string): string[] => {
      const found = value.getIn(['Metadata', name]);
      return isSeq(found) ? found.items.map(String) : found ? [String(found)] : [];
    };
    return {
      logicalId: String(key),
      type: String(value.get('Type')),
      sources: texts('Terraform'),
      inline: texts('Inline'),
    };
  });
}

/** Finds a resource's property in a template. A reference has no value without AWS, so it reads as a mask. */
export function propertiesIn(template: string): (logicalId: string, property: string) => Json | undefined {
  const document = parseYaml(template);
  visit(document, { Node: (_, { tag }) => (tag?.startsWith('!') ? new Scalar(MASK) : undefined) });
  const whole: Json = document.toJS({ maxAliasCount: -1 });
  return (logicalId, property) => valueAt(whole, ['Resources', logicalId, 'Properties', property]) as Json | undefined;
}
