import { parse } from 'yaml';
import { baseline } from '../../compliance/baseline/index.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { addressOf } from '../../model/address.ts';
import { type Change, changeAt, propertyOf } from '../../model/change.ts';
import type { Finding } from '../../model/compliance.ts';
import { isDeletion } from '../../model/decide.ts';
import { holdsUnknown, knownPart } from '../../model/definition.ts';
import { printable } from '../../model/describe.ts';
import { diff } from '../../model/diff.ts';
import { digestsOf, joined, only, without } from '../../model/differences.ts';
import { withEdit } from '../../model/edits.ts';
import { isObject, type Json, own, type Properties, stableText, valueAt } from '../../model/json.ts';
import { liveValues, overlaid } from '../../model/live-values.ts';
import { overlaps } from '../../model/paths.ts';
import { type ResourceRecord, secretsOf } from '../../model/resource-record.ts';
import { isReadOnly, type TypeRules } from '../../model/rules.ts';
import { holdsDigest } from '../../model/secrets.ts';
import { describeEdit, nameOfPath } from '../describe.ts';
import type { Wanted } from '../edit.ts';
import { settingAt, withSetting } from '../settings.ts';
import { acceptedOf } from './accepted.ts';
import type { Ledger, Subject } from './subject.ts';

/** What an editor is asked to write, and what none is, with the reason. */
export interface Request {
  wanted: Wanted;
  byHand: { path: string[]; why: string }[];
}

type Values = Pick<Wanted, 'changes' | 'declared' | 'live' | 'digests'>;

export async function requestFor(ledger: Ledger, { record, shown, findings }: Subject): Promise<Request> {
  const { stack, logicalId, type, id, declared } = record;
  const rules = rulesOfHost(type);
  const values = findings ? passingValues(rules, record, findings) : await keptValues(ledger, rules, record, shown);
  const secret = secretsOf(record);
  const changes: Change[] = [];
  const byHand = (findings ?? [])
    .filter(({ edit }) => !edit)
    .map((finding) => ({ path: [] as string[], why: unfixed(finding) }));
  for (const change of values.changes) {
    const why = (findings && whyNotTheSource(record, change)) ?? whyByHand(rules, change, values.live, secret);
    if (why) byHand.push({ path: change.path, why });
    else changes.push(change);
  }
  const address = addressOf(stack, logicalId);
  return {
    wanted: {
      address,
      logicalId,
      type,
      id,
      origin: declared.origin,
      ...values,
      changes,
      secret,
      isFix: Boolean(findings),
    },
    byHand,
  };
}

function unfixed({ rule, message }: Finding): string {
  const advice = baseline.find(({ id }) => id === rule)?.fix ?? 'The rule does not say which value would pass.';
  return printable(`It breaks ${rule}: ${message}. ${advice}`);
}

/** A rule has judged what is live, so its value would overwrite a declared one that may well pass. */
function whyNotTheSource({ drift }: ResourceRecord, { path }: Change): string | undefined {
  const hasDrifted = drift.changes.some((other) => !other.undeclared && overlaps(other.path, path));
  return hasDrifted
    ? `${nameOfPath(path)} has drifted, so the finding may not be the source's. Decide that drift first.`
    : undefined;
}

function whyByHand(rules: TypeRules, change: Change, live: Properties, secret: string[]): string | undefined {
  const [property, name] = [propertyOf(change), nameOfPath(change.path)];
  if (isDeletion(change))
    return 'It has been deleted. To keep it so, remove it from the source, with all that refers to it.';
  if (isReadOnly(rules, property)) return `Its ${name} has changed, which AWS sets and no source can.`;
  if (secret.includes(property)) {
    return `${change.actual === undefined ? 'Remove' : 'Set'} ${name}. ${printable(property)} is secret, so Setpoint neither shows nor writes it.`;
  }
  const value = [own(live, property) ?? null, change.actual ?? null];
  if (holdsDigest(value) || holdsUnknown(value) || /"\*{3,}"/.test(stableText(value))) {
    return `Set ${name} to its live value. The ledger does not hold all of that, as it is masked or very long.`;
  }
  if (change.perhapsDeclared)
    return `${describeEdit(change)} One of those may be declared already, by a resource whose values are not known.`;
  return undefined;
}

/** The resource's drift, and the values that have been accepted since it was deployed. */
async function keptValues(ledger: Ledger, rules: TypeRules, record: ResourceRecord, shown?: Change[]): Promise<Values> {
  const { declared, observed, drift } = record;
  const meant = shown?.flatMap(digestsOf);
  const isShown = (change: Change): boolean => !meant || only([change], meant).length > 0;
  const [drifted, left] = meant
    ? [joined(only(drift.changes, meant)), without(drift.changes, meant)]
    : [joined(drift.changes), []];
  if (drifted.some(isDeletion)) return { changes: drifted, declared: declared.properties, live: {} };

  const { deployed, digests, undeclared } = await acceptedOf(ledger, record, rules);
  const settled = undeclared.filter((one) => isShown(one) && !drifted.some(({ path }) => overlaps(path, one.path)));
  const sides = { desired: knownPart(declared.properties).desired, live: observed.properties ?? {} };
  const values = liveValues(
    rules,
    sides,
    [...drifted, ...settled].filter(({ perhapsDeclared }) => !perhapsDeclared),
    left,
  );
  // The last read can be older than an accepted setting, or show later drift.
  const live = settled.reduce(
    (rest, { path, actual }) => withSetting(rules, rest, path, actual),
    overlaid(declared.properties, values),
  );

  const accepted = Object.keys(declared.accepted ?? {}).filter(
    (name) => !shown || shown.map(propertyOf).includes(name),
  );
  const sinceDeployed = (name: string): Change[] => {
    const within = diff(rules, { desired: knownPart(deployed).desired, live }).changes.filter(
      (one) => propertyOf(one) === name,
    );
    const [was, is] = [own(deployed, name), own(live, name)];
    // The diff passes over what is not declared, and cannot see past a deployed value that is not known.
    const isUnseen = own(digests, name) || (was === undefined) !== (is === undefined);
    return within.length === 0 && isUnseen ? [changeAt([name], own(digests, name) ? undefined : was, is)] : within;
  };
  // A property that another has taken the place of, as a list does of its one member.
  const superseded = Object.keys(values)
    .filter((name) => values[name] === null && ![...drifted, ...settled].some((one) => propertyOf(one) === name))
    .map((name) => changeAt([name], own(deployed, name), undefined));
  const changes = [
    ...accepted.flatMap(sinceDeployed),
    ...drifted.filter(
      (change) => change.undeclared || change.perhapsDeclared || !accepted.includes(propertyOf(change)),
    ),
    ...settled,
    ...superseded,
  ];
  return { changes, declared: deployed, live, ...(Object.keys(digests).length > 0 && { digests }) };
}

function leavesIn(value: Json | undefined, path: string[]): [string[], Json | undefined][] {
  if (!isObject(value)) return [[path, value ?? undefined]];
  return Object.entries(value).flatMap(([key, member]) => leavesIn(member, [...path, key]));
}

/** The values that the rules say would pass. */
function passingValues(
  rules: TypeRules,
  { logicalId, declared, observed }: ResourceRecord,
  findings: Finding[],
): Values {
  const changes = new Map<string, Change>();
  let live = declared.properties;
  for (const { edit } of findings) {
    const properties = edit ? valueAt(parse(edit), [logicalId, 'Properties']) : {};
    for (const [path, leaf] of leavesIn(properties, [])) {
      const desired = settingAt(rules, declared.properties, path);
      const value = withEdit(settingAt(rules, live, path), leaf);
      if (stableText(desired) === stableText(value)) continue;
      const read = settingAt(rules, observed.properties ?? {}, path);
      const change: Change =
        desired === undefined ? { ...changeAt(path, read, value), undeclared: true } : changeAt(path, desired, value);
      changes.set(stableText(path), change);
      live = withSetting(rules, live, path, value);
    }
  }
  return { changes: [...changes.values()], declared: declared.properties, live };
}
