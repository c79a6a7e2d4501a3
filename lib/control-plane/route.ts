import * as z from 'zod';
import type { Route } from '../model/control-plane.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { own, parseIfJson } from '../model/json.ts';
import { NotPermitted, requireRight } from '../model/teams.ts';
import { authenticate, proofOfIdentity } from './identity.ts';
import { parseInput } from './input.ts';
import { type Operation, operations } from './operations.ts';
import type { Wiring } from './wiring.ts';

/** The input is JSON in a string, so that both sides digest the very same text. */
const invocation = z.object({ operation: z.string(), input: z.string(), identity: proofOfIdentity });

export type Invocation = z.infer<typeof invocation>;

export type Answer = { result: unknown } | { error: string; errors?: unknown; isNotPermitted?: boolean };

export type RouteHandler = (event: unknown) => Promise<Answer>;

type Served = Pick<Wiring, 'engine' | 'aws'>;

/** Every operation comes this way: STS says who is calling, and the installer's teams say whether they may. */
async function run({ engine, aws }: Served, route: Route, event: unknown): Promise<unknown> {
  const { data: request } = invocation.safeParse(event);
  if (!request) throw new NotPermitted('The request carries no proof of who is calling. Use the setpoint command.');
  const caller = await authenticate(
    aws,
    [engine.ownStackId, route, request.operation, request.input],
    request.identity,
  );
  const operation = own<Operation<unknown, unknown>>(operations, request.operation);
  if (!operation?.routes.includes(route)) {
    throw new UserError(`The ${route} route has no operation ${request.operation}.`);
  }
  const input = parseInput(operation.input, parseIfJson(request.input));
  const { right, verb, stack } = await operation.needs(input, engine, caller);
  requireRight(engine.limits, caller, right, verb, stack);
  return operation.run(engine, input, caller);
}

export const serve =
  (wiring: Served, route: Route): RouteHandler =>
  async (event) => {
    try {
      return { result: await run(wiring, route, event) };
    } catch (error) {
      const isNotPermitted = error instanceof NotPermitted;
      if (isNotPermitted || !(error instanceof UserError)) wiring.engine.warn(messageOf(error));
      const { problems, errors = problems } = error as { problems?: unknown; errors?: unknown };
      return { error: messageOf(error), errors, isNotPermitted };
    }
  };
