import type { VNode } from 'preact';
import { SEVERITIES } from '../../../model/compliance.ts';
import type { Compliance, ComplianceList, Control } from '../../api.ts';
import { count, number, shortType } from '../format.ts';
import {
  Address,
  Badge,
  Bar,
  Card,
  Empty,
  Facts,
  Heading,
  Loaded,
  Notice,
  Origin,
  toneOf,
  When,
  Who,
} from '../parts/basics.tsx';
import { Choices, Search, Table } from '../parts/lists.tsx';
import { Tile } from '../parts/tile.tsx';
import { linkTo, linkWith, type Query } from '../route.ts';
import { useView } from '../use-view.ts';

type ListProps = { view: Compliance; query: Query };

const TITLES: Record<ComplianceList, string> = {
  controls: 'Controls',
  findings: 'Findings',
  exceptions: 'Exceptions',
  unmanaged: 'Unmanaged',
  gaps: 'Not checked',
};

const findingsOf = (rule: string): string => linkTo('compliance', '', { list: 'findings', rule });

const outcomeOf = ({ open, excepted, unknown, passed }: Control): string =>
  Object.entries({ failed: open, excepted, unknown, passed })
    .flatMap(([word, some]) => (some > 0 ? `${number(some)} ${word}` : []))
    .join(', ');

const Controls = ({ view, query }: ListProps): VNode => (
  <Table
    page={view.controls}
    query={query}
    keyOf={({ id, stacks }) => `${id} ${stacks}`}
    columns={{
      Control: ({ id, title, stacks }) => (
        <>
          <strong>
            <a href={findingsOf(id)}>{id}</a>
          </strong>
          <small>
            {title}
            {stacks && ` (${stacks.join(', ')})`}
          </small>
        </>
      ),
      Severity: ({ severity, open }) => <Badge word={open > 0 ? severity : ''}>{severity}</Badge>,
      Resources: (control) => (
        <>
          <Bar
            parts={{
              failed: control.open,
              excepted: control.excepted,
              unknown: control.unknown,
              passing: control.passed,
            }}
          />
          <small>{outcomeOf(control)}</small>
        </>
      ),
    }}
    empty={
      <Empty title="No rule has been checked">
        Switch on the baseline pack, or add rules, under <code>compliance</code> in <code>setpoint.yaml</code>.
      </Empty>
    }
  />
);

const Findings = ({ view: { findings, control }, query }: ListProps): VNode => (
  <>
    {control && (
      <Facts
        facts={{
          [control.id]: <strong>{control.title}</strong>,
          'Why it matters': control.explanation,
          Fix: control.fix,
          More: control.url && (
            <a href={control.url} target="_blank" rel="noreferrer">
              AWS's documentation
            </a>
          ),
        }}
      />
    )}
    <Table
      page={findings}
      query={query}
      keyOf={({ findingId }) => findingId}
      columns={{
        Finding: ({ address, origin, id, message, exception, attributes, edit }) => (
          <>
            <strong>{address ? <Address address={address} /> : id}</strong>
            <Origin name={origin} />
            <small>{message}</small>
            {attributes.length > 0 && (
              <small>
                In Terraform: <code>{attributes.join('; ')}</code>
              </small>
            )}
            {exception && (
              <small>
                Excepted until {exception.until}: {exception.reason}
              </small>
            )}
            {edit && (
              <details>
                <summary>Template edit</summary>
                <pre>{edit.trimEnd()}</pre>
              </details>
            )}
          </>
        ),
        Severity: ({ severity, status }) => <Badge word={status === 'open' ? severity : status} />,
        Rule: ({ rule }) => <a href={findingsOf(rule)}>{rule}</a>,
        'First seen': ({ firstSeen }) => (
          <span class="faint">
            <When time={firstSeen} />
          </span>
        ),
      }}
      empty={<Empty title="No findings" />}
    />
  </>
);

const Exceptions = ({ view, query }: ListProps): VNode => (
  <Table
    page={view.exceptions}
    query={query}
    keyOf={({ rule, resource, stack, until }) => [rule, resource, stack, until].join()}
    columns={{
      Exception: ({ resource, reason }) => (
        <>
          <strong>{resource}</strong>
          <small>{reason}</small>
        </>
      ),
      Until: ({ until, hasExpired }) => (
        <Badge word={hasExpired ? 'expired' : ''}>
          {hasExpired ? 'expired' : 'until'} {until}
        </Badge>
      ),
      Rule: ({ rule }) => <a href={findingsOf(rule)}>{rule}</a>,
      'Granted in': ({ stack }) => (stack ? <Address address={stack} /> : 'the installation'),
    }}
    empty={<Empty title="No exceptions" />}
  />
);

const Unmanaged = ({ view, query }: ListProps): VNode => (
  <Table
    page={view.unmanaged}
    query={query}
    keyOf={({ account, region, type, id }) => [account, region, type, id].join()}
    columns={{
      Resource: ({ type, id, name }) => (
        <>
          <strong>{name ?? id}</strong>
          <small>
            {shortType(type)}
            {name && name !== id && ` · ${id}`}
          </small>
        </>
      ),
      Where: ({ account, region }) => (
        <span class="faint">
          {account} · {region}
        </span>
      ),
      Created: ({ creator, createdAt }) => (
        <>
          {creator ? <Who actor={creator} /> : <span class="faint">creator not known</span>}
          {createdAt && (
            <small>
              <When time={createdAt} />
            </small>
          )}
        </>
      ),
    }}
    empty={
      <Empty title="The last sweeps found nothing that no stack records">
        <code>setpoint unmanaged</code> takes stock now.
      </Empty>
    }
  />
);

const Gaps = ({ view, query }: ListProps): VNode => (
  <Table
    page={view.gaps}
    query={query}
    keyOf={(gap) => gap}
    columns={{ 'What and why': (gap) => gap }}
    empty={<Empty title="The last sweeps could read everything" />}
  />
);

const LISTS = { controls: Controls, findings: Findings, exceptions: Exceptions, unmanaged: Unmanaged, gaps: Gaps };

function Report({ view, query }: ListProps): VNode {
  const names = Object.keys(TITLES) as ComplianceList[];
  const list = names.find((name) => name === query.list) ?? 'controls';
  const List = LISTS[list];
  const choices = names.map((name) => ({
    label: `${TITLES[name]} ${number(view.totals[name])}`,
    href: linkTo('compliance', '', { list: name }),
    isChosen: name === list,
  }));
  return (
    <>
      {view.totals.gaps > 0 && list !== 'gaps' && (
        <Notice tone="unsure" title="This is not the whole picture">
          <a href={linkTo('compliance', '', { list: 'gaps' })}>
            {count(view.totals.gaps, 'thing')} {view.totals.gaps === 1 ? 'was' : 'were'} not checked.
          </a>
        </Notice>
      )}
      <div class="tiles">
        {SEVERITIES.map((severity) => {
          const isChosen = query.severity === severity;
          const href = isChosen
            ? linkWith({ severity: undefined })
            : linkTo('compliance', '', { list: 'findings', severity });
          const open = view.open[severity];
          return (
            <Tile
              key={severity}
              label={`Open ${severity} findings`}
              value={number(open)}
              tone={open > 0 ? toneOf(severity) : undefined}
              href={href}
              isChosen={isChosen}
            />
          );
        })}
      </div>
      <Card
        title={TITLES[list]}
        aside={
          <>
            <Choices label="Lists" choices={choices} />
            <Search label="Find" query={query} />
          </>
        }
      >
        <List view={view} query={query} />
      </Card>
    </>
  );
}

export function ComplianceView({ query }: { query: Query }): VNode {
  return (
    <Loaded polled={useView('compliance', query)}>
      {(view) => (
        <>
          <Heading
            title="Compliance"
            above={
              view.sweptAt && (
                <>
                  Last swept <When time={view.sweptAt} />
                </>
              )
            }
          />
          {view.sweptAt ? (
            <Report view={view} query={query} />
          ) : (
            <Card title="Findings">
              <Empty title="There is no report yet">
                <code>setpoint sweep</code> makes one.
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
