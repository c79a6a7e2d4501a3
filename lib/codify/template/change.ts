import { nodeAt } from '../../bundle/manifest.ts';
import { BundleError } from '../../bundle/shared/problems.ts';
import { member } from '../../bundle/syntax/node.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { describeValue } from '../../model/describe.ts';
import { isObject, type Json, own, stableText } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import type { Place } from '../../model/problem.ts';
import type { Wanted } from '../edit.ts';
import { settingAt } from '../settings.ts';
import { Comparison } from './comparison.ts';
import { keepingLineEnds } from './lines.ts';
import { isWrittenAsDeployed, propertiesOf } from './properties.ts';
import { withReferences } from './references.ts';
import { changedBetween } from './side-effects.ts';
import type { Declaration, Source } from './source.ts';
import { withStep } from './splice.ts';
import type { Step } from './step.ts';
import { type Traced, trace } from './trace.ts';
import { Uncertain } from './uncertain.ts';

// One change is edited in memory, and kept only if the source, parsed and evaluated again, gives that value and no other.

export interface Edited {
  source: Source;
  /** The bundle's other environments that get the value too, since they share its text. */
  alsoIn: string[];
}

const NOT_CERTAIN = 'No edit that Setpoint can make gives just this value.';

export const declarationIn = (source: Source, { logicalId }: Wanted): Declaration | undefined =>
  source.declarations().find(({ resource }) => resource.logicalId === logicalId);

/** The line of a property, or of the nearest thing around it that is written. */
export const placeOfPath = ({ resource }: Declaration, path: string[]): Place =>
  nodeAt(resource.node, ['Properties', ...path]);

/** CloudFormation has no way to write these as plain values. */
function looksLikeCode(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.includes('{{resolve:');
  if (isObject(value) && Object.keys(value).some((key) => /^(Ref$|(Fn|Rain)::)|\{\{resolve:/.test(key))) return true;
  return typeof value === 'object' && Object.values(value ?? {}).some(looksLikeCode);
}

/** Throws `Uncertain`. */
export async function withChange(source: Source, wanted: Wanted, change: Change): Promise<Edited> {
  const declaration = declarationIn(source, wanted) as Declaration;
  const { path } = change;
  const property = propertyOf(change);
  const refused = (why: string): Uncertain => new Uncertain(placeOfPath(declaration, path), why);
  const { properties, secret } = propertiesOf(source, declaration);
  const comparison = new Comparison(wanted, properties);
  const { rules } = comparison;

  if (!own(rules.schema.properties, property)) {
    throw refused(`${wanted.type} has no such property, so declare that as a resource of its own.`);
  }
  if (!isWrittenAsDeployed(declaration, property)) throw refused('SAM builds this property from others.');
  if (secret.includes(property)) throw refused('The source builds this property from a secret.');
  if (!comparison.isAsDeployed(path)) {
    if (comparison.isLive(path)) return { source, alsoIn: [] };
    if (!comparison.isPartWay(path)) throw refused(mismatch(source, declaration, wanted, comparison, path));
  }

  const steps = comparison.stepsFor(change);
  if (steps.some((step) => step.kind !== 'remove' && looksLikeCode(step.value))) {
    throw refused('A template would take this value for a function or a dynamic reference.');
  }
  if (steps.length === 0 && !change.undeclared && comparison.isLive(path)) return { source, alsoIn: [] };
  if (steps.length === 0) throw refused(NOT_CERTAIN);
  const attempt = (some: Step[]): Promise<Edited> => afterSteps(source, wanted, change, some);
  // A macro hides from `validate` a reference that closes a circle.
  if (declaration.context.module.template.macros.length > 0) return attempt(steps);
  const referring = steps.map((step) =>
    step.kind === 'remove' ? step : { ...step, value: withReferences(source, declaration, step.value) },
  );
  if (stableText(referring) === stableText(steps)) return attempt(steps);
  return attempt(referring).catch((error) => (error instanceof Uncertain ? attempt(steps) : Promise.reject(error)));
}

function mismatch(
  source: Source,
  { context }: Declaration,
  wanted: Wanted,
  comparison: Comparison,
  path: string[],
): string {
  const { rules } = comparison;
  const value = comparison.valueAt(path);
  const stack = context.module.instance.parent?.resource;
  if (path[0] === rules.schema.tags && value === undefined && member(member(stack?.node, 'Properties'), 'Tags')) {
    return `It comes from the tags of the nested stack ${stack?.logicalId}.`;
  }
  const deployed = own(wanted.digests, path[0] ?? '')
    ? 'another value'
    : describeValue(settingAt(rules, wanted.declared, path));
  const hasParameters = source.mainModule().parameters.size > 0 && !source.deployment.follows;
  const advice = hasParameters ? ', or it was deployed with -p values, which this command takes too' : '';
  return `The source has ${describeValue(value)}, but ${deployed} was deployed. It has been edited since, or is another stack's${advice}.`;
}

async function afterSteps(before: Source, wanted: Wanted, change: Change, steps: Step[]): Promise<Edited> {
  const traced: Traced[] = [];
  let after = before;
  try {
    for (const step of steps) {
      const declaration = declarationIn(after, wanted);
      if (!declaration) break;
      const next = trace(after, declaration, step);
      const { file } = next.place;
      const text = keepingLineEnds(after.textOf(file), (plain) => withStep(plain, next.step));
      if (text === undefined) throw new Uncertain(next.place, NOT_CERTAIN);
      traced.push(next);
      after = after.with(file, text);
    }
    return { source: after, alsoIn: await verified(before, after, wanted, change, traced) };
  } catch (error) {
    const [first] = traced;
    if (first && error instanceof BundleError) throw new Uncertain(first.place, NOT_CERTAIN);
    throw error;
  }
}

/** Returns the other environments that change too. */
async function verified(
  before: Source,
  after: Source,
  wanted: Wanted,
  { path }: Change,
  traced: Traced[],
): Promise<string[]> {
  const { place, via } = traced.find((one) => one.via) ?? (traced[0] as Traced);
  const shared = (others: string[]): Uncertain => {
    const names = others.slice(0, 5).join(', ') + (others.length > 5 ? ' and more' : '');
    return new Uncertain(
      place,
      `${via ? `Its value comes from ${via}. ` : ''}To edit that text would also change ${names}.`,
    );
  };
  const [here = [], ...elsewhere] = changedBetween(before, after);
  const others = here.filter((name) => name !== wanted.logicalId);
  if (others.length > 0) throw shared(others);
  const environments = before.targets.slice(1).map(({ name, environment }) => `${name}/${environment}`);
  const beyond = elsewhere.flatMap((names, at) =>
    names.filter((name) => via || name !== wanted.logicalId).map((name) => `${name} in ${environments[at]}`),
  );
  if (beyond.length > 0) throw shared(beyond);

  const [was = {}, is = {}] = [before, after].map((source) => {
    const declaration = declarationIn(source, wanted);
    if (!declaration) throw new Uncertain(place, NOT_CERTAIN);
    return propertiesOf(source, declaration).properties;
  });
  const moved = Object.keys({ ...was, ...is }).filter((name) => stableText(was[name]) !== stableText(is[name]));
  if (moved.some((name) => name !== path[0])) throw shared(moved.filter((name) => name !== path[0]));

  const known = await before.problems();
  const problem = (await after.problems()).find((message) => !known.includes(message));
  if (problem) throw new Uncertain(place, `With that edit the source would be refused: ${problem}.`);

  const earlier = new Comparison(wanted, was).drift();
  const isLeft = (change: Change): boolean =>
    overlaps(change.path, path) ||
    (change.path[0] === path[0] && !earlier.some((other) => overlaps(other.path, change.path)));
  if (moved.length === 0 || new Comparison(wanted, is).drift().some(isLeft)) throw new Uncertain(place, NOT_CERTAIN);
  return environments.filter((_, at) => elsewhere[at]?.length);
}
