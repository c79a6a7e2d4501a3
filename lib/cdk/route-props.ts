import { Token } from 'aws-cdk-lib';
import * as z from 'zod';
import { SEVERITIES, type Severity } from '../model/compliance.ts';
import { webhookOfRoute } from '../model/control-plane.ts';
import { NOTICE_KINDS, type NoticeKind } from '../model/notice.ts';
import { chatTopicOfRoute, type NoticeRoute, type NoticeRoutes, topicOfRoute } from '../model/notice-route.ts';
import { didYouMean } from '../model/suggest.ts';
import { TOPIC } from './names.ts';
import { stackPattern } from './prop-fields.ts';

/** A notice must pass every filter that is given. It then goes to the topic `setpoint-notices-NAME`, and to all of these. */
export interface TeamNoticesProps {
  /** Only notices about these stacks, such as `pay/prod`. */
  readonly stacks?: readonly string[];
  /** Only notices of these kinds, such as `asked` and `failed`. */
  readonly kinds?: readonly NoticeKind[];
  /** Only notices of this severity or above. */
  readonly severity?: Severity;
  /** They are subscribed to the topic, and SNS asks each to confirm. */
  readonly emails?: readonly string[];
  /** Posts to the URL in the SecureString `/setpoint/webhooks/NAME`. */
  readonly webhook?: boolean;
  /** Publishes to `setpoint-notices-NAME-chat`, in the format of Amazon Q Developer in chat applications. */
  readonly chat?: boolean;
}

export interface NoticeRouteProps extends TeamNoticesProps {
  /** Only the notices of these teams. */
  readonly teams?: readonly string[];
}

/** A route takes up to four of a stack's 500 resources, and an address takes one. */
export const MAX_ROUTES = 40;
export const MAX_EMAILS = 100;

const filter = <Member extends z.ZodType>(member: Member): z.ZodOptional<z.ZodArray<Member>> =>
  z.array(member).min(1, 'is empty, which would take no notice: leave it out to take all').optional();

const email = z
  .string()
  .refine(
    (value) => Token.isUnresolved(value) || /^[\w.+%'=-]{1,64}@[a-z\d][a-z\d.-]{0,180}\.[a-z\d-]+$/i.test(value),
    'must be one e-mail address, such as on-call@example.com',
  );

const fields = {
  stacks: filter(stackPattern),
  kinds: filter(z.enum(NOTICE_KINDS)),
  severity: z.enum(SEVERITIES).optional(),
  emails: z.array(email, 'must be a list of e-mail addresses').optional(),
  webhook: z
    .boolean(`must be true or false. The URL is a secret, so it goes in the SecureString ${webhookOfRoute('NAME')}`)
    .optional(),
  chat: z.boolean().optional(),
};

export const teamNotices: z.ZodObject<typeof fields, z.core.$strict> = z.strictObject(fields);

export const noticeRoute = z.strictObject({ teams: filter(z.string()), ...fields });

interface Routed {
  teams: Record<string, { notices?: NoticeRoute }>;
  noticeRoutes: NoticeRoutes;
}

/** A team's own notices are a route that has the team's name, and takes only that team's. */
export const routesOf = ({ teams, noticeRoutes }: Routed): [string, NoticeRoute][] => [
  ...Object.entries(teams).flatMap(([name, { notices }]): [string, NoticeRoute][] =>
    notices ? [[name, { teams: [name], ...notices }]] : [],
  ),
  ...Object.entries(noticeRoutes),
];

/** What no single route can tell of itself. */
export function checkRoutes(props: Routed, context: z.RefinementCtx): void {
  const report = (message: string, ...path: string[]): void =>
    context.addIssue({ code: 'custom', path: ['noticeRoutes', ...path], message });
  const teams = Object.keys(props.teams);
  for (const [name, route] of Object.entries(props.noticeRoutes)) {
    if (teams.includes(name)) report(`is the name of a team: use teams.${name}.notices, or another name`, name);
    for (const team of route.teams?.filter((one) => !teams.includes(one)) ?? []) {
      report(`there is no team "${team}"${didYouMean(team, teams)}`, name, 'teams');
    }
  }

  const routes = routesOf(props);
  const owners = new Map<string, string>();
  for (const [name, { chat }] of routes) {
    for (const topic of [topicOfRoute(TOPIC, name), ...(chat ? [chatTopicOfRoute(TOPIC, name)] : [])]) {
      const other = owners.get(topic) ?? name;
      if (other !== name) report(`${other} and ${name} would share the topic ${topic}: rename one`);
      owners.set(topic, name);
    }
  }
  if (routes.length > MAX_ROUTES) {
    report(`there are ${routes.length} routes with the teams' own, and there is room for ${MAX_ROUTES}`);
  }
  const { length } = routes.flatMap(([, { emails = [] }]) => emails);
  if (length > MAX_EMAILS) {
    report(`the routes have ${length} e-mail addresses, and there is room for ${MAX_EMAILS}: use mailing lists`);
  }
}
