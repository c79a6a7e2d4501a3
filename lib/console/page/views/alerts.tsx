import type { VNode } from 'preact';
import { UndoButton } from '../parts/actions.tsx';
import { Address, Badge, Card, Empty, Heading, Loaded, Origin, When, Who } from '../parts/basics.tsx';
import { AlertList, Pager, Search } from '../parts/lists.tsx';
import type { Query } from '../route.ts';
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
            <Card title="Latest heals">
              <ul class="rows">
                {heals.map((heal) => (
                  <li key={`${heal.stack}/${heal.logicalId}`} class="row">
                    <Badge word="healed" />
                    <span class="what">
                      <strong>
                        <Address address={`${heal.stack}/${heal.logicalId}`} />
                      </strong>
                      <Origin name={heal.origin} />
                      <code>{heal.gist}</code>
                    </span>
                    <span class="by">
                      <Who actor={heal.actor} />
                      <When time={heal.at} />
                    </span>
                    <UndoButton heal={heal} />
                  </li>
                ))}
              </ul>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
