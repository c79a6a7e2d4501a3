import { realpath } from 'node:fs/promises';
import { join, posix, relative, resolve } from 'node:path';
import { counted } from '../bundle/shared/limits.ts';
import { quoted, refuse } from '../bundle/shared/problems.ts';
import { parseJson } from '../bundle/syntax/json.ts';
import { itemsOf, member, textOf } from '../bundle/syntax/node.ts';
import { UserError } from '../model/errors.ts';
import { Files, moduleFiles } from './files.ts';
import { loadGrammar } from './grammar.ts';
import { type Module, moduleOf } from './module.ts';
import { attributeOf, type Block, literalOf, placeOf } from './syntax.ts';

const MAX_CALLS = 10_000;
const MAX_DEPTH = 50;

const DOWNLOADS = '.terraform/modules';

/** The root module, or a module where one `module` block calls it. */
export interface ModuleCall {
  /** The names of the calls that lead here. */
  path: string[];
  module: Module;
  /** By name. A module that has not been downloaded is left out. */
  calls: Map<string, ModuleCall>;
}

export interface Configuration {
  root: ModuleCall;
  files: Files;
}

/** Where `terraform init` has put each module, by the names of its calls: `vpc.subnets`. */
async function downloadsOf(files: Files): Promise<Map<string, string>> {
  if (!(await files.list(DOWNLOADS))?.includes('modules.json')) return new Map();
  const path = `${DOWNLOADS}/modules.json`;
  const modules = itemsOf(member(parseJson(await files.text(path), path, refuse), 'Modules'));
  const folderOf = (written = ''): string => relative(files.root, resolve(files.root, written)).replaceAll('\\', '/');
  return new Map(modules.map((it) => [textOf(member(it, 'Key')) ?? '', folderOf(textOf(member(it, 'Dir')))]));
}

class Loader {
  /** By real path, so that a folder with two names is one module. */
  private readonly modules = new Map<string, Module>();
  private readonly realPaths = new Map<string, string>();
  private count = 0;

  constructor(
    private readonly files: Files,
    private readonly downloads: Map<string, string>,
  ) {}

  async module(folder: string, isDownloaded: boolean): Promise<Module | undefined> {
    const real = this.realPaths.get(folder) ?? (await realpath(join(this.files.root, folder)).catch(() => folder));
    this.realPaths.set(folder, real);
    const known = this.modules.get(real);
    if (known) return known;
    const names = await this.files.list(folder);
    if (!names) return undefined;
    const readOnly = isDownloaded ? 'it belongs to a module that Terraform downloads' : undefined;
    const bodies = [];
    for (const name of moduleFiles(names)) bodies.push(await this.files.read(folder, name, readOnly));
    const module = moduleOf(folder, bodies);
    this.modules.set(real, module);
    return module;
  }

  async expand(module: Module, path: string[], above: Module[], isDownloaded: boolean): Promise<ModuleCall> {
    const calls = new Map<string, ModuleCall>();
    for (const block of module.named.values()) {
      if (block.type !== 'module') continue;
      const [name = ''] = block.labels;
      const call = await this.follow(block, [...path, name], [module, ...above], isDownloaded);
      if (call) calls.set(name, call);
    }
    return { path, module, calls };
  }

  private async follow(
    block: Block,
    path: string[],
    above: Module[],
    inDownload: boolean,
  ): Promise<ModuleCall | undefined> {
    const written = attributeOf(block, 'source');
    const fail = (message: string): never => refuse(placeOf(written ?? block), message);
    const source = String(literalOf(written?.value)).replaceAll('\\', '/');
    const isLocal = /^\.\.?(\/|$)/.test(source);
    const folder = isLocal ? posix.join(above[0]?.folder ?? '.', source) : this.downloads.get(path.join('.'));
    const isDownloaded = inDownload || !isLocal;
    const module = folder === undefined ? undefined : await this.module(folder, isDownloaded);
    if (!module) return isDownloaded ? undefined : fail(`there is no folder ${quoted(source)} for this module`);
    if (above.includes(module)) fail(`${quoted(source)} leads back to a module that calls this one`);
    if (path.length > MAX_DEPTH) fail(`modules are nested more than ${MAX_DEPTH} deep, which is the limit`);
    if (++this.count > MAX_CALLS) fail(`more than ${counted(MAX_CALLS)} module calls, the limit for a configuration`);
    return this.expand(module, path, above, isDownloaded);
  }
}

/** The root module in a folder, with its local modules and those that `terraform init` has downloaded. */
export async function loadConfiguration(folder: string, drafts = new Map<string, string>()): Promise<Configuration> {
  const files = new Files(await loadGrammar(), folder, drafts);
  const names = await files.list('.');
  const loader = new Loader(files, await downloadsOf(files));
  const module = names && moduleFiles(names).length > 0 ? await loader.module('.', false) : undefined;
  if (!module) {
    const fault = names ? `${folder} has no Terraform file` : `There is no folder ${folder}`;
    throw new UserError(`${fault}. Give the folder in which you run "terraform apply".`);
  }
  return { root: await loader.expand(module, [], [], false), files };
}

export const callsUnder = (call: ModuleCall): ModuleCall[] => [call, ...[...call.calls.values()].flatMap(callsUnder)];
