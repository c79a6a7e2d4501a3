import type { Change } from './change.ts';
import type { Author } from './cloudtrail.ts';
import type { DriftAction, DriftRule, StackSettings } from './definition.ts';
import type { Properties } from './json.ts';
import type { Schema } from './schema.ts';
import { type Tags, tagsOf } from './tags.ts';

type Policy = StackSettings['drift'];

/** What a rule can ask about a resource. */
export interface Identity {
  type: string;
  logicalId: string;
  tags: Tags;
}

export const identityOf = (
  { type, logicalId }: Omit<Identity, 'tags'>,
  { schema }: { schema?: Schema },
  declared: Properties,
): Identity => ({
  type,
  logicalId,
  tags: tagsOf(schema?.tags && declared[schema.tags]),
});

export interface Choice {
  action: DriftAction;
  why: string;
}

/** `*` matches any text. Done without a regular expression, which a pattern with many stars would make slow. */
export function matchesGlob(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === first;
  let from = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, from);
    if (found < 0) return false;
    from = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && from <= text.length - last.length;
}

/** A pattern may name the session, or its role with or without the role's path. */
export function matchesActor(pattern: string, { actor, role }: Pick<Author, 'actor' | 'role'>): boolean {
  const pathless = actor.replace(/^arn:([\w-]+):sts::(\d+):assumed-role\/([^/]+)\/.*/, 'arn:$1:iam::$2:role/$3');
  return [actor, pathless, role].some((name) => name !== undefined && matchesGlob(pattern, name));
}

const isWithin = (path: string, outer: string): boolean => path === outer || path.startsWith(`${outer}.`);

/** Whether a rule is about this resource, whichever of its properties changes and whoever changes it. */
export const isAbout = (rule: DriftRule, { type, logicalId, tags }: Identity): boolean =>
  matchesGlob(rule.type ?? '*', type) &&
  matchesGlob(rule.resource ?? '*', logicalId) &&
  Object.entries(rule.tags ?? {}).every(
    ([key, pattern]) => Object.hasOwn(tags, key) && matchesGlob(pattern, tags[key] ?? ''),
  );

/** The installer's rules and the bundle's are each counted from 1. */
export function nameOfRule({ rules }: Policy, rule: DriftRule): string {
  if (rule.imported) return "Terraform's ignore_changes";
  const position =
    rules.filter(({ mandatory, imported }) => mandatory === rule.mandatory && !imported).indexOf(rule) + 1;
  return `${rule.mandatory ? "the installer's" : 'drift'} rule ${position}`;
}

/** A change can be broader than a rule's path. */
const liesBelow = ({ paths = [] }: DriftRule, path: string): boolean => paths.some((ruled) => isWithin(ruled, path));

function covers(rule: DriftRule, path: string): boolean {
  // A rule about a part of the change is reason enough to hold back, but not to act or look away.
  const holdsBack = rule.action === 'ask' || rule.action === 'report';
  return (rule.paths?.some((ruled) => isWithin(path, ruled)) ?? true) || (holdsBack && liesBelow(rule, path));
}

/** The first rule that matches wins. Where the outcome turns on an author who is not known, it is to ask. */
export function choose(policy: Policy, resource: Identity, path: readonly string[], author?: Author): Choice {
  const dotted = path.join('.');
  const mayApply = (rule: DriftRule): boolean =>
    isAbout(rule, resource) && (!rule.actor || !author || matchesActor(rule.actor, author));
  const rules = policy.rules.filter(mayApply);
  const winner = rules.find((rule) => covers(rule, dotted) && (author || !rule.actor));
  const earlier = winner ? rules.slice(0, rules.indexOf(winner)) : rules;
  const action = winner?.action ?? policy.default;

  if (earlier.some((rule) => covers(rule, dotted) && rule.action !== action)) {
    return { action: 'ask', why: 'the rules depend on who made the change, and that is not known' };
  }
  // Looking away from the whole would overrule an earlier rule, perhaps the installer's, that heals a part.
  const healer = action === 'ignore' && earlier.find((rule) => rule.action === 'heal' && liesBelow(rule, dotted));
  if (healer) return { action: 'ask', why: `${nameOfRule(policy, healer)} says heal for only a part of it` };
  return { action, why: winner ? `${nameOfRule(policy, winner)} says ${action}` : `the stack's default is ${action}` };
}

export const undeclaredAction = ({ undeclared, default: otherwise }: Policy): DriftAction =>
  undeclared ?? (otherwise === 'heal' ? 'ask' : otherwise);

/** The same for a change. The rules hold for a setting that has left its baseline too, but it has its own default. */
export function chooseFor(policy: Policy, resource: Identity, { path, undeclared }: Change, author?: Author): Choice {
  if (!undeclared) return choose(policy, resource, path, author);
  const { action, why } = choose({ ...policy, default: undeclaredAction(policy) }, resource, path, author);
  return { action, why: why.replace("the stack's default", "nothing declares it, and the stack's default for that") };
}

/** The paths that are ignored whoever changes them. */
export const ignoredPaths = (policy: Policy, resource: Identity): string[][] =>
  policy.rules
    .flatMap((rule) => (rule.action === 'ignore' ? (rule.paths ?? []) : []))
    .map((path) => path.split('.'))
    .filter((path) => choose(policy, resource, path).action === 'ignore');
