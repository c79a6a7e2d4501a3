import type { VNode } from 'preact';
import type { Verdict } from '../../../model/alert.ts';
import type { AlertDetail } from '../../api.ts';
import { act } from '../client.ts';
import { Card } from './basics.tsx';
import { Confirm } from './confirm.tsx';
import { Differences } from './differences.tsx';

const LABELS: Record<Verdict, string> = { approve: 'Approve', reject: 'Reject', accept: 'Accept', snooze: 'Snooze' };

export const isTakenInPart = (verdict: Verdict): boolean => verdict === 'approve' || verdict === 'accept';

function meaningOf(verdict: Verdict, { effect, kind }: AlertDetail, only?: number[]): string | undefined {
  if (only)
    return `${verdict === 'approve' ? 'Heals' : 'Keeps'} only number ${only.join(', ')}, and asks again about the rest.`;
  return {
    approve: effect,
    reject:
      kind === 'plan'
        ? 'Ends the rollout, and changes nothing.'
        : 'Leaves things as they are, and does not ask about this again.',
    accept: 'Keeps the live values, until a deployment sets them. An undeclared setting gets a new baseline.',
    snooze: 'Holds just this for a while, then asks again. All else stays guarded.',
  }[verdict];
}

interface DecisionsProps {
  alert: AlertDetail;
  /** The numbers that are ticked. */
  picked: number[];
  obstacleTo(verdict: Verdict): string | undefined;
}

function Decision({ verdict, alert, picked, obstacleTo }: DecisionsProps & { verdict: Verdict }): VNode {
  const { id, address, place, pause, differences, steps, stepsLeftOut } = alert;
  const isSome = picked.length > 0 && picked.length < differences.length + steps.length + stepsLeftOut;
  const only = isSome && isTakenInPart(verdict) ? picked : undefined;
  const among = <Item,>(all: Item[]): Item[] => all.filter((_, at) => only?.includes(at + 1));
  const meaning = meaningOf(verdict, alert, only);
  const scope = only ? `only number ${only.join(', ')} of ` : isSome ? 'all of ' : '';
  return (
    <li>
      <Confirm
        label={`${LABELS[verdict]}${only ? ' ticked' : isSome ? ' all' : ''}`}
        title={`${LABELS[verdict]} ${scope}alert ${id}?`}
        isPrimary={verdict === 'approve'}
        lasting={verdict === 'snooze' ? '1h' : undefined}
        obstacle={obstacleTo(verdict)}
        run={({ forMs }) =>
          verdict === 'snooze' ? act('snooze', { id, forMs }) : act('decide', { id, verdict, only })
        }
      >
        <p>
          <strong>{address}</strong> {place && `in ${place}`}
        </p>
        <p>{meaning}</p>
        {only && differences.length > 0 && <Differences differences={among(differences)} />}
        {only && steps.length > 0 && (
          <p class="faint">
            {among(steps)
              .map((step) => step.address)
              .join(', ')}
          </p>
        )}
        {pause && verdict === 'approve' && <p>The stack is paused, so this is carried out on resume.</p>}
      </Confirm>
      <span class="faint">{meaning}</span>
    </li>
  );
}

export function Decisions(props: DecisionsProps): VNode {
  const { alert, obstacleTo } = props;
  const inPart = alert.verdicts.filter((verdict) => isTakenInPart(verdict) && !obstacleTo(verdict));
  return (
    <Card title="Decide">
      <ul class="decisions">
        {alert.verdicts.map((verdict) => (
          <Decision key={verdict} verdict={verdict} {...props} />
        ))}
      </ul>
      {alert.isDivisible && inPart.length > 0 && (
        <p class="footnote">To {inPart.join(' or ')} only some, tick their numbers.</p>
      )}
    </Card>
  );
}
