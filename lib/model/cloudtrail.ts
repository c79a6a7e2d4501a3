import { isObject, type Json, type JsonObject, valueAt } from './json.ts';

/** The fields of a CloudTrail record that Setpoint reads. Old and hand-edited records lack many of them. */
export interface TrailEvent {
  eventID?: string;
  eventTime?: string;
  eventSource: string;
  eventName: string;
  awsRegion?: string;
  recipientAccountId?: string;
  sourceIPAddress?: string;
  userAgent?: string;
  errorCode?: string;
  readOnly?: boolean;
  userIdentity?: {
    arn?: string;
    accountId?: string;
    invokedBy?: string;
    sessionContext?: { sessionIssuer?: { arn?: string } };
  };
  requestParameters?: JsonObject | null;
  responseElements?: JsonObject | null;
  resources?: JsonObject[];
}

/** Who made a change. */
export interface Author {
  /** The caller's ARN, or the service's name where AWS acted on its own. */
  actor: string;
  /** The role behind a session. Unlike the session's ARN, it includes the role's path. */
  role?: string;
  /** The service that made the call in the actor's name. */
  via?: string;
  sourceIp?: string;
  /** Its user agent says so, as OpenTofu's providers do too. Any caller can say that. */
  isTerraform?: true;
  call: string;
  time: string;
}

/** A copy in which those of these fields that do not pass the test are left out. */
function only(object: JsonObject, fields: string[], test: (value: Json | undefined) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name, value]) => !fields.includes(name) || test(value)));
}

const isText = (value: Json | undefined): value is string => typeof value === 'string';

function identityIn(identity: Json | undefined): JsonObject {
  const arn = valueAt(identity, ['sessionContext', 'sessionIssuer', 'arn']);
  const sessionContext = isText(arn) ? { sessionIssuer: { arn } } : undefined;
  return { ...only(isObject(identity) ? identity : {}, ['arn', 'accountId', 'invokedBy'], isText), sessionContext };
}

/**
 * The record, from a bare record or an EventBridge envelope; undefined for anything else. A field that is not of its
 * usual kind counts as missing.
 */
export function trailEventIn(input: unknown): TrailEvent | undefined {
  const record = isObject(input) && isObject(input.detail) ? input.detail : input;
  if (!isObject(record) || !isText(record.eventSource) || !isText(record.eventName)) return undefined;
  const texts = only(
    record,
    ['eventID', 'eventTime', 'awsRegion', 'recipientAccountId', 'sourceIPAddress', 'userAgent'],
    isText,
  );
  const whole = only(only(texts, ['requestParameters', 'responseElements'], isObject), ['resources'], Array.isArray);
  return { ...whole, userIdentity: identityIn(record.userIdentity) } as unknown as TrailEvent;
}

/** The call's name without the API version that Lambda and CloudFront append, as in `CreateFunction20150331v2`. */
export const callOf = (event: TrailEvent): string => event.eventName.replace(/\d{4}_?\d{2}_?\d{2}(v\d+)?$/, '');

export function authorOf(event: TrailEvent): Author {
  const { arn, invokedBy, accountId, sessionContext } = event.userIdentity ?? {};
  return {
    actor: arn ?? invokedBy ?? accountId ?? 'unknown',
    role: sessionContext?.sessionIssuer?.arn,
    via: invokedBy,
    sourceIp: event.sourceIPAddress,
    ...(/\b(Terraform|OpenTofu)\//.test(event.userAgent ?? '') && { isTerraform: true }),
    call: callOf(event),
    time: event.eventTime ?? '',
  };
}

/**
 * The texts at any of these dotted paths, such as `requestParameters.resourcesSet.items.resourceId`.
 * Paths run through lists, and ignore case: CloudTrail capitalises some calls' fields and not others'.
 */
export function textsAt(event: TrailEvent, ...paths: string[]): string[] {
  const descend = (value: Json | undefined, keys: string[]): string[] => {
    if (Array.isArray(value)) return value.flatMap((member) => descend(member, keys));
    const [key, ...rest] = keys;
    if (key === undefined) return typeof value === 'string' && value !== '' ? [value] : [];
    const members = Object.entries(isObject(value) ? value : {});
    return members.flatMap(([name, member]) => (name.toLowerCase() === key ? descend(member, rest) : []));
  };
  return paths.flatMap((path) => descend(event as unknown as Json, path.toLowerCase().split('.')));
}

/** CloudTrail's times have only whole seconds, so other times are cut to match before they are compared. */
export const secondOf = (time = ''): string => time.slice(0, 19);
