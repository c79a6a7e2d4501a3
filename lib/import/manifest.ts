import { Document, isMap, isNode, isSeq, parseDocument, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import type { Manifest } from '../bundle/manifest.ts';
import type { Scope } from '../model/address.ts';
import type { DriftAction } from '../model/definition.ts';
import { UNCHECKED_KEYS, yamlText } from './template.ts';

/** What the command line says. The rest of an earlier manifest stays as it is, comments too. */
export interface Settings {
  mode?: 'guard' | 'manage';
  drift?: DriftAction;
  deployers?: string[];
}

export interface Contents extends Settings {
  name?: string;
  template?: string;
  environment?: { name: string; scope: Scope };
  ids: Record<string, string>;
  /** These four are by logical id. Each takes the place of what the manifest has, and so do the three after them. */
  secretProperties?: Record<string, string[]>;
  withheld?: Record<string, string[]>;
  unset?: Record<string, string[]>;
  asFound?: Record<string, string[]>;
  ignoreChanges?: Manifest['ignoreChanges'];
  terraformCode?: Manifest['terraformCode'];
  skipped?: Manifest['skipped'];
  /** The resources of earlier imports stay in the bundle, and so does what is ignored on them. */
  adds?: boolean;
}

/** Marks the `ignore` rules that imports once wrote for withheld values. */
const OURS = ' Kept up by the import: this value cannot be written in a bundle.';

/** Quoted wherever another YAML reader could take it for a number or a date. */
const text = (value: string): Scalar =>
  Object.assign(
    new Scalar(value),
    /^([\d*]|(true|false|null|yes|no|on|off|y|n)$)/i.test(value) && { type: Scalar.QUOTE_DOUBLE },
  );

/** The mapping at a path. A key that is missing or blank gets one. */
function mapAt(document: Document, path: string[]): YAMLMap {
  return path.reduce((parent: YAMLMap, key) => {
    if (!isMap(parent.get(key))) parent.set(key, new YAMLMap());
    return parent.get(key) as YAMLMap;
  }, document.contents as YAMLMap);
}

const itemsOf = (list: unknown): unknown[] => (isSeq(list) ? list.items : []);

function setItems(parent: YAMLMap, key: string, items: unknown[]): void {
  const list = parent.get(key);
  if (items.length === 0) parent.delete(key);
  else parent.set(key, Object.assign(isSeq(list) ? list : new YAMLSeq(), { items }));
}

/** Such a rule would keep a withheld value from being watched. */
function removeOwnRules(document: Document): void {
  const rules = itemsOf(document.getIn(['drift', 'rules']));
  const theirs = rules.filter((rule) => !(isNode(rule) && rule.comment === OURS));
  if (theirs.length < rules.length) setItems(mapAt(document, ['drift']), 'rules', theirs);
}

const byLogicalId = <Value>(values: Record<string, Value>): [string, Value][] =>
  Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1));

function setLists(document: Document, key: string, lists: Record<string, object>): void {
  const items = byLogicalId(lists).map(([logicalId, names]) => document.createPair(logicalId, names, { flow: true }));
  if (items.length === 0) document.delete(key);
  else Object.assign(mapAt(document, [key]), { items, flow: false });
}

export function writeManifest(contents: Contents, earlier?: string): string {
  const { name, template, mode, environment, drift, deployers = [], ids, withheld, adds } = contents;
  // Every scalar stays the text that was written, so that an account id keeps its leading zeros.
  const document = earlier
    ? parseDocument(earlier, { schema: 'failsafe', ...UNCHECKED_KEYS })
    : new Document({}, { schema: 'failsafe' });
  const root = mapAt(document, []);
  for (const [key, value] of Object.entries({ name, template, mode }))
    if (value && root.get(key) !== value) root.set(key, text(value));
  for (const key of environment ? (['account', 'region'] as const) : []) {
    const map = mapAt(document, ['environments', environment?.name ?? '']);
    if (!map.has(key)) map.set(key, text(environment?.scope[key] ?? ''));
  }
  if (drift) mapAt(document, ['drift']).set('default', drift);
  if (withheld && !adds) removeOwnRules(document);

  const listed = itemsOf(root.get('deployers'));
  const added = [...new Set(deployers)].filter((pattern) => !listed.map(String).includes(pattern));
  if (added.length > 0) setItems(root, 'deployers', [...listed, ...added.map(text)]);

  for (const key of ['secretProperties', 'withheld', 'unset', 'asFound', 'terraformCode'] as const)
    if (contents[key]) setLists(document, key, contents[key]);
  for (const key of ['ignoreChanges', 'skipped'] as const) {
    const entries = contents[key]?.map((entry) => document.createNode(entry, { flow: true }));
    if (entries) setItems(root, key, entries);
  }
  const items = byLogicalId(ids).map(([logicalId, id]) => document.createPair(logicalId, text(id)));
  Object.assign(mapAt(document, ['ids']), { items, flow: false });
  return yamlText(document);
}
