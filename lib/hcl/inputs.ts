import { BundleError } from '../bundle/shared/problems.ts';
import type { Files } from './files.ts';
import type { Attribute } from './syntax.ts';

/** What the variable files give the root module's variables. */
export interface Inputs {
  /** From the files that Terraform loads by itself, by name. */
  loaded: Map<string, Attribute>;
  /** From the files that only a `-var-file` would load. */
  optional: Attribute[];
}

const isValues = (name: string): boolean => /\.tfvars(\.json)?$/.test(name);

/** In the order in which they override one another. */
const loadedOf = (names: string[]): string[] => [
  ...['terraform.tfvars', 'terraform.tfvars.json'].filter((name) => names.includes(name)),
  ...names.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name)).sort(),
];

/** Optional files are looked for in the root module's folder, and in those directly under it. */
export async function readInputs(files: Files): Promise<Inputs> {
  const inputs: Inputs = { loaded: new Map(), optional: [] };
  const loaded = loadedOf((await files.list('.')) ?? []);
  for (const name of loaded)
    for (const attribute of (await files.read('.', name)).attributes) inputs.loaded.set(attribute.name, attribute);

  const folders = ((await files.list('.', 'folders')) ?? []).filter((name) => !name.startsWith('.'));
  for (const folder of ['.', ...folders]) {
    for (const name of ((await files.list(folder)) ?? []).filter(isValues)) {
      if (folder === '.' && loaded.includes(name)) continue;
      const body = await files.read(folder, name).catch(unlessUnreadable);
      inputs.optional = inputs.optional.concat(body?.attributes ?? []);
    }
  }
  return inputs;
}

/** Terraform could not load such a file either. It is often an encrypted one, or a form to fill in. */
function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof BundleError)) throw error;
  return undefined;
}
