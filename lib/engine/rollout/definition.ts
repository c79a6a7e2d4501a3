import {
  awsLookups,
  type Bundle,
  cloudFormationExport,
  defineStack,
  type Lookups,
  openBundle,
} from '../../bundle/index.ts';
import { isSameScope, type Scope } from '../../model/address.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import type { StackRecord } from '../../model/records.ts';
import { isConcealed } from '../../model/secrets.ts';
import type { Reader } from '../engine.ts';
import { afterTheirHosts } from './hosts.ts';
import { withinLimits } from './limits.ts';
import { requireAssetsAtHand, scopeFor } from './scope.ts';

/** A bundle evaluated for one stack, against the parameters, secrets and exports of the stack's account and region. */
export async function definitionOf(
  reader: Reader,
  bundle: Bundle,
  stack: string,
  parameters?: Record<string, string>,
): Promise<StackDefinition> {
  const scope = await scopeFor(reader, bundle, stack, parameters);
  const [assetBucket, lookups] = [reader.bundles.bucket, lookupsFor(reader, { stack, scope })];
  const definition = await defineStack(bundle, { stack, scope, parameters, assetBucket, lookups });
  requireAssetsAtHand(reader.scope, definition);
  return withinLimits(afterTheirHosts(definition), reader.limits);
}

export async function storedDefinition(reader: Reader, digest: string, stack: string): Promise<StackDefinition> {
  return definitionOf(reader, openBundle(await reader.bundles.bundle(digest), `${digest}.zip`), stack);
}

/** What destroying a stack rolls out. */
export function emptyDefinition({ stack, scope, settings }: StackRecord): StackDefinition {
  return { stack, scope, settings, resources: [], outputs: [], absent: [], imports: [], assets: [], skipped: [] };
}

type Placed = Pick<StackRecord, 'stack' | 'scope'>;

/** As in CloudFormation, an export is known only in its own account and region. */
const stacksIn = async ({ ledger }: Reader, scope: Scope): Promise<StackRecord[]> =>
  (await ledger.stacks()).filter((record) => isSameScope(record.scope, scope));

function lookupsFor(reader: Reader, { stack: importer, scope }: Placed): Lookups {
  const aws = reader.awsFor(scope);
  let stacks: Promise<StackRecord[]> | undefined;
  return {
    ...awsLookups(aws),
    async exportedValue(name) {
      stacks ??= stacksIn(reader, scope);
      const outputs = (await stacks).flatMap(({ stack, outputs }) =>
        stack === importer ? [] : Object.values(outputs),
      );
      const value = outputs.find(({ exportName }) => exportName === name)?.value;
      if (value === undefined) return cloudFormationExport(aws, name);
      if (isConcealed(String(value))) throw new UserError(`The export ${name} is a secret, so it cannot be imported.`);
      return String(value);
    },
  };
}

/** As in CloudFormation, an export has one owner, and stays for as long as another stack imports it. */
export async function checkExports(reader: Reader, { stack, scope, outputs }: StackDefinition): Promise<void> {
  const stacks = await stacksIn(reader, scope);
  const exportsOf = (record: StackRecord | undefined): string[] =>
    Object.values(record?.outputs ?? {}).flatMap(({ exportName }) => exportName ?? []);
  const exported = outputs.flatMap(({ exportName }) => exportName ?? []);
  const withdrawn = exportsOf(stacks.find((record) => record.stack === stack)).filter(
    (name) => !exported.includes(name),
  );
  for (const other of stacks.filter((record) => record.stack !== stack)) {
    const taken = exportsOf(other).find((name) => exported.includes(name));
    if (taken) throw new UserError(`${other.stack} already exports ${taken}.`);
    const needed = other.imports.find((name) => withdrawn.includes(name));
    if (needed) throw new UserError(`${other.stack} imports ${needed}, so ${stack} must keep exporting it.`);
  }
}
