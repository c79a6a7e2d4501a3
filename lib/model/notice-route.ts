import type { Severity } from './compliance.ts';
import type { NoticeKind } from './notice.ts';

/** Which notices go to one audience, and how. A notice must pass every filter that is given. */
export interface NoticeRoute {
  teams?: string[];
  /** Patterns such as `pay/*`. */
  stacks?: string[];
  kinds?: NoticeKind[];
  /** The least that it takes. */
  severity?: Severity;
  emails?: string[];
  webhook?: boolean;
  chat?: boolean;
}

/** By name. A team's own route has the team's name. */
export type NoticeRoutes = Record<string, NoticeRoute>;

/** From the name or the ARN of the topic that gets everything. A team's name can have a dot, and a topic's cannot. */
export const topicOfRoute = (topic: string, route: string): string => `${topic}-${route.replaceAll('.', '_')}`;

export const chatTopicOfRoute = (topic: string, route: string): string => `${topicOfRoute(topic, route)}-chat`;
