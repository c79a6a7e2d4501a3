import type { VNode } from 'preact';
import type { Pause } from '../../../model/records.ts';
import type { Heal } from '../../api.ts';
import { act } from '../client.ts';
import { absolute } from '../format.ts';
import { Notice, Who } from './basics.tsx';
import { Confirm } from './confirm.tsx';
import { Differences } from './differences.tsx';

// Without a stack, a pause is about every stack.

export const PauseButton = ({ stack }: { stack?: string }): VNode => (
  <Confirm
    label={stack ? 'Pause' : 'Pause all'}
    title={`Pause ${stack ?? 'every stack'}?`}
    lasting="1h"
    asksWhy="optional"
    run={(answers) => act('pause', { stack, ...answers })}
  >
    <p>Setpoint keeps watching and asking, and begins no write. Heals, approved fixes and rollouts wait.</p>
  </Confirm>
);

export const ResumeButton = ({ stack }: { stack?: string }): VNode => (
  <Confirm
    label={stack ? 'Resume' : 'Resume all'}
    title={`Resume ${stack ?? 'every stack'}?`}
    run={() => act('resume', { stack })}
  >
    <p>A sweep then handles what has drifted meanwhile, and heals what the rules say to heal.</p>
  </Confirm>
);

export const PauseNotice = ({ stack, pause: { by, until, reason } }: { stack?: string; pause: Pause }): VNode => (
  <Notice tone="warn" title={`${stack ?? 'Every stack'} is paused`} action={<ResumeButton stack={stack} />}>
    By <Who actor={by} />, until {absolute(until)}
    {reason && `: ${reason}`}
  </Notice>
);

/** Keyed by the heal's time, so that a newer heal closes a dialog about the one before it. */
export const UndoButton = ({ heal: { stack, logicalId, undoable, differences } }: { heal: Heal }): VNode | null =>
  undoable === undefined ? null : (
    <Confirm
      key={undoable}
      label="Undo"
      title={`Undo the last heal of ${stack}/${logicalId}?`}
      lasting="1d"
      asksWhy="optional"
      run={(answers) => act('undo', { stack, logicalId, healedAt: undoable, ...answers })}
    >
      <p>This puts back what was live before the heal, and holds just that. All else of the resource stays guarded.</p>
      <Differences differences={differences} live="Put back" />
    </Confirm>
  );
