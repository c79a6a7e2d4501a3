import { join } from 'node:path';
import { providerOf } from '../../drivers/index.ts';
import type { Cloud } from '../../engine/engine.ts';
import { partitionOf, type Scope } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import { own } from '../../model/json.ts';
import type { TerraformCode } from '../../model/terraform-code.ts';
import type { Skipped } from '../draft.ts';
import { type Destination, type Plane, readEarlier } from '../earlier.ts';
import { type Finished, finish } from '../finish.ts';
import { manifestIn, readFolder, type Texts } from '../folder.ts';
import type { Settings } from '../manifest.ts';
import { type Held, lookAtEdited, OpenDrift } from '../open-drift.ts';
import { leaveToOtherStates } from '../other-states.ts';
import { withSiblings } from '../siblings.ts';
import { requireMatch, toRemember } from './code.ts';
import { foldState, type Placed } from './fold.ts';
import { commonest } from './scopes.ts';
import type { Instance } from './state.ts';

export interface Request extends Settings {
  name: string;
  environment: string;
  folder: string;
  /** Terraform addresses that are taken as the state has them, even where that ends open drift. */
  accepted: string[];
  copiesParameters: boolean;
  /** What its configuration says. Without it, the import goes by what the last one knew. */
  code?: TerraformCode;
  /** The region that the user works in. */
  region?: string;
  /** For the control plane, which has no folder and makes one stack's bundle at a time. */
  only?: OneRegion;
}

export interface OneRegion {
  /** Left out, it is the state's first. */
  region?: string;
  /** Whether this stack also has what is global, and lists what belongs to no bundle. */
  isFirst: boolean;
  /** The regions whose resources other stacks have. */
  guarded: string[];
  /** What stands for the folder. */
  texts: Texts;
}

/** Each is left out where it cannot be had. */
export interface Surroundings {
  account?: string;
  cloudFor?(scope: Scope): Cloud;
  plane?: Plane;
}

export interface Imported {
  /** One for each region. The first is in the folder itself. */
  bundles: (Finished & { held: Held[] })[];
  skipped: Skipped[];
  /** Every region in which the account has a resource that is not global. */
  regions: string[];
  /** Whether it had the configuration, or what an earlier import has read of it. */
  code?: 'given' | 'remembered';
}

const isGlobal = ({ draft }: Placed): boolean => providerOf(draft.type)?.global === true;

/** Makes the bundles for a state. It writes nothing. Without surroundings it reads only the folder. */
export async function importTerraform(
  instances: Instance[],
  request: Request,
  { account: given, cloudFor, plane }: Surroundings = {},
): Promise<Imported> {
  const { name, environment, folder, only } = request;
  if (request.code) requireMatch(request.code, instances);
  const texts = only?.texts ?? (await readFolder(folder));
  const manifest = manifestIn(texts, folder);
  const stack = await plane?.ledger.stack(`${name}/${environment}`);
  // As `readEarlier` does, but the regions are not known until the state is folded.
  const isStored = !request.code && texts.manifest === undefined && plane && stack?.bundle;
  const blocks =
    request.code ?? (isStored ? manifestIn(await plane.lastImport(stack.stack), folder) : manifest).terraformCode;
  const code = blocks && { blocks, isRemembered: !request.code };
  const { placed, skipped } = foldState(instances, request.copiesParameters, code);
  if (placed.length === 0) return { bundles: [], skipped, regions: [] };

  const [written, applied] = [own(manifest.environments, environment), stack?.scope];
  const account = given ?? written?.account ?? commonest(placed.map((it) => it.account));
  const isOurs = (it: Placed): boolean => (it.account ?? account) === account;
  for (const { draft, account: other } of placed.filter((it) => !isOurs(it))) {
    const advice = only
      ? 'guard the state again with --account and another name'
      : 'import the state again with credentials for that account';
    const reason = `it is in account ${other}; ${advice}`;
    for (const address of draft.sources) skipped.push({ address, type: draft.type, reason });
  }

  const ours = placed.filter(isOurs);
  const regions = ours.filter((it) => !isGlobal(it)).map(({ region }) => region);
  const preferred = regions.includes(request.region) ? request.region : commonest(regions);
  const home = only?.region ?? written?.region ?? applied?.region ?? preferred ?? request.region ?? ours[0]?.region;
  if (!account || !home)
    throw new UserError(
      'The state does not say which account and region it is for. Give --region, or leave out --offline.',
    );
  const regionOf = (it: Placed): string => (isGlobal(it) ? home : (it.region ?? home));

  const all = [...new Set([home, ...ours.map(regionOf).sort()])];
  if (only) skipped.push(...ours.flatMap((it) => (regionOf(it) === home ? [] : unguardedIn(regionOf(it), it, only))));
  const taken = new Set(ours.filter((it) => !only || regionOf(it) === home).flatMap(({ draft }) => draft.sources));
  const bundles: Imported['bundles'] = [];
  const isFirst = only?.isFirst ?? true;
  for (const region of only ? [home] : all) {
    const drafts = ours.filter((it) => regionOf(it) === region && (isFirst || !isGlobal(it))).map(({ draft }) => draft);
    const scope = { partition: partitionOf(region), account, region };
    const place = region === home ? { folder, name } : { folder: join(folder, region), name: `${name}-${region}` };
    const destination: Destination = { importer: 'terraform', environment, scope, ...place };
    const earlier = await readEarlier(destination, plane, only?.texts);
    await leaveToOtherStates(drafts, destination, plane);
    await lookAtEdited(earlier, drafts, plane);

    const deployers = [...(earlier.manifest.deployers ?? []), ...(request.deployers ?? [])];
    const drift = new OpenDrift(earlier, { deployers, isFollowed: only !== undefined }, request.accepted);
    for (const draft of drafts) drift.doubtInline(draft);
    const candidates = drift.keepOpen(drafts.flatMap(withSiblings));
    const cloud = cloudFor?.(scope);
    const settings = { drift: request.drift, deployers: request.deployers };
    // What belongs to no bundle is listed by the first.
    const left = isFirst && bundles.length === 0 ? skipped.filter(({ address }) => !taken.has(address)) : [];
    const terraformCode = blocks && region === home ? toRemember(blocks, instances) : undefined;
    const finished = await finish(
      { cloud, plane },
      destination,
      earlier,
      { candidates, left, terraformCode, keepsAbsent: only !== undefined },
      settings,
    );
    skipped.push(...finished.skipped);
    if (finished.adopted.length > 0) bundles.push({ ...finished, held: drift.held });
  }
  return {
    bundles,
    skipped,
    regions: all.filter((region) => regions.includes(region)),
    code: code && (request.code ? 'given' : 'remembered'),
  };
}

function unguardedIn(region: string, { draft }: Placed, only: OneRegion): Skipped[] {
  if (only.guarded.includes(region)) return [];
  const reason = `it is in ${region}, where no stack follows this state; run "setpoint guard terraform" again`;
  return draft.sources.map((address) => ({ address, type: draft.type, reason }));
}
