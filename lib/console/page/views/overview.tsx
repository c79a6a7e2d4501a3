import type { VNode } from 'preact';
import type { Counts, Overview, Period, StackSummary } from '../../api.ts';
import { absolute, count, duration, number } from '../format.ts';
import { PauseButton } from '../parts/actions.tsx';
import { Address, Badge, Bar, Card, Empty, Heading, Loaded, When } from '../parts/basics.tsx';
import { DriftChart, HealChart } from '../parts/charts.tsx';
import { AlertList, Choices, Search, Table } from '../parts/lists.tsx';
import { Tile } from '../parts/tile.tsx';
import { linkTo, linkWith, type Query } from '../route.ts';
import { useView } from '../use-view.ts';

const PERIODS: Record<Period, string> = { '24h': '24 hours', '7d': '7 days', '30d': '30 days' };

export const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, some) => sum + some, 0);

const amissIn = (counts: Counts): string =>
  Object.entries(counts)
    .flatMap(([status, some]) => (status === 'in-sync' ? [] : `${number(some)} ${status}`))
    .join(', ');

export const Health = ({ stack: { health, pause, isSweepOverdue } }: { stack: StackSummary }): VNode => (
  <span class="badges">
    <Badge word={health ?? 'reading…'} />
    {pause && <Badge word="paused" />}
    {isSweepOverdue && <Badge word="unknown">sweep overdue</Badge>}
  </span>
);

function Figures({
  view: { counts, openAlerts, alerts, sweptAt, trend },
  period,
}: {
  view: Overview;
  period: string;
}): VNode {
  const inSync = counts?.['in-sync'] ?? 0;
  return (
    <div class="tiles">
      <Tile
        label="Open alerts"
        value={number(openAlerts)}
        tone={openAlerts > 0 ? 'ask' : undefined}
        href={linkTo('alerts')}
        note={
          alerts[0] ? (
            <>
              the newest <When time={alerts[0].askedAt} />
            </>
          ) : (
            'nothing waits for you'
          )
        }
      />
      <Tile
        label="Resources in sync"
        value={
          counts ? (
            <>
              {number(inSync)} <small>of {number(totalOf(counts))}</small>
            </>
          ) : (
            '…'
          )
        }
        note={counts && (amissIn(counts) || (inSync > 0 ? 'all as declared' : 'none recorded'))}
      />
      <Tile
        label="Time to heal"
        value={trend?.unaskedMs === undefined ? '–' : duration(trend.unaskedMs)}
        note={`median over ${period}, unasked`}
      />
      <Tile
        label="Last sweep"
        value={sweptAt ? <When time={sweptAt} /> : '–'}
        note={sweptAt ? 'of any stack' : 'none yet'}
      />
    </div>
  );
}

const Stacks = ({ view, query }: { view: Overview; query: Query }): VNode => (
  <Card title="Stacks" aside={<Search label="Find a stack" query={query} />}>
    <Table
      page={view.stacks}
      query={query}
      keyOf={({ stack }) => stack}
      columns={{
        Stack: ({ stack, mode, account, region }) => (
          <>
            <strong>
              <Address address={stack} />
            </strong>
            <small>
              {mode} · {account} · {region}
            </small>
          </>
        ),
        Health: (stack) => <Health stack={stack} />,
        Resources: ({ counts }) =>
          counts && (
            <>
              <Bar parts={counts} />
              <small>{[count(totalOf(counts), 'resource'), amissIn(counts)].filter(Boolean).join(': ')}</small>
            </>
          ),
        Alerts: ({ stack, alerts }) =>
          alerts > 0 && <a href={linkTo('alerts', '', { q: stack })}>{count(alerts, 'alert')}</a>,
        'Last sweep': ({ sweptAt }) => (
          <span class="faint">
            {sweptAt ? (
              <>
                swept <When time={sweptAt} />
              </>
            ) : (
              'not swept yet'
            )}
          </span>
        ),
      }}
      empty={
        <Empty title="No stacks yet">
          Deploy one with <code>setpoint apply</code>, or take one in with <code>setpoint guard cloudformation</code>.
        </Empty>
      }
    />
  </Card>
);

export function OverviewView({ query }: { query: Query }): VNode {
  const period = (Object.keys(PERIODS) as Period[]).find((known) => known === query.period) ?? '24h';
  const polled = useView('overview', { ...query, period, offset: String(-new Date().getTimezoneOffset()) });
  const periods = Object.entries(PERIODS).map(([name, label]) => ({
    label,
    href: linkWith({ period: name }),
    isChosen: name === period,
  }));
  return (
    <Loaded polled={polled}>
      {(view) => (
        <>
          <Heading title="Overview">
            <PauseButton />
          </Heading>
          <Figures view={view} period={PERIODS[period]} />
          {view.alerts.length > 0 && (
            <Card
              title="Waiting for a decision"
              aside={
                view.openAlerts > view.alerts.length && <a href={linkTo('alerts')}>All {number(view.openAlerts)}</a>
              }
            >
              <AlertList alerts={view.alerts} />
            </Card>
          )}
          <Stacks view={view} query={query} />
          <Card title="Over time" aside={<Choices label="Period" choices={periods} />}>
            {view.trend ? (
              <div class="charts">
                <div>
                  <h3>Drift</h3>
                  <DriftChart trend={view.trend} />
                </div>
                <div>
                  <h3>Median time from a change to its heal</h3>
                  <HealChart trend={view.trend} />
                </div>
              </div>
            ) : (
              <Empty title="Reading the history…" />
            )}
            {view.trend?.wholeFrom && (
              <p class="footnote">A busy stack's history is counted only from {absolute(view.trend.wholeFrom)}.</p>
            )}
          </Card>
        </>
      )}
    </Loaded>
  );
}
