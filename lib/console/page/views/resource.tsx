import type { VNode } from 'preact';
import type { Live, ResourceDetail, State } from '../../api.ts';
import { withLocalTimes } from '../format.ts';
import {
  Address,
  AwaitsDecision,
  Card,
  Empty,
  Facts,
  Heading,
  Loaded,
  Notice,
  Origin,
  When,
} from '../parts/basics.tsx';
import { CodifyCard } from '../parts/codify.tsx';
import { Differences } from '../parts/differences.tsx';
import { FailedStepCard } from '../parts/failed-step.tsx';
import { DependencyGraph } from '../parts/graph.tsx';
import { HealNotice } from '../parts/heals.tsx';
import { HoldButton, HoldList, Status } from '../parts/holds.tsx';
import { Timeline } from '../parts/lists.tsx';
import { Value } from '../parts/value.tsx';
import { useView } from '../use-view.ts';

function Cell({ label, name, state }: { label: string; name: string; state?: State }): VNode {
  const text = state && Object.hasOwn(state.values, name) ? state.values[name] : undefined;
  const isDrift = state?.drifted.includes(name);
  const isHeld = state?.held.includes(name);
  return (
    <td data-label={label} class={isHeld ? 'info' : isDrift ? 'bad' : text === undefined ? 'nothing' : undefined}>
      {isHeld ? <small>held</small> : isDrift && <small class="warning">differs</small>}
      {text === undefined ? state && '–' : <Value text={text} />}
    </td>
  );
}

function ThreeWay({
  view: { desired, recorded, recordedAt, notChecked, attributes },
  live,
}: {
  view: ResourceDetail;
  live?: Live;
}): VNode {
  const present = live?.kind === 'present' ? live : undefined;
  const drifted = [...(recorded?.drifted ?? []), ...(present?.drifted ?? [])].filter(Boolean);
  const names = [
    ...new Set([
      ...drifted,
      ...[desired, recorded?.values, present?.values].flatMap((values) => Object.keys(values ?? {})),
    ]),
  ];
  return (
    <Card title="Desired, recorded and live">
      {names.length === 0 ? (
        <Empty title="It has no properties" />
      ) : (
        <table class="sides three-way">
          <thead>
            <tr>
              <th>Property</th>
              <th>
                Desired <small>as last applied</small>
              </th>
              <th>
                Recorded{' '}
                <small>
                  {recordedAt ? (
                    <>
                      in the ledger, <When time={recordedAt} />
                    </>
                  ) : (
                    'never read'
                  )}
                </small>
              </th>
              <th>
                Live{' '}
                <small>
                  {present ? (
                    <>
                      read from AWS, <When time={present.at} />
                    </>
                  ) : !live ? (
                    'reading…'
                  ) : live.kind === 'absent' ? (
                    'it does not exist'
                  ) : (
                    'not known'
                  )}
                </small>
              </th>
            </tr>
          </thead>
          <tbody>
            {names.map((name) => (
              <tr key={name}>
                <th scope="row">
                  <code>{name}</code>
                  {Object.hasOwn(attributes, name) && <Origin name={attributes[name]} />}
                  {Object.hasOwn(notChecked, name) && <small>not checked: {notChecked[name]}</small>}
                </th>
                <Cell label="Desired" name={name} state={{ values: desired, drifted: [], held: [] }} />
                <Cell label="Recorded" name={name} state={recorded} />
                <Cell label="Live" name={name} state={present} />
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {live?.kind === 'unknown' && <p class="footnote">It could not be read live. {live.reason}</p>}
      {live?.kind === 'absent' && <p class="footnote warning">AWS says that it does not exist.</p>}
    </Card>
  );
}

function describeUnrecorded(live: Live | undefined): string | undefined {
  if (live?.kind === 'absent') return 'AWS says that it no longer exists';
  if (live?.kind !== 'present' || live.drifted.length === 0) return undefined;
  return `Its live ${[...new Set(live.drifted)].join(' and ')} has changed`;
}

export function ResourceView({ address }: { address: string }): VNode {
  // Read apart, so that a slow service holds up nothing else.
  const live = useView('live', { address });
  return (
    <Loaded polled={useView('resource', { address })}>
      {(view) => {
        const {
          stack,
          logicalId,
          type,
          id,
          account,
          region,
          status,
          reason,
          alert,
          holds,
          heal,
          differences,
          graph,
          timeline,
        } = view;
        // A read that was compared with an older record could mark what has been healed or accepted since.
        const read = live.view?.version === view.version ? live.view : undefined;
        const unrecorded = status === 'in-sync' ? describeUnrecorded(read) : undefined;
        return (
          <>
            <Heading
              above={
                <>
                  <Address address={stack} /> / {type}
                </>
              }
              title={logicalId}
              origin={view.origin}
              badges={<Status resource={view} differs={unrecorded !== undefined} />}
            >
              {id && <HoldButton resource={view} />}
            </Heading>
            {alert && <AwaitsDecision alert={alert} />}
            {unrecorded && (
              <Notice tone="warn" title={unrecorded}>
                Setpoint has yet to take that in. It does when the change's event arrives, or at the next sweep.
              </Notice>
            )}
            {heal && <HealNotice heal={heal} isCalm={status === 'in-sync' && !unrecorded} />}
            {holds.length > 0 && (
              <Card title="Holds">
                <HoldList holds={holds} subject={address} />
              </Card>
            )}
            {differences.length > 0 && (
              <Card title="What differs">
                <Differences differences={differences} live="As last read" />
              </Card>
            )}
            {(differences.some(({ isHeld }) => isHeld) || view.heldAs.includes('accepted')) && (
              <CodifyCard about={{ address }} />
            )}
            {view.failedStep && <FailedStepCard failed={view.failedStep} />}
            {(id || !view.failedStep) && <ThreeWay view={view} live={read} />}
            <div class="halves">
              <div class="view">
                <Card title="About">
                  <Facts
                    facts={{
                      'Physical id': <code>{id ?? 'not created yet'}</code>,
                      'Parts in Terraform':
                        view.parts.length > 0 && view.parts.map((part) => <Origin key={part} name={part} />),
                      Where: `${account} · ${region}`,
                      Reason: reason && withLocalTimes(reason),
                    }}
                  />
                </Card>
                <Card title="Dependencies">
                  <DependencyGraph graph={graph} stack={stack} centre={logicalId} />
                </Card>
              </div>
              <Card title="Timeline">
                <Timeline entries={timeline} subject={address} />
              </Card>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
