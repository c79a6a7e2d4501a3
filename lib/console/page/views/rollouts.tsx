import type { VNode } from 'preact';
import type { RolloutRow } from '../../api.ts';
import { Address, Badge, Card, Empty, Heading, Loaded, When, Who, Working } from '../parts/basics.tsx';
import { Pager } from '../parts/lists.tsx';
import { linkTo, type Query } from '../route.ts';
import { useView } from '../use-view.ts';
import { Progress } from './rollout.tsx';

export const RolloutList = ({ rollouts }: { rollouts: RolloutRow[] }): VNode => (
  <ul class="rows">
    {rollouts.map(({ id, status, source, summary, reason, progress, actor, startedAt, hasExpired }) => (
      <li key={id}>
        <a class="row" href={hasExpired ? undefined : linkTo('rollouts', id)}>
          <Badge word={status} />
          <span class="what">
            <strong>{summary ?? source}</strong>
            {progress ? (
              <Progress progress={progress} />
            ) : (
              <small>{hasExpired ? 'Its steps were kept for 90 days.' : (reason ?? source)}</small>
            )}
          </span>
          <span class="by">
            {actor && <Who actor={actor} />}
            <When time={startedAt} />
          </span>
        </a>
      </li>
    ))}
  </ul>
);

export function RolloutsView({ query }: { query: Query }): VNode {
  return (
    <Loaded polled={useView('rollouts', query)}>
      {({ list, isReading }) => (
        <>
          <Heading above={<Address address={query.stack ?? ''} />} title="Rollouts" />
          <Card title="Newest first">
            <RolloutList rollouts={list.items} />
            {list.total === 0 && !isReading && <Empty title="No rollouts" />}
            <Pager page={list} />
            {isReading && (
              <p class="footnote">
                <Working>Reading the history…</Working>
              </p>
            )}
          </Card>
        </>
      )}
    </Loaded>
  );
}
