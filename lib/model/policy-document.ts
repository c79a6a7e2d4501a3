import { asList, isObject, type Json, type JsonObject, sortedSet, stableText } from './json.ts';

const POLICY_MEMBERS = ['Version', 'Id', 'Statement'];

/** Other documents have a `Statement` too, such as data protection policies, and their other members count. */
export const isPolicyDocument = (value: Json | undefined): value is JsonObject =>
  isObject(value) && value.Statement !== undefined && Object.keys(value).every((key) => POLICY_MEMBERS.includes(key));

/** IAM answers with its documents URL-encoded. Anything else stays as it is. */
export function decodedPolicy(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^(%20|%0A)*%7B/i.test(value)) return value;
  try {
    const document: Json = JSON.parse(decodeURIComponent(value));
    return isPolicyDocument(document) ? document : value;
  } catch {
    return value;
  }
}

const textsOf = (value: Json | undefined): string[] =>
  asList(value).map((member) => (typeof member === 'object' ? stableText(member) : String(member)));

const lowerCase = (text: string): string => text.toLowerCase();

/** AWS stores an account as its root, and an origin access identity with spaces or with underscores. */
const principalName = (name: string): string =>
  name
    .replace(/^arn:[\w-]+:iam::(\d{12}):root$/, '$1')
    .replace(
      ':cloudfront:user/CloudFront_Origin_Access_Identity_',
      ':cloudfront:user/CloudFront Origin Access Identity ',
    );

function principalsOf(principal: Json | undefined): string[] {
  const byKind = isObject(principal) ? principal : { AWS: principal };
  return Object.entries(byKind).flatMap(([kind, names]) =>
    textsOf(names).map((name) => `${kind} ${principalName(name)}`),
  );
}

/** One spelling of the values that an operator cannot tell apart. */
function conditionValue(operator: string, text: string): string {
  if (/Bool|Null|IgnoreCase/.test(operator)) return lowerCase(text);
  if (operator.includes('Numeric')) return text.replace(/^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$/, '$1$2');
  return operator.includes('IpAddress') ? lowerCase(text).replace(/^([\d.]+)\/32$/, '$1') : text;
}

/** IAM ignores case in condition keys, and stores every condition value as text. */
function conditionsOf(condition: Json | undefined): Json[] {
  const tests = Object.entries(isObject(condition) ? condition : {}).flatMap(([operator, byKey]) =>
    Object.entries(isObject(byKey) ? byKey : { '': byKey }).map(([key, values]): Json => {
      const texts = textsOf(values).map((text) => conditionValue(operator, text));
      return [operator, lowerCase(key), sortedSet(texts)];
    }),
  );
  return sortedSet(tests);
}

/** A statement taken apart: it grants, or denies, every combination of these under one `context`. */
interface Meaning {
  context: string;
  principals: string[];
  actions: string[];
  resources: string[];
}

function meaningOf(statement: Json): Meaning {
  const {
    Sid: _label,
    Principal,
    NotPrincipal,
    Action,
    NotAction,
    Resource,
    NotResource,
    Condition,
    ...rest
  } = isObject(statement) ? statement : ({ malformed: statement } as JsonObject);
  // A `Not…` list means something only as a whole, so it cannot be taken apart.
  const exceptions = [principalsOf(NotPrincipal), textsOf(NotAction).map(lowerCase), textsOf(NotResource)];
  const orNone = (names: string[]): string[] => (names.length > 0 ? sortedSet(names) : ['']);
  return {
    context: stableText([rest, exceptions.map(sortedSet), conditionsOf(Condition)]),
    principals: orNone(principalsOf(Principal)),
    actions: orNone(textsOf(Action).map(lowerCase)),
    resources: orNone(textsOf(Resource)),
  };
}

function isCovered({ context, principals, actions, resources }: Meaning, others: Meaning[]): boolean {
  const alike = others.filter((other) => other.context === context);
  return principals.every((principal) =>
    actions.every((action) => {
      const relevant = alike.filter((other) => other.principals.includes(principal) && other.actions.includes(action));
      return resources.every((resource) => relevant.some((other) => other.resources.includes(resource)));
    }),
  );
}

/** The statements of `policy` that say something which `other` does not, however either groups or labels them. */
export function statementsBeyond(policy: JsonObject, other: JsonObject): Json[] {
  const others = asList(other.Statement).map(meaningOf);
  return asList(policy.Statement).filter((statement) => !isCovered(meaningOf(statement), others));
}

const IMPLIED_VERSION = '2008-10-17';

/** AWS fills in a version that was left out. Which one matters only to a policy that uses variables. */
export function sameVersion(desired: JsonObject, actual: JsonObject): boolean {
  if (!stableText(desired).includes('${')) return true;
  return (desired.Version ?? IMPLIED_VERSION) === (actual.Version ?? IMPLIED_VERSION);
}
