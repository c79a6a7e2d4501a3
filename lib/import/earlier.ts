import { join } from 'node:path';
import type { Manifest } from '../bundle/manifest.ts';
import type { Scope } from '../model/address.ts';
import { UserError } from '../model/errors.ts';
import { own } from '../model/json.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { holdsDigest } from '../model/secrets.ts';
import type { Ledger } from '../store/ledger.ts';
import { keyOf } from './draft.ts';
import { MANIFEST, manifestIn, readFolder, TEMPLATE, type Texts } from './folder.ts';
import { type Entry, entriesIn, type Importer, importerOf, propertiesIn } from './template.ts';

/** All that an import has of a control plane. */
export interface Plane {
  ledger: Ledger;
  /** The bundle that was last applied, as far as the caller may see it. Empty unless an import has written it. */
  lastImport(stack: string): Promise<Texts>;
  /** These records with the drift that a look would find now. Only the control plane can, since it takes the vault. */
  asOfNow?(records: ResourceRecord[]): Promise<ResourceRecord[]>;
}

/** Where an import is to go. */
export interface Destination {
  importer: Importer;
  folder: string;
  name: string;
  environment: string;
  scope: Scope;
}

/** What is known of a stack before an import. */
export interface Earlier {
  texts: Texts;
  manifest: Manifest;
  /** The resources of the last import, by key. */
  entries: Map<string, Entry>;
  /** What the ledger holds of the stack, by key. */
  records: Map<string, ResourceRecord>;
}

export const stackOf = ({ name, environment }: Destination): string => `${name}/${environment}`;

function checkFolder({ importer, folder, name, environment, scope }: Destination, texts: Texts): void {
  const refuse = (file: string, why: string): never => {
    throw new UserError(`${join(folder, file)} ${why}, so nothing was written. Choose another folder with --out.`);
  };
  if (texts.template !== undefined && importerOf(texts.template) !== importer)
    refuse(TEMPLATE, `was not written by "import ${importer}"`);
  const manifest = manifestIn(texts, folder);
  if ((manifest.name ?? name) !== name) refuse(MANIFEST, `is for ${manifest.name}, not for ${name}`);
  if ((manifest.template ?? TEMPLATE) !== TEMPLATE) refuse(MANIFEST, `is for the template ${manifest.template}`);
  const { account = scope.account, region = scope.region } = own(manifest.environments, environment) ?? {};
  if (account !== scope.account || region !== scope.region) refuse(MANIFEST, `is for account ${account} in ${region}`);
}

/** What is declared can go back into the bundle. Where the ledger has only digests of it, the folder may have the value. */
function withValuesFrom(template: string | undefined, records: ResourceRecord[]): ResourceRecord[] {
  let written: ReturnType<typeof propertiesIn> | undefined;
  return records.map((record) => {
    if (template === undefined || record.drift.changes.length === 0) return record;
    const properties = Object.entries(record.declared.properties).map(([name, value]) => {
      if (!holdsDigest(value)) return [name, value];
      written ??= propertiesIn(template);
      return [name, written(record.logicalId, name) ?? value];
    });
    return { ...record, declared: { ...record.declared, properties: Object.fromEntries(properties) } };
  });
}

/**
 * The folder comes first, or the texts that are `given` in its place. What it lacks, as in a pipeline's fresh checkout,
 * comes from the bundle last applied.
 */
export async function readEarlier(destination: Destination, plane: Plane | undefined, given?: Texts): Promise<Earlier> {
  const { importer, folder, scope } = destination;
  const inFolder = given ?? (await readFolder(folder));
  checkFolder(destination, inFolder);

  const stack = await plane?.ledger.stack(stackOf(destination));
  const stored = stack?.bundle && plane ? await plane.lastImport(stack.stack) : {};
  const isElsewhere = stack && (stack.scope.account !== scope.account || stack.scope.region !== scope.region);
  if (isElsewhere || (stack?.bundle && importerOf(stored.template ?? '') !== importer)) {
    const which = isElsewhere ? 'in another account or region' : `that "import ${importer}" did not make`;
    throw new UserError(`There is a stack ${stack.stack} ${which}, so nothing was written. Choose another --name.`);
  }
  // The control plane gives out no properties, and "import live" keeps those that a template has.
  if (stack?.bundle && importer === 'live' && inFolder.template === undefined) {
    throw new UserError(
      `"import live" adds to the template of ${stack.stack}, and ${folder} does not hold it, so nothing was written. Give --out the folder that does.`,
    );
  }

  const texts = { manifest: inFolder.manifest ?? stored.manifest, template: inFolder.template ?? stored.template };
  const manifest = manifestIn(texts, folder);
  const { ids } = inFolder.template === undefined ? manifestIn(stored, folder) : manifest;
  const entries = entriesIn(texts.template ?? '').map((entry): [string, Entry] => [
    keyOf({ type: entry.type, id: own(ids, entry.logicalId) ?? entry.logicalId }),
    entry,
  ]);
  const recorded = stack && plane ? await plane.ledger.resources(stack) : [];
  const records = withValuesFrom(inFolder.template, recorded).map((record): [string, ResourceRecord] => [
    keyOf({ type: record.type, id: record.id ?? '' }),
    record,
  ]);
  return {
    texts,
    manifest: { ...manifest, ids: ids ?? manifest.ids },
    entries: new Map(entries),
    records: new Map(records),
  };
}
