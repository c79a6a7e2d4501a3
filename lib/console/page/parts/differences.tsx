import type { ComponentChildren, VNode } from 'preact';
import type { Difference, StepDetail } from '../../api.ts';
import { shortType } from '../format.ts';
import { Address, Badge, Origin, type Tone } from './basics.tsx';
import { Value } from './value.tsx';

const SECRET = '(secret)';

interface SideProps {
  label: string;
  tone: Tone;
  text?: string;
  other?: string;
  otherwise: string;
}

const Side = ({ label, tone, text, other, otherwise }: SideProps): VNode => (
  <td data-label={label} class={text === undefined ? 'nothing' : tone}>
    {text === undefined ? otherwise : <Value text={text} other={other} />}
  </td>
);

/** Drift reads from declared to live. A plan reads the other way, from before to after. */
export function Differences({
  differences,
  isPlan,
  live: liveName = 'Live',
}: {
  differences: Difference[];
  isPlan?: boolean;
  live?: string;
}): VNode {
  const kinds = new Set(differences.map(({ isUndeclared }) => (isUndeclared ? 'Baseline' : 'Declared')));
  const wanted = kinds.size > 1 ? 'Declared, or baseline' : [...kinds].join('');
  const [declaredLabel, liveLabel] = isPlan ? ['After', 'Before'] : [wanted, liveName];
  const inOrder = <Item,>(...sides: Item[]): Item[] => (isPlan ? sides.reverse() : sides);
  return (
    <table class="sides">
      <thead>
        <tr>
          <th>Property</th>
          {inOrder(declaredLabel, liveLabel).map((label) => (
            <th key={label}>{label}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {differences.map(({ path, attribute, declared, live, isPartial, isUndeclared, warnings }) => (
          <tr key={path}>
            <th scope="row">
              <code>{path}</code>
              <Origin name={attribute} />
              {isUndeclared && <small>undeclared: it has left its baseline</small>}
              {isPartial && <small>only the members that differ</small>}
              {declared === live && declared?.includes(SECRET) && <small>the secret values differ</small>}
              {warnings.map((warning) => (
                <small key={warning} class="warning">
                  {warning}
                </small>
              ))}
            </th>
            {inOrder(
              <Side
                key="declared"
                label={declaredLabel}
                tone="good"
                text={declared}
                other={live}
                otherwise={isPlan ? 'not there' : isUndeclared ? 'not set' : 'not declared'}
              />,
              <Side key="live" label={liveLabel} tone="bad" text={live} other={declared} otherwise="not there" />,
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface StepProps {
  step: StepDetail;
  isPlan: boolean;
  isOpen?: boolean;
  state?: ComponentChildren;
  reason?: string;
}

export function Step({ step, isPlan, isOpen, state, reason }: StepProps): VNode {
  const { address, origin, type, action, hasRecord, notes, needsApproval, differences } = step;
  const name = address.split('/').slice(2).join('/') || address;
  return (
    <li class="step">
      <p>
        {isPlan && <Badge word={action} />}
        <strong>{hasRecord ? <Address address={address}>{name}</Address> : name}</strong>
        <Origin name={origin} />
        <span class="faint">{shortType(type)}</span>
        {state}
      </p>
      {notes.length > 0 && <p>{notes.join(' · ')}</p>}
      {needsApproval && <p class={state ? 'faint' : 'warning'}>Takes an approval: {needsApproval}</p>}
      {reason && <p class="faint">{reason}</p>}
      {differences.length > 0 && (
        <details open={isOpen}>
          <summary>{differences.map(({ path }) => path).join(', ')}</summary>
          <Differences differences={differences} isPlan={isPlan} />
        </details>
      )}
    </li>
  );
}
