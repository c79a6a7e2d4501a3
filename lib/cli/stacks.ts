import { type ControlPlane, connect } from '../control-plane/client.ts';
import { nearestName, recordsNear } from '../drivers/matching.ts';
import { addressOf, DEFAULT_ENVIRONMENT, OWN_STACK } from '../model/address.ts';
import { count, printable } from '../model/describe.ts';
import { UserError } from '../model/errors.ts';
import type { StackRecord } from '../model/records.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { closestTo } from '../model/suggest.ts';
import { unlessDamaged } from '../store/damaged-item.ts';
import { STACKS, SWEEPS } from '../store/keys.ts';
import type { Damage } from '../store/table.ts';
import { type CommonOptions, note } from './output.ts';
import { asAddress, fitsInKey, indexedMatches, type Search, search } from './search.ts';
import { candidateOf, Unresolved } from './unresolved.ts';

// From the names that people type to what the ledger holds.

export const controlPlane = ({ region }: CommonOptions): Promise<ControlPlane> => connect({ region });

export const fullName = (name: string): string => (name.includes('/') ? name : `${name}/${DEFAULT_ENVIRONMENT}`);

export const isAddress = (name: string): boolean => name.split('/').length > 2;

const isNamed = (stack: string, name: string): boolean => stack === name || stack.startsWith(`${name}/`);

/** The end of a message that points to the stack which was most likely meant, if any is near. */
function stackAdvice(name: string, stacks: StackRecord[]): string | undefined {
  const bundleOf = (stack: string): string => stack.split('/')[0] ?? '';
  const names = stacks.map(({ stack }) => stack);
  const bundle = closestTo(bundleOf(name), names.map(bundleOf));
  const near = names.filter((stack) => bundleOf(stack) === bundle);
  const meant = near.length === 1 ? near[0] : closestTo(name, name.includes('/') ? near : []);
  return meant ? `; did you mean "${meant}"?` : near.length > 0 ? `; name one of ${near.join(', ')}.` : undefined;
}

const noSuchStack = (name: string, stacks: StackRecord[]): UserError =>
  new UserError(`There is no stack ${fullName(name)}${stackAdvice(name, stacks) ?? '.'}`);

export async function oneStack({ ledger }: ControlPlane, name: string): Promise<StackRecord> {
  const stack = await ledger.stack(fullName(name));
  if (!stack) throw noSuchStack(name, await ledger.stacks());
  return stack;
}

/** All of the users' stacks, those of one bundle, or one. A stack that has been destroyed is no mistake, and matches nothing. */
export async function matchingStacks({ ledger }: ControlPlane, name: string | undefined): Promise<StackRecord[]> {
  const stacks = await ledger.stacks();
  if (name === undefined) return stacks.filter(({ stack }) => stack !== OWN_STACK);
  const matching = stacks.filter(({ stack }) => isNamed(stack, name));
  const [damage] = matching.length > 0 ? [] : (await ledger.damagedStacks()).filter(({ id }) => isNamed(id, name));
  if (damage) throw damage;
  if (matching.length > 0 || (await ledger.history(fullName(name), { limit: 1 })).length > 0) return matching;
  throw noSuchStack(name, stacks);
}

async function recordAt({ ledger }: ControlPlane, text: string): Promise<ResourceRecord | undefined> {
  const address = asAddress(text);
  const stack = address && (await ledger.stack(address.stack));
  return stack && ledger.resource({ ...stack, logicalId: address.logicalId });
}

type Wanted = 'resource' | 'stack or resource';

function unknown(text: string, wanted: Wanted, stacks: StackRecord[], { records }: Search): Unresolved {
  const refusal = (sentence: string, near: ResourceRecord[] = []): Unresolved => {
    const damaged = records.filter(({ damage }) => damage).length;
    const doubt =
      damaged > 0 ? ` ${count(damaged, 'damaged record')} could not be searched: see "setpoint status".` : '';
    const lead = near.length > 0 ? ' These come close:' : '';
    return new Unresolved('unknown', sentence + doubt + lead, near.map(candidateOf));
  };
  const address = asAddress(text);
  if (address && stacks.some(({ stack }) => stack === address.stack)) {
    const { stack, logicalId } = address;
    const others = records.filter((record) => record.stack === stack);
    const meant = nearestName(logicalId, others);
    if (meant) return refusal(`${stack} has no resource ${logicalId}; did you mean "${meant}"?`);
    return refusal(`${stack} has no resource ${logicalId}.`, recordsNear(logicalId, others));
  }
  if (wanted === 'resource' && stacks.some(({ stack }) => isNamed(stack, text)))
    return refusal(`"${text}" is a stack, and not a resource. "setpoint status ${text}" lists its resources.`);
  const none = `No ${wanted} is known as "${text}"`;
  const meant = nearestName(text, records);
  const stack = address?.stack ?? (wanted === 'resource' || isAddress(text) ? undefined : text);
  // A CDK path begins with its stack's name too, so a name that is near comes first where there is a slash.
  const advice = stack !== undefined && !(meant && text.includes('/')) && stackAdvice(stack, stacks);
  if (advice) return refusal(address ? `There is no stack ${address.stack}${advice}` : none + advice);
  return meant ? refusal(`${none}; did you mean "${meant}"?`) : refusal(`${none}.`, recordsNear(text, records));
}

/** The one match, which it tells the user of. */
function theMatch(text: string, wanted: Wanted, stacks: StackRecord[], found: Search): ResourceRecord {
  const [record, ...others] = found.matches.map((match) => match.record);
  if (!record) throw unknown(text, wanted, stacks, found);
  if (others.length > 0) {
    const sentence = `"${text}" can mean ${others.length + 1} resources. Give the address of one:`;
    throw new Unresolved('ambiguous', sentence, [record, ...others].map(candidateOf));
  }
  if (record.damage) throw record.damage;
  note(printable(`Taking "${text}" to mean ${addressOf(record.stack, record.logicalId)} (${record.type}).`));
  return record;
}

/** The resource with this address, or else the only one with this name, id, ARN, Terraform address or CDK path. */
export async function oneResource(plane: ControlPlane, text: string): Promise<ResourceRecord> {
  const record = await recordAt(plane, text);
  if (record) return record;
  const stacks = await plane.ledger.stacks();
  return theMatch(text, 'resource', stacks, await search(plane.ledger, stacks, text));
}

/** `stack` is as it was typed, and so can be the name of a bundle. */
export type Subject = { stack: string; record?: undefined } | { stack?: undefined; record: ResourceRecord };

/** In front of a stack's name, it says that no resource of that name is meant. */
const STACK_PREFIX = 'stack:';

const withoutPrefix = (text: string): string | undefined =>
  text.startsWith(STACK_PREFIX) ? text.slice(STACK_PREFIX.length) : undefined;

/** Whether a stack or a resource has ever been there. */
const hasHistory = async ({ ledger }: ControlPlane, subject: string): Promise<boolean> =>
  fitsInKey(subject) && (await ledger.history(subject, { limit: 1 })).length > 0;

/** The stacks that go by this name, also those whose records are damaged. */
async function stacksNamed({ ledger }: ControlPlane, name: string, stacks: StackRecord[]): Promise<string[]> {
  if (isAddress(name)) return [];
  const named = stacks.map(({ stack }) => stack).filter((stack) => isNamed(stack, name));
  if (named.length > 0) return named;
  return (await ledger.damagedStacks()).map(({ id }) => id).filter((id) => isNamed(id, name));
}

/** For a command that only reads. A stack comes before a resource of the same name, which the user is told of. */
export async function stackOrResource(plane: ControlPlane, text: string, { evenGone = false } = {}): Promise<Subject> {
  const [stack, record] = [withoutPrefix(text), await recordAt(plane, text)];
  if (stack !== undefined) return { stack };
  if (record) return { record };
  const stacks = await plane.ledger.stacks();
  const isStack =
    (await stacksNamed(plane, text, stacks)).length > 0 ||
    (evenGone && !isAddress(text) && (await hasHistory(plane, fullName(text))));
  if (!isStack)
    return { record: theMatch(text, 'stack or resource', stacks, await search(plane.ledger, stacks, text)) };
  for (const match of await indexedMatches(plane.ledger, stacks, text)) {
    const { address, type } = candidateOf(match.record);
    note(printable(`Taking "${text}" to mean the stack. For the ${type} of that name, give ${address}.`));
  }
  return { stack: text };
}

/**
 * For a command that cannot be taken back. Apart from a recorded address, the text must have just one meaning, now or in
 * the past: a command that is run twice must not go on to a namesake. What it names may be damaged.
 */
export async function beyondDoubt(plane: ControlPlane, text: string): Promise<{ stack: string; logicalId?: string }> {
  const onlyStack = async (name: string): Promise<{ stack: string }> => {
    await oneStack(plane, name).catch(unlessDamaged);
    return { stack: fullName(name) };
  };
  const [prefixed, address] = [withoutPrefix(text), asAddress(text)];
  if (prefixed !== undefined) return onlyStack(prefixed);
  if (address && (await recordAt(plane, text).catch((error) => unlessDamaged(error) ?? true))) return address;

  const stacks = await plane.ledger.stacks();
  const [named, found] = await Promise.all([stacksNamed(plane, text, stacks), search(plane.ledger, stacks, text)]);
  // Setpoint's own resources cannot be forgotten, and so are no rivals of a stack.
  const matches = found.matches.filter(({ record }) => record.stack !== OWN_STACK);
  const resources = matches.map(({ record }) => candidateOf(record));
  if (named.length > 0) {
    if (matches.length === 0) return onlyStack(text);
    const asStacks = named.map((stack) => ({ address: STACK_PREFIX + stack, type: 'the whole stack', id: null }));
    const sentence = `"${text}" names a stack and a resource. Give one of these:`;
    throw new Unresolved('ambiguous', sentence, [...asStacks, ...resources]);
  }
  const doubt = matches.length === 1 && (await whyInDoubt(plane, text, found));
  if (doubt) throw new Unresolved('ambiguous', `${doubt} If you mean this resource, give its address:`, resources);
  const { stack, logicalId } = theMatch(text, 'stack or resource', stacks, found);
  return { stack, logicalId };
}

async function whyInDoubt(
  plane: ControlPlane,
  text: string,
  { matches, records }: Search,
): Promise<string | undefined> {
  if (matches[0]?.fit === 'part') return `"${text}" is only a part of a resource.`;
  if (matches[0]?.fit === 'loose') return `No resource has exactly the name "${text}".`;
  if (await hasHistory(plane, fullName(text)))
    return `"${text}" was ${isAddress(text) ? 'the address of a resource' : 'a stack'} that is no longer recorded.`;
  const isDamaged = records.some(({ damage }) => damage) || (await plane.ledger.damagedStacks()).length > 0;
  return isDamaged ? `A damaged record may have the name "${text}" too.` : undefined;
}

/** The damaged items that can concern these stacks, apart from the records of their resources. */
export async function damageAround(
  { ledger }: ControlPlane,
  name: string | undefined,
  stacks: StackRecord[],
  resources: ResourceRecord[],
): Promise<Damage[]> {
  const isOfAnother = ({ key: { pk, sk } }: Damage): boolean =>
    name !== undefined && (pk === STACKS || pk === SWEEPS) && !sk.startsWith('@') && !isNamed(sk, name);
  return (await ledger.damageAround(stacks, resources)).filter((damage) => !isOfAnother(damage));
}
