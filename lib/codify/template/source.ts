import { join } from 'node:path';
import { type Bundle, readBundle, validateBundle } from '../../bundle/index.ts';
import { type Manifest, settingsOf } from '../../bundle/manifest.ts';
import { BundleError, ignore, Problems, type Report, refuse, topOf } from '../../bundle/shared/problems.ts';
import { asDeployed, evaluateStack, inputsOf } from '../../bundle/stack.ts';
import { documentOf } from '../../bundle/syntax/document.ts';
import { type Node, scalar } from '../../bundle/syntax/node.ts';
import { manifestOf, soleTarget, type Target, targetsOf } from '../../bundle/target.ts';
import { Budget } from '../../bundle/template/budget.ts';
import type { Context, Run } from '../../bundle/template/context.ts';
import { Module, type TemplateResource } from '../../bundle/template/module.ts';
import { type Template, templateOf } from '../../bundle/template/template.ts';
import { fromJson, LATER, unknown } from '../../bundle/template/value.ts';
import { DEFAULT_ENVIRONMENT, partitionOf } from '../../model/address.ts';
import { isKnownAfterApply } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { sourceFileOf } from '../source-file.ts';
import type { Deployment } from './deployment.ts';

/** An entry of `Resources`, with what evaluates it. */
export interface Declaration {
  resource: TemplateResource;
  context: Context;
}

/** The user's files at one stage of being edited, evaluated as a deployment would, but without AWS. */
export class Source {
  readonly manifest: Manifest;
  /** The stack that is being codified comes first, and the bundle's other environments after it. */
  readonly targets: [Target, ...Target[]];
  private readonly modules = new Map<Target, Module>();
  private readonly roots = new Map<string, Node>();
  private messages?: Promise<string[]>;

  static async read(sourceDir: string, deployment: Deployment): Promise<Source> {
    return new Source(await readBundle(join(sourceDir, deployment.entry ?? '.')), deployment);
  }

  /** Throws a `BundleError` for files that cannot be parsed. */
  constructor(
    readonly bundle: Bundle,
    readonly deployment: Deployment,
  ) {
    const [name = '', env = DEFAULT_ENVIRONMENT] = deployment.stack.split('/');
    if (deployment.follows) {
      this.manifest = { mode: 'guard' };
      this.targets = [soleTarget(bundle, this.manifest, { name, env })];
      return;
    }
    const problems = new Problems();
    this.manifest = manifestOf(bundle, problems.report);
    problems.throwIfAny();
    const called = deployment.name ?? this.manifest.name ?? name;
    if (called !== name) {
      throw new UserError(
        `The source is the bundle ${called}, and not ${name}. Give the folder that ${deployment.stack} was deployed from, or --name ${name} if it was deployed with that.`,
      );
    }
    const others = targetsOf(bundle, this.manifest, { name }).filter(({ environment }) => environment !== env);
    this.targets = [soleTarget(bundle, this.manifest, { name, env }), ...(this.manifest.environments ? others : [])];
  }

  /** With the file's own line ends. */
  textOf = (path: string): string => sourceFileOf(this.bundle.files.get(path)?.bytes ?? new Uint8Array(), path).text;

  with(path: string, text: string): Source {
    const file = this.bundle.files.get(path) ?? refuse(topOf(path), 'this file is missing');
    const files = new Map(this.bundle.files).set(path, { ...file, bytes: sourceFileOf(file.bytes, path).encode(text) });
    return new Source({ ...this.bundle, files }, this.deployment);
  }

  /** Every entry of `Resources` that may exist in an environment, also those of its modules. */
  declarations(target: Target = this.targets[0]): Declaration[] {
    const within = (module: Module): Declaration[] =>
      [...module.resources.values()].flatMap((resource) => {
        if (module.exists(resource) === false) return [];
        const nested = module.moduleOf(resource);
        return [
          { resource, context: this.contextOf(module, resource.bindings, target) },
          ...(nested ? within(nested) : []),
        ];
      });
    return within(this.mainModule(target));
  }

  contextOf({ context }: Module, bindings: Context['bindings'], target: Target): Context {
    const refer: Context['refer'] = ({ logicalId, attribute, place }) => {
      const value = target === this.targets[0] ? this.deployment.references(logicalId, attribute) : undefined;
      const isKnown = value !== undefined && !isKnownAfterApply(value);
      return isKnown ? fromJson(place, value) : unknown(place, `${LATER}${logicalId}.${attribute}`);
    };
    return { ...context, bindings, refer, report: ignore, budget: new Budget() };
  }

  mainModule(target: Target = this.targets[0]): Module {
    const module = this.modules.get(target) ?? this.instantiate(target);
    this.modules.set(target, module);
    return module;
  }

  /** What `validate` would say, without the lines, which edits move. */
  problems(): Promise<string[]> {
    this.messages ??= this.validate();
    return this.messages;
  }

  private async validate(): Promise<string[]> {
    const { bundle, manifest, deployment } = this;
    const [target] = this.targets;
    const problems = new Problems();
    if (deployment.follows) problems.attempt(() => evaluateStack({ bundle, manifest, target }, problems));
    const found = deployment.follows
      ? problems.list()
      : await validateBundle(bundle, { name: target.name, parameters: deployment.parameters });
    return found.map(({ message }) => message);
  }

  private instantiate(target: Target): Module {
    const { bundle, manifest } = this;
    const { follows, scope, parameters } = this.deployment;
    // An environment that names no region may well share this one's entry of a mapping by region.
    const { name, environment, account = scope.account, region = scope.region } = target;
    const run: Run = {
      mode: settingsOf(manifest).mode,
      scope: target === this.targets[0] ? scope : { account, region, partition: partitionOf(region) },
      isSurvey: false,
      ids: manifest.ids,
      problems: new Unheard(),
      imports: new Set(),
      exportsRead: new Set(),
      counts: { resources: 0, modules: 0 },
      template: (path) => this.templateAt(path),
    };
    const path = bundle.template ?? '';
    const template = run.template(path) ?? refuse(topOf(path), 'this template is missing');
    const inputs = inputsOf({ bundle, manifest, target, parameters }, template);
    if (follows) {
      // A stack keeps the values that it was last given, so a default says nothing of them.
      for (const [key, node] of template.Parameters.entries) if (!inputs.has(key)) inputs.set(key, unknown(node));
      inputs.set('AWS::StackName', scalar(template.Parameters, follows.name));
      inputs.set('AWS::StackId', scalar(template.Parameters, follows.id));
    }
    const stackName = environment === DEFAULT_ENVIRONMENT ? name : `${name}-${environment}`;
    return new Module(run, new Budget(), { template, stackName, inputs });
  }

  /** The whole of a template, as its deployer reads it. */
  rootOf(path: string): Node | undefined {
    const file = this.bundle.files.get(path);
    const { root, problems = [] } = file ? documentOf(file) : {};
    if (problems.length > 0) throw new BundleError(problems);
    if (root && !this.roots.has(path)) this.roots.set(path, this.deployment.follows ? asDeployed(root) : root);
    return this.roots.get(path);
  }

  private templateAt(path: string): Template | undefined {
    const root = this.rootOf(path);
    const problems = new Problems();
    const template = root && templateOf(path, root, problems.report);
    if (template?.isBroken) problems.throwIfAny();
    return template;
  }
}

/** What was wrong with the source before is for `validate` to say, and holds up no edit. */
class Unheard extends Problems {
  override about(): Report {
    return ignore;
  }
}
