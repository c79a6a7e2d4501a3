import { splitAddress } from './address.ts';
import type { FailureFacts, Stop } from './failure.ts';
import type { Step } from './plan.ts';

// What to do after a failed rollout. Each piece of advice depends on how the rollout began, and on what it was removing.

const MAX_FOR_SINGLE_STEPS = 10;

export function nextSteps(facts: FailureFacts, stops: Stop[]): string[] {
  const failed = stops.filter(({ error }) => error !== undefined);
  return [resuming(facts), ...failed.flatMap(adviceOn).slice(0, MAX_FOR_SINGLE_STEPS), ...goingBack(facts)];
}

function resuming({ rollout: { source, stack, sequence }, left, errors }: FailureFacts): string {
  const again = {
    upload: 'apply the bundle again',
    stored: 'apply the bundle that this rollback was going to, from its source',
    current: "apply the stack's bundle again",
    destroy: `run "setpoint destroy ${stack}" again`,
    cloudformation: 'deploy with CloudFormation, or repeat your "setpoint guard cloudformation"',
    terraform: 'apply with Terraform, or repeat your "setpoint guard terraform"',
  }[source.kind];
  const first = left || errors.some(({ address }) => address) ? 'Mend the cause' : 'Find out why it was stopped';
  if (sequence === undefined) return `${first}, and ${again}. This rollout has changed nothing.`;
  // Its bundle has become the current one, which a rollback goes away from.
  const warning = source.kind === 'stored' ? ' A second "setpoint rollback" would not choose that bundle.' : '';
  return `${first}, and ${again}. What is done is on record, so only the rest is left.${warning}`;
}

/** Only where `rollback` would choose the last bundle that was applied whole. */
function goingBack({ rollout: { source, stack, bundle, sequence }, stack: record }: FailureFacts): string[] {
  const [last] = record?.applied ?? [];
  if (source.kind !== 'upload' || sequence === undefined || !last || last === bundle) return [];
  return [`To go back to the last bundle that was applied whole instead, run "setpoint rollback ${stack}".`];
}

/** How to leave running what a step would delete. */
export function howToKeep({ address, removes, id, deleteFirst }: Step, isDeclared: boolean | undefined): string {
  if (removes === 'absent') return `take ${id} out of "absent" in setpoint.yaml`;
  if (!isDeclared) return `run "setpoint forget ${address}"`;
  const { logicalId } = splitAddress(address);
  return `give ${logicalId} ${deleteFirst ? 'a new name and ' : ''}"UpdateReplacePolicy: Retain"`;
}

function adviceOn({ step, record, phase, isDeclared }: Stop): string[] {
  const isUndeleted = step.deleteFirst && step.name && record?.id === step.id && !record?.operation.removing;
  if (phase === 'write' ? !isUndeleted : step.action === 'forget' || !step.id) return [];
  const keeping = `To keep ${step.id} instead, first ${howToKeep(step, isDeclared)}.`;
  if (step.removes || (phase === 'removal' && step.action === 'replace')) {
    // What was on another resource is drift there once it has been replaced, so nothing keeps it.
    return record?.index.some(({ claim }) => claim) ? [] : [keeping];
  }
  // AWS advises to switch it off, but by hand that is drift, and can be healed before the next rollout.
  const [protection] =
    Object.entries(record?.declared.properties ?? {}).find(
      ([name, value]) => name.startsWith('DeletionProtection') && !['false', 'none'].includes(String(value)),
    ) ?? [];
  if (!protection) return [keeping];
  const { logicalId } = splitAddress(step.address);
  return [
    `To delete ${step.id}, first apply a bundle that has ${logicalId} as it was, with ${protection} switched off. Switching it off by hand is drift.`,
    keeping,
  ];
}
