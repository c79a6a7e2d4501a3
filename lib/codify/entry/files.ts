import { randomUUID } from 'node:crypto';
import { type FileHandle, open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { messageOf, UserError } from '../../model/errors.ts';
import { stableText } from '../../model/json.ts';
import type { Edit } from '../edit.ts';
import { sourceFileOf } from '../source-file.ts';

export interface EditedFile {
  /** From the source folder. For a link, that of the file which it leads to. */
  path: string;
  /** A unified diff, for `git apply` in the source folder. */
  patch: string;
  before: Buffer;
  after: Buffer;
}

async function realPathIn(sourceDir: string, path: string): Promise<string> {
  const way = relative(await realpath(sourceDir), await realpath(join(sourceDir, path)));
  if (way.split(sep)[0] === '..' || isAbsolute(way)) {
    throw new UserError(
      `${path} is outside ${sourceDir}, so it is not edited. Give a folder that holds the file itself.`,
    );
  }
  return way.split(sep).join('/');
}

function applied(path: string, text: string, edits: Edit[]): string {
  let [result, done] = ['', 0];
  for (const { start, end, text: added } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done)
      throw new UserError(`Two resources need the same lines of ${path} edited. Codify them one by one.`);
    result += text.slice(done, start) + added;
    done = end;
  }
  return result + text.slice(done);
}

/** Takes each resource's edits. One that two resources ask for is made once. */
export async function editedFiles(sourceDir: string, editsOfEach: Edit[][]): Promise<EditedFile[]> {
  const byFile = new Map<string, Edit[]>();
  const seen = new Set<string>();
  for (const edits of editsOfEach) {
    for (const edit of edits.filter((one) => !seen.has(stableText(one)))) {
      const path = await realPathIn(sourceDir, edit.path);
      byFile.set(path, [...(byFile.get(path) ?? []), edit]);
    }
    for (const edit of edits) seen.add(stableText(edit));
  }
  const files: EditedFile[] = [];
  for (const path of [...byFile.keys()].sort()) {
    const before = await readFile(join(sourceDir, path));
    const { text, encode } = sourceFileOf(before, path);
    const edited = applied(path, text, byFile.get(path) ?? []);
    // To git, a byte order mark is a part of the first line.
    const mark = /^\uFEFF*/.exec(before.toString())?.[0] ?? '';
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    const patch = createTwoFilesPatch(
      `a/${path}`,
      `b/${path}`,
      mark + text,
      mark + edited,
      undefined,
      undefined,
      options,
    );
    if (edited !== text) files.push({ path, patch, before, after: encode(edited) });
  }
  return files;
}

async function fill(handle: FileHandle, like: string, bytes: Buffer): Promise<void> {
  const { mode, uid, gid } = await stat(like);
  await handle.writeFile(bytes);
  // Only root can give a file away, and only root needs to.
  if (process.getuid?.() === 0) await handle.chown(uid, gid);
  await handle.chmod(mode);
  await handle.sync();
}

/** All are written beside their files first, and then renamed over them, so that none is ever half written. */
export async function writeEdited(sourceDir: string, files: EditedFile[]): Promise<void> {
  const staged = new Map<string, string>();
  try {
    for (const { path, before, after } of files) {
      const file = join(sourceDir, await realPathIn(sourceDir, path));
      if (!before.equals(await readFile(file)))
        throw new UserError(`${path} has changed since it was read. Run this again.`);
      const draft = join(dirname(file), `.${basename(file)}.${randomUUID()}`);
      const handle = await open(draft, 'wx', 0o600);
      staged.set(draft, file);
      await fill(handle, file, after).finally(() => handle.close());
    }
    for (const [draft, file] of staged) await rename(draft, file);
  } catch (error) {
    await Promise.all([...staged.keys()].map((draft) => rm(draft, { force: true })));
    throw error instanceof UserError ? error : new UserError(`Could not write in ${sourceDir}: ${messageOf(error)}`);
  }
}
