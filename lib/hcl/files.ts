import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, sep } from 'node:path';
import { inMib, LIMITS } from '../bundle/shared/limits.ts';
import { refuse, topOf } from '../bundle/shared/problems.ts';
import { lineAt } from '../bundle/syntax/text.ts';
import { messageOf } from '../model/errors.ts';
import type { Grammar } from './grammar.ts';
import { parseHcl } from './parse.ts';
import { parseJsonBody } from './parse-json.ts';
import type { Body, SourceFile } from './syntax.ts';

/** Of one file. A configuration may have eight times as much. */
const MAX_FILE_BYTES = LIMITS.documentBytes / 2;

export const isOverride = (path: string): boolean => /(^|[/_])override\.(tf|tofu)(\.json)?$/.test(path);

/** The files of a module, in the order that Terraform reads them. OpenTofu takes `a.tofu` in place of `a.tf`. */
export function moduleFiles(names: string[]): string[] {
  const all = new Set(names);
  const isShadowed = (name: string): boolean =>
    /\.tf(\.json)?$/.test(name) && all.has(name.replace(/\.tf(?=(\.json)?$)/, '.tofu'));
  return names.filter((name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) && !isShadowed(name)).sort();
}

/** Reads the files around a root module. Paths are relative to it. */
export class Files {
  private readonly parsed = new Map<string, Body>();
  private bytes = 0;

  constructor(
    readonly grammar: Grammar,
    readonly root: string,
    /** By path, texts that are read in place of what is saved. */
    private readonly drafts: ReadonlyMap<string, string>,
  ) {}

  /** Undefined if there is no such folder. */
  async list(folder: string, kind: 'files' | 'folders' = 'files'): Promise<string[] | undefined> {
    try {
      const entries = await readdir(join(this.root, folder), { withFileTypes: true });
      return entries.filter((entry) => entry.isDirectory() === (kind === 'folders')).map(({ name }) => name);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      return refuse(topOf(folder), `this folder cannot be read: ${messageOf(error)}`);
    }
  }

  async text(path: string): Promise<string> {
    const unreadable = (error: unknown): never => refuse(topOf(path), `this cannot be read: ${messageOf(error)}`);
    const status = await stat(join(this.root, path)).catch(unreadable);
    if (!status.isFile()) refuse(topOf(path), 'this is not a file');
    if (status.size > MAX_FILE_BYTES)
      refuse(topOf(path), `larger than ${inMib(MAX_FILE_BYTES)}, the limit for a Terraform file`);
    this.bytes += status.size;
    if (this.bytes > 8 * MAX_FILE_BYTES)
      refuse(topOf(path), `with this file the configuration is over its limit of ${inMib(8 * MAX_FILE_BYTES)}`);
    const bytes = await readFile(join(this.root, path)).catch(unreadable);
    const text = bytes.toString('utf8');
    if (!text.includes('\0') && Buffer.from(text).equals(bytes)) return text.replace(/^\uFEFF/, '');
    const line = lineAt(text, text.includes('\0') ? text.indexOf('\0') : text.indexOf('\uFFFD'));
    return refuse({ file: path, line }, 'Terraform reads only UTF-8, and this line is not; save the file as UTF-8');
  }

  private async whyShared(path: string): Promise<string | undefined> {
    const way = relative(await realpath(this.root), await realpath(join(this.root, path)));
    const isOutside = way.split(sep)[0] === '..' || isAbsolute(way) || path.startsWith('../');
    return isOutside ? "it is outside the root module's folder, where other configurations may use it" : undefined;
  }

  /** Each file is parsed once. */
  async read(folder: string, name: string, readOnly?: string): Promise<Body> {
    const path = posix.join(folder, name);
    const known = this.parsed.get(path);
    if (known) return known;
    const isJson = name.endsWith('.json');
    const text = this.drafts.get(path) ?? (await this.text(path));
    const why = readOnly ?? (isJson ? 'it is JSON, which a program usually writes' : await this.whyShared(path));
    const file: SourceFile = { path, text, readOnly: why };
    const body = (isJson ? parseJsonBody : parseHcl)(this.grammar, file);
    this.parsed.set(path, body);
    return body;
  }
}
