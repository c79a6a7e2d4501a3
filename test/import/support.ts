import { defineStack } from '../../lib/bundle/index.ts';
import { bundleOf, writeFolder } from '../../lib/import/folder.ts';
import { importTerraform, type Request } from '../../lib/import/terraform/import.ts';
import { readState } from '../../lib/import/terraform/state.ts';
import type { Properties } from '../../lib/model/json.ts';
import { folderWith } from '../support/cli.ts';

const AWS = 'provider["registry.terraform.io/hashicorp/aws"]';

/** One entry of a version 4 state. The address is `type.name`. */
export function aResource(address: string, attributes: object, instance: object = {}, rest: object = {}) {
  const [type, name] = address.split('.');
  const instances = [{ attributes: { region: 'us-east-1', owner_id: '000000000000', ...attributes }, ...instance }];
  return { mode: 'managed', type, name, provider: AWS, instances, ...rest };
}

export const sensitive = (...paths: string[]) => ({
  sensitive_attributes: paths.map((path) => path.split('.').map((value) => ({ type: 'get_attr', value }))),
});

export const aState = (...resources: object[]) => JSON.stringify({ version: 4, resources }, null, 2);

export const instancesIn = (state: string | Uint8Array) =>
  readState({ file: 'state', bytes: Buffer.from(state) }).instances;

/** Imports without AWS, and evaluates the first bundle as a rollout would, with references spelled `<Id.Attribute>`. */
export async function imported(state: string | Uint8Array, options: Partial<Request> = {}) {
  const folder = options.folder ?? folderWith();
  const request = { name: 'estate', environment: 'default', accepted: [], copiesParameters: false, folder, ...options };
  const { bundles, skipped } = await importTerraform(instancesIn(state), request);
  for (const { destination, files } of bundles) await writeFolder(destination.folder, files);

  const [first] = bundles;
  if (!first) throw new Error(`nothing was imported: ${JSON.stringify(skipped)}`);
  const texts = { manifest: first.files['setpoint.yaml'] as string, template: first.files['template.yaml'] as string };
  const inputs = { stack: 'estate/default', scope: first.destination.scope, assetBucket: '', lookups: {} as never };
  const definition = await defineStack(bundleOf(texts), inputs);
  const resources: Record<string, Properties> = Object.fromEntries(
    definition.resources.map((it) => [it.logicalId, it.resolve((...path) => `<${path.filter(Boolean).join('.')}>`)]),
  );
  const reasons = Object.fromEntries(skipped.map(({ address, reason }) => [address, reason]));
  return { ...texts, folder, bundles, definition, resources, reasons, held: first.held };
}
