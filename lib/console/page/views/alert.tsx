import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Verdict } from '../../../model/alert.ts';
import type { AlertDetail } from '../../api.ts';
import { absolute, count, shortType, withLocalTimes } from '../format.ts';
import { Address, Badge, Card, Facts, Heading, Loaded, Notice, People, When, Who } from '../parts/basics.tsx';
import { CodifyCard } from '../parts/codify.tsx';
import { Decisions, isTakenInPart } from '../parts/decisions.tsx';
import { Differences, Pick, type Picking, Step } from '../parts/differences.tsx';
import { Outcome } from '../parts/outcome.tsx';
import { linkTo } from '../route.ts';
import { useView } from '../use-view.ts';

const STEPS_OPEN = 20;

function Question({ alert, picking }: { alert: AlertDetail; picking?: Picking }): VNode {
  const { kind, differences, steps, stepsLeftOut, rollout, stack, decision, end } = alert;
  const isPlan = kind === 'plan';
  return (
    <Card title={isPlan ? 'The plan' : decision || end ? 'What differed' : 'What differs'}>
      {differences.length > 0 && (
        <Differences differences={differences} live={decision || end ? 'Live, when asked' : 'Live'} picking={picking} />
      )}
      <ul class="rows">
        {steps.map((step, place) => (
          <Step
            key={`${step.action} ${step.address} ${step.notes}`}
            step={step}
            isPlan={isPlan}
            isOpen={place < STEPS_OPEN}
            pick={picking && <Pick number={place + 1} picking={picking} />}
          />
        ))}
      </ul>
      {stepsLeftOut > 0 && !picking?.picked.length && (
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
  alert: { authors, requestedBy, askedAt, expiresAt, decision, end, resource, address, place, kind, rivals },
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
          'Undid the heals': rivals?.length && <People actors={rivals} />,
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

interface BodyProps {
  alert: AlertDetail;
  obstacleTo(verdict: Verdict): string | undefined;
  isOutdated: boolean;
}

function Body({ alert, obstacleTo, isOutdated }: BodyProps): VNode {
  const { id, decision, end, members, verdicts, isDivisible, canCodify, reason } = alert;
  const [picked, setPicked] = useState<number[]>([]);
  const toggle = (number: number): void =>
    setPicked((before) =>
      before.includes(number) ? before.filter((it) => it !== number) : [...before, number].sort((a, b) => a - b),
    );
  const canPick = verdicts.some((verdict) => isTakenInPart(verdict) && !obstacleTo(verdict));
  const picking = canPick
    ? { picked, toggle }
    : { picked: decision?.only ?? [], decided: decision?.verdict === 'approve' ? 'approved' : 'accepted' };
  const question = <Question alert={alert} picking={isDivisible ? picking : undefined} />;
  return (
    <div class={isOutdated ? 'view outdated' : 'view'}>
      <p class="why">
        <strong>{decision || end ? 'Why it asked:' : 'Why it asks:'}</strong>{' '}
        {withLocalTimes(reason).replace(/\.?$/, '.')}
      </p>
      {!members && question}
      <div class="halves">
        <Background alert={alert} />
        {verdicts.length > 0 && <Decisions alert={alert} picked={canPick ? picked : []} obstacleTo={obstacleTo} />}
      </div>
      {/* There can be hundreds, which would push the buttons out of sight. */}
      {members && question}
      {canCodify && !isOutdated && <CodifyCard about={{ alert: id }} />}
    </div>
  );
}

function Outdated({ latest: { id, kind, isMoving } }: { latest: AlertDetail }): VNode {
  const cause = kind === 'failure' ? 'The heal did not work' : 'Things have changed since it was asked';
  return (
    <Notice
      tone={isMoving ? 'warn' : 'bad'}
      title={isMoving ? 'The value keeps moving' : 'This alert is out of date'}
      action={
        <a class="button" href={linkTo('alerts', id)}>
          See the new version
        </a>
      }
    >
      {isMoving
        ? `This shows the latest value, and you can snooze it here. Any other decision takes the new version, ${id}.`
        : `${cause}, so Setpoint has asked again as ${id}.`}
    </Notice>
  );
}

/**
 * The address names one revision of an alert, and this view only ever decides that one. When the question changes, it says
 * so and links to the new one, so that no click can land on something unseen. A rival can move a value faster than anyone
 * can follow links, so a fight goes on showing its latest values, and can still be snoozed.
 */
export function AlertView({ id }: { id: string }): VNode {
  const polled = useView('alert', { id });
  const pinned = useRef<AlertDetail>(undefined);
  if (polled.view?.id === id || polled.view?.isMoving) pinned.current = polled.view;
  const shown = pinned.current;
  return (
    <Loaded polled={polled}>
      {(latest) => {
        const isCurrent = shown === latest;
        const isDecided = isCurrent && Boolean(latest.decision || latest.end);
        const obstacleTo = (verdict: Verdict): string | undefined =>
          latest.id === id || (isCurrent && verdict === 'snooze')
            ? undefined
            : 'This alert has changed. Cancel, and look at the new version.';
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
            {latest.id !== id && !isDecided && <Outdated latest={latest} />}
            {isDecided && <Outcome alert={latest} />}
            {shown && <Body alert={shown} obstacleTo={obstacleTo} isOutdated={!isCurrent} />}
          </>
        );
      }}
    </Loaded>
  );
}
