import { type Bundle, BundleError, readBundle, targetOf, validateBundle } from '../../bundle/index.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { bundleToRollBackTo } from '../../engine/entry/lifecycle.ts';
import { requestFor } from '../../engine/rollout/inbox.ts';
import { stale } from '../../engine/rollout/plan-proof.ts';
import type { Preview } from '../../engine/rollout/preview.ts';
import { describeScope } from '../../engine/rollout/scope.ts';
import { isSameScope } from '../../model/address.ts';
import { count, printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { workOf } from '../../model/plan.ts';
import { bundleDigest, INBOX } from '../../store/bundle-store.ts';
import { ITEM_PREFIX } from '../../store/damaged-item.ts';
import { confirm } from '../confirm.ts';
import type { BundleOptions } from '../options.ts';
import { type CommonOptions, type Result, say } from '../output.ts';
import { askForPlan, planBundle } from '../planning.ts';
import {
  bundleOfSaved,
  commandToApply,
  readSavedPlan,
  type SavedPlan,
  savePlan,
  withoutSecrets,
} from '../saved-plan.ts';
import { beyondDoubt, controlPlane, oneStack } from '../stacks.ts';
import { follow } from '../views/follow.ts';
import { planJson, planLines } from '../views/plan.ts';
import { planMarkdown } from '../views/plan-markdown.ts';

type Asking = CommonOptions & { yes?: boolean };

type Planned = Preview & { plane: ControlPlane };

async function planPath(
  path: string,
  options: BundleOptions,
): Promise<Planned & { bytes: Uint8Array; bundle: Bundle }> {
  const { env, name, parameter: parameters = {} } = options;
  const read = await readBundle(path);
  const { stack } = targetOf(read, { env, name });
  const plane = await controlPlane(options).catch(async (error) => {
    // What is wrong with the bundle can be said without AWS, and is the more useful of the two.
    const problems = await validateBundle(read, { env, name, parameters });
    throw problems.length > 0 ? new BundleError(problems) : error;
  });
  const bundle = { ...read, parameters: { ...read.parameters, ...parameters } };
  return { plane, bundle, ...(await planBundle(plane, stack, bundle)) };
}

async function standing(
  { scope, ledger }: ControlPlane,
  stack: string,
): Promise<Pick<SavedPlan, 'where' | 'sequence'>> {
  return { where: describeScope(scope), sequence: (await ledger.stack(stack))?.sequence ?? 0 };
}

async function planSaved(saved: SavedPlan, options: BundleOptions): Promise<Planned & { bytes: Uint8Array }> {
  if (options.env ?? options.name) throw new UserError('A saved plan takes no --env or --name.');
  const plane = await controlPlane(options);
  const { where, sequence } = await standing(plane, saved.stack);
  if (where !== saved.where) throw new UserError(`This plan was made for ${saved.where}, and this is ${where}.`);
  if (sequence !== saved.sequence) throw stale(`${saved.stack} has been rolled out`);
  const { stack, fingerprint, secrets } = saved;
  const bundle = bundleOfSaved(saved, options.parameter ?? {});
  return { plane, ...(await planBundle(plane, stack, bundle, { fingerprint, secrets })) };
}

/** The user's credentials no longer say where a plan lands, so a plan for anywhere else says it. */
const linesOf = ({ plane, scope, plan, warnings }: Planned): string[] => [
  ...planLines(plan, warnings),
  ...(isSameScope(scope, plane.scope) ? [] : [`${plan.stack} is in ${describeScope(scope)}.`]),
];

export async function plan(
  path: string = '.',
  options: BundleOptions & { out?: string; format?: 'text' | 'markdown'; detailedExitcode?: boolean },
): Promise<Result> {
  const planned = await planPath(path, options);
  const { plane, scope, plan, warnings, fingerprint, proof, bundle } = planned;
  const lines = linesOf(planned);
  if (options.out) {
    const { stack } = plan;
    const saved = {
      stack,
      ...(await standing(plane, stack)),
      fingerprint,
      ...proof,
      bundle: withoutSecrets(bundle, proof?.secrets),
    };
    await savePlan(options.out, saved);
    lines.push(`Saved. To apply exactly this plan: ${commandToApply(options.out, saved)}`);
  }
  const differs = options.detailedExitcode && workOf(plan).length > 0;
  const markdown = options.format === 'markdown' ? planMarkdown(plan, lines) : undefined;
  return {
    json: { ...planJson(plan), ...scope, warnings, markdown },
    text: markdown ?? lines.join('\n'),
    exitCode: differs ? 2 : undefined,
  };
}

/** Shows a plan, gets the user's word for it, starts its rollout, and follows that to its end. */
async function rollOut(planned: Planned, options: Asking, start: () => Promise<{ id: string }>): Promise<Result> {
  const { plane, plan, fingerprint } = planned;
  say(options, ...linesOf(planned));
  const { pause, stack, remains } = await plane.ledger.stackAndPause(plan.stack);
  if (pause) {
    // Resuming every stack leaves a stack's own pause in force.
    const command = pause === (stack ?? remains)?.pause ? `setpoint resume ${plan.stack}` : 'setpoint resume';
    throw new UserError(`${pause.by} has paused ${plan.stack} until ${pause.until}. Run "${command}" first.`);
  }
  if (!options.yes) await confirm(`Apply this plan to ${plan.stack}?`);
  say(options, '');
  return follow(plane, (await start()).id, fingerprint, options);
}

export async function apply(path: string = '.', options: BundleOptions & Asking): Promise<Result> {
  const saved = await readSavedPlan(path);
  const planned = saved ? await planSaved(saved, options) : await planPath(path, options);
  const { plane, plan, bytes } = planned;
  const digest = bundleDigest(bytes);
  const isRepeat = workOf(plan).length === 0 && (await plane.ledger.stack(plan.stack))?.bundle === digest;
  return rollOut(planned, { ...options, yes: options.yes || isRepeat || saved !== undefined }, async () => {
    // The time comes first in the name, so that of two uploads in one second the later still sorts last.
    const key = `${INBOX}${plan.stack}/${new Date().toISOString().replace(/[-:]/g, '')}-${digest.slice(0, 12)}.zip`;
    return requestFor(await plane.bundles.upload(key, bytes, saved && planned.fingerprint));
  });
}

export async function rollback(name: string, options: Asking): Promise<Result> {
  const plane = await controlPlane(options);
  const record = await oneStack(plane, name);
  const [stack, digest] = [record.stack, bundleToRollBackTo(record)];
  const planned = { plane, ...(await askForPlan(plane, stack, { kind: 'stored', digest })) };
  return rollOut(planned, options, () => plane.call('deployments', 'rollback', { stack, digest }));
}

export async function destroy(name: string, options: Asking): Promise<Result> {
  const plane = await controlPlane(options);
  const record = await oneStack(plane, name);
  const planned = { plane, ...(await askForPlan(plane, record.stack, { kind: 'destroy' })) };
  return rollOut(planned, options, () => plane.call('deployments', 'destroy', { stack: record.stack }));
}

export async function forget(name: string, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  if (name.startsWith(ITEM_PREFIX)) {
    const item = await plane.call('deployments', 'forgetItem', { id: name });
    return {
      json: { forgotten: [name] },
      text: printable(`Forgot the damaged item ${item}, and deleted no resource.`),
    };
  }
  const { stack, logicalId } = await beyondDoubt(plane, name);
  const forgotten = await plane.call('deployments', 'forget', { stack, logicalId });
  const advice = logicalId ? ' Take it out of the bundle too, or the next rollout will try to create it.' : '';
  return { json: { forgotten }, text: `Forgot ${count(forgotten.length, 'resource')}, and deleted nothing.${advice}` };
}
