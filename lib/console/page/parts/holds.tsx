import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HoldRow, ResourceDetail, ResourceRow } from '../../api.ts';
import { act } from '../client.ts';
import { absolute } from '../format.ts';
import { ResumeButton } from './actions.tsx';
import { Address, Badge, Origin, When, Who } from './basics.tsx';
import { Confirm } from './confirm.tsx';

const PARTICIPLES: Record<HoldRow['kind'], string> = {
  hold: 'held',
  snooze: 'snoozed',
  accepted: 'accepted',
  pause: 'paused',
};

/** `differs` says that a live read has overtaken the status on record. */
export const Status = ({
  resource: { status, heldAs },
  differs,
}: {
  resource: ResourceRow;
  differs?: boolean;
}): VNode => (
  <span class="badges">
    <Badge word={differs ? 'differs' : status} />
    {heldAs.map((kind) => (
      <Badge key={kind} word={PARTICIPLES[kind]} />
    ))}
  </span>
);

function ReleaseButton({ hold: { kind, address, resource, what, paths, takesAlong } }: { hold: HoldRow }): VNode {
  if (!resource) return <ResumeButton stack={address === '*' ? undefined : address} />;
  return (
    <Confirm
      label="Release"
      title={`Release ${what} of ${address}?`}
      run={() => act('release', { ...resource, paths: paths.length > 0 ? paths : undefined })}
    >
      <p>
        {kind === 'accepted' && 'The value from before the acceptance counts again. '}
        Nothing is reverted now. What still differs is asked about, and a later change is treated as the rules say.
      </p>
      {takesAlong.length > 0 && <p class="warning">This also ends {takesAlong.join(', and ')}.</p>}
    </Confirm>
  );
}

function Hold({ hold, subject }: { hold: HoldRow; subject?: string }): VNode {
  const { kind, address, origin, what, until, by, reason } = hold;
  return (
    <li class="row">
      <Badge word={PARTICIPLES[kind]} />
      <div class="what">
        {address !== subject && (
          <>
            <strong>{address === '*' ? 'Every stack' : <Address address={address} />}</strong>
            <Origin name={origin} />
          </>
        )}
        <span>
          {what}, <span class="faint">until {until ? absolute(until) : 'a deployment sets it'}</span>
        </span>
        <small>
          by <Who actor={by} />
          {reason && `: ${reason}`}
        </small>
      </div>
      <span class="by">
        {until && (
          <span>
            ends <When time={until} />
          </span>
        )}
      </span>
      <ReleaseButton hold={hold} />
    </li>
  );
}

/** `subject` is whose holds they are, and so needs no naming. */
export const HoldList = ({ holds, subject }: { holds: HoldRow[]; subject?: string }): VNode => (
  <ul class="rows">
    {holds.map((hold) => (
      <Hold key={[hold.address, hold.kind, hold.what, hold.by, hold.until].join()} hold={hold} subject={subject} />
    ))}
  </ul>
);

function pathsIn(fields: FormData): string[] | undefined {
  if (fields.get('reach') === 'all') return undefined;
  const paths = [...fields.getAll('path'), fields.get('typed') ?? '']
    .map((path) => String(path).trim())
    .filter(Boolean);
  // A hold without paths is one of nearly everything, which must not come of an oversight.
  if (paths.length === 0) throw new Error('Tick the properties to hold.');
  return paths;
}

function WhatToHold({ resource: { attributes, recorded, holdable } }: { resource: ResourceDetail }): VNode {
  const { properties, granting } = holdable;
  const [isAll, setAll] = useState(false);
  const choice = (label: string, all: boolean): VNode => (
    <label class="option">
      <input
        type="radio"
        name="reach"
        value={all ? 'all' : 'some'}
        checked={isAll === all}
        onChange={() => setAll(all)}
      />
      {label}
    </label>
  );
  return (
    <>
      {granting && choice('Only the properties that I tick', false)}
      {granting && choice('All but what grants access', true)}
      {isAll ? (
        <p class="faint">
          {granting?.length ? `Still guarded: ${granting.join(', ')}. ` : ''}A change that may grant access is asked
          about.
        </p>
      ) : (
        <>
          <fieldset aria-label="Properties">
            {properties.map((name) => (
              <label key={name} class="option">
                <input type="checkbox" name="path" value={name} />
                <code>{name}</code>
                {Object.hasOwn(attributes, name) && <small>{attributes[name]}</small>}
                {recorded?.drifted.includes(name) && <Badge word="differs" />}
              </label>
            ))}
          </fieldset>
          <label>
            Or a part of one, such as Tags.Owner
            <input name="typed" autocomplete="off" />
          </label>
        </>
      )}
    </>
  );
}

export const HoldButton = ({ resource }: { resource: ResourceDetail }): VNode => (
  <Confirm
    label="Hold"
    title={`Hold ${resource.stack}/${resource.logicalId}?`}
    lasting="4h"
    asksWhy="required"
    run={({ forMs, reason = '' }, fields) =>
      act('hold', { stack: resource.stack, logicalId: resource.logicalId, forMs, reason, paths: pathsIn(fields) })
    }
  >
    <p>Setpoint leaves what you hold alone. What still differs at the end is asked about, and not reverted.</p>
    <WhatToHold resource={resource} />
  </Confirm>
);
