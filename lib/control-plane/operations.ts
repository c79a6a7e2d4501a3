import * as z from 'zod';
import { GUARD_SETTINGS } from '../bundle/shared/deployed.ts';
import { acceptFinding, type FindingKey, releaseFinding, whoDecides } from '../engine/audit/acceptance.ts';
import { requireStack } from '../engine/commit.ts';
import type { Engine } from '../engine/engine.ts';
import { forgetEvenDamaged, forgetItem } from '../engine/entry/damaged.ts';
import { decideAlert, requestUndo, snoozeAlert } from '../engine/entry/decision.ts';
import { holdWithParts, releaseWithParts } from '../engine/entry/held-parts.ts';
import { requestGuard, requestRollout } from '../engine/entry/lifecycle.ts';
import { pause, resume } from '../engine/entry/pause.ts';
import { candidatesIn } from '../engine/follow/candidates.ts';
import { answerPlan, planRequest } from '../engine/rollout/plan-request.ts';
import { startSweep } from '../engine/sweep/start.ts';
import { isSameScope, NAME_PATTERN, scopeOfSubject } from '../model/address.ts';
import { awaitedFor, episodeOf, type Verdict } from '../model/alert.ts';
import type { Route } from '../model/control-plane.ts';
import { DAY_MS, isDay } from '../model/duration.ts';
import { UserError } from '../model/errors.ts';
import { requireReadable } from '../model/state-patterns.ts';
import { type Caller, EVERY_STACK, may, type Right } from '../model/teams.ts';

export interface Operation<Input, Output> {
  routes: readonly Route[];
  input: z.ZodType<Input>;
  /** What the caller must be allowed. It is checked before `run`. */
  needs(input: NoInfer<Input>, engine: Engine, caller: Caller): Need | Promise<Need>;
  /** `caller` is whom AWS has authenticated. No input can name a caller. */
  run(engine: Engine, input: Input, caller: Caller): Promise<Output>;
}

interface Need {
  right: Right;
  /** For the refusal. */
  verb: string;
  /** Left out, the right to any one stack will do. */
  stack?: string;
}

/** An operation that names no stack concerns them all. */
const toStack =
  (right: Right, verb: string) =>
  ({ stack = EVERY_STACK }: { stack?: string }): Need => ({ right, verb, stack });

const toAlert =
  (verb: string) =>
  async ({ id, verdict }: { id: string; verdict?: Verdict }, engine: Engine, caller: Caller): Promise<Need> => {
    const alert = await engine.ledger.alert(episodeOf(id));
    // A plan can need the approvers of several teams, and any of them, or of its own, may reject it.
    const stacks = alert ? [...awaitedFor(alert), ...(verdict === 'approve' ? [] : [alert.stack])] : [];
    const stack = stacks.find((one) => may(engine.limits, caller, 'decide', one)) ?? stacks[0];
    return { right: 'decide', verb: `${verdict ?? verb} an alert about`, stack };
  };

const toFinding =
  (verb: string) =>
  async (key: FindingKey, engine: Engine, caller: Caller): Promise<Need> => {
    const { stack, isInstallers } = await whoDecides(engine, key, caller);
    const what = isInstallers ? "under the installer's rules, which bind" : 'in the account of';
    return { right: 'decide', verb: `${verb} a finding ${what}`, stack };
  };

const operation = <Input, Output>(definition: Operation<Input, Output>): Operation<Input, Output> => definition;

const name = z.string().min(1).max(512);
const forMs = z
  .number()
  .positive()
  .max(366 * DAY_MS, 'it can last at most a year');

const reason = z.string().max(1000);

const paths = z.array(name).max(50).optional();

const finding = { subject: name, name, findingId: name };

const only = z.array(z.int().positive()).min(1).max(1000).optional();

const place = {
  account: z.string().regex(/^\d{12}$/, 'an account id has 12 digits'),
  region: z.string().regex(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'a region looks like eu-west-1'),
};

const isStackName = (stack: string): boolean =>
  stack.split('/').length === 2 && stack.split('/').every((half) => NAME_PATTERN.test(half));

const texts = z.array(z.string());

const guarding = {
  stack: z.string().refine(isStackName, 'it must be NAME/ENVIRONMENT, in letters, digits, ".", "-" and "_"'),
  drift: z.enum(['heal', 'ask', 'report', 'ignore']).optional(),
  settings: z.partialRecord(z.enum(GUARD_SETTINGS), z.json()).optional(),
};

/** All that people can ask of the control plane, besides an upload. */
export const operations = {
  decide: operation({
    routes: ['decisions'],
    input: z.strictObject({
      id: name,
      verdict: z.enum(['approve', 'reject', 'accept']),
      only,
    }),
    needs: toAlert('decide'),
    run: (engine, { id, verdict, only }, caller) => decideAlert(engine, id, verdict, caller, only),
  }),
  snooze: operation({
    routes: ['decisions'],
    input: z.strictObject({ id: name, forMs }),
    needs: toAlert('snooze'),
    run: (engine, { id, forMs }, { actor }) => snoozeAlert(engine, id, forMs, actor),
  }),
  undo: operation({
    routes: ['decisions'],
    input: z.strictObject({
      stack: name,
      logicalId: name,
      forMs,
      reason: reason.optional(),
      only,
      healedAt: name.optional(),
    }),
    needs: toStack('decide', 'undo a heal in'),
    run: (engine, input, { actor }) => requestUndo(engine, input, actor),
  }),
  hold: operation({
    routes: ['decisions'],
    input: z.strictObject({ stack: name, logicalId: name, paths, forMs, reason: reason.trim().min(1) }),
    needs: toStack('decide', 'hold a resource of'),
    run: (engine, input, caller) => holdWithParts(engine, input, caller),
  }),
  release: operation({
    routes: ['decisions'],
    input: z.strictObject({ stack: name, logicalId: name, paths }),
    needs: toStack('decide', 'release a hold in'),
    run: (engine, input, caller) => releaseWithParts(engine, input, caller),
  }),
  acceptFinding: operation({
    routes: ['decisions'],
    input: z.strictObject({
      ...finding,
      until: z.string().refine(isDay, 'it must be a day such as 2027-03-01'),
      reason: reason.trim().min(1),
    }),
    needs: toFinding('accept'),
    run: (engine, input, { actor }) => acceptFinding(engine, input, actor),
  }),
  releaseFinding: operation({
    routes: ['decisions'],
    input: z.strictObject(finding),
    needs: toFinding('release'),
    run: (engine, key, { actor }) => releaseFinding(engine, key, actor),
  }),
  pause: operation({
    routes: ['decisions'],
    input: z.strictObject({
      stack: name.optional(),
      forMs,
      reason: reason.optional(),
      shorten: z.boolean().optional(),
    }),
    needs: toStack('decide', 'pause'),
    run: (engine, { stack, ...rest }, { actor }) => pause(engine, stack, { ...rest, by: actor }),
  }),
  resume: operation({
    routes: ['decisions'],
    input: z.strictObject({ stack: name.optional() }),
    needs: toStack('decide', 'resume'),
    run: (engine, { stack }, { actor }) => resume(engine, stack, actor),
  }),
  sweep: operation({
    routes: ['decisions', 'deployments'],
    input: z.strictObject({ subject: name, readOnly: z.boolean().optional() }),
    needs: ({ subject }) => ({ right: 'sweep', verb: 'sweep', stack: scopeOfSubject(subject) ? undefined : subject }),
    async run(engine, { subject, readOnly }) {
      const scope = scopeOfSubject(subject);
      if (!scope) await requireStack(engine, subject);
      else if (![engine, ...(await engine.ledger.stacks())].some((known) => isSameScope(known.scope, scope))) {
        throw new UserError(`No stack is in account ${scope.account} in ${scope.region}.`);
      }
      return startSweep(engine, subject, readOnly);
    },
  }),
  /** It writes nothing. People plan through it, since planning reads secrets, the vault and stored bundles. */
  plan: operation({
    routes: ['deployments'],
    input: planRequest,
    needs: toStack('plan', 'plan or deploy'),
    run: (engine, request) => answerPlan(engine, request),
  }),
  /** For `guard cloudformation --all`, in accounts that only the control plane can read. */
  deployed: operation({
    routes: ['deployments'],
    input: z.strictObject(place),
    needs: () => ({ right: 'deploy', verb: "list CloudFormation's stacks" }),
    run: (engine, { account, region }) => candidatesIn(engine, { ...engine.scope, account, region }),
  }),
  guard: operation({
    routes: ['deployments'],
    input: z.strictObject({
      ...guarding,
      name,
      ...place,
    }),
    needs: toStack('deploy', 'guard'),
    run: (engine, { stack, account, region, ...rest }, { actor }) =>
      requestGuard(
        engine,
        stack,
        { kind: 'cloudformation', ...rest, scope: { ...engine.scope, account, region } },
        actor,
      ),
  }),
  guardState: operation({
    routes: ['deployments'],
    input: z.strictObject({
      ...guarding,
      url: z.string().max(1100),
      place: z.strictObject(place).partial(),
      isFurther: z.boolean().optional(),
      deployers: z.array(name).max(100).optional(),
      lockTable: name.optional(),
      copiesParameters: z.boolean().optional(),
      code: z.record(z.string(), z.strictObject({ sets: texts, ignores: z.array(texts) })).optional(),
    }),
    needs: toStack('deploy', 'guard'),
    async run(engine, { stack, code, ...rest }, { actor }) {
      requireReadable(engine.limits.terraformStates, rest.url);
      // It can be too long for a stack's record, and for the input of an execution.
      const sealed = code && (await engine.vault.seal({ code }));
      return requestGuard(engine, stack, { kind: 'terraform', ...rest, code: sealed }, actor);
    },
  }),
  destroy: operation({
    routes: ['deployments'],
    input: z.strictObject({ stack: name }),
    needs: toStack('deploy', 'destroy'),
    run: (engine, { stack }, { actor }) => requestRollout(engine, stack, { kind: 'destroy' }, actor),
  }),
  rollback: operation({
    routes: ['deployments'],
    input: z.strictObject({ stack: name, digest: name }),
    needs: toStack('deploy', 'roll back'),
    run: (engine, { stack, digest }, { actor }) => requestRollout(engine, stack, { kind: 'stored', digest }, actor),
  }),
  forget: operation({
    routes: ['deployments'],
    input: z.strictObject({ stack: name, logicalId: name.optional() }),
    needs: toStack('deploy', 'forget'),
    run: (engine, { stack, logicalId }, { actor }) => forgetEvenDamaged(engine, stack, logicalId, actor),
  }),
  /** Only an item that is damaged. */
  forgetItem: operation({
    routes: ['deployments'],
    input: z.strictObject({ id: name }),
    needs: () => ({ right: 'deploy', verb: 'forget an item that can concern', stack: EVERY_STACK }),
    run: (engine, { id }) => forgetItem(engine, id),
  }),
};

export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = Parameters<(typeof operations)[Name]['run']>[1];
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof operations)[Name]['run']>>;
