import { wire } from '../lib/control-plane/wiring.ts';
import { abandon, advance, type RolloutState } from '../lib/engine/rollout/rollout.ts';
import { isObject, parseIfJson } from '../lib/model/json.ts';

/** What Step Functions adds to the state when it has given up on a task. */
type Caught = { failure?: { Error?: string; Cause?: string } };

const { engine } = wire(process.env);

export async function handler({ failure, ...state }: RolloutState & Caught): Promise<RolloutState> {
  if (!failure) return advance(engine, state);
  const cause = parseIfJson(failure.Cause);
  await abandon(engine, state.request, String((isObject(cause) ? cause.errorMessage : cause) ?? failure.Error));
  return { ...state, next: 'end' };
}
