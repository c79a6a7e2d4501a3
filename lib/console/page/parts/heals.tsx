import type { VNode } from 'preact';
import type { Heal, Undo } from '../../api.ts';
import { withLocalTimes } from '../format.ts';
import { UndoButton } from './actions.tsx';
import { Address, Badge, Notice, Origin, People, When, Who, Working } from './basics.tsx';
import { Differences } from './differences.tsx';
import { Changes } from './lists.tsx';

/** A longer one may be cut short. */
const LONG_LINE = 60;

const UndoResult = ({ undo }: { undo: Exclude<Undo, { state: 'undoing' }> }): VNode => (
  <>
    <Who actor={undo.by} /> asked to undo it, and <When time={undo.at} /> {withLocalTimes(undo.message)}
  </>
);

function HealRow({ heal }: { heal: Heal }): VNode {
  const { stack, logicalId, origin, gist, differences, at, undo } = heal;
  return (
    <li class="row">
      <Badge word={undo?.state === 'undone' ? 'undone' : 'healed'} />
      <div class="what">
        <strong>
          <Address address={`${stack}/${logicalId}`} />
        </strong>
        <Origin name={origin} />
        <Changes gist={gist} />
        {(gist.leftOut > 0 || gist.lines.some(({ text }) => text.length > LONG_LINE)) && (
          <details>
            <summary>Side by side</summary>
            <Differences differences={differences} live="Before the heal" />
          </details>
        )}
        {undo && (
          <small class={undo.state === 'failed' ? 'warning' : undefined} role="status">
            {undo.state === 'undoing' ? <Working>Setpoint is undoing it…</Working> : <UndoResult undo={undo} />}
          </small>
        )}
      </div>
      <span class="by">
        <People actors={gist.actors} />
        <When time={at} />
      </span>
      <UndoButton heal={heal} />
    </li>
  );
}

export const HealList = ({ heals }: { heals: Heal[] }): VNode => (
  <ul class="rows">
    {heals.map((heal) => (
      <HealRow key={heal.id} heal={heal} />
    ))}
  </ul>
);

/** A resource's last heal. It is good news only while the resource `isCalm`. */
export function HealNotice({ heal, isCalm }: { heal: Heal; isCalm: boolean }): VNode {
  const { undo, gist, at } = heal;
  if (undo?.state === 'undoing')
    return <Notice tone="info" title={<Working>Setpoint is undoing its last heal…</Working>} />;
  const [tone, title] = undo
    ? (
        {
          failed: ['bad', 'Its last heal could not be undone'],
          undone: ['plain', 'Its last heal has been undone'],
        } as const
      )[undo.state]
    : isCalm
      ? (['good', 'It has been healed'] as const)
      : (['plain', 'It was healed earlier'] as const);
  return (
    <Notice tone={tone} title={title} action={<UndoButton heal={heal} />}>
      {undo ? (
        <UndoResult undo={undo} />
      ) : (
        <>
          Setpoint took this back <When time={at} />. It was changed by <People actors={gist.actors} />.
          <Changes gist={gist} />
        </>
      )}
    </Notice>
  );
}
