import { asList, isObject, type Json, type JsonObject, sortedSet, valueAt } from '../model/json.ts';

/** What some of the functions may do to any resource in the account. */
export interface Access {
  functions: string[];
  actions: string[];
}

/** Follows an action that is allowed only under a condition. */
export const CONDITIONAL = '†';

const objectsAt = (value: Json | undefined, ...path: string[]): JsonObject[] =>
  asList(valueAt(value, path)).filter(isObject);

/** The actions that a policy allows on more than the control plane's own resources. */
const wideActionsIn = (policy: JsonObject): string[] =>
  objectsAt(policy, 'Properties', 'PolicyDocument', 'Statement')
    .filter(
      ({ Effect, Resource, NotResource }) => Effect === 'Allow' && (NotResource || asList(Resource).includes('*')),
    )
    .flatMap(({ Action, Condition }) => asList(Action).map((action) => `${action}${Condition ? CONDITIONAL : ''}`));

/** Read off the very template that is to be deployed, and grouped by who gets it. */
export function accessIn(template: JsonObject): Access[] {
  const resources = Object.values(isObject(template.Resources) ? template.Resources : {}).filter(isObject);
  const holders = new Map<string, string[]>();
  for (const lambda of resources.filter(({ Type }) => Type === 'AWS::Lambda::Function')) {
    const [role] = asList(valueAt(lambda, ['Properties', 'Role', 'Fn::GetAtt']));
    const policies = resources.filter((policy) =>
      objectsAt(policy, 'Properties', 'Roles').some(({ Ref }) => Ref === role),
    );
    const name = String(valueAt(lambda, ['Properties', 'FunctionName']));
    for (const action of new Set(policies.flatMap(wideActionsIn)))
      holders.set(action, [...(holders.get(action) ?? []), name]);
  }
  return sortedSet([...holders.values()])
    .map((functions) => ({
      functions,
      actions: [...holders].flatMap(([action, names]) => (names.join() === functions.join() ? action : [])).sort(),
    }))
    .sort((a, b) => b.actions.length - a.actions.length);
}
