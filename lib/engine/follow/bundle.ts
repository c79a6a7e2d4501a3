import { zipOf } from '../../bundle/files/zip.ts';
import { type Bundle, openBundle } from '../../bundle/index.ts';
import type { Deployed } from '../../bundle/shared/deployed.ts';
import { MODULE_TYPE } from '../../bundle/template/support.ts';
import { providerOf } from '../../drivers/index.ts';
import type { Scope } from '../../model/address.ts';
import type { JsonObject } from '../../model/json.ts';
import { logicalIdIn, type Snapshot, type StackSnapshot } from './snapshot.ts';

const fileOf = ({ path }: StackSnapshot): string => (path ? `nested/${path}.template` : 'stack.template');

/** Old stacks call a standalone rule by its logical id, which another stack can use too. An owner's id must be its own. */
function idsIn(part: StackSnapshot): [string, string][] {
  return Object.entries(part.resources).flatMap(([key, id]): [string, string][] => {
    const type = part.types[key] ?? '';
    if (type === MODULE_TYPE) return [];
    const provider = providerOf(type);
    const isMadeUp = id === key && provider?.links && !provider.name && !provider.identify;
    return [[logicalIdIn(part, key), isMadeUp ? `${part.name}-${key}` : id]];
  });
}

export interface Wrapping extends Pick<Deployed, 'unchecked' | 'failed' | 'originals'> {
  stack: string;
  scope: Scope;
  /** The keys of `setpoint.yaml` that say what to do about drift. */
  settings: JsonObject;
}

/** A deployment as a guard bundle: its templates as they are, and a manifest with all that CloudFormation added. */
export function bundleOf(
  { parts, exports }: Snapshot,
  { stack, scope, settings, unchecked, failed, originals }: Wrapping,
): Bundle {
  const [name = '', environment = ''] = stack.split('/');
  const stacks = parts.map((part) => {
    const { stamp: _stamp, body: _body, types: _types, times: _times, ...told } = part;
    return { ...told, template: fileOf(part) };
  });
  const manifest = {
    ...settings,
    name,
    mode: 'guard',
    template: stacks[0]?.template,
    environments: { [environment]: { account: scope.account, region: scope.region } },
    ids: Object.fromEntries(parts.flatMap(idsIn)),
    deployed: { stacks, exports, unchecked, failed, originals },
  };
  const texts = [
    ['setpoint.yaml', JSON.stringify(manifest, null, 1)],
    ...parts.map((part) => [fileOf(part), part.body]),
  ];
  const files = texts.map(([path = '', text = '']) => ({ path, bytes: Buffer.from(text), executable: false }));
  return openBundle(zipOf(files), `${name}.zip`);
}
