import type { Change } from './change.ts';
import { propertyOf } from './change.ts';
import { differences, memberPlace, placeInside, placeOf, sameDocument, sameMember } from './equivalence.ts';
import type { Json, Properties } from './json.ts';
import { asList, isObject, own, parseIfJson, sortedSet, valueAt, withoutNulls, withValueAt } from './json.ts';
import { isPolicyDocument } from './policy-document.ts';
import type { Sides, TypeRules } from './rules.ts';
import { ruleAt } from './rules.ts';

// A part, such as a rule or a policy, shows in a read of its host. Its claim keeps the host from taking it for drift.

/** What a sibling resource declares on this one: a member of a list, or without `member` the whole property. */
export interface Claim {
  property: string;
  member?: Json;
  /** Some of the member's values are not known. `member` holds the rest. */
  isPartial?: true;
  /** `member` holds only the fields that name it. The sibling compares the others. */
  isNamed?: true;
  /** Only this field of the property or the member is the sibling's. */
  field?: string;
  /**
   * What the host declares there is only what Terraform's refresh has copied, and so gives way. Once the sibling has
   * `left`, it claims nothing, and the host still does not ask for its value back.
   */
  overrules?: 'declared' | 'left';
  /** The sibling has been left running, and nothing watches it. With a policy, only that very policy is claimed. */
  retained?: { policy?: Json };
}

/** Whether a member of the claimed list is the one that is claimed, or for a partial claim can be. */
export function isClaimed(rules: TypeRules, { property, member, isPartial, isNamed }: Claim, actual: Json): boolean {
  const place = placeOf(rules, property);
  if (member === undefined) return true;
  if (isPartial || isNamed) {
    return Object.entries(isObject(member) ? member : {}).every(
      ([key, value]) => differences(placeInside(memberPlace(place), key), value, valueAt(actual, [key])).length === 0,
    );
  }
  const { key } = ruleAt(rules, property);
  return key ? key(member) === key(actual) : sameMember(place, member, actual);
}

/** Whether a host's own properties hold what a part would claim on it. */
export function declaresItself(rules: TypeRules, host: Properties, claim: Claim): boolean {
  return asList(own(host, claim.property)).some((member) => isClaimed(rules, claim, member));
}

/** The policy that a value is, or holds as one of its members. */
export const policyIn = (value: Json | undefined): Json | undefined =>
  [value, ...(isObject(value) ? Object.values(value) : [])].map(parseIfJson).find(isPolicyDocument);

function isAsLeft({ retained }: Claim, actual: Json | undefined): boolean {
  const policy = retained?.policy && policyIn(actual);
  return !policy || sameDocument(retained?.policy, policy);
}

export const hasLeft = ({ overrules }: Claim): boolean => overrules === 'left';

/** What a resource declares, less what gives way to a sibling. */
export function withoutOverruled(rules: TypeRules, { desired, live }: Sides, claims: readonly Claim[]): Properties {
  return claims.reduce((declared, claim) => {
    const { property, member, overrules, isPartial, field } = claim;
    const [wanted, read, place] = [own(declared, property), own(live, property), placeOf(rules, property)];
    if (!overrules || field || wanted === undefined) return declared;
    // Of a sibling that has left or is known in part, only a value that is gone is sure not to be the host's own.
    const isSure = !hasLeft(claim) && !isPartial;
    if (member === undefined) {
      const isThere = read !== undefined && read !== null;
      const stays = isThere && (ruleAt(rules, property).guarded || differences(place, wanted, read).length === 0);
      return !isSure && stays ? declared : withValueAt(declared, [property], undefined);
    }
    const givesWay = (one: Json): boolean =>
      isClaimed(rules, claim, one) && (isSure || !asList(read).some((actual) => sameMember(place, one, actual)));
    const rest = Array.isArray(wanted) ? wanted.filter((one) => !givesWay(one)) : wanted;
    return withValueAt(declared, [property], rest);
  }, withoutNulls(desired));
}

/** Live state, less what siblings declare, or may have, and the resource itself does not. */
export function withoutClaims(rules: TypeRules, sides: Sides, claims: readonly Claim[] = []): Properties {
  const declared = withoutOverruled(rules, sides, claims);
  const byProperty = new Map<string, Claim[]>();
  for (const claim of claims.filter((one) => !hasLeft(one)))
    if (!byProperty.get(claim.property)?.push(claim)) byProperty.set(claim.property, [claim]);
  return [...byProperty].reduce(
    (live, [property, some]) =>
      withValueAt(live, [property], unclaimed(rules, property, own(declared, property), own(live, property), some)),
    withoutNulls(sides.live),
  );
}

/** Finds the claims that can be about a member. A list and its claims can each run to thousands. */
function claimsAbout(rules: TypeRules, property: string, claims: Claim[]): (actual: Json) => Claim[] {
  const { key } = ruleAt(rules, property);
  const [byKey, others] = [new Map<string, Claim[]>(), [] as Claim[]];
  for (const claim of claims) {
    const name = claim.isPartial || claim.isNamed ? undefined : key?.(claim.member ?? null);
    if (name === undefined) others.push(claim);
    else if (!byKey.get(name)?.push(claim)) byKey.set(name, [claim]);
  }
  return (actual) => [
    ...((key && byKey.get(key(actual))) ?? []),
    ...others.filter((claim) => isClaimed(rules, claim, actual)),
  ];
}

const withoutFields = (value: Json, claims: Claim[]): Json =>
  claims.reduce((rest, { field }) => (field && isObject(rest) ? withValueAt(rest, [field], undefined) : rest), value);

function unclaimed(
  rules: TypeRules,
  property: string,
  declared: Json | undefined,
  read: Json | undefined,
  claims: Claim[],
): Json | undefined {
  const whole = claims.filter(({ member }) => member === undefined);
  if (declared === undefined && whole.some((claim) => !claim.field && isAsLeft(claim, read))) return undefined;
  if (whole.length === claims.length) return read && withoutFields(read, whole);
  const ownClaims = asList(declared).map((member) => ({ property, member }));
  const ofMembers = claims.filter(({ member }) => member !== undefined);
  const [siblings, itself] = [claimsAbout(rules, property, ofMembers), claimsAbout(rules, property, ownClaims)];
  return asList(read).flatMap((actual) => {
    const about = siblings(actual);
    const isSiblings = about.some((claim) => !claim.field && isAsLeft(claim, actual)) && itself(actual).length === 0;
    return isSiblings ? [] : [withoutFields(actual, about)];
  });
}

/** The lists with a member that only a partial claim accounts for. It may be the sibling's, or a lookalike. */
export function partlyClaimed(rules: TypeRules, sides: Sides, claims: readonly Claim[]): string[] {
  const exact = claims.filter(({ isPartial }) => !isPartial);
  if (exact.length === claims.length) return [];
  const [before, after] = [withoutClaims(rules, sides, exact), withoutClaims(rules, sides, claims)];
  return Object.keys(before).filter((property) => asList(before[property]).length > asList(after[property]).length);
}

/** Where more members fit the partial claims than there are such claims, someone else has added one of them. */
export function beyondPartialClaims(rules: TypeRules, sides: Sides, claims: readonly Claim[]): Change[] {
  const partial = claims.filter((claim) => claim.isPartial && !hasLeft(claim));
  if (partial.length === 0) return [];
  const exact = claims.filter(({ isPartial }) => !isPartial);
  const [before, after] = [withoutClaims(rules, sides, exact), withoutClaims(rules, sides, claims)];
  return sortedSet(partial.map(({ property }) => property)).flatMap((property): Change[] => {
    const fitting = asList(before[property]).filter((member) => !asList(after[property]).includes(member));
    const met = partial.filter(
      (claim) => claim.property === property && fitting.some((member) => isClaimed(rules, claim, member)),
    );
    return fitting.length > met.length
      ? [{ path: [property], missing: [], extra: fitting, perhapsDeclared: true }]
      : [];
  });
}

/** A retained policy that has been edited since is drift of its host's, but to heal that would delete it whole. */
export function sparingRetained(rules: TypeRules, change: Change, claims: readonly Claim[] = []): Change {
  const isRemoved = (claim: Claim): boolean =>
    claim.member === undefined
      ? change.desired === undefined
      : (change.extra ?? []).some((member) => isClaimed(rules, claim, member));
  const isAtStake = claims.some((claim) => claim.retained && claim.property === propertyOf(change) && isRemoved(claim));
  return isAtStake ? { ...change, harm: 'it removes a policy that was retained, and has been edited since' } : change;
}
