import type { VNode } from 'preact';
import { Card, Empty, Heading, Loaded } from '../parts/basics.tsx';
import { HealList } from '../parts/heals.tsx';
import { AlertList, Pager, Search } from '../parts/lists.tsx';
import { linkTo, type Query } from '../route.ts';
import { useView } from '../use-view.ts';

export function AlertsView({ query }: { query: Query }): VNode {
  return (
    <Loaded polled={useView('alerts', query)}>
      {({ alerts, heals }) => (
        <>
          <Heading title="Alerts" />
          <Card title="Waiting for a decision" aside={<Search label="Find an alert" query={query} />}>
            <AlertList alerts={alerts.items} />
            {alerts.total === 0 &&
              (query.q ? (
                <Empty title="Nothing matches" />
              ) : (
                <Empty title="No open alerts">When Setpoint needs a decision, it shows here.</Empty>
              ))}
            <Pager page={alerts} />
          </Card>
          {heals.length > 0 && (
            <Card title="Latest heals" aside={<a href={linkTo('heals')}>All heals</a>}>
              <HealList heals={heals} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
