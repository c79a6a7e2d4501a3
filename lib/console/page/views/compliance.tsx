import type { VNode } from 'preact';
import { SEVERITIES } from '../../../model/compliance.ts';
import type { Compliance, ComplianceList, Control, FindingRow } from '../../api.ts';
import { count, duration, number, shortType } from '../format.ts';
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
  standards: 'Standards',
  period: 'Period',
  unmanaged: 'Unmanaged',
  gaps: 'Not checked',
};

const findingsOf = (rule: string): string => linkTo('compliance', '', { list: 'findings', rule });

const outcomeOf = ({
  open,
  excepted,
  unknown,
  passed,
}: Pick<Control, 'open' | 'excepted' | 'unknown' | 'passed'>): string =>
  Object.entries({ failed: open, excepted, unknown, passed })
    .flatMap(([word, some]) => (some > 0 ? `${number(some)} ${word}` : []))
    .join(', ');

const Controls = ({ view, query }: ListProps): VNode => (
  <Table
    page={view.controls}
    query={query}
    keyOf={({ key }) => key}
    columns={{
      Control: ({ id, key, title, stacks }) => (
        <>
          <strong>
            <a href={findingsOf(key)}>{id}</a>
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

const Resource = ({ finding }: { finding: FindingRow }): VNode => {
  const { address, origin, type, id, name = id, account, region } = finding;
  return (
    <>
      <strong>{address ? <Address address={address} /> : name}</strong>
      <Origin name={origin} />
      <small>
        {[`${shortType(type)} ${address ? name : name === id ? '' : id}`.trim(), account, region].join(' · ')}
      </small>
    </>
  );
};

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
        Finding: (finding) => {
          const { findingId, message, exception, attributes, edit } = finding;
          return (
            <>
              <Resource finding={finding} />
              <small>{message}</small>
              <small>
                Finding <code>{findingId}</code>
              </small>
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
          );
        },
        Severity: ({ severity, status }) => <Badge word={status === 'open' ? severity : status} />,
        Rule: ({ rule, ruleKey }) => <a href={findingsOf(ruleKey)}>{rule}</a>,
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

const OWNERS = { stack: 'its stack', installer: 'the installer', approver: 'an approver', setpoint: 'Setpoint' };

const Exceptions = ({ view: { exceptions, idleExceptions: idle }, query }: ListProps): VNode => (
  <>
    <Table
      page={exceptions}
      query={query}
      keyOf={({ findingId }) => findingId}
      columns={{
        Exception: (finding) => (
          <>
            <Resource finding={finding} />
            <small>{finding.exception?.reason}</small>
          </>
        ),
        Until: ({ exception }) => <Badge word="">until {exception?.until}</Badge>,
        Rule: ({ rule, ruleKey }) => <a href={findingsOf(ruleKey)}>{rule}</a>,
        'Granted by': ({ exception }) =>
          exception?.by ? <Who actor={exception.by} /> : exception?.owner && OWNERS[exception.owner],
      }}
      empty={<Empty title="No finding is excepted" />}
    />
    {idle.length > 0 && (
      <Table
        page={{ items: idle, total: idle.length, number: 1, size: idle.length }}
        keyOf={({ rule, resource, stack, until }) => [rule, resource, stack, until].join()}
        columns={{
          'Excuses nothing now': ({ resource, reason }) => (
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
        empty={<Empty title="None" />}
      />
    )}
  </>
);

function Standards({ view: { standards, requirements }, query }: ListProps): VNode {
  const chosen = standards.find(({ id }) => id === query.standard) ?? standards[0];
  const choices = standards.map(({ id, name }) => ({
    label: name,
    href: linkWith({ standard: id }),
    isChosen: id === chosen?.id,
  }));
  return (
    <>
      {chosen && (
        <Facts
          facts={{
            Standard: <Choices label="Standards" choices={choices} />,
            'How to read it':
              'A requirement that is not listed was not checked. One that passes can ask for more than its controls check.',
            'Not confirmed': chosen.unconfirmed.join(', '),
          }}
        />
      )}
      <Table
        page={requirements}
        query={query}
        keyOf={({ id }) => id}
        columns={{
          Requirement: ({ id, controls }) => (
            <>
              <strong>{id}</strong>
              <small>
                {controls.map((control, at) => (
                  <span key={control}>
                    {at > 0 && ', '}
                    <a href={findingsOf(control)}>{control}</a>
                  </span>
                ))}
              </small>
            </>
          ),
          Result: ({ status }) => <Badge word={status === 'passed' ? 'passing' : status}>{status}</Badge>,
          Checks: (requirement) => <small>{outcomeOf(requirement)}</small>,
        }}
        empty={<Empty title="No control that was run is related to a requirement" />}
      />
    </>
  );
}

const PERIOD_DAYS = ['7', '30', '90', '365'];

function Period({ view: { period, totals }, query }: ListProps): VNode | null {
  if (!period || !totals.period) return null;
  const { opened, fixed, medianMs, longestMs, heals, holds, decisions } = totals.period;
  const choices = PERIOD_DAYS.map((days) => ({
    label: `${days} days`,
    href: linkWith({ days }),
    isChosen: days === (query.days ?? '30'),
  }));
  return (
    <>
      <Facts
        facts={{
          'The last': <Choices label="Periods" choices={choices} />,
          'On record': `${period.from} to ${period.to}, in UTC. ${period.notes.join(' ')}`,
          Findings: `${number(opened)} opened, ${number(fixed)} fixed`,
          'Time to fix':
            medianMs !== null && `${duration(medianMs)} at the median, ${duration(longestMs ?? 0)} at most`,
          Actions: [count(heals, 'heal'), count(holds, 'hold'), count(decisions, 'decision')].join(', '),
        }}
      />
      <Table
        page={period.acts}
        query={query}
        keyOf={({ time, kind, address, message }) => [time, kind, address, message].join()}
        columns={{
          What: ({ address, message, changes }) => (
            <>
              <strong>{address === '*' ? 'every stack' : address}</strong>
              <small>{[message, ...changes].join('; ')}</small>
            </>
          ),
          Kind: ({ kind }) => <Badge word={kind} />,
          Who: ({ kind, actor }) =>
            actor && (
              <span>
                {kind === 'healed' && 'changed by '}
                <Who actor={actor} />
              </span>
            ),
          When: ({ time }) => (
            <span class="faint">
              <When time={time} />
            </span>
          ),
        }}
        empty={<Empty title="Nothing was healed, held or decided" />}
      />
    </>
  );
}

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

const LISTS = {
  controls: Controls,
  findings: Findings,
  exceptions: Exceptions,
  standards: Standards,
  period: Period,
  unmanaged: Unmanaged,
  gaps: Gaps,
};

function Report({ view, query }: ListProps): VNode {
  const names = Object.keys(TITLES) as ComplianceList[];
  const list = names.find((name) => name === query.list) ?? 'controls';
  const List = LISTS[list];
  const { open, openBySeverity, excepted, unmanaged, notChecked } = view.totals;
  const sizes: Partial<Record<ComplianceList, number>> = {
    findings: open,
    exceptions: excepted,
    unmanaged,
    gaps: notChecked,
  };
  const choices = names.map((name) => ({
    label: sizes[name] === undefined ? TITLES[name] : `${TITLES[name]} ${number(sizes[name])}`,
    href: linkTo('compliance', '', { list: name }),
    isChosen: name === list,
  }));
  return (
    <>
      {notChecked > 0 && list !== 'gaps' && (
        <Notice tone="unsure" title="This is not the whole picture">
          <a href={linkTo('compliance', '', { list: 'gaps' })}>
            {count(notChecked, 'thing')} {notChecked === 1 ? 'was' : 'were'} not checked.
          </a>
        </Notice>
      )}
      <div class="tiles">
        {SEVERITIES.map((severity) => {
          const isChosen = query.severity === severity;
          const href = isChosen
            ? linkWith({ severity: undefined })
            : linkTo('compliance', '', { list: 'findings', severity });
          const some = openBySeverity[severity];
          return (
            <Tile
              key={severity}
              label={`Open ${severity} findings`}
              value={number(some)}
              tone={some > 0 ? toneOf(severity) : undefined}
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
