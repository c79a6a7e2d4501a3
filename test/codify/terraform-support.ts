import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editedFiles, writeEdited } from '../../lib/codify/entry/files.ts';
import { editTerraform } from '../../lib/codify/terraform/index.ts';
import { rulesOfHost } from '../../lib/drivers/index.ts';
import { differences, placeOf } from '../../lib/model/equivalence.ts';
import { tagDifferences, tagsOf } from '../../lib/model/tags.ts';
import { folderWith } from '../support/cli.ts';

/** What the ledger would ask for, if the properties went from `declared` to `live`. */
export function wantedOf({ type, at, declared = {}, live, ...rest }) {
  const rules = { ...rulesOfHost(`AWS::${type}`), isEarlierRead: true };
  const changes = Object.keys({ ...declared, ...live }).flatMap((name) =>
    name === 'Tags'
      ? tagDifferences(name, tagsOf(declared.Tags), tagsOf(live.Tags), {})
      : differences(placeOf(rules, name), declared[name], live[name]),
  );
  const names = { address: 'shop/default/It', logicalId: 'It', type: `AWS::${type}`, id: 'the-id' };
  return { ...names, origin: { terraform: [at].flat() }, changes, declared, live, secret: [], ...rest };
}

/** Edits the files, and gives the new text of those that have changed. */
export async function codified(source, request, root = '.') {
  const folder = join(folderWith(typeof source === 'string' ? { 'main.tf': source } : source), root);
  const { edits, manual, notes } = await editTerraform(folder, wantedOf(request));
  const edited = await editedFiles(folder, [edits]);
  await writeEdited(folder, edited);
  const files = Object.fromEntries(edited.map(({ path }) => [path, readFileSync(join(folder, path), 'utf8')]));
  return { files, manual: manual.map(({ where, why }) => `${where} ${why}`), notes, folder };
}
