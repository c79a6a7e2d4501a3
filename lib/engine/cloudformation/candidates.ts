import type { Scope } from '../../model/address.ts';
import type { Engine } from '../engine.ts';
import { isSettled, listStacks } from './stacks.ts';

/** A CloudFormation stack that was not guarded. */
export interface Passed {
  cloudFormation: string;
  reason: string;
}

/** The stacks that `--all` guards, and those that it passes over. */
export async function candidatesIn(engine: Engine, scope: Scope): Promise<{ names: string[]; skipped: Passed[] }> {
  const [names, skipped]: [string[], Passed[]] = [[], []];
  for (const stack of await listStacks(engine.awsFor(scope))) {
    const { StackName: name = '', StackId, StackStatus, RootId } = stack;
    const reason =
      (StackId === engine.ownStackId && 'Setpoint guards its own stack by itself') ||
      (RootId && `it is nested in ${RootId.split('/')[1]}, and is guarded with that`) ||
      (name === 'CDKToolkit' && "it is CDK's own, and is guarded only when named") ||
      (!isSettled(stack) && `it is ${StackStatus}`);
    if (reason) skipped.push({ cloudFormation: name, reason });
    else names.push(name);
  }
  return { names: names.sort(), skipped };
}
