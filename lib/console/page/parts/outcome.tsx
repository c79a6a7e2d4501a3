import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { AlertEnd } from '../../../model/alert.ts';
import type { AlertDetail, Counts } from '../../api.ts';
import { absolute, number } from '../format.ts';
import { linkTo } from '../route.ts';
import { Address, Badge, Bar, Notice, type Tone, When, Who, Working } from './basics.tsx';

const ENDS: Record<AlertEnd, string> = {
  approved: 'Approved, and carried out',
  rejected: 'Rejected: things stay as they are',
  accepted: 'Accepted: the live values are kept',
  snoozed: 'Snoozed: if it still differs afterwards, Setpoint asks again',
  expired: 'Expired: nobody decided, so nothing was done',
  resolved: 'Closed: there was nothing left to decide',
  superseded: 'Closed: a rollout has overtaken it',
};

/** It is green only while what was decided still stands, and nothing else is amiss. */
function headlineOf(alert: AlertDetail): [Tone, string | VNode] {
  const { decision, end, pause, rollout, resource, members = {}, differsAgain, overtakenAt, snoozedUntil } = alert;
  if (!end) {
    const isPaused = pause && decision?.verdict === 'approve';
    return [
      'info',
      isPaused ? 'Approved: it is carried out on resume' : <Working>Decided: Setpoint is carrying it out…</Working>,
    ];
  }
  if (differsAgain) return ['bad', 'Approved and healed, but it has been changed again'];
  if (overtakenAt) return ['plain', 'Accepted, but those values are no longer the ones kept'];
  if (snoozedUntil)
    return ['plain', `Snoozed until ${absolute(snoozedUntil)}: if it still differs then, Setpoint asks again`];
  if (end !== 'approved' && end !== 'accepted') return ['plain', ENDS[end]];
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
  const { decision, resource, members, stack, address, rollout, successor, overtakenAt, edit } = alert;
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
              Open the new alert
            </a>
          )
        }
      >
        {decision && (
          <>
            <Who actor={decision.by} /> said {decision.verdict} <When time={decision.at} />.{' '}
          </>
        )}
        {overtakenAt && (
          <>
            That changed <When time={overtakenAt} />.{' '}
          </>
        )}
        {resource && (
          <>
            <Address address={address}>{resource.logicalId}</Address> is now <Badge word={resource.status} />
          </>
        )}
        {members && Object.keys(members).length > 0 && <Members stack={stack} counts={members} />}
        {rollout && <a href={linkTo('rollouts', rollout)}>Follow the rollout</a>}
        {edit && <pre>{edit}</pre>}
      </Notice>
    </div>
  );
}
