import pLimit from 'p-limit';
import { addressOf } from '../../model/address.ts';
import type { ResourceDefinition } from '../../model/definition.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { describeSummary } from '../../model/describe.ts';
import { messageOf } from '../../model/errors.ts';
import { describeTotals, type FailureFacts, failureOf, type WorkLeft } from '../../model/failure.ts';
import type { Step } from '../../model/plan.ts';
import { type Plan, summaryOf } from '../../model/plan.ts';
import type { RolloutError, RolloutRecord, StackRecord } from '../../model/records.ts';
import { MASK } from '../../model/secrets.ts';
import type { Engine } from '../engine.ts';
import { applyResource, prepareResource } from './apply-resource.ts';
import { definitionFor } from './definition.ts';
import { end } from './end.ts';
import { type Progress, runGraph, type Task } from './graph.ts';
import { leadsTo } from './order.ts';
import { evaluate } from './references.ts';
import { removalTasks, removeAbsent } from './remove.ts';
import { Run } from './run.ts';

const STEPS_AT_ONCE = 10;

/** One turn of applying: creates and updates in dependency order, then deletes in reverse. */
export async function apply(
  engine: Engine,
  rollout: RolloutRecord,
): Promise<{ rollout: RolloutRecord; hasMore?: boolean }> {
  const [stack, plan] = await Promise.all([
    engine.ledger.stack(rollout.stack),
    engine.bundles.plan(rollout.plan ?? rollout.id),
  ]);
  const { definition } = await definitionFor(engine, rollout, stack);
  const run = new Run(engine, rollout, definition, await engine.ledger.resources(definition));
  const steps = stepsByResource(run, plan);
  const prepared = await pLimit(STEPS_AT_ONCE).map(steps, ([resource, step]) => prepareResource(run, resource, step));
  if (prepared.some((progress) => progress !== 'done')) return { rollout, hasMore: run.ranOutOfTime };
  const writes = forwardTasks(run, steps);
  const forward = await runGraph(writes, STEPS_AT_ONCE);
  if ([...forward.values()].includes('pending')) return { rollout, hasMore: run.ranOutOfTime };

  const errors: RolloutError[] = [];
  const absent = plan.steps
    .filter(({ removes }) => removes === 'absent')
    .map((step) => ({ key: `absent ${step.type} ${step.id}`, after: [], run: () => removeAbsent(run, step, errors) }));
  const removals = removalTasks(run, plan.steps, (logicalId) => forward.get(logicalId) === 'done');
  const backward = await runGraph([...removals, ...absent], STEPS_AT_ONCE);
  if ([...backward.values()].includes('pending')) return { rollout, hasMore: run.ranOutOfTime };

  for (const record of run.records.values()) {
    const address = addressOf(record.stack, record.logicalId);
    if (run.stageOf(record) === 'failed') errors.push({ address, message: record.operation.step?.failure ?? '' });
  }
  const left: WorkLeft = { writes: leftOf(writes, forward), removals: leftOf(removals, backward) };
  const facts = { rollout, stack, plan, records: [...run.records.values()], errors, left };
  const isDone = [...forward.values(), ...backward.values()].every((progress) => progress === 'done');
  return { rollout: isDone ? await succeed(run, plan, facts) : await fail(run, facts) };
}

const leftOf = (tasks: Task[], results: Map<string, Progress | 'blocked'>): WorkLeft['writes'] =>
  new Map(tasks.filter(({ key }) => results.get(key) !== 'done').map(({ key, after, needs }) => [key, needs ?? after]));

function stepsByResource({ definition, rollout }: Run, { steps }: Plan): Map<ResourceDefinition, Step> {
  const byAddress = new Map(steps.filter(({ removes }) => !removes).map((step) => [step.address, step]));
  return new Map(
    definition.resources.map((resource) => {
      const step = byAddress.get(addressOf(rollout.stack, resource.logicalId));
      // A rollout of format 1 has kept no answers, so a condition can now give another than it gave the plan.
      if (!step) throw new Error(`${resource.logicalId} is not in the plan. Plan and apply again.`);
      return [resource, step];
    }),
  );
}

/** A resource that gives something up to its host comes after that host too, unless the host has to come after it. */
function forwardTasks(run: Run, steps: Map<ResourceDefinition, Step>): Task[] {
  const after = new Map([...steps.keys()].map(({ logicalId, dependsOn }) => [logicalId, dependsOn]));
  return [...steps].map(([resource, step]) => {
    const { logicalId, dependsOn } = resource;
    const heirs = Object.values(step.givesToHosts ?? {}).filter((host) => !leadsTo(after, host, logicalId));
    after.set(logicalId, [...dependsOn, ...heirs]);
    return { key: logicalId, after: [...dependsOn, ...heirs], run: () => applyResource(run, resource, step) };
  });
}

function fail({ engine, rollout }: Run, facts: FailureFacts): Promise<RolloutRecord> {
  const failure = failureOf(facts);
  return end(engine, rollout, 'failed', describeTotals(failure), { errors: facts.errors, failure });
}

async function succeed(run: Run, plan: Plan, facts: FailureFacts): Promise<RolloutRecord> {
  const { engine, rollout, definition } = run;
  const referents = await run.referents(definition.outputs.length > 0 ? [...run.records.keys()] : []);
  const outputs: StackRecord['outputs'] = {};
  for (const { name, resolve, secret, exportName, description } of definition.outputs) {
    try {
      const { value, secrets } = evaluate(referents, resolve);
      if (!holdsUnknown(value))
        outputs[name] = { value: secret || secrets.length > 0 ? MASK : value, exportName, description };
    } catch (error) {
      return fail(run, { ...facts, errors: [{ message: `the output ${name}: ${messageOf(error)}` }] });
    }
  }
  const [serial, summary] = [rollout.follows?.state?.serial, summaryOf(plan)];
  // Following writes nothing, and "0 changed" would be taken for what the apply has done.
  const followed = `followed serial ${serial} of the state: ${summary.adopt} adopted, ${summary.forget} forgotten`;
  return end(engine, rollout, 'applied', serial === undefined ? describeSummary(summary, 'done') : followed, {
    outputs,
    imports: definition.imports,
  });
}
