import { type Alert, episodeOf, verdictsFor } from '../../model/alert.ts';
import type { AlertDetail, Alerts } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { rowOf } from '../mirror/stack-mirror.ts';
import { differencesOf, stepDetailOf } from './differences.ts';
import { latestHeals } from './heals.ts';
import { outcomeOf } from './outcome.ts';
import { found, NotFound, pageOf, type Query } from './query.ts';
import { recordOf } from './resource.ts';
import { rolloutOf } from './rollout.ts';
import { alertSummaryOf, countsOf, isUsers, resourceRowOf, rowsOf } from './summaries.ts';

const HEALS_SHOWN = 10;

export async function alerts(mirror: Mirror, query: Query): Promise<Alerts> {
  await mirror.catchUp();
  const summaries = (await mirror.alerts())
    .filter((one) => isUsers(one) || one.stack === query.q)
    .map(alertSummaryOf)
    .reverse();
  const matching = found(summaries, query, ({ id, kind, address, origin, actor, gist }) => [
    id,
    kind,
    address,
    origin,
    actor,
    gist,
  ]);
  return { alerts: pageOf(matching, query), heals: await latestHeals(mirror, HEALS_SHOWN) };
}

/** An alert holds only the first of a long list of steps. */
async function stepsInAll(mirror: Mirror, { members, rollout, steps = [] }: Alert): Promise<number> {
  if (members) return Object.keys(members).length;
  const record = rollout ? await rolloutOf(mirror, rollout) : undefined;
  return record?.summary ? Object.values(record.summary).reduce((sum, some) => sum + some) : steps.length;
}

/** The episode as it stands. If its id is not the one asked for, the question has changed. */
export async function alert(mirror: Mirror, { id = '' }: Query): Promise<AlertDetail> {
  const episode = episodeOf(id);
  const stored = episode && (await mirror.alert(episode));
  if (!stored) throw new NotFound(`There is no alert ${id}.`);
  const { reason, effect, expiresAt, decision, end, rollout, requestedBy, authors, members, steps = [] } = stored;
  const record = stored.resource && (await recordOf(mirror, stored.resource));
  const stack = (await mirror.stacks()).find((candidate) => candidate.stack === stored.stack);
  if (stack && members) await mirror.catchUp(stack);
  return {
    ...alertSummaryOf(stored),
    ...{ reason, effect, expiresAt, decision, end, rollout, requestedBy, authors },
    place: stack && `${stack.scope.account} · ${stack.scope.region}`,
    differences: differencesOf(stored),
    steps: steps.map(stepDetailOf),
    stepsLeftOut: Math.max(0, (await stepsInAll(mirror, stored)) - steps.length),
    verdicts: decision || end ? [] : verdictsFor(stored),
    pause: await mirror.pause(stack),
    resource: record && resourceRowOf(rowOf(record)),
    members:
      members && countsOf(rowsOf(mirror, stored.stack).filter(({ logicalId }) => Object.hasOwn(members, logicalId))),
    ...(await outcomeOf(mirror, stored, record)),
  };
}
