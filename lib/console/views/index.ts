import type { Frame, Views } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { alert, alerts } from './alerts.ts';
import { codify } from './codify.ts';
import { compliance } from './compliance.ts';
import { heals } from './heals.ts';
import { holds } from './holds.ts';
import { overview } from './overview.ts';
import type { Query } from './query.ts';
import { live, resource } from './resource.ts';
import { rollout } from './rollout.ts';
import { rollouts } from './rollouts.ts';
import { stack } from './stack.ts';
import { isUsers } from './summaries.ts';

/** `source` is the folder that the command line was given. No query can name one. */
export type View<Shown = unknown> = (mirror: Mirror, query: Query, source?: string) => Promise<Shown>;

export const VIEWS: { [Name in keyof Views]: View<Views[Name]> } = {
  overview,
  alerts,
  alert,
  heals,
  holds,
  stack,
  rollouts,
  rollout,
  resource,
  live,
  codify,
  compliance,
};

export async function frameOf(mirror: Mirror, caller: string): Promise<Frame> {
  const { scope, limits } = mirror.plane;
  const [open, pause] = await Promise.all([mirror.alerts(), mirror.pause()]);
  return {
    account: scope.account,
    region: scope.region,
    caller,
    level: limits.level,
    alerts: open.filter(isUsers).length,
    pause,
    trouble: mirror.trouble,
  };
}
