import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { AlertEnd } from '../../../model/alert.ts';
import type { AlertDetail, Counts } from '../../api.ts';
import { absolute, number } from '../format.ts';
import { linkTo } from '../route.ts';
import { Address, Bar, Notice, type Tone, When, Who, Working } from './basics.tsx';
import { Status } from './holds.tsx';

const ENDS: Record<AlertEnd, string> = {
  approved: 'Approved, and carried out',
  rejected: 'Rejected: things stay as they are',
  accepted: 'Accepted: the live values are kept until a deployment sets them',
  snoozed: 'Snoozed: if it still differs afterwards, Setpoint asks again',
  expired: 'Expired: nobody decided, so nothing was done',
  resolved: 'Closed: there was nothing left to decide',
  superseded: 'Closed: a rollout has overtaken it',
};

/** It is green only while what was decided still stands, and nothing else is amiss. */
function headlineOf(alert: AlertDetail): [Tone, string | VNode] {
  const { decision, end, pause, rollout, resource, members = {}, differsAgain, isOvertaken, snoozedUntil } = alert;
  if (!end) {
    const isPaused = pause && decision?.verdict === 'approve';
    return [
      'info',
      isPaused ? 'Approved: it is carried out on resume' : <Working>Decided: Setpoint is carrying it out…</Working>,
    ];
  }
  if (differsAgain) return ['bad', 'Approved and healed, but it has been changed again'];
  if (isOvertaken)
    return [
      'plain',
      `${end === 'snoozed' ? 'Snoozed' : 'Accepted'}, but a later decision or a deployment has taken its place`,
    ];
  if (snoozedUntil)
    return ['plain', `Snoozed until ${absolute(snoozedUntil)}: if it still differs then, Setpoint asks again`];
  if (end !== 'approved' && end !== 'accepted') return ['plain', ENDS[end]];
  if (decision?.only) return ['warn', end === 'approved' ? 'Approved in part, and carried out' : 'Accepted in part'];
  const isCalm = [resource?.status ?? 'in-sync', ...Object.keys(members)].every((status) => status === 'in-sync');
  return [isCalm ? 'good' : 'warn', end === 'approved' && rollout ? 'Approved' : ENDS[end]];
}

const Members = ({ stack, counts }: { stack: string; counts: Counts }): VNode => (
  <>
    Of its resources,{' '}
    {Object.entries(counts).map(([status, some], place) => (
      <span key={status}>
        {place > 0 && ', '}
        <a href={linkTo('stacks', stack, { status })}>
          {number(some)} {some === 1 ? 'is' : 'are'} {status.replace('-', ' ')}
        </a>
      </span>
    ))}{' '}
    now.
    <Bar parts={counts} />
  </>
);

/** What was decided about an alert, and how things stand now. */
export function Outcome({ alert }: { alert: AlertDetail }): VNode {
  const { decision, resource, members, stack, address, rollout, successor, differsAgain } = alert;
  const [tone, title] = headlineOf(alert);
  // The buttons can be a long way down the page.
  const place = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => place.current?.scrollIntoView({ block: 'center' }), []);
  return (
    <div ref={place}>
      <Notice
        tone={tone}
        title={title}
        action={
          successor && (
            <a class="button" href={linkTo('alerts', successor)}>
              {decision?.only && !differsAgain ? 'Decide the rest' : 'Open the new alert'}
            </a>
          )
        }
      >
        {decision && (
          <>
            <Who actor={decision.by} /> said {decision.verdict}
            {decision.only && ` for number ${decision.only.join(' and ')} only`} <When time={decision.at} />.{' '}
          </>
        )}
        {resource && (
          <>
            <Address address={address}>{resource.logicalId}</Address> is now <Status resource={resource} />
          </>
        )}
        {members && Object.keys(members).length > 0 && <Members stack={stack} counts={members} />}
        {rollout && <a href={linkTo('rollouts', rollout)}>Follow the rollout</a>}
      </Notice>
    </div>
  );
}
