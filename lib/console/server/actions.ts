import { parseInput } from '../../control-plane/input.ts';
import { type InputOf, type OutputOf, operations } from '../../control-plane/operations.ts';
import { describeAwaited, ENDED_BY } from '../../model/alert.ts';
import { describePaused, describeResumed } from '../../model/pause.ts';
import type { Actions } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { describeOrder } from '../views/holds.ts';

/** Returns what to tell the person. */
export type Action = (mirror: Mirror, input: unknown) => Promise<string>;

const action =
  <Name extends keyof Actions>(name: Name, said: (input: InputOf<Name>, output: OutputOf<Name>) => string): Action =>
  async (mirror, body) => {
    const input = parseInput<unknown>(operations[name].input, body) as InputOf<Name>;
    // After a refusal too: it mostly means that the page was behind.
    const output = await mirror.plane.call('decisions', name, input).finally(() => mirror.forget(input as object));
    return said(input, output);
  };

/** All that the page can have done. Each is the command line's own operation, signed with the user's credentials. */
export const ACTIONS: Record<keyof Actions, Action> = {
  decide: action('decide', ({ id, verdict }, alert) => {
    const only = alert.decision?.only;
    const said = `You have ${ENDED_BY[verdict]} ${only ? `number ${only.join(' and ')} of ` : ''}${id}.`;
    return alert.decision ? said : `${said} ${describeAwaited(alert)}`;
  }),
  snooze: action('snooze', ({ id }, { until }) => `You have snoozed ${id} until ${until}.`),
  undo: action('undo', ({ logicalId }) => `Setpoint has been asked to undo the last heal of ${logicalId}.`),
  hold: action('hold', (_, { address, what, until, parts, othersParts }) =>
    [
      `You are holding ${what} of ${address} until ${until}.`,
      parts.length > 0 && `That takes in what is declared apart from it: ${parts.join(', ')}.`,
      othersParts.length > 0 &&
        `Not held, since only another team's approver can hold them: ${othersParts.join(', ')}.`,
    ]
      .filter(Boolean)
      .join('\n'),
  ),
  release: action(
    'release',
    ({ logicalId }, ended) =>
      `You have released ${ended.map(describeOrder).join(', and ')}. Nothing of ${logicalId} was reverted.`,
  ),
  pause: action('pause', ({ stack }, paused) => describePaused(stack, paused).join('\n')),
  resume: action('resume', ({ stack }, resumed) => describeResumed(stack, resumed).join('\n')),
};
