import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec';
import { build } from 'esbuild';
import type { Handlers, Published } from '../../lib/catalog/schemas.ts';
import { orNone } from '../../lib/model/json.ts';
import { writeConstraints } from './constraints.ts';
import { factsOf, handlersIn } from './facts.ts';
import { openRegistry } from './registry.ts';
import type { RegistrySchema } from './registry-schema.ts';
import { arnPrefixesOf, shapesOf } from './shapes.ts';
import { onByDefaultIn } from './switches.ts';

/** Each in a file that needs no other, since a Lambda has no node_modules. */
async function writeParsers(outdir: string): Promise<void> {
  await build({
    entryPoints: { jsonata: 'jsonata', yaml: 'yaml' },
    ...{ bundle: true, minify: true, platform: 'node', format: 'cjs' },
    ...{ outdir, outExtension: { '.js': '.cjs' }, logLevel: 'warning' },
  });
}

/** Writes what lib/catalog/schemas.ts reads. */
export async function writeCatalog(folder: string): Promise<void> {
  const registry = await openRegistry<RegistrySchema>();
  const database = loadAwsServiceSpecSync();
  const resources = database.all('resource').filter((resource) => !resource.cloudFormationTransform);
  const services: Record<string, Record<string, Published>> = {};
  const handlers: Record<string, Handlers> = {};
  for (const resource of resources) {
    const type = resource.cloudFormationType;
    // The registry drops the types of a service that has closed, and templates may still name them.
    const schema = registry(type) ?? { typeName: type };
    const service = type.split('::', 2).join('-');
    services[service] ??= {};
    const onByDefault = orNone(onByDefaultIn(database, resource));
    services[service][type] = { ...factsOf(schema, shapesOf(database, resource)), onByDefault };
    handlers[type] = handlersIn(schema);
  }
  const files = { ...services, handlers, types: Object.keys(handlers).sort(), services: arnPrefixesOf(resources) };
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(content));
  await writeConstraints(folder);
  await writeParsers(folder);
}
