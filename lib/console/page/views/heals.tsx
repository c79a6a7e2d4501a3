import type { VNode } from 'preact';
import { absolute } from '../format.ts';
import { Card, Empty, Heading, Loaded, Working } from '../parts/basics.tsx';
import { HealList } from '../parts/heals.tsx';
import { Pager, Search } from '../parts/lists.tsx';
import { linkWith, type Query } from '../route.ts';
import { useView } from '../use-view.ts';

export function HealsView({ query }: { query: Query }): VNode {
  return (
    <Loaded polled={useView('heals', query)}>
      {({ list, from, isReading }) => (
        <>
          <Heading title="Heals" />
          <Card title="What Setpoint has taken back" aside={<Search label="Find a heal" query={query} />}>
            <HealList heals={list.items} />
            {list.total === 0 && !isReading && <Empty title={query.q ? 'Nothing matches' : 'No heals'} />}
            <Pager page={list} />
            <p class="footnote">
              {isReading && <Working>Reading the history… </Working>}
              {from ? (
                <>
                  These go back to {absolute(from)}. <a href={linkWith({ period: 'all' })}>Include older heals</a>
                </>
              ) : (
                'The history is kept for 400 days.'
              )}
            </p>
          </Card>
        </>
      )}
    </Loaded>
  );
}
