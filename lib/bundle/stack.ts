import { DEFAULT_ENVIRONMENT, partitionOf, type Scope } from '../model/address.ts';
import { type PassedOver, type ResourceDefinition, type StackDefinition, WITHHELD } from '../model/definition.ts';
import { own } from '../model/json.ts';
import type { Bundle } from './bundle.ts';
import { Assets } from './cdk/assets.ts';
import { identitiesOf } from './identities.ts';
import { type Manifest, nodeAt, settingsOf } from './manifest.ts';
import { checkPropertyNames, secrecyIn } from './secret-properties.ts';
import type { Answers } from './shared/answers.ts';
import { cycleText, inDependencyOrder } from './shared/order.ts';
import { ignore, type Problems, quoted, refuse, topOf } from './shared/problems.ts';
import { documentOf } from './syntax/document.ts';
import { mapEntries, mapping, member, type Node, scalar } from './syntax/node.ts';
import { asCloudFormationReads } from './syntax/yaml-1-1.ts';
import { startOf, type Target } from './target.ts';
import { Budget } from './template/budget.ts';
import type { Run } from './template/context.ts';
import { type FlatResource, FlatStack } from './template/flatten.ts';
import { Module } from './template/module.ts';
import { USE_GUARD } from './template/support.ts';
import { type Template, templateOf } from './template/template.ts';
import type { Value } from './template/value.ts';

export interface Request {
  bundle: Bundle;
  manifest: Manifest;
  target: Target;
  parameters?: Record<string, string>;
  /** Left out offline. */
  online?: { scope: Scope; assetBucket: string; answers: Answers };
  isSurvey?: boolean;
}

export interface EvaluatedStack
  extends Pick<StackDefinition, 'resources' | 'outputs' | 'imports' | 'assets' | 'exposedParameters' | 'exportsRead'> {
  /** In guard mode, the resources that Setpoint cannot read. A value that comes from one stays `KNOWN_AFTER_APPLY`. */
  skipped: PassedOver[];
}

/** The environment's values, then the bundle's packed ones, then those given now. */
export function inputsOf({ bundle, manifest, target, parameters }: Request, template: Template): Map<string, Value> {
  const listed = member(member(member(manifest.root, 'environments'), target.environment), 'parameters');
  const inputs = new Map<string, Value>(listed?.kind === 'mapping' ? listed.entries : []);
  for (const [name, text] of Object.entries({ ...bundle.parameters, ...parameters })) {
    inputs.set(name, scalar(member(template.Parameters, name) ?? template.Parameters, text));
  }
  return inputs;
}

function scopeOf({ bundle, manifest, target, online, isSurvey }: Request, problems: Problems): Partial<Scope> {
  const { account, region } = target;
  if (!online) return isSurvey ? {} : { account, region, partition: region && partitionOf(region) };
  for (const key of ['account', 'region'] as const) {
    if (!target[key] || target[key] === online.scope[key]) continue;
    const place = manifest.root ? nodeAt(manifest.root, ['environments', target.environment, key]) : startOf(bundle);
    problems.report(
      place,
      `${target.name}/${target.environment} belongs in ${key} ${target[key]}, not in ${online.scope[key]}`,
    );
  }
  return online.scope;
}

/** CloudFormation itself tells the values of the parameters. */
export const asDeployed = (root: Node): Node =>
  root.kind === 'mapping'
    ? mapEntries(root, (section, key) => (key === 'Parameters' ? section : asCloudFormationReads(section)))
    : root;

function templatesOf(
  { bundle: { files }, manifest }: Request,
  assets: Assets | undefined,
  problems: Problems,
): Run['template'] {
  const loaded = new Map<string, Template>();
  return (path) => {
    const file = files.get(path);
    if (!file || loaded.has(path)) return loaded.get(path);
    const { root: written, problems: found } = documentOf(file);
    const root = manifest.deployed && written ? asDeployed(written) : written;
    const report = manifest.deployed && root ? ignore : problems.report;
    for (const problem of found) report(problem, problem.message);
    loaded.set(path, templateOf(path, root && (assets?.rewrite(root, report) ?? root), report));
    return loaded.get(path);
  };
}

/** Each resource with what it depends on, in dependency order. */
function ordered({ resources }: FlatStack, budget: Budget, problems: Problems): [FlatResource, string[]][] {
  const contents = new Map<string, string[]>();
  for (const id of resources.keys()) {
    for (let cut = id.length; cut > 0; cut = id.lastIndexOf('.', cut - 1)) {
      const name = id.slice(0, cut);
      if (!contents.get(name)?.push(id)) contents.set(name, [id]);
    }
  }
  const dependencies = ({ uses, waitsFor, place }: FlatResource, onlyCertain: boolean): string[] => {
    const named = waitsFor.flatMap((name) => contents.get(name) ?? []);
    budget.spend(place, Math.ceil(named.length / 2));
    const used = [...uses].flatMap(([id, isCertain]) => (resources.has(id) && (isCertain || !onlyCertain) ? id : []));
    return [...new Set([...used, ...named])];
  };
  // Two branches that are never taken together make no cycle.
  const certain = new Map([...resources].map(([id, resource]) => [id, dependencies(resource, true)]));
  const get = (id = ''): FlatResource => resources.get(id) as FlatResource;
  const order = inDependencyOrder(certain, (path) =>
    problems.report(get(path[0]).place, `circular dependency: ${cycleText(path)}`),
  );
  return order.map((id) => [get(id), dependencies(get(id), false)]);
}

/** What the manifest says of properties that the template leaves out. */
function beyondTemplate(
  manifest: Manifest,
  { logicalId, resolve }: Pick<FlatResource, 'logicalId' | 'resolve'>,
): Pick<ResourceDefinition, 'resolve' | 'unset'> {
  const names = [manifest.withheld, manifest.asFound].flatMap((listed) => own(listed, logicalId) ?? []);
  const withheld = Object.fromEntries(names.map((name) => [name, WITHHELD]));
  return { unset: own(manifest.unset, logicalId), resolve: (references) => ({ ...withheld, ...resolve(references) }) };
}

const skippedByImport = ({ skipped = [] }: Manifest): PassedOver[] =>
  skipped.map(({ address, reason, ...rest }) => ({
    ...rest,
    logicalId: address,
    reason: `the import left it out: ${reason}`,
  }));

/** Evaluates a bundle for one stack, and reports all that is wrong with it. */
export function evaluateStack(request: Request, problems: Problems): EvaluatedStack | undefined {
  const { bundle, manifest, target, online, isSurvey = false } = request;
  const { mode } = settingsOf(manifest);
  const { cdk, name, environment } = target;
  const path = cdk?.template ?? bundle.template;
  // The manifest that would name it cannot be read, which has been reported.
  if (path === undefined) return undefined;
  const assets = cdk && new Assets(cdk, bundle, mode === 'guard' ? undefined : (online?.assetBucket ?? 'assets'));
  for (const image of mode === 'manage' ? (cdk?.images ?? []) : []) {
    problems.report(
      topOf(image.file),
      `Setpoint does not build the Docker image asset ${quoted(image.name)}; refer to an image in a registry, or ${USE_GUARD}`,
    );
  }
  const run: Run = {
    mode,
    scope: scopeOf(request, problems),
    answers: online?.answers,
    isSurvey,
    ids: manifest.ids,
    deployed: manifest.deployed,
    problems,
    imports: new Set(),
    exportsRead: new Set(),
    counts: { resources: 0, modules: 0 },
    template: templatesOf(request, assets, problems),
  };
  const template = run.template(path) ?? refuse(topOf(path), 'this template is missing from the bundle');
  if (template.isBroken) return undefined;

  const [budget, inputs] = [new Budget(), inputsOf(request, template)];
  const stackName = environment === DEFAULT_ENVIRONMENT ? name : `${name}-${environment}`;
  const flat = new FlatStack(
    new Module(run, budget, { template, stackName, inputs }),
    mapping(template.Parameters, inputs),
  );
  if (isSurvey) return undefined;
  if (flat.declared.size === 0 && template.macros.length === 0)
    problems.report(template.Resources, 'this template declares no resources');
  else if (flat.resources.size === 0 && !manifest.deployed && problems.list().length === 0) {
    const why =
      flat.skipped.length > 0 ? 'Setpoint can guard none of these resources' : 'conditions leave no resources';
    problems.report(template.Resources, `${why} in ${name}/${environment}`);
  }

  // Whatever the cause, a rollout must not guess whether a resource exists.
  for (const { node, logicalId } of online && problems.list().length === 0 ? flat.undecided : []) {
    problems.report(node, `whether ${logicalId} exists cannot be decided before apply`);
  }

  const identityOf = identitiesOf(manifest, flat, problems.report);
  checkPropertyNames(manifest, flat, problems.report);
  const { secretsOf, isHidden } = secrecyIn(manifest, flat);
  const resources = ordered(flat, budget, problems).map(
    ([{ place, uses, waitsFor, ...resource }, dependsOn]): ResourceDefinition => ({
      ...resource,
      ...identityOf(resource.logicalId),
      ...(mode === 'guard' && beyondTemplate(manifest, resource)),
      dependsOn,
      secretProperties: online ? secretsOf(resource.logicalId) : [],
    }),
  );
  return {
    resources,
    outputs: flat.outputs.map((output) => ({ ...output, secret: output.secret(online ? isHidden : () => false) })),
    imports: [...run.imports].sort(),
    assets: assets?.used() ?? [],
    skipped: [...flat.skipped, ...skippedByImport(manifest)],
    ...(manifest.deployed && { exposedParameters: flat.exposedParameters, exportsRead: run.exportsRead }),
  };
}
