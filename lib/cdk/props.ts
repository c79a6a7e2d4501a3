import { Token } from 'aws-cdk-lib';
import * as z from 'zod';
// By way of `z.core`, the bundler would keep all of zod, with its locales.
import { toDotPath } from 'zod/v4/core';
import { type ComplianceSection, complianceOf, complianceSection } from '../bundle/compliance.ts';
import { checkCompliance } from '../bundle/rules-check.ts';
import { reportIssue } from '../bundle/shared/fields.ts';
import { requireService } from '../catalog/services.ts';
import type { DriftRule } from '../model/definition.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { isObject, own } from '../model/json.ts';
import { DEFAULT_LIMITS, type Level, type Limits } from '../model/limits.ts';
import { STATE_PATTERN } from '../model/state-patterns.ts';
import { stackPattern, text } from './prop-fields.ts';
import {
  checkRoutes,
  type NoticeRouteProps,
  noticeRoute,
  routesOf,
  type TeamNoticesProps,
  teamNotices,
} from './route-props.ts';
import { DEPLOY_TIME_VALUE } from './statements.ts';

export interface Members {
  readonly accounts?: readonly string[];
  /** Every account of this organization, such as `o-a1b2c3d4e5`. */
  readonly organization?: string;
}

/** People are named by patterns of their ARNs, such as `arn:aws:iam::111122223333:role/pay-*`. */
export interface TeamProps {
  /** Patterns of the team's stacks, such as `pay/*`. */
  readonly stacks: readonly string[];
  /** They plan, apply, roll back, guard, forget and destroy those stacks. */
  readonly deployers?: readonly string[];
  /** They decide those stacks' alerts, undo their heals and pause them. */
  readonly approvers?: readonly string[];
  /** They only plan those stacks, as a check of a pull request does. */
  readonly planners?: readonly string[];
  /** They only read the ledger, which shows every team's stacks. */
  readonly viewers?: readonly string[];
  /** Where the team hears of its own stacks. With `{}` it has just a topic, `setpoint-notices-TEAM`. */
  readonly notices?: TeamNoticesProps;
}

export interface SetpointProps {
  /**
   * Setpoint gets no permission to write any watched resource. It reports drift, and takes only guarded stacks.
   * With `false` it may heal, create and delete.
   * @default true, unless `healOnly` is set
   */
  readonly readOnly?: boolean;
  /**
   * Setpoint may change resources that exist, and never create or delete one.
   * @default false
   */
  readonly healOnly?: boolean;
  /**
   * Patterns of the ARNs of those who may do everything, to every stack.
   * @default `setpoint install` names whoever runs it. The account's root user is always one
   */
  readonly administrators?: readonly string[];
  /** Who else may use Setpoint, and on which stacks. */
  readonly teams?: Readonly<Record<string, TeamProps>>;
  /** Who else hears of what, by a name of your choice. The topic, the webhook and EventBridge get everything all the same. */
  readonly noticeRoutes?: Readonly<Record<string, NoticeRouteProps>>;
  /**
   * Patterns of the secrets and SecureStrings that bundles may look up, by name or ARN.
   * @default none
   */
  readonly secrets?: readonly string[];
  /**
   * Patterns of the Terraform states that Setpoint may read and follow, such as `s3://bucket/prod/*`.
   * @default none
   */
  readonly terraformStates?: readonly string[];
  /**
   * Creates a multi-region CloudTrail trail, for an account that has none.
   * @default false
   */
  readonly createTrail?: boolean;
  /** The other accounts that may send events, and whose roles Setpoint may assume. Each needs a `SetpointMember`. */
  readonly members?: Members;
  /** Drift rules that come before every bundle's own, in the form that `setpoint.yaml` has them. */
  readonly driftRules?: readonly Omit<DriftRule, 'mandatory'>[];
  /** Packs, rules and exceptions for every stack, as in `setpoint.yaml`. No bundle's exception excuses from them. */
  readonly compliance?: ComplianceSection;
  /** The ARN of a managed policy that every role in a bundle must have as its permissions boundary. */
  readonly permissionsBoundary?: string;
  /** The accounts that a stack may target, by a pattern of its name such as `shop/*`. A stack that matches none is refused. */
  readonly stackAccounts?: Readonly<Record<string, readonly string[]>>;
  /**
   * Which rollouts wait for a person. Each level includes the one before it. `widening` is every step that is not
   * known to grant nothing.
   * @default 'widening'
   */
  readonly approval?: Limits['approval'];
  /**
   * Bars people from accepting their own drift, and from approving their own plan.
   * @default false
   */
  readonly separateDuties?: boolean;
  /**
   * How much of each of AWS's default API quotas sweeps may use. It can be above 1 where yours have been raised.
   * @default 0.3
   */
  readonly sweepQuotaShare?: number;
  /**
   * The services whose Cloud Control types Setpoint may write to, as far as its level allows. They are named as in their
   * resource types: `Kinesis` for `AWS::Kinesis::Stream`. At any level, it may also read those of their types whose
   * settings come with a secret.
   */
  readonly genericWrites?: readonly string[];
}

export interface Settings {
  createTrail: boolean;
  limits: Limits;
  members: Members;
  genericWrites: string[];
}

/** A value that is known only at deploy time cannot be checked here. */
export const matching = (pattern: RegExp, what: string): z.ZodString =>
  z.string(`must be ${what}`).refine((value) => Token.isUnresolved(value) || pattern.test(value), `must be ${what}`);

export const accountId: z.ZodString = matching(/^\d{12}$/, 'an account id of 12 digits, in quotes');

export const boundaryArn: z.ZodString = matching(
  /^arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/[\w+=,.@/-]+$/,
  'the ARN of a managed policy, such as arn:aws:iam::111122223333:policy/boundary',
);

/** Each takes room in the functions' policies. */
export const MAX_MEMBER_ACCOUNTS = 100;

const members = z.strictObject({
  accounts: z
    .array(accountId)
    .min(1, 'must not be empty')
    .max(MAX_MEMBER_ACCOUNTS, `can list ${MAX_MEMBER_ACCOUNTS} at most: name their organization instead`)
    .optional(),
  organization: matching(/^o-[a-z0-9]{10,32}$/, 'an organization id, such as o-a1b2c3d4e5').optional(),
});

export const services = z.array(
  z.string().superRefine((service, context) => {
    try {
      requireService(service);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  }),
);

const driftRule = z.strictObject({
  type: text.optional(),
  resource: text.optional(),
  paths: z.array(text).min(1, 'must not be empty').optional(),
  tags: z.record(text, z.literal('').or(text)).optional(),
  actor: text.optional(),
  action: z.enum(['heal', 'ask', 'report', 'ignore']),
}) satisfies z.ZodType<DriftRule>;

const compliance = z.unknown().transform((written, context) => {
  const report = (path: PropertyKey[], message: string): void => context.addIssue({ code: 'custom', path, message });
  const { data, error } = complianceSection.safeParse(written);
  for (const issue of error?.issues ?? []) reportIssue(issue, report);
  checkCompliance(written, report);
  // JSON's own braces come one at a time.
  if (JSON.stringify(written).includes('{{')) report([], 'must not contain "{{"');
  return complianceOf(data).compliance;
});

const people = z
  .array(
    matching(
      /^(\*|arn:(aws[a-z-]*|\*):(iam|sts|\*)::(\d{12}|\*):(root|\*|(role|user|assumed-role)\/[\w+=,.@/*-]+))$/,
      'the ARN of a role or a user, such as arn:aws:iam::111122223333:role/pay-*',
    ),
  )
  .default([]);

const team = z.strictObject({
  stacks: z.array(stackPattern, 'must list patterns such as "pay/*"').min(1, 'must not be empty'),
  deployers: people,
  approvers: people,
  planners: people,
  viewers: people,
  notices: teamNotices.optional(),
});

/** Each takes room in the functions' policies, several times over. */
const MAX_STATES_LENGTH = 1000;

const states = z
  .array(
    z
      .string()
      .refine(
        (pattern) => STATE_PATTERN.test(pattern.replace(DEPLOY_TIME_VALUE, 'x')),
        'must be s3://BUCKET/KEY, with * for any text, such as s3://states/prod/*',
      ),
  )
  .refine(
    (all) => all.join('').length <= MAX_STATES_LENGTH,
    `can take ${MAX_STATES_LENGTH} characters: use * to merge them`,
  );

export const levelProps = { readOnly: z.boolean().optional(), healOnly: z.boolean().default(false) };

/** The narrower of the two wins, so that no mix of them grants more than either says. */
export function levelOf({ readOnly, healOnly }: Pick<SetpointProps, 'readOnly' | 'healOnly'>): Level {
  if (readOnly ?? !healOnly) return 'read-only';
  return healOnly ? 'heal-only' : 'read-write';
}

const byName = <Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> =>
  z.record(z.string().regex(/^[\w.-]{1,64}$/), value, {
    error: ({ code }) => (code === 'invalid_key' ? 'a name can have 64 letters, digits, dots, - and _' : undefined),
  });

const schema = z.strictObject({
  ...levelProps,
  administrators: people,
  teams: byName(team).default({}),
  noticeRoutes: byName(noticeRoute).default({}),
  secrets: z.array(text).default([]),
  terraformStates: states.default([]),
  createTrail: z.boolean().default(false),
  members: members.default({}),
  compliance: compliance.optional(),
  driftRules: z.array(driftRule).default(DEFAULT_LIMITS.driftRules),
  permissionsBoundary: boundaryArn.optional(),
  stackAccounts: z
    .record(text, z.array(accountId))
    .superRefine((accounts, context) => {
      const patterns = Object.keys(accounts);
      if (patterns.length === 0)
        context.addIssue('is empty, which would refuse every stack: leave it out to allow all');
      for (const pattern of patterns.filter((name) => !/[/*]/.test(name))) {
        context.addIssue(`"${pattern}" matches no stack, since each is NAME/ENVIRONMENT: use "${pattern}/*"`);
      }
    })
    .optional(),
  approval: z.enum(['destructive', 'widening', 'all']).default(DEFAULT_LIMITS.approval),
  separateDuties: z.boolean().default(DEFAULT_LIMITS.separateDuties),
  sweepQuotaShare: z.number().min(0.01).max(1000).default(DEFAULT_LIMITS.sweepQuotaShare),
  genericWrites: services.default([]),
});

const NO_GENERIC_EVENTS = 'Remove genericEvents: Setpoint reads and hears of every service without it.';

/** Props also come from JSON, and a misspelled limit that is passed over would be no limit. */
export function parseProps<Parsed>(
  construct: string,
  shape: z.ZodType<Parsed>,
  props: unknown,
  objectAt: (path: PropertyKey[]) => z.ZodObject,
): Parsed {
  const { data, error } = shape.safeParse(props);
  if (!error) return data;
  const problems = error.issues.map(({ path, message, code }) => {
    const known = code === 'unrecognized_keys' && Object.keys(objectAt(path).shape);
    return `  ${toDotPath(path) || 'props'}: ${message}${known ? `; the keys here are ${known.join(', ')}` : ''}`;
  });
  const advice = isObject(props) && 'genericEvents' in props ? [`  ${NO_GENERIC_EVENTS}`] : [];
  throw new UserError([`${construct}'s props are not valid:`, ...problems, ...advice].join('\n'));
}

function objectAt([prop, _name, part]: PropertyKey[]): z.ZodObject {
  const objects = { members, teams: part ? teamNotices : team, noticeRoutes: noticeRoute, driftRules: driftRule };
  return own<z.ZodObject>(objects, String(prop)) ?? schema;
}

export function settingsOf(props: unknown): Settings {
  const parsed = parseProps('Setpoint', schema.superRefine(checkRoutes), props, objectAt);
  const { createTrail, genericWrites, members, readOnly, healOnly, noticeRoutes: _, ...rest } = parsed;
  const teams = Object.fromEntries(Object.entries(rest.teams).map(([name, { notices: _, ...team }]) => [name, team]));
  const routes = routesOf(parsed);
  const limits = {
    ...rest,
    teams,
    level: levelOf({ readOnly, healOnly }),
    ...(routes.length > 0 && { noticeRoutes: Object.fromEntries(routes) }),
  };
  return { createTrail, limits, members, genericWrites };
}

/** A CDK context value: an object in `cdk.json`, and JSON text after `--context`. The construct checks what it holds. */
export function propsFromContext(value: unknown): SetpointProps | undefined {
  try {
    return typeof value === 'string' ? JSON.parse(value) : (value as SetpointProps | undefined);
  } catch (error) {
    throw new UserError(`The context value "setpoint" must be JSON, such as {"approval":"all"}: ${messageOf(error)}`);
  }
}
