import { holdsUnknown, isKnownAfterApply, PERHAPS_ABSENT } from '../../model/definition.ts';
import { memberPlace, type Place, placeInside, sameMember } from '../../model/equivalence.ts';
import { asList, isObject, type Json, own, parseIfJson, stableText } from '../../model/json.ts';

type Value = Json | undefined;

/**
 * The source does not tell an import, a lookup or a parameter that is given at each deployment. Such a value is taken to
 * be what was deployed, or what is live if the list around it has been edited already.
 */
export function withUnknownsFilled(place: Place, source: Value, deployed: Value, live: Value): Value {
  if (!holdsUnknown(source)) return source;
  if (isKnownAfterApply(source))
    return deployed ?? (stableText(source) === stableText(PERHAPS_ABSENT) ? undefined : source);
  const [was, is] = [parseIfJson(deployed), parseIfJson(live)];
  if (Array.isArray(source)) return listFilled(place, source, asList(was), asList(is));
  const at = (value: Value, key: string): Value => (isObject(value) ? own(value, key) : undefined);
  return Object.fromEntries(
    Object.entries(source ?? {}).map(([key, member]) => [
      key,
      withUnknownsFilled(placeInside(place, key), member, at(was, key), at(is, key)),
    ]),
  );
}

function listFilled(place: Place, source: Json[], deployed: Json[], live: Json[]): Json[] {
  const fitting = (member: Json, other: Value): Value => {
    const filled = other === undefined ? undefined : withUnknownsFilled(memberPlace(place), member, other, other);
    return filled !== undefined && !holdsUnknown(filled) && sameMember(place, filled, other ?? null)
      ? filled
      : undefined;
  };
  const inStep = source.map((member, index) => fitting(member, deployed[index]));
  if (source.length === deployed.length && !inStep.includes(undefined)) return inStep as Json[];

  const known = source.filter((member) => !holdsUnknown(member));
  let free = [...live, ...deployed].filter((other) => !known.some((member) => sameMember(place, member, other)));
  return source.map((member) => {
    if (!holdsUnknown(member)) return member;
    const filled = free.map((other) => fitting(member, other)).find((value) => value !== undefined);
    if (filled !== undefined) free = free.filter((other) => !sameMember(place, filled, other));
    return filled ?? member;
  });
}
