import { DEFAULT_ENVIRONMENT, type Scope } from '../model/address.ts';
import type { ResourceDefinition, StackDefinition } from '../model/definition.ts';
import { Answers } from './answers.ts';
import type { Bundle } from './bundle.ts';
import type { Lookups } from './lookups.ts';
import { problemsInRules, settingsOf } from './manifest.ts';
import { BundleError, type Problem, Problems, refuse } from './problems.ts';
import { type EvaluatedStack, evaluateStack } from './stack.ts';
import { type Choice, manifestOf, soleTarget, startOf, targetsOf } from './target.ts';

export interface OfflineOptions extends Choice {
  parameters?: Record<string, string>;
}

export interface DefineOptions {
  /** Such as `shop/prod`. Its name wins over the manifest's. */
  stack: string;
  scope: Scope;
  parameters?: Record<string, string>;
  assetBucket: string;
  lookups: Lookups;
}

export type DefinedStack = StackDefinition & EvaluatedStack;

/** How many times the name of one lookup can come from the answer to another. */
const MAX_ROUNDS = 10;

/** Evaluates a bundle for one stack. Every lookup is made here, so that `resolve` needs none. */
export async function defineStack(bundle: Bundle, options: DefineOptions): Promise<DefinedStack> {
  const { stack, scope, parameters, assetBucket, lookups } = options;
  const [name, env = DEFAULT_ENVIRONMENT] = stack.split(/\/(.*)/s);
  const inManifest = new Problems();
  const manifest = manifestOf(bundle, inManifest.report);
  if (inManifest.list().length > 0 || (await problemsInRules(manifest)).length > 0)
    throw new BundleError(await validateBundle(bundle, { name, env, parameters }));
  const target = soleTarget(bundle, manifest, { name, env });
  const online = { scope, assetBucket, answers: new Answers() };

  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const problems = new Problems();
    const evaluated = problems.attempt(() => evaluateStack({ bundle, manifest, target, parameters, online }, problems));
    if (evaluated && (await online.answers.fetch(lookups))) continue;
    if (!evaluated || problems.list().length > 0) throw new BundleError(problems.list());
    return { stack, scope, settings: settingsOf(manifest), absent: manifest.absent ?? [], ...evaluated };
  }
  return refuse(startOf(bundle), `lookups build on each other more than ${MAX_ROUNDS} deep, which is the limit`);
}

/** All that can be found wrong without AWS, in every environment unless one is named. */
export async function validateBundle(
  bundle: Bundle,
  { parameters, ...choice }: OfflineOptions = {},
): Promise<Problem[]> {
  const problems = new Problems();
  const manifest = problems.attempt(() => manifestOf(bundle, problems.report));
  if (!manifest) return problems.list();
  const inRules = await problemsInRules(manifest);
  problems.attempt(() => {
    for (const problem of inRules) problems.report(problem, problem.message);
    const surveyed = new Set<string | undefined>();
    for (const target of targetsOf(bundle, manifest, choice)) {
      const request = { bundle, manifest, target, parameters };
      evaluateStack(request, problems);
      if (!surveyed.has(target.cdk?.template)) evaluateStack({ ...request, isSurvey: true }, problems);
      surveyed.add(target.cdk?.template);
    }
  });
  return problems.list();
}

/** The resources in dependency order, without AWS. Both branches of an undecided condition are in it. */
export async function graphOf(
  bundle: Bundle,
  { parameters, ...choice }: OfflineOptions = {},
): Promise<Pick<ResourceDefinition, 'logicalId' | 'type' | 'dependsOn'>[]> {
  const problems = new Problems();
  const evaluated = problems.attempt(() => {
    const manifest = manifestOf(bundle, problems.report);
    return evaluateStack({ bundle, manifest, target: soleTarget(bundle, manifest, choice), parameters }, problems);
  });
  problems.throwIfAny();
  return (evaluated?.resources ?? []).map(({ logicalId, type, dependsOn }) => ({ logicalId, type, dependsOn }));
}
