import pLimit from 'p-limit';
import { publishedTypes } from '../catalog/schemas.ts';
import { configurationItemOf } from '../drivers/configuration-item.ts';
import { can, firstClassProvider, providerOf, rulesOf } from '../drivers/index.ts';
import { inventoryKinds, isInventoried, kindOf, type Listed } from '../drivers/inventory.ts';
import type { ReadOnlyProvider } from '../drivers/shared/provider.ts';
import type { Cloud } from '../engine/engine.ts';
import { observeMany } from '../engine/resource/observe.ts';
import type { ResourceRef } from '../model/address.ts';
import { isStagingBucket, STACK_NAME } from '../model/control-plane.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { own, type Properties, withValueAt } from '../model/json.ts';
import { isHandled, ruleAt, type TypeRules } from '../model/rules.ts';
import { didYouMean } from '../model/suggest.ts';
import { type Draft, draftOf, keyOf, type Skipped } from './draft.ts';
import { type Destination, type Plane, readEarlier, stackOf } from './earlier.ts';
import { type Finished, finish } from './finish.ts';
import { logicalIdIn } from './generated-names.ts';
import type { Settings } from './manifest.ts';
import { needsSibling, withSiblings } from './siblings.ts';
import { stackOwnersIn } from './stack-owners.ts';
import { AS_READ, fitProperty, isAtDefault } from './values.ts';

/** A resource must meet every kind of condition that is given: one of the types, one of the ids, and all of the tags. */
export interface Selection {
  types: string[];
  /** Physical ids, or names. */
  ids: string[];
  /** A tag without a value may have any. */
  tags: { key: string; value?: string }[];
}

const LISTINGS_AT_ONCE = 4;

const addressOf = ({ type, id }: ResourceRef): string => `${type} ${id}`;

/** Those of the control plane's resources that may lack CloudFormation's tags. */
const OWN =
  /:(role|policy|parameter)\/setpoint\/|:(log-group:\/|alarm:)setpoint\/|:rule\/(setpoint-members\/)?setpoint-(changes-(\d+|stacks|members)|forward-\d{12}-.+|uploads|tick)$|^alias\/setpoint$/;

function typesIn({ types, ids }: Selection): string[] {
  for (const type of types) {
    if (!publishedTypes().has(type))
      throw new UserError(`There is no resource type ${type}${didYouMean(type, publishedTypes()) || '.'}`);
    if (ids.length === 0 && !kindOf(type))
      throw new UserError(`Resources of the type ${type} cannot be listed. Name each with --id.`);
  }
  return types.length > 0 ? [...new Set(types)] : inventoryKinds.map(({ type }) => type).filter(firstClassProvider);
}

/** The resources of one type that the ids select, or all that AWS did not make by itself. */
async function candidatesOf(cloud: Cloud, type: string, { ids }: Selection): Promise<(Listed & { given?: string })[]> {
  // Cloud Control's listings hold no names, and a read takes more kinds of id than they show.
  const kind = ids.length === 0 || isInventoried(type) ? kindOf(type) : undefined;
  const listed = await kind?.list(cloud.awsFor(cloud.scope));
  if (!listed) return ids.map((given) => ({ id: providerOf(type)?.identify?.(given, {}) ?? given, given }));
  if (ids.length === 0) return listed.filter(({ isDefault }) => !isDefault);
  return listed.flatMap((entry) => {
    const given = ids.find((id) => id === entry.name || keyOf({ type, id }) === keyOf({ type, id: entry.id }));
    return given ? { ...entry, given } : [];
  });
}

function draftFrom(provider: ReadOnlyProvider, { id, name: listedAs }: Listed, live: Properties, stack: string): Draft {
  const { type } = provider;
  const rules = rulesOf(provider);
  const { name = listedAs?.replace(/^alias\//, ''), arn } = configurationItemOf(type, id, live, 'live');
  const draft = draftOf({
    type,
    id,
    arn,
    label: { words: name ?? '' },
    properties: {},
    logicalId: logicalIdIn(name, stack),
  });
  for (const [property, read] of Object.entries(live)) {
    const { secret, writeOnly, onlyCompared } = ruleAt(rules, property);
    const isDeclarable = own(rules.schema.properties, property)
      ? !onlyCompared
      : firstClassProvider(type) && needsSibling(type, property);
    const value =
      isDeclarable && isHandled(rules, property) && !writeOnly
        ? fitProperty(rules, property, read, AS_READ)
        : undefined;
    if (value === undefined) continue;
    if (secret) draft.withheld[property] = 'it can hold secrets';
    else if (JSON.stringify(value).includes('{{resolve:'))
      draft.withheld[property] = 'a template cannot express its value';
    else draft.properties[property] = value;
  }
  const noise = Object.keys(draft.properties).filter((property) => isNoise(rules, draft, property));
  draft.properties = noise.reduce((rest, property) => withValueAt(rest, [property], undefined), draft.properties);
  return draft;
}

/** Defaults, what AWS sets by itself, and the second of two ways to say one thing. */
const isNoise = (rules: TypeRules, draft: Draft, property: string): boolean =>
  property === 'WarmThroughput' ||
  (property === 'AvailabilityZoneId' && 'AvailabilityZone' in draft.properties) ||
  (property === 'SecurityGroups' && 'SecurityGroupIds' in draft.properties) ||
  isAtDefault(rules, draft, property);

function whyUnmanageable(provider: ReadOnlyProvider, { properties, withheld }: Draft): string | undefined {
  if (!can(provider, 'create')) return `Setpoint can guard the type ${provider.type}, but not manage it`;
  const guarded = Object.keys(withheld).find((property) => ruleAt(rulesOf(provider), property).guarded);
  if (guarded)
    return `manage mode would remove its ${guarded}, which cannot be copied; declare it by hand, or use guard mode`;
  const required = Object.entries(rulesOf(provider).schema.properties).filter(([, field]) => field.required);
  const [lacking] = required.find(([property]) => !(property in properties)) ?? [];
  return lacking && `manage mode needs its ${lacking}, which cannot be read; declare it by hand, or use guard mode`;
}

/** Makes a bundle of what is in the account now, added to the one in the folder. It writes nothing. */
export async function importLive(
  { cloud, plane }: { cloud: Cloud; plane?: Plane },
  destination: Destination,
  selection: Selection,
  settings: Settings,
): Promise<Finished> {
  const earlier = await readEarlier(destination, plane);
  const isManaged = (settings.mode ?? earlier.manifest.mode) === 'manage';
  const [drafts, skipped, matched] = [[] as Draft[], [] as Skipped[], new Set<string | undefined>()];
  const types = typesIn(selection);
  const stackOwners = await stackOwnersIn(cloud.awsFor(cloud.scope));

  await pLimit(LISTINGS_AT_ONCE).map(types, async (type) => {
    const candidates = await candidatesOf(cloud, type, selection).catch((error) => {
      skipped.push({ address: type, type, reason: `it could not be listed: ${messageOf(error)}` });
      return [];
    });
    if (candidates.length === 0) return;
    const provider = await cloud.providerFor(type, cloud.scope);
    const subjects = candidates.map(({ id }) => ({ id, desired: {}, whole: true }));
    const observations = await observeMany(provider, cloud.awsFor(cloud.scope), subjects);
    for (const [index, candidate] of candidates.entries()) {
      const { id, given } = candidate;
      const observation = observations[index];
      const skip = (reason: string, needsNoCheck = false): number =>
        skipped.push({ address: addressOf({ type, id }), type, reason, needsNoCheck });
      if (observation?.kind !== 'absent') matched.add(given);
      if (observation?.kind === 'unknown') skip(`it could not be read: ${observation.reason}`);
      if (observation?.kind !== 'present') continue;

      const { tags } = configurationItemOf(type, id, observation.live, 'live');
      if (!selection.tags.every(({ key, value = own(tags, key) }) => value !== undefined && own(tags, key) === value))
        continue;
      const draft = draftFrom(provider, candidate, observation.live, stackOf(destination));
      // CloudFormation knows a resource by what `Ref` gives, which can be one part of its id. A stage's is not unique,
      // but its tags tell.
      const ids = rulesOf(provider).schema.tags ? [id] : [id, provider.ref?.(id, observation.live) ?? id];
      const owner =
        ids.map((one) => stackOwners.get(keyOf({ type, id: one }))).find(Boolean) ??
        tags['aws:cloudformation:stack-name'];
      const isOwn = owner === STACK_NAME || OWN.test(draft.arn ?? id) || isStagingBucket(cloud.scope, draft);
      const reason =
        (earlier.entries.has(keyOf(draft)) && 'it is in the bundle already, and stays as it is declared') ||
        (isOwn && "it is part of Setpoint's control plane") ||
        (owner && `the CloudFormation stack ${owner} owns it; use "setpoint guard cloudformation"`) ||
        (isManaged && whyUnmanageable(provider, draft));
      if (reason) skip(reason, isOwn || earlier.entries.has(keyOf(draft)));
      else drafts.push(...(firstClassProvider(type) ? withSiblings(draft) : [draft]));
    }
  });

  const unmatched = selection.ids.filter((id) => !matched.has(id));
  if (unmatched.length > 0) {
    const reasons = skipped
      .filter(({ address }) => publishedTypes().has(address))
      .map(({ address, reason }) => `\n${address}: ${reason}`);
    throw new UserError(
      `Nothing was found with the id or name ${unmatched.join(', ')}, so nothing was written.${reasons.join('')}`,
    );
  }
  const taken = new Set([...earlier.entries.values()].map(({ logicalId }) => logicalId));
  for (const draft of drafts) {
    if (draft.logicalId && taken.has(draft.logicalId)) draft.logicalId = undefined;
    taken.add(draft.logicalId ?? '');
  }
  drafts.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const finished = await finish(
    { cloud, plane },
    destination,
    earlier,
    { candidates: drafts, left: skipped },
    settings,
  );
  return { ...finished, skipped: [...skipped, ...finished.skipped] };
}
