import { BundleError, validateBundle } from '../bundle/index.ts';
import { settingsOf } from '../bundle/manifest.ts';
import { LIMITS, TOO_MANY_RESOURCES } from '../bundle/shared/limits.ts';
import { rulesOf } from '../drivers/index.ts';
import type { Cloud } from '../engine/engine.ts';
import { recordedSiblings } from '../engine/recorded-siblings.ts';
import { observeAll } from '../engine/resource/observe.ts';
import { physicalOf } from '../engine/resource/physical-index.ts';
import { isRefreshedCopy } from '../engine/rollout/copies.ts';
import { settingsOf as settingsIn, withoutDigests } from '../model/baseline.ts';
import { type Change, propertyOf } from '../model/change.ts';
import type { Claim } from '../model/claims.ts';
import { type DriftRule, type StackSettings, WITHHELD } from '../model/definition.ts';
import { driftAtFirst } from '../model/drift.ts';
import { identityOf } from '../model/drift-policy.ts';
import { UserError } from '../model/errors.ts';
import { own, sortedSet } from '../model/json.ts';
import type { Observation } from '../model/observation.ts';
import { pathsWhere } from '../model/rules.ts';
import { Concealer } from '../model/secrets.ts';
import { asText } from '../model/values.ts';
import { addressesOf, type Draft, declaredBy, keyOf, rulesOfType, type Skipped } from './draft.ts';
import { type Destination, type Earlier, type Plane, stackOf } from './earlier.ts';
import { bundleOf, MANIFEST, manifestIn, TEMPLATE } from './folder.ts';
import { atFormerDefaults } from './former-defaults.ts';
import { giveLogicalIds } from './logical-ids.ts';
import { type Contents, type Settings, writeManifest } from './manifest.ts';
import { claimsOf } from './siblings.ts';
import { writeTemplate } from './template.ts';

// What both importers do with their drafts: look for each in AWS, and make the bundle's files.

/** Without a cloud nothing is read, and without a control plane no ledger is. */
export interface Access {
  cloud?: Cloud;
  plane?: Plane;
}

export interface Adopted {
  draft: Draft;
  /** How live state differs from the bundle. */
  changes: Change[];
  /** Why it could not be compared. */
  unknown?: string;
}

export interface Finished {
  destination: Destination;
  mode: 'guard' | 'manage';
  hasDeployers: boolean;
  files: Record<string, string>;
  adopted: Adopted[];
  skipped: Skipped[];
}

interface Gathered {
  candidates: Draft[];
  /** What the importer has skipped, and this bundle is to remember. */
  left: Skipped[];
  /** What it is to remember of Terraform's configuration. */
  terraformCode?: Contents['terraformCode'];
  /** A state is followed within seconds, when what it has just created can still read as absent. */
  keepsAbsent?: boolean;
}

const SECRET_HOST = 'what it is part of is sensitive, and no stack has that yet; import again once one does';

export async function finish(
  { cloud, plane }: Access,
  destination: Destination,
  earlier: Earlier,
  { candidates, left, terraformCode, keepsAbsent }: Gathered,
  given: Settings,
): Promise<Finished> {
  const { importer, folder, name, environment, scope } = destination;
  if (candidates.length > LIMITS.resources)
    throw new UserError(`${stackOf(destination)} would have ${TOO_MANY_RESOURCES}.`);
  const subjects = candidates.map((draft) => ({
    type: draft.type,
    id: draft.id,
    desired: declaredBy(draft),
    scope,
    whole: importer === 'terraform' && settingsIn(rulesOfType(draft.type)),
  }));
  const observations = cloud ? await observeAll(cloud, subjects) : [];
  const owners = (await plane?.ledger.owners(candidates.map((draft) => physicalOf(scope, draft)))) ?? [];
  for (const [index, owner] of owners.entries()) {
    const mayTake = importer === 'terraform' && owner?.stack !== stackOf(destination) && !candidates[index]?.host;
    if (plane && owner && mayTake && (await isRefreshedCopy(plane.ledger, owner))) owners[index] = undefined;
  }
  const secretHosts = candidates.flatMap(({ secretHost }) => secretHost ?? []);
  const hostOwners = (await plane?.ledger.owners(secretHosts.map((host) => physicalOf(scope, host)))) ?? [];
  const onRecord = new Set(secretHosts.filter((_, index) => hostOwners[index]));

  const reasons = new Map(
    candidates.map((draft, index) => {
      const owner = owners[index]?.stack ?? stackOf(destination);
      if (owner !== stackOf(destination)) return [draft, `it belongs to the stack ${owner}`];
      // A resource that is on record stays in the bundle when it is gone: its deletion is drift.
      const isKnown = (plane ? earlier.records : earlier.entries).has(keyOf(draft));
      if (draft.secretHost && !onRecord.has(draft.secretHost) && !isKnown) return [draft, SECRET_HOST];
      if (draft.doubt && observations[index]?.kind !== 'present' && !isKnown) return [draft, draft.doubt];
      const isGone = observations[index]?.kind === 'absent' && !isKnown && !keepsAbsent;
      return [draft, isGone ? `it does not exist in account ${scope.account}, ${scope.region}` : undefined];
    }),
  );
  const skipped = [...reasons].flatMap(([draft, reason]) =>
    reason && !draft.host ? addressesOf(draft).map((address) => ({ address, type: draft.type, reason })) : [],
  );
  const found = candidates
    .map((draft, index) => ({ draft, observation: observations[index] }))
    .filter(({ draft }) => !reasons.get(draft) && !(draft.host && reasons.get(draft.host.draft)));
  const drafts = found.map(({ draft }) => draft);
  for (const { draft, observation } of found) draft.asFound.push(...atFormerDefaults(draft, observation, earlier));

  const adds = importer === 'live';
  keepLogicalIds(drafts, earlier);
  giveLogicalIds(drafts, adds ? [...earlier.entries.values()].map(({ logicalId }) => logicalId) : []);
  const mode = given.mode ?? earlier.manifest.mode ?? 'guard';
  const ids = Object.fromEntries(drafts.map(({ logicalId, id }) => [logicalId, id]));
  const contents: Contents = {
    ...given,
    ...{ name, template: TEMPLATE, mode, environment: { name: environment, scope } },
    ids: { ...(adds && earlier.manifest.ids), ...ids },
    secretProperties: { ...(adds && earlier.manifest.secretProperties), ...secretPropertiesOf(drafts, earlier) },
    withheld: { ...(adds && earlier.manifest.withheld), ...listsOf(drafts, ({ withheld }) => Object.keys(withheld)) },
    unset: { ...(adds && earlier.manifest.unset), ...listsOf(drafts, unsetIn) },
    ...(!adds && {
      asFound: listsOf(drafts, ({ asFound }) => asFound),
      ignoreChanges: rulesFor(drafts),
      terraformCode,
    }),
    skipped: leftOut(drafts, [...(adds ? (earlier.manifest.skipped ?? []) : []), ...left, ...skipped]),
    adds,
  };
  const base = adds ? earlier.texts.template : undefined;
  const manifest = writeManifest(contents, earlier.texts.manifest);
  const template = writeTemplate({ importer, drafts, earlier: base, isManaged: mode === 'manage' });
  const problems =
    drafts.length > 0 ? await validateBundle(bundleOf({ manifest, template }, folder), { env: environment }) : [];
  if (problems.length > 0) throw new BundleError(problems);

  const settings = settingsOf({ ...manifestIn({ manifest }, folder), ignoreChanges: [] });
  const imported = new Map(drafts.map((draft) => [draft.logicalId ?? '', rulesFor([draft]) ?? []]));
  const claims = new Map<string, Claim[]>();
  for (const [host, claim] of drafts.flatMap(claimsOf)) if (!claims.get(host)?.push(claim)) claims.set(host, [claim]);
  const adopted = await Promise.all(
    found.map(({ draft, observation }) =>
      compare({ cloud, plane }, { destination, earlier, settings, imported, claims, contents }, draft, observation),
    ),
  );
  const files = { [TEMPLATE]: template, [MANIFEST]: manifest };
  return { destination, mode, hasDeployers: settings.deployers.length > 0, files, adopted, skipped };
}

/** A resource keeps its logical id when Terraform moves it to another address, and when Terraform replaces it. */
function keepLogicalIds(drafts: Draft[], { entries }: Earlier): void {
  for (const draft of drafts) draft.logicalId ??= entries.get(keyOf(draft))?.logicalId;
  const taken = new Set(drafts.map(({ logicalId }) => logicalId));
  const vacant = [...entries.values()].filter(({ logicalId, sources }) => !taken.has(logicalId) && sources.length > 0);
  const byAddress = new Map(vacant.map(({ type, sources, logicalId }) => [`${type} ${sources[0]}`, logicalId]));
  for (const draft of drafts.filter(({ logicalId, host }) => !logicalId && !host)) {
    const address = `${draft.type} ${draft.sources[0]}`;
    draft.logicalId = byAddress.get(address);
    byAddress.delete(address);
  }
}

function listsOf(drafts: Draft[], namesOf: (draft: Draft) => string[]): Record<string, string[]> {
  const entries = drafts.map((draft): [string, string[]] => [draft.logicalId ?? '', sortedSet(namesOf(draft))]);
  return Object.fromEntries(entries.filter(([, names]) => names.length > 0));
}

const rulesFor = (drafts: Draft[]): Contents['ignoreChanges'] =>
  drafts
    .flatMap(({ logicalId: resource = '', ignored, unhealed }) => [
      { resource, paths: ignored, action: 'ignore' as const },
      { resource, paths: unhealed, action: 'ask' as const },
    ])
    .filter(({ paths }) => paths.length > 0)
    .sort((a, b) => a.resource.localeCompare(b.resource, 'en'));

/** What the manifest named before stays: a person may have added it, and a state can lose its marks. */
const secretPropertiesOf = (drafts: Draft[], { manifest }: Earlier): Record<string, string[]> =>
  listsOf(drafts, ({ logicalId = '', withheld, partlySecret }) => [
    ...(own(manifest.secretProperties, logicalId) ?? []),
    ...Object.keys(withheld),
    ...partlySecret,
  ]);

/** Open drift can have put a property back into the bundle. */
const unsetIn = (draft: Draft): string[] =>
  draft.unset.filter(
    (property) => !(property in declaredBy(draft) || property in draft.withheld || draft.asFound.includes(property)),
  );

/** All that the stack is to list as not checked, each once. One Terraform resource can stand for several of the bundle. */
function leftOut(drafts: Draft[], skipped: Skipped[]): Contents['skipped'] {
  const taken = new Set(drafts.flatMap(addressesOf));
  const whole = skipped.filter(({ address, needsNoCheck }) => !needsNoCheck && !taken.has(address));
  const inPart = drafts.flatMap(({ logicalId = '', type, partlySecret, unchecked, properties: { Property } }) => {
    if (unchecked) return { address: logicalId, type, properties: [asText(Property)], reason: unchecked };
    const properties = partlySecret.filter((property) => property === rulesOfType(type).schema.tags);
    return properties.length > 0 ? { address: logicalId, type, properties, reason: 'some of them are sensitive' } : [];
  });
  const all = [...whole.map(({ needsNoCheck: _, ...entry }) => entry), ...inPart];
  return [...new Map(all.map((entry) => [entry.address, entry])).values()].sort((a, b) =>
    a.address < b.address ? -1 : 1,
  );
}

interface Written {
  destination: Destination;
  earlier: Earlier;
  settings: StackSettings;
  /** By logical id, the rules from `ignore_changes`, which `settings` is without. */
  imported: Map<string, DriftRule[]>;
  claims: Map<string, Claim[]>;
  contents: Contents;
}

async function compare(
  { cloud, plane }: Access,
  { destination: { scope }, earlier, settings, imported, claims, contents }: Written,
  draft: Draft,
  observation: Observation | undefined,
): Promise<Adopted> {
  if (!cloud || !observation) return { draft, changes: [] };
  if (observation.kind === 'unknown') return { draft, changes: [], unknown: observation.reason };
  const { type, logicalId = '' } = draft;
  const rules = rulesOf(await cloud.providerFor(type, scope));
  const unsaid = [...Object.keys(draft.withheld), ...draft.asFound].map((property) => [property, WITHHELD]);
  const desired = { ...Object.fromEntries(unsaid), ...declaredBy(draft) };
  const stored = earlier.records.get(keyOf(draft))?.observed.baseline;
  const live = observation.kind === 'present' ? observation.live : undefined;
  const sides = {
    rules,
    // There can be an imported rule for each resource, and every difference is put to every rule.
    policy: { ...settings.drift, rules: [...(imported.get(logicalId) ?? []), ...settings.drift.rules] },
    resource: identityOf({ type, logicalId }, rules, desired),
    desired,
    live,
    baseline: stored && withoutDigests(stored),
  };
  // A recorded resource has had its first baseline.
  const unset = stored ? [] : unsetIn(draft);
  const ownClaims = claims.get(keyOf(draft)) ?? [];
  const alone = driftAtFirst({ ...sides, claims: ownClaims }, unset);
  const differs = alone.changes.length > 0;
  const others = differs && plane ? await recordedSiblings(plane.ledger, physicalOf(scope, draft)) : undefined;
  const secret = pathsWhere(rules, (rule) => rule.secret).map(([property = '']) => property);
  const mask = new Concealer([...secret, ...(own(contents.secretProperties, logicalId) ?? [])], undefined);
  const left = (others?.loose ?? []).flatMap((entry): Claim[] =>
    entry.kind === 'left' && draft.inline.includes(entry.claim.property) ? [{ ...entry.claim, overrules: 'left' }] : [],
  );
  const { changes } = others
    ? driftAtFirst({ ...sides, claims: [...ownClaims, ...others.claims, ...left] }, unset)
    : alone;
  // What another stack has put there in secret would pass for a difference, and be shown.
  const comparable = changes.filter((change) => !others?.secret.includes(propertyOf(change)));
  return { draft, changes: comparable.map((change) => mask.change(change)) };
}
