import { schemaOf } from '../../catalog/schemas.ts';
import { providerOf } from '../../drivers/index.ts';
import { OWN_STACK, type Scope } from '../../model/address.ts';
import { propertyOf } from '../../model/change.ts';
import type { ResourceDefinition, StackDefinition } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { describeRefusal, refusalOf } from '../../model/levels.ts';
import { type Limits, withMandatoryRules } from '../../model/limits.ts';
import { boundaryIn } from '../../model/members.ts';
import { howToKeep } from '../../model/next-steps.ts';
import { type Action, type Plan, type Step, workOf } from '../../model/plan.ts';
import type { Cloud, Driver, Reader } from '../engine.ts';
import { driverFor } from '../resource/driver.ts';
import { allowanceIn, needOf } from '../resource/level.ts';

/** A definition as the installer's limits leave it. Throws for one that they do not allow. */
export function withinLimits(definition: StackDefinition, limits: Limits): StackDefinition {
  const { stack, scope, settings, resources } = definition;
  if (stack === OWN_STACK) return definition;
  if (limits.level === 'read-only' && settings.mode === 'manage') {
    throw new UserError(
      `Setpoint is installed read-only, so it cannot manage ${stack}. Use "mode: guard", or run "setpoint install --read-write".`,
    );
  }
  const { permissionsBoundary } = limits;
  const boundary = settings.mode === 'manage' && permissionsBoundary && boundaryIn(scope.account, permissionsBoundary);
  return {
    ...definition,
    settings: withMandatoryRules(settings, limits),
    resources: boundary ? resources.map((resource) => bounded(resource, boundary)) : resources,
  };
}

function bounded(resource: ResourceDefinition, boundary: string): ResourceDefinition {
  if (!resource.type.startsWith('AWS::IAM::') || !schemaOf(resource.type)?.properties.PermissionsBoundary)
    return resource;
  return {
    ...resource,
    resolve(references) {
      const { PermissionsBoundary = boundary, ...rest } = resource.resolve(references);
      if (PermissionsBoundary !== boundary)
        throw new UserError(`the installer requires the permissions boundary ${boundary}.`);
      return { ...rest, PermissionsBoundary };
    },
  };
}

/** The driver that a plan goes by. Where nothing may be written, a guard bundle is planned to write nothing. */
export async function driverToPlan(
  cloud: Cloud | Reader,
  { scope, isDeployed }: StackDefinition,
  type: string,
): Promise<Driver> {
  const driver = await driverFor(cloud, { type, scope });
  // A check has no control plane, and following a deployment writes nothing at any level.
  if (!('limits' in cloud) || isDeployed) return driver;
  const refusal = refusalOf(await allowanceIn(cloud, scope), 'heal-only');
  return refusal ? { ...driver, provider: { ...driver.provider, unwritable: describeRefusal(refusal) } } : driver;
}

const MAX_NAMED = 10;

const VERBS: Partial<Record<Action, string>> = { add: 'create', replace: 'replace', destroy: 'destroy' };

/** What a step does that only read-write allows. */
function beyondHealing({ action, address, type, changes }: Step): string[] {
  if (VERBS[action]) return [`${VERBS[action]} ${address}`];
  const change = changes.find((one) => needOf(providerOf(type) ?? {}, one) === 'read-write');
  return change ? [`create or delete ${propertyOf(change)} of ${address}`] : [];
}

/** Refuses a plan as a whole if the gate would refuse a step of it, so that no stack is left half rolled out. */
export async function requireLevel(reader: Reader, scope: Scope, plan: Plan): Promise<void> {
  const deeds = workOf(plan).flatMap(beyondHealing);
  const refusal = deeds.length > 0 && refusalOf(await allowanceIn(reader, scope), 'read-write');
  if (!refusal) return;
  const more = deeds.length > MAX_NAMED ? `, and ${deeds.length - MAX_NAMED} more` : '';
  const doomed = plan.steps.find(({ action }) => action === 'destroy');
  const isDeclared = plan.steps.some(
    ({ address, action }) => address === doomed?.address && action !== 'destroy' && action !== 'forget',
  );
  const orElse = doomed ? ` To leave ${doomed.id} running, ${howToKeep(doomed, isDeclared)}.` : '';
  throw new UserError(
    `The plan would ${deeds.slice(0, MAX_NAMED).join(', ')}${more}. ${describeRefusal(refusal)}${orElse}`,
  );
}
