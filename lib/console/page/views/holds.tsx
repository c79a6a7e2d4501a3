import type { VNode } from 'preact';
import { Card, Empty, Heading, Loaded, Working } from '../parts/basics.tsx';
import { HoldList } from '../parts/holds.tsx';
import { Pager, Search } from '../parts/lists.tsx';
import type { Query } from '../route.ts';
import { useView } from '../use-view.ts';

export function HoldsView({ query }: { query: Query }): VNode {
  return (
    <Loaded polled={useView('holds', query)}>
      {({ list, isReading }) => (
        <>
          <Heading title="Holds" />
          <Card title="What Setpoint leaves alone" aside={<Search label="Find a hold" query={query} />}>
            <HoldList holds={list.items} />
            {list.total === 0 &&
              !isReading &&
              (query.q ? (
                <Empty title="Nothing matches" />
              ) : (
                <Empty title="Nothing is held, snoozed, accepted or paused">To hold a resource, open its page.</Empty>
              ))}
            <Pager page={list} />
            {isReading && (
              <p class="footnote">
                <Working>Some stacks have yet to be read…</Working>
              </p>
            )}
          </Card>
        </>
      )}
    </Loaded>
  );
}
