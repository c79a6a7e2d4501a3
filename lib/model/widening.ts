import { type Change, propertyOf } from './change.ts';
import { holdsUnknown } from './definition.ts';
import { diff } from './diff.ts';
import { type Json, type Properties, parseIfJson } from './json.ts';
import { isPolicyDocument } from './policy-document.ts';
import { pathsWhere, ruleAt, type TypeRules } from './rules.ts';
import { leavesOf } from './secrets.ts';

function holdsPolicy(value: Json | undefined): boolean {
  const parsed = parseIfJson(value);
  if (isPolicyDocument(parsed)) return true;
  return typeof parsed === 'object' && parsed !== null && Object.values(parsed).some(holdsPolicy);
}

/** Taking members out of a list of grants narrows access, unless one of them denies. */
function onlyNarrows(rules: TypeRules, change: Change): boolean {
  // A list that is guarded only in some states, or of a type that we do not know, may hold protections instead.
  const mayProtect = rules.unknownDefaults || typeof ruleAt(rules, propertyOf(change)).guarded === 'function';
  return !mayProtect && change.missing?.length === 0 && !leavesOf(change.extra).includes('Deny');
}

/**
 * The first change that may grant more, or protect less, than before. It errs toward yes: it does not weigh one policy
 * against another. `isGrant` is for a resource that is itself a rule or a permission on another.
 */
export function firstWidening(
  rules: TypeRules,
  desired: Properties,
  changes: Change[],
  isGrant: boolean,
): Change | undefined {
  const guarded = pathsWhere(rules, (rule) => rule.guarded).map(([property]) => property);
  // What would be drift if nobody had declared it is just what grants access, or weakens a protection.
  const isOffDefault = (property: string): boolean =>
    holdsUnknown(desired[property]) ||
    diff(rules, { desired: {}, live: desired }).changes.some((change) => propertyOf(change) === property);

  return changes.find((change) => {
    const property = propertyOf(change);
    if (property === rules.schema.tags || onlyNarrows(rules, change)) return false;
    if (isGrant || rules.unknownDefaults || holdsPolicy(change.desired) || holdsPolicy(change.actual)) return true;
    if (/PermissionsBoundary/.test(property)) return change.actual !== undefined;
    if (desired[property] === undefined) return false;
    // Whatever is given a role can do all that the role can.
    if (/Role(Arn)?$/.test(property)) return true;
    // A default can be a grant too, as a group's rule for all outbound traffic is.
    return guarded.includes(property) && (Boolean(change.missing?.length) || isOffDefault(property));
  });
}
