import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Verdict } from '../../../model/alert.ts';
import type { AlertDetail } from '../../api.ts';
import { act } from '../client.ts';
import { absolute, count, shortType, withLocalTimes } from '../format.ts';
import { Address, Badge, Card, Facts, Heading, Loaded, Notice, When, Who } from '../parts/basics.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Differences, Step } from '../parts/differences.tsx';
import { Outcome } from '../parts/outcome.tsx';
import { linkTo } from '../route.ts';
import { useView } from '../use-view.ts';

const STEPS_OPEN = 20;

const LABELS: Record<Verdict, string> = { approve: 'Approve', reject: 'Reject', accept: 'Accept', snooze: 'Snooze' };

function meaningOf(verdict: Verdict, { effect, kind }: AlertDetail): string | undefined {
  return {
    approve: effect,
    reject:
      kind === 'plan'
        ? 'Ends the rollout, and changes nothing.'
        : 'Leaves things as they are, and does not ask about this again.',
    accept: 'Keeps the live values, until a bundle changes them. An undeclared setting gets a new baseline.',
    snooze: 'Leaves the resource alone for a while, then asks again.',
  }[verdict];
}

function Decisions({ alert, obstacle }: { alert: AlertDetail; obstacle?: string }): VNode {
  const { id, address, place, verdicts, pause } = alert;
  return (
    <Card title="Decide">
      <ul class="decisions">
        {verdicts.map((verdict) => (
          <li key={verdict}>
            <Confirm
              label={LABELS[verdict]}
              title={`${LABELS[verdict]} alert ${id}?`}
              isPrimary={verdict === 'approve'}
              lasting={verdict === 'snooze' ? '1h' : undefined}
              obstacle={obstacle}
              run={({ forMs }) =>
                verdict === 'snooze' ? act('snooze', { id, forMs }) : act('decide', { id, verdict })
              }
            >
              <p>
                <strong>{address}</strong> {place && `in ${place}`}
              </p>
              <p>{meaningOf(verdict, alert)}</p>
              {pause && verdict === 'approve' && <p>The stack is paused, so this is carried out on resume.</p>}
            </Confirm>
            <span class="faint">{meaningOf(verdict, alert)}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Question({ alert }: { alert: AlertDetail }): VNode {
  const { kind, differences, steps, stepsLeftOut, rollout, stack, decision, end } = alert;
  const isPlan = kind === 'plan';
  return (
    <Card title={isPlan ? 'The plan' : decision || end ? 'What differed' : 'What differs'}>
      {differences.length > 0 && (
        <Differences differences={differences} live={decision || end ? 'Live, when asked' : 'Live'} />
      )}
      <ul class="rows">
        {steps.map((step, place) => (
          <Step
            key={`${step.action} ${step.address} ${step.notes}`}
            step={step}
            isPlan={isPlan}
            isOpen={place < STEPS_OPEN}
          />
        ))}
      </ul>
      {stepsLeftOut > 0 && (
        <p class="footnote warning">
          A decision also covers{' '}
          <a href={rollout ? linkTo('rollouts', rollout) : linkTo('stacks', stack, { status: 'waiting' })}>
            {count(stepsLeftOut, isPlan ? 'more step' : 'more resource')}
          </a>
          .
        </p>
      )}
    </Card>
  );
}

function Background({
  alert: { authors, requestedBy, askedAt, expiresAt, decision, end, resource, address, place, kind },
}: {
  alert: AlertDetail;
}): VNode {
  const who = authors.map(({ actor, call, via, sourceIp, time }) => (
    <p key={actor}>
      <strong>
        <Who actor={actor} />
      </strong>{' '}
      called <code>{call}</code>
      {via ? ` through ${via}` : sourceIp && ` from ${sourceIp}`}, <When time={time} />
      <small>{actor}</small>
    </p>
  ));
  return (
    <Card title="Who and when">
      <Facts
        facts={{
          [kind === 'plan' ? 'Requested by' : 'Changed by']: who.length > 0 ? who : (requestedBy ?? 'Not known'),
          [resource ? 'Resource' : 'Stack']: (
            <>
              <Address address={address} />
              {resource && (
                <small>
                  {shortType(resource.type)} · {resource.id}
                </small>
              )}
            </>
          ),
          Account: place,
          Asked: absolute(askedAt),
          Expires: !decision && !end && (
            <>
              <When time={expiresAt} />, without acting
            </>
          ),
        }}
      />
    </Card>
  );
}

/**
 * The address names one revision of an alert, and this view only ever shows and decides that one. When the question
 * changes, it says so and links to the new one, so that no click can land on something unseen.
 */
export function AlertView({ id }: { id: string }): VNode {
  const polled = useView('alert', { id });
  const pinned = useRef<AlertDetail>(undefined);
  if (polled.view?.id === id) pinned.current = polled.view;
  const shown = pinned.current;
  return (
    <Loaded polled={polled}>
      {(latest) => {
        const isStale = latest.id !== id;
        const cause = latest.kind === 'failure' ? 'The heal did not work' : 'Things have changed since it was asked';
        return (
          <>
            <Heading
              above={
                <>
                  <a href={linkTo('alerts')}>Alerts</a> / {id}
                </>
              }
              title={latest.address}
              origin={latest.origin}
              badges={<Badge word={(shown ?? latest).kind} />}
            />
            {isStale && (
              <Notice
                tone="bad"
                title="This alert is out of date"
                action={
                  <a class="button" href={linkTo('alerts', latest.id)}>
                    See the new version
                  </a>
                }
              >
                {cause}, so Setpoint has asked again as {latest.id}.
              </Notice>
            )}
            {!isStale && (latest.decision || latest.end) && <Outcome alert={latest} />}
            {shown && (
              <div class={isStale ? 'view outdated' : 'view'}>
                <p class="why">
                  <strong>{shown.decision || shown.end ? 'Why it asked:' : 'Why it asks:'}</strong>{' '}
                  {withLocalTimes(shown.reason)}.
                </p>
                {!shown.members && <Question alert={shown} />}
                <div class="halves">
                  <Background alert={shown} />
                  {shown.verdicts.length > 0 && (
                    <Decisions
                      alert={shown}
                      obstacle={isStale ? 'This alert has changed. Cancel, and look at the new version.' : undefined}
                    />
                  )}
                </div>
                {/* One decision covers them all, and there can be hundreds. */}
                {shown.members && <Question alert={shown} />}
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
