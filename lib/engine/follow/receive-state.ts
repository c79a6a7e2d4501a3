import { type Document, parseDocument, stringify } from 'yaml';
import { patient } from '../../aws/session.ts';
import { zipOf } from '../../bundle/files/zip.ts';
import { openBundle } from '../../bundle/index.ts';
import { GUARD_SETTINGS } from '../../bundle/shared/deployed.ts';
import type { Plane } from '../../import/earlier.ts';
import { type Texts, textsOf } from '../../import/folder.ts';
import { importerOf } from '../../import/template.ts';
import { type Imported, importTerraform } from '../../import/terraform/import.ts';
import type { State } from '../../import/terraform/state.ts';
import { isSameScope } from '../../model/address.ts';
import { propertyOf } from '../../model/change.ts';
import { UserError } from '../../model/errors.ts';
import { isObject, type JsonObject, sortedSet } from '../../model/json.ts';
import type { FollowedState, Following, StackRecord, StateSource } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { requireReadable } from '../../model/state-patterns.ts';
import type { TerraformCode } from '../../model/terraform-code.ts';
import type { Engine } from '../engine.ts';
import { formatOf, storedBundle } from '../rollout/definition.ts';
import type { Received } from '../rollout/receive.ts';
import { describeScope, requireAllowed } from '../rollout/scope.ts';
import { asOfNow } from './as-of-now.ts';
import { findBackend, readStateAt } from './backend.ts';
import { settingsAfter } from './receive.ts';

// From a Terraform state to the bundle that a rollout takes. It is the import, with the last bundle for its folder.

export async function receiveState(engine: Engine, stack: string, source: StateSource): Promise<Received> {
  const { url, isFollowing } = source;
  const before = await engine.ledger.stack(stack);
  const followed = before?.follows?.id === url ? before.follows.state : undefined;
  if (isFollowing && !followed) return { status: 'superseded', reason: 'the state is no longer followed' };
  requireReadable(engine.limits.terraformStates, url);
  const last = before?.bundle ? textsOf(await storedBundle(engine, before.bundle)) : {};
  if (!isFollowing && before?.sequence) requireGuardable(before, source, last);
  const scope = before?.sequence ? before.scope : { ...engine.scope, ...source.place };
  requireAllowed(engine, stack, scope);

  const { instances, stamp, writtenAt, lineage, serial } = await readStateAt(engine, url);
  requireSuccessor(url, { instances, lineage, serial }, isFollowing ? followed : undefined);
  const namedTable = source.lockTable ?? followed?.namedTable;
  const backend = isFollowing && followed ? followed : await findBackend(engine, url, namedTable);
  const { code, copiesParameters = followed?.copiesParameters } = source;
  const isFirst = followed?.isFirst ?? source.isFurther !== true;
  const settings = settingsAfter(source, before?.follows?.settings ?? guardSettingsIn(last));

  const sealed = code ? await engine.vault.unseal(code) : undefined;

  const looked: ResourceRecord[] = [];
  const plane: Plane = {
    ledger: engine.ledger,
    lastImport: async () => last,
    async asOfNow(records) {
      const fresh = before ? await asOfNow(engine, before, records, writtenAt) : records;
      looked.push(...fresh.map((record, at) => withNewDrift(record, records[at])));
      return fresh;
    },
  };
  const [name = '', environment = ''] = stack.split('/');
  const texts = { ...last, manifest: withSettings(last.manifest, settings) };
  const isPlaced = Boolean(before?.sequence || source.place?.region);
  const only = { region: isPlaced ? scope.region : undefined, isFirst, texts };
  const imported = await importTerraform(
    instances,
    {
      ...{ name, environment, folder: '', accepted: [], region: scope.region },
      copiesParameters: copiesParameters === true,
      code: sealed?.code as TerraformCode | undefined,
      only: { ...only, guarded: await regionsFollowing(engine, url, scope.account) },
    },
    { account: scope.account, plane, cloudFor: () => ({ ...engine, awsFor: (one) => patient(engine.awsFor(one)) }) },
  );
  const [made] = imported.bundles;
  if (!made) throw nothingToGuard(url, scope.account, imported);

  const files = Object.entries(made.files).map(([path, text]) => ({
    path,
    bytes: Buffer.from(text),
    executable: false,
  }));
  const bundle = await engine.bundles.putBundle(formatOf(engine).pack(openBundle(zipOf(files), `${name}.zip`), {}));
  const state: FollowedState = {
    ...{ lineage, serial, writtenAt, isFirst, namedTable, copiesParameters },
    region: backend.region,
    lockTables: backend.lockTables,
    regions: imported.regions,
    knowsCode: imported.code !== undefined,
  };
  const follows: Following = { id: url, name: url, settings, parts: [{ path: '', id: url, stamp }], state };
  return { bundle, follows, notTaken: notTakenIn(made, looked) };
}

/** A stack that imports have kept up can begin to follow, with all that is on record of it. */
function requireGuardable({ stack, scope, follows }: StackRecord, { url, place }: StateSource, last: Texts): void {
  if (follows && !follows.state) throw new UserError(`${stack} follows ${follows.name}. Choose another --name.`);
  if (follows && follows.id !== url)
    throw new UserError(`${stack} already follows ${follows.id}. Choose another --name or --env, or forget it first.`);
  if (importerOf(last.template ?? '') !== 'terraform')
    throw new UserError(`${stack} has a bundle of its own. Forget it first, or choose another --name.`);
  if (!isSameScope(scope, { ...scope, ...place }))
    throw new UserError(`${stack} is in ${describeScope(scope)}. Choose another --name or --env.`);
}

/** A person who guards a state again vouches for it, so then nothing is `followed`. */
function requireSuccessor(url: string, { instances, lineage, serial = 0 }: State, followed?: FollowedState): void {
  const advice = 'If that is meant, run "setpoint guard terraform" again.';
  if (instances.every(({ condition }) => condition === 'data'))
    throw new UserError(
      `${url} holds no resources.${followed ? ' If they have been destroyed, forget the stack.' : ''}`,
    );
  if (followed && lineage !== followed.lineage)
    throw new UserError(`${url} is of another lineage than the state that was followed. ${advice}`);
  if (serial < (followed?.serial ?? 0))
    throw new UserError(
      `${url} has serial ${serial}, and so is older than ${followed?.serial}, which was followed. ${advice}`,
    );
}

function nothingToGuard(url: string, account: string, { skipped }: Imported): UserError {
  const reasons = [...new Set(skipped.filter(({ needsNoCheck }) => !needsNoCheck).map(({ reason }) => reason))];
  return new UserError(
    `${url} has nothing that Setpoint can guard in account ${account}: ${reasons.slice(0, 3).join('; ')}.`,
  );
}

async function regionsFollowing({ ledger }: Engine, url: string, account: string): Promise<string[]> {
  const stacks = (await ledger.stacks()).filter(
    ({ follows, scope }) => follows?.id === url && scope.account === account,
  );
  return stacks.map(({ scope }) => scope.region);
}

// Every scalar stays the text that was written, as in any manifest.
const manifestFrom = (text = ''): Document => parseDocument(text, { schema: 'failsafe' });

const isGuardSetting = (key: string): boolean => GUARD_SETTINGS.some((setting) => setting === key);

function guardSettingsIn({ manifest }: Texts): JsonObject {
  const written = manifestFrom(manifest).toJS();
  const entries = Object.entries(isObject(written) ? written : {});
  return Object.fromEntries(entries.filter(([key]) => isGuardSetting(key)));
}

function withSettings(manifest: string | undefined, settings: JsonObject): string {
  const written = Object.entries(manifestFrom(manifest).toJS() ?? {});
  const kept = written.filter(([key]) => !isGuardSetting(key));
  return stringify({ ...Object.fromEntries(kept), ...settings, mode: 'guard' });
}

/** Leaves out the drift that was on record before this state, since that keeps the ruling that it had. */
function withNewDrift(fresh: ResourceRecord, stored: ResourceRecord | undefined): ResourceRecord {
  const known = stored?.drift.changes.map(propertyOf) ?? [];
  const changes = fresh.drift.changes.filter((change) => !known.includes(propertyOf(change)));
  return { ...fresh, drift: { changes } };
}

/** By logical id, the properties where the state agrees with a change that no deployer is known to have made. */
function notTakenIn({ held }: Imported['bundles'][number], looked: ResourceRecord[]): Record<string, string[]> {
  const differing = new Map(looked.map(({ logicalId, drift }) => [logicalId, drift.changes.map(propertyOf)]));
  const notTaken: Record<string, string[]> = {};
  for (const { draft, property } of held) {
    const { logicalId = '' } = draft;
    const names = differing.get(logicalId)?.filter((name) => name === (property ?? name)) ?? [];
    if (names.length > 0) notTaken[logicalId] = sortedSet([...(notTaken[logicalId] ?? []), ...names]);
  }
  return notTaken;
}
