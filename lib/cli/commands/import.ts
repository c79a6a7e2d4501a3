import { existsSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { ssmClient } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import { type Aws, patient } from '../../aws/session.ts';
import { awsLookups, cloudFormationExport, defineStack, readBundle, targetOf } from '../../bundle/index.ts';
import { connect, FIRST_CALL_TIMEOUT_MS } from '../../control-plane/client.ts';
import { cloudOf } from '../../control-plane/reader.ts';
import { wholeOf } from '../../engine/rollout/parts.ts';
import type { LastImport } from '../../engine/rollout/plan-request.ts';
import type { Plane } from '../../import/earlier.ts';
import { MANIFEST, textsOf, writeFolder } from '../../import/folder.ts';
import { importLive } from '../../import/live.ts';
import { type Settings, writeManifest } from '../../import/manifest.ts';
import { findResources } from '../../import/rebuild.ts';
import { importTerraform } from '../../import/terraform/import.ts';
import { readStateFile } from '../../import/terraform/source.ts';
import { readState } from '../../import/terraform/state.ts';
import { DEFAULT_ENVIRONMENT, type Scope } from '../../model/address.ts';
import { DESCRIPTION_PARAMETER } from '../../model/control-plane.ts';
import type { DriftAction } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import type { TerraformCode } from '../../model/terraform-code.ts';
import { optionalText } from '../../model/values.ts';
import type { BundleOptions } from '../options.ts';
import type { Result } from '../output.ts';
import { ownAccount, ownAccountFor } from '../own-account.ts';
import { requireStackName } from '../stack-name.ts';
import { importResult, rebuildResult } from '../views/import.ts';

interface ImportOptions extends BundleOptions {
  out?: string;
  drift?: DriftAction;
  deployer?: string[];
}

interface LiveOptions extends ImportOptions {
  type?: string[];
  id?: string[];
  tag?: string[];
  mode?: Settings['mode'];
  bundle?: string;
}

function destinationIn({ name, out, env = DEFAULT_ENVIRONMENT }: ImportOptions) {
  if (!name || !out) throw new UserError('Give the stack a name with --name, and the bundle a folder with --out.');
  requireStackName(name, env);
  return { name, environment: env, folder: out };
}

/** An import works without one. With one, it also knows what is drift and what other stacks have. */
async function controlPlaneIfAny(aws: Aws): Promise<Plane | undefined> {
  const abortSignal = AbortSignal.timeout(FIRST_CALL_TIMEOUT_MS);
  const asked = (await ssmClient(aws)).getParameter({ Name: DESCRIPTION_PARAMETER }, { abortSignal });
  if (!(await tolerate('ParameterNotFound', asked))) return undefined;
  const plane = await connect({ region: aws.region });
  const source = { kind: 'import' } as const;
  return {
    ledger: plane.ledger,
    lastImport: async (stack) =>
      (await wholeOf<LastImport>((part) => plane.call('deployments', 'plan', { stack, source, part }))).skeleton ?? {},
  };
}

/** The parser is loaded only for this. */
const readSource = async (folder: string): Promise<TerraformCode> =>
  (await import('../../hcl/code.ts')).readTerraformCode(folder);

export async function terraform(
  state: string,
  options: ImportOptions & { accept?: string[]; parameterValues?: boolean; offline?: boolean; source?: string },
): Promise<Result> {
  const { region, drift, deployer: deployers, accept: accepted = [], offline } = options;
  const destination = destinationIn(options);
  // A bad file is told without AWS. A download comes second, since the first call is the one that gives up quickly.
  const early = state.startsWith('s3://') ? await ownAccount(region) : undefined;
  const { instances } = readState(await readStateFile(state, { region }));
  const code = options.source === undefined ? undefined : await readSource(options.source);
  const aws = offline ? undefined : (early ?? (await ownAccount(region)));

  const request = { ...destination, drift, deployers, accepted, code, region: aws?.region ?? region };
  const plane = aws && (await controlPlaneIfAny(aws));
  const copiesParameters = options.parameterValues === true;
  const cloudFor = aws && ((scope: Scope) => cloudOf(patient({ ...aws, ...scope }), []));
  const surroundings = { account: aws?.account, cloudFor, plane };
  const {
    bundles,
    skipped,
    code: known,
  } = await importTerraform(instances, { ...request, copiesParameters }, surroundings);
  for (const { destination, files } of bundles) await writeFolder(destination.folder, files);
  return importResult(bundles, skipped, { wasCompared: !offline, hasLedger: plane !== undefined, code: known });
}

export async function live(options: LiveOptions): Promise<Result> {
  if (options.bundle) return rebuild(options.bundle, options);
  const { type: types = [], id: ids = [], tag = [], mode, drift, deployer: deployers } = options;
  if (types.length + ids.length + tag.length === 0)
    throw new UserError('Say what to import, with --type, --id or --tag. "setpoint unmanaged" lists what there is.');
  const place = destinationIn(options);
  const tags = tag.map((text) => text.split(/=(.*)/s)).map(([key = '', value]) => ({ key, value }));

  const aws = await ownAccount(options.region);
  const [cloud, plane] = [cloudOf(patient(aws), []), await controlPlaneIfAny(aws)];
  const destination = { ...place, importer: 'live', scope: cloud.scope } as const;
  const bundle = await importLive({ cloud, plane }, destination, { types, ids, tags }, { mode, drift, deployers });
  const bundles = bundle.adopted.length > 0 ? [bundle] : [];
  if (bundles.length > 0) await writeFolder(place.folder, bundle.files);
  return importResult(bundles, bundle.skipped, { wasCompared: true, hasLedger: plane !== undefined });
}

/** Writes a copy of a bundle whose `ids` name the resources that an earlier ledger knew. */
async function rebuild(path: string, options: LiveOptions): Promise<Result> {
  const { out, id = [], parameter = {}, mode, drift, deployer: deployers } = options;
  if (options.type ?? options.tag)
    throw new UserError('With --bundle, the bundle says what to import: leave out --type and --tag.');
  if (!out || (existsSync(out) && readdirSync(out).length > 0))
    throw new UserError('Give a new folder with --out, for a copy of the bundle that names its resources.');
  const given = id.map((text) => text.split(/=(.*)/s));
  if (given.some(([, physicalId]) => !physicalId)) throw new UserError('With --bundle, write --id as LOGICALID=ID.');

  const bundle = await readBundle(path);
  const target = targetOf(bundle, options);
  const { stack } = target;
  const aws = await ownAccountFor(target, options.region);
  const [cloud, plane] = [cloudOf(patient(aws), []), await controlPlaneIfAny(aws)];
  const exports = (await plane?.ledger.stacks())?.flatMap(({ outputs }) => Object.values(outputs)) ?? [];
  const exportedValue = async (name: string): Promise<string | undefined> =>
    optionalText(exports.find(({ exportName }) => exportName === name)?.value) ?? cloudFormationExport(aws, name);
  const inputs = { stack, scope: cloud.scope, parameters: parameter, assetBucket: 'assets' };
  const definition = await defineStack(bundle, { ...inputs, lookups: { ...awsLookups(aws), exportedValue } });
  const rebuilt = await findResources({ cloud, plane }, definition, Object.fromEntries(given));

  const [name, environment] = stack.split('/');
  const ids = Object.fromEntries(rebuilt.found.map(({ logicalId, id }) => [logicalId, id]));
  const template = bundle.manifest ? undefined : posix.normalize(bundle.template ?? '');
  const manifest = writeManifest({ name, template, ids, mode, drift, deployers }, textsOf(bundle).manifest);
  const files = Object.fromEntries([...bundle.files.values()].map((file) => [file.path, file.bytes]));
  const executables = [...bundle.files.values()].flatMap((file) => (file.executable ? file.path : []));
  if (rebuilt.found.length > 0)
    await writeFolder(out, { ...files, [bundle.manifest ?? MANIFEST]: manifest }, executables);
  return rebuildResult(rebuilt, { stack, folder: out, environment, hasParameters: Object.keys(parameter).length > 0 });
}
