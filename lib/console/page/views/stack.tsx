import type { VNode } from 'preact';
import type { StackDetail } from '../../api.ts';
import { count, number, shortType, withLocalTimes } from '../format.ts';
import { PauseButton, PauseNotice } from '../parts/actions.tsx';
import { Address, Card, Empty, Heading, Loaded, Notice, Origin, toneOf, When } from '../parts/basics.tsx';
import { DependencyGraph } from '../parts/graph.tsx';
import { Status } from '../parts/holds.tsx';
import { AlertList, Choices, Search, Table, Timeline } from '../parts/lists.tsx';
import { linkTo, linkWith, type Query } from '../route.ts';
import { useView } from '../use-view.ts';
import { Health, totalOf } from './overview.tsx';
import { RolloutList } from './rollouts.tsx';

function Resources({
  view: { stack, counts, resources, graph, notChecked },
  query,
}: {
  view: StackDetail;
  query: Query;
}): VNode {
  const choices = [
    { label: `All ${number(totalOf(counts ?? {}))}`, href: linkWith({ status: undefined }), isChosen: !query.status },
    ...Object.entries({ ...(query.status && { [query.status]: 0 }), ...counts }).map(([status, some]) => ({
      label: (
        <span class={`key ${toneOf(status)}`}>
          {number(some)} {status.replace('-', ' ')}
        </span>
      ),
      href: linkWith({ status }),
      isChosen: query.status === status,
    })),
  ];
  return (
    <Card
      title="Resources"
      aside={
        <>
          {counts && <Choices label="Status" choices={choices} />}
          <Search label="Find a resource" query={query} />
        </>
      }
    >
      {graph.nodes.length > 0 && <DependencyGraph graph={graph} stack={stack} />}
      {resources.total > resources.size && (
        <p class="footnote">The graph shows this page of the list, and its neighbours.</p>
      )}
      <Table
        page={resources}
        query={counts && query}
        keyOf={({ logicalId }) => logicalId}
        columns={{
          Resource: ({ logicalId, origin, type }) => (
            <>
              <strong>
                <Address address={`${stack}/${logicalId}`}>{logicalId}</Address>
              </strong>
              <Origin name={origin} />
              <small>{shortType(type)}</small>
            </>
          ),
          Status: (resource) => <Status resource={resource} />,
          'Physical id': ({ id, reason }) => (
            <>
              <code>{id ?? 'not created yet'}</code>
              {reason && <small>{withLocalTimes(reason)}</small>}
            </>
          ),
        }}
        empty={<Empty title={counts ? 'No resources are recorded' : 'Reading the resources…'} />}
      />
      {notChecked.total > 0 && (
        <details class="footnote">
          <summary>Not checked: {count(notChecked.total, 'thing')}</summary>
          {notChecked.first.map((line) => (
            <p key={line}>{line}</p>
          ))}
          {notChecked.total > notChecked.first.length && (
            <p>
              <code>setpoint status {stack}</code> lists them all.
            </p>
          )}
        </details>
      )}
    </Card>
  );
}

export function StackView({ stack, query }: { stack: string; query: Query }): VNode {
  return (
    <Loaded polled={useView('stack', { ...query, stack })}>
      {(view) => {
        const { mode, account, region, sweptAt, ownPause, trouble, alerts, newestAlerts, rollouts, timeline } = view;

        return (
          <>
            <Heading
              above={
                <>
                  {mode} · {account} · {region} ·{' '}
                  {sweptAt ? (
                    <>
                      swept <When time={sweptAt} />
                    </>
                  ) : (
                    'not swept yet'
                  )}
                </>
              }
              title={stack}
              badges={<Health stack={view} />}
            >
              {!ownPause && <PauseButton stack={stack} />}
            </Heading>
            {ownPause && <PauseNotice stack={stack} pause={ownPause} />}
            {trouble && <Notice tone="bad" title={trouble} />}

            {alerts > 0 && (
              <Card
                title="Waiting for a decision"
                aside={
                  alerts > newestAlerts.length && <a href={linkTo('alerts', '', { q: stack })}>All {number(alerts)}</a>
                }
              >
                <AlertList alerts={newestAlerts} />
              </Card>
            )}
            <Card title="Latest rollouts" aside={<a href={linkTo('rollouts', '', { stack })}>All rollouts</a>}>
              <RolloutList rollouts={rollouts} />
              {rollouts.length === 0 && view.counts && <p class="footnote">There has been none lately.</p>}
            </Card>
            <Resources view={view} query={query} />
            <Card title="Timeline">
              <Timeline entries={timeline} subject={stack} />
            </Card>
          </>
        );
      }}
    </Loaded>
  );
}
