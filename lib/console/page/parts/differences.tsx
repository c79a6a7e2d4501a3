import type { ComponentChildren, VNode } from 'preact';
import type { Difference, StepDetail } from '../../api.ts';
import { shortType } from '../format.ts';
import { Address, Badge, Origin, People, type Tone } from './basics.tsx';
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

/** For rows that are numbered from 1, and decided by those numbers. */
export interface Picking {
  picked: number[];
  /** Left out once there is nothing to decide. `decided` then says what became of those that were picked. */
  toggle?(number: number): void;
  decided?: string;
}

export function Pick({ number, picking: { picked, toggle, decided } }: { number: number; picking: Picking }): VNode {
  const isPicked = picked.includes(number);
  return toggle ? (
    <label class="pick">
      <input type="checkbox" aria-label={`Number ${number}`} checked={isPicked} onChange={() => toggle(number)} />
      {number}.
    </label>
  ) : (
    <span class="pick">
      {number}. {decided && isPicked && <Badge word={decided} />}
    </span>
  );
}

/** Drift reads from declared to live. A plan reads the other way, from before to after. */
export function Differences({
  differences,
  isPlan,
  live: liveName = 'Live',
  picking,
}: {
  differences: Difference[];
  isPlan?: boolean;
  live?: string;
  picking?: Picking;
}): VNode {
  const kinds = new Set(differences.map(({ isUndeclared }) => (isUndeclared ? 'Baseline' : 'Declared')));
  const wanted = kinds.size > 1 ? 'Declared, or baseline' : [...kinds].join('');
  const [declaredLabel, liveLabel] = isPlan ? ['After', 'Before'] : [wanted, liveName];
  const hasAuthors = differences.some(({ actors }) => actors);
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
        {differences.map(
          ({ path, attribute, declared, live, isPartial, isUndeclared, warnings, actors, isHeld }, place) => (
            <tr key={place}>
              <th scope="row">
                {picking && <Pick number={place + 1} picking={picking} />}
                <code>{path}</code> {isHeld && <Badge word="held" />}
                <Origin name={attribute} />
                {hasAuthors && (
                  <small>
                    changed by <People actors={actors ?? []} />
                  </small>
                )}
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
                <Side
                  key="live"
                  label={liveLabel}
                  tone={isHeld ? 'info' : 'bad'}
                  text={live}
                  other={declared}
                  otherwise="not there"
                />,
              )}
            </tr>
          ),
        )}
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
  pick?: ComponentChildren;
}

export function Step({ step, isPlan, isOpen, state, reason, pick }: StepProps): VNode {
  const { address, origin, type, action, hasRecord, notes, needsApproval, differences } = step;
  const name = address.split('/').slice(2).join('/') || address;
  return (
    <li class="step">
      <p>
        {pick}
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
