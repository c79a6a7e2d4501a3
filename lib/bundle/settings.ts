import type { Json } from '../model/json.ts';
import { parseManifest, plain, problemsInRules } from './manifest.ts';
import { Problems } from './shared/problems.ts';
import { documentOf } from './syntax/document.ts';
import { checkKeys } from './template/template.ts';

/** A file that holds only some of a manifest's keys. Throws `BundleError`, with the file's own lines. */
export async function settingsIn(
  bytes: Uint8Array,
  path: string,
  keys: readonly string[],
): Promise<Record<string, Json>> {
  const { root, problems: found } = documentOf({ path, bytes, executable: false });
  const problems = new Problems();
  const manifest = root ? parseManifest(root, problems.report) : {};
  for (const problem of [...found, ...(await problemsInRules(manifest))]) problems.report(problem, problem.message);
  if (root?.kind === 'mapping' && problems.list().length === 0) {
    checkKeys(root, keys, `for a stack that is followed, whose settings are ${keys.join(', ')}`, problems.report);
  }
  problems.throwIfAny();
  return (root ? plain(root, []) : {}) as Record<string, Json>;
}
