import type { Stack } from '@aws-sdk/client-cloudformation';
import { patient } from '../../aws/session.ts';
import { isSameScope, OWN_STACK } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import { isObject, type JsonObject, orNone } from '../../model/json.ts';
import type { Deployment, StackRecord, StateSource } from '../../model/records.ts';
import type { Engine } from '../engine.ts';
import { describeStack } from '../resource/cloudformation.ts';
import { definitionOf, formatOf } from '../rollout/definition.ts';
import { forgetResources } from '../rollout/forget.ts';
import type { Received } from '../rollout/receive.ts';
import { describeScope, requireAllowed } from '../rollout/scope.ts';
import { declaredAccessKeys } from './access-keys.ts';
import { bundleOf } from './bundle.ts';
import { customWritesIn } from './custom-writes.ts';
import { ownSettings } from './self.ts';
import { fitToStore, snapshotOf, UnderWay } from './snapshot.ts';
import { gapsIn } from './unchecked.ts';

// From a CloudFormation stack to the bundle that a rollout takes.

export async function receiveDeployment(engine: Engine, stack: string, source: Deployment): Promise<Received> {
  const { scope, name, isFollowing } = source;
  requireAllowed(engine, stack, scope);
  const aws = patient(engine.awsFor(scope));
  const [root, before] = await Promise.all([describeStack(aws, name), engine.ledger.stack(stack)]);
  if (isFollowing && stack !== OWN_STACK && before?.follows?.id !== name) {
    return { status: 'superseded', reason: 'the CloudFormation stack is no longer followed' };
  }
  if (!root && isFollowing) {
    await forgetResources(engine, stack, undefined, { isDeleted: true });
    return { status: 'applied', reason: 'its CloudFormation stack has been deleted, so it is no longer guarded' };
  }
  if (!root) throw new UserError(`There is no CloudFormation stack ${name} in ${describeScope(scope)}.`);
  if (!isFollowing) requireGuardable(engine, root, source, before);

  try {
    const snapshot = await snapshotOf(aws, root);
    const settings = stack === OWN_STACK ? ownSettings(snapshot) : settingsAfter(source, before?.follows?.settings);
    const wrapping = { stack, scope, settings, unchecked: {} };
    const draft = await definitionOf(engine, bundleOf(snapshot, wrapping), stack);
    const { uncheckedParts: unread = [], ...gaps } = await gapsIn(engine, draft);
    const uncheckedParts = orNone([...unread, ...(await declaredAccessKeys(aws, stack, snapshot.parts))]);
    const final = bundleOf(fitToStore(snapshot, draft), { ...wrapping, ...gaps });
    const bundle = await engine.bundles.putBundle(formatOf(engine).pack(final, {}));
    const parts = snapshot.parts.map(({ path, id, stamp }) => ({ path, id, stamp }));
    const customWrites = customWritesIn(snapshot.parts);
    const follows = { id: root.StackId ?? '', name: root.StackName ?? '', settings, parts, customWrites };
    return { bundle, uncheckedParts, follows };
  } catch (error) {
    if (!(error instanceof UnderWay && isFollowing)) throw error;
    return { status: 'superseded', reason: 'CloudFormation has not finished with the stack' };
  }
}

function requireGuardable({ ownStackId }: Engine, root: Stack, { scope }: Deployment, before?: StackRecord): void {
  const { StackId, StackName, RootId } = root;
  if (StackId === ownStackId)
    throw new UserError(`${StackName} is Setpoint's own stack, which it guards as ${OWN_STACK}.`);
  if (RootId) throw new UserError(`${StackName} is a nested stack. Guard its root, ${RootId.split('/')[1]}.`);
  if (before?.follows && !(isSameScope(before.scope, scope) && before.follows.name === StackName)) {
    throw new UserError(
      `${before.stack} already follows ${before.follows.name} of ${describeScope(before.scope)}. Give this one another environment, with --env.`,
    );
  }
}

/** What was given before stays until something else is given. */
export function settingsAfter(
  given: Pick<StateSource, 'settings' | 'drift' | 'deployers'>,
  before: JsonObject = {},
): JsonObject {
  const { settings = before, drift, deployers } = given;
  return {
    ...settings,
    ...(drift && { drift: { ...(isObject(settings.drift) && settings.drift), default: drift } }),
    ...(deployers && { deployers }),
  };
}
