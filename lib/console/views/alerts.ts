import { type Alert, alertId, choicesIn, episodeOf, verdictsFor } from '../../model/alert.ts';
import { describeAll } from '../../model/describe.ts';
import { differencesOf, digestsOf } from '../../model/differences.ts';
import type { AlertDetail, Alerts, Difference } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { rowOf } from '../mirror/stack-mirror.ts';
import { differenceOf, originOf, stepDetailOf } from './differences.ts';
import { latestHeals } from './heals.ts';
import { outcomeOf } from './outcome.ts';
import { found, mapped, NotFound, pageOf, type Query } from './query.ts';
import { rolloutOf } from './rollout.ts';
import { alertSummaryOf, countsOf, isUsers, resourceRowOf, rowsOf } from './summaries.ts';

const HEALS_SHOWN = 10;

export async function alerts(mirror: Mirror, query: Query): Promise<Alerts> {
  await mirror.catchUp();
  const open = (await mirror.alerts()).filter((one) => isUsers(one) || one.stack === query.q).reverse();
  const matching = found(open, query, (one) => [
    ...[alertId(one), one.kind, one.address, originOf(one), one.requestedBy],
    ...one.authors.map(({ actor }) => actor),
    ...(one.changes.length > 0 ? describeAll(one) : [one.effect ?? one.reason]),
  ]);
  return { alerts: mapped(pageOf(matching, query), alertSummaryOf), heals: await latestHeals(mirror, HEALS_SHOWN) };
}

/** In the order in which the control plane numbers them. */
const numberedDifferences = (stored: Alert): Difference[] =>
  differencesOf(stored.changes).map((change) => {
    const difference = differenceOf(change, stored);
    const isSpared = stored.effect && digestsOf(change).some((digest) => stored.unhealable?.includes(digest));
    return isSpared
      ? { ...difference, warnings: [...difference.warnings, 'an approval leaves this as it is'] }
      : difference;
  });

function isMovingSince(id: string, { kind, episode, revision, samePathsSince = revision }: Alert): boolean {
  const named = Number(id.slice(episode.length + 1) || 1);
  return kind === 'fight' && samePathsSince <= named && named < revision;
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
  const { resource: key, version, rivals } = stored;
  // Read after the alert, or an outcome could be judged by a record from before it.
  const record =
    key && (await mirror.recent.get(`subject ${episode} ${version}`, () => mirror.plane.ledger.resource(key)));
  const stack = (await mirror.stacks()).find((candidate) => candidate.stack === stored.stack);
  if (stack && members) await mirror.catchUp(stack);
  return {
    ...alertSummaryOf(stored),
    ...{ reason, effect, expiresAt, decision, end, rollout, requestedBy, authors, rivals },
    place: stack && `${stack.scope.account} · ${stack.scope.region}`,
    differences: numberedDifferences(stored),
    steps: steps.map(stepDetailOf),
    stepsLeftOut: Math.max(0, (await stepsInAll(mirror, stored)) - steps.length),
    verdicts: decision || end ? [] : verdictsFor(stored),
    isDivisible: choicesIn(stored) > 1,
    isMoving: isMovingSince(id, stored),
    pause: await mirror.pause(stack),
    resource: record && resourceRowOf(rowOf(record), mirror.plane.clock.now()),
    members:
      members && countsOf(rowsOf(mirror, stored.stack).filter(({ logicalId }) => Object.hasOwn(members, logicalId))),
    ...(await outcomeOf(mirror, stored, record)),
  };
}
