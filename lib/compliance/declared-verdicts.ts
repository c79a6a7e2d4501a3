import { isDeepStrictEqual } from 'node:util';
import { schemaOf } from '../catalog/schemas.ts';
import { configurationItemOf } from '../drivers/configuration-item.ts';
import { providerOf } from '../drivers/index.ts';
import type { ConfigurationItem, Evaluation } from '../model/compliance.ts';
import { holdsUnknown, isKnownAfterApply, KNOWN_AFTER_APPLY, PERHAPS_ABSENT } from '../model/definition.ts';
import { isObject, type Json, own, type Properties } from '../model/json.ts';
import { pairNames } from '../model/tags.ts';
import type { DeclaredItem } from './declared-siblings.ts';
import { isControl } from './rules.ts';
import type { Circumstances, Rule } from './shared/rule.ts';

// What is known only after apply must not become a way round a rule.

/** It has no id, which is how a rule tells that it is only declared. */
function declaredItem(type: string, declared: Properties): ConfigurationItem {
  const properties = { ...declared, ...providerOf(type)?.implied?.(declared) };
  const open = Object.keys(properties).filter((name) => holdsUnknown(properties[name]));
  const unknown = Object.fromEntries(open.map((name) => [name, 'it is known only after apply']));
  return { ...configurationItemOf(type, '', properties), ...(open.length > 0 && { unknown }) };
}

/** Without the tags whose very key is not known. */
function withKnownTags(type: string, properties: Properties): Properties | undefined {
  const name = schemaOf(type)?.tags ?? '';
  const tags = own(properties, name);
  const hasKey = (tag: Json): boolean =>
    isObject(tag) && !isKnownAfterApply(tag) && !holdsUnknown(tag[pairNames(Object.keys(tag)).key ?? 'Key']);
  if (isKnownAfterApply(tags)) return { ...properties, [name]: undefined };
  return Array.isArray(tags) && !tags.every(hasKey) ? { ...properties, [name]: tags.filter(hasKey) } : undefined;
}

const PENDING_ARN = 'arn:aws:pending';

/** That an identity has a policy can be judged without the policy. */
const STAND_INS: Properties = { ManagedPolicyArns: PENDING_ARN, PolicyDocument: {}, PolicyName: '(not named yet)' };

function withStandIn(key: string, value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((member) => withStandIn(key, member) ?? null);
  return isDeepStrictEqual(value, KNOWN_AFTER_APPLY) ? (own(STAND_INS, key) ?? value) : value;
}

/** Without the members of lists that are not known. What a statement grants can be judged without its resource. */
function settledPart(value: Json | undefined): Json | undefined {
  if (Array.isArray(value))
    return value.map((member) => settledPart(member) ?? null).filter((member) => !holdsUnknown(member));
  if (!isObject(value) || isKnownAfterApply(value)) return value;
  // To shorten a condition or a `NotAction` would widen the statement, and a description decides nothing.
  const members = Object.entries(value).filter(([key]) => key !== 'Description' && key !== 'Sid');
  const settled = Object.fromEntries(
    members.map(([key, member]) => [
      key,
      /^(Condition$|Not[A-Z])/.test(key) ? member : settledPart(withStandIn(key, member)),
    ]),
  );
  return 'Effect' in value && holdsUnknown(value.Resource) ? { ...settled, Resource: PENDING_ARN } : settled;
}

/**
 * A control gives up on a property as soon as a part of it is not known. But if it passes with the property left out,
 * and fails on the part that is known, then that part is at fault whatever the rest turns out as.
 */
function onSettledPart(
  control: Rule,
  type: string,
  properties: Properties,
  circumstances: Circumstances,
): Evaluation | undefined {
  const judged = (given: Properties): Evaluation => control.judge(declaredItem(type, given), circumstances);
  const without = judged(Object.fromEntries(Object.entries(properties).filter(([, value]) => !holdsUnknown(value))));
  if (without.kind !== 'pass' && without.kind !== 'skip') return undefined;
  const verdict = judged(settledPart(properties) as Properties);
  return verdict.kind === 'fail' ? { kind: 'fail', message: verdict.message } : undefined;
}

type Judge = (rule: Rule) => Evaluation;

function resourceJudge(type: string, properties: Properties, circumstances: Circumstances, isPlanned: boolean): Judge {
  const item = declaredItem(type, properties);
  // A key that comes from another resource must not stand in for a tag that a rule asks for.
  const certain = isPlanned ? withKnownTags(type, properties) : undefined;
  const stricter = (rule: Rule): Evaluation | undefined =>
    isControl(rule)
      ? onSettledPart(rule, type, properties, circumstances)
      : certain && rule.judge(declaredItem(type, certain), circumstances);
  return (rule) => {
    const verdict = rule.judge(item, circumstances);
    const second = verdict.kind === 'unknown' && !rule.judgesInPart ? stricter(rule) : undefined;
    return second?.kind === 'fail' ? second : verdict;
  };
}

/** Judges one declared resource. Once it `isPlanned`, only what comes from other resources is still open. */
export function judgeOf(
  { type, properties, apart }: Pick<DeclaredItem, 'type' | 'properties' | 'apart'>,
  circumstances: Circumstances,
  isPlanned: boolean,
): Judge {
  if (!apart) return resourceJudge(type, properties, circumstances, isPlanned);
  const withPart = resourceJudge(type, properties, circumstances, false);
  const without = resourceJudge(type, { ...properties, [apart.property]: PERHAPS_ABSENT }, circumstances, false);
  // A part answers only for what it brings to its host.
  return (rule) => {
    const verdict = withPart(rule);
    const isItsDoing =
      verdict.kind === 'fail' ? without(rule).kind !== 'fail' : apart.isWhole && rule.reads?.includes(apart.property);
    return isItsDoing ? verdict : { kind: 'skip' };
  };
}
