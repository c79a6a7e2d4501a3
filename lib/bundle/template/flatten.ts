import {
  KNOWN_AFTER_APPLY,
  type OutputDefinition,
  type PassedOver,
  type References,
  type RemovalPolicy,
  type ResourceDefinition,
} from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { asList, type Json, own } from '../../model/json.ts';
import { ignore, type Place, Problems, quoted, whereIs } from '../shared/problems.ts';
import { mapping, member, textOf } from '../syntax/node.ts';
import { Budget } from './budget.ts';
import { checkModule } from './checks.ts';
import { toDocument } from './conform.ts';
import type { Context } from './context.ts';
import { withDynamicReferences } from './dynamic-references.ts';
import { evaluate } from './evaluate.ts';
import type { Entry } from './loops.ts';
import { inside, type Module, type TemplateResource } from './module.ts';
import { propertyOf } from './nesting.ts';
import {
  checkDeclaration,
  checkManageable,
  conformed,
  evaluateProperties,
  namedDependencies,
  originOf,
  policyOf,
  whyPassedOver,
  withStackTags,
} from './resource.ts';
import { schemaFor } from './support.ts';
import { checkKeys } from './template.ts';
import { comesLater, fromJson, isPresent, isSecret, isText, LATER, unknown, type Value } from './value.ts';

export interface FlatResource extends Omit<ResourceDefinition, 'dependsOn' | 'secretProperties'> {
  place: Place;
  /** What it refers to, and whether it certainly does. */
  uses: Map<string, boolean>;
  /** The resources and modules that `DependsOn` names, here and on the modules around it. */
  waitsFor: string[];
  /** `isHidden` tells whether an attribute of another resource is secret. */
  secretProperties(isHidden: IsHidden): string[];
}

export interface FlatOutput extends Omit<OutputDefinition, 'secret'> {
  secret(isHidden: IsHidden): boolean;
}

export type IsHidden = (logicalId: string, attribute: string | undefined) => boolean;

/** What the modules around a resource pass down to it. */
interface Inherited {
  waitsFor: string[];
  deletionPolicy?: RemovalPolicy;
  tags(context: Context): Value[];
}

/** CloudFormation may know an attribute that no read of ours shows. */
const orUnknown =
  (references: References): References =>
  (logicalId, attribute) => {
    try {
      return references(logicalId, attribute);
    } catch (error) {
      if (error instanceof UserError) return KNOWN_AFTER_APPLY;
      throw error;
    }
  };

/** Evaluates once more, with real ids. They may be secret, so no message shows them. */
function resolving<T>(subject: string, defined: Context, references: References, work: (context: Context) => T): T {
  const problems = new Problems();
  const answer = defined.run.deployed ? orUnknown(references) : references;
  const result = work({
    ...defined,
    budget: new Budget(),
    isResolving: true,
    report: defined.report === ignore ? ignore : problems.about(subject),
    refer: ({ logicalId, attribute, place }) => fromJson(place, answer(logicalId, attribute), true),
  });
  problems.throwIfAny();
  return result;
}

const tracingSecrets = (defined: Context, isHidden: IsHidden): Context => ({
  ...defined,
  budget: new Budget(),
  report: ignore,
  isTracingSecrets: true,
  refer: ({ logicalId, attribute, place }) => ({ ...unknown(place, LATER), secret: isHidden(logicalId, attribute) }),
});

/** A stack's resources and outputs, from its main template and all of its modules, checked on the way. */
export class FlatStack {
  readonly resources = new Map<string, FlatResource>();
  readonly outputs: FlatOutput[] = [];
  readonly skipped: PassedOver[] = [];
  /** Every logical id, also those that a condition leaves out, and whether it is a module that was not looked into. */
  readonly declared = new Map<string, boolean>();
  /** The resources of which it is not known whether they exist. */
  readonly undecided: TemplateResource[] = [];
  /** By the path of a deployed stack. */
  readonly exposedParameters = new Map<string, string[]>();
  private readonly exports = new Map<string, Place>();

  constructor(main: Module, inputs: Value) {
    this.addModule(main, inputs, { waitsFor: [], tags: () => [] });
  }

  private addModule(module: Module, inputs: Value, inherited: Inherited): void {
    checkModule(module, inputs, module.prefix === '');
    if (module.deployed) this.exposedParameters.set(module.deployed.path, module.exposedParameters());
    for (const resource of module.resources.values()) {
      const exists = module.exists(resource);
      this.declared.set(resource.logicalId, resource.role === 'module');
      if (exists === undefined && module.template.macros.length === 0) this.undecided.push(resource);
      if (exists !== false) this.addEntry(resource, module.contextFor(resource, exists === true), inherited);
    }
    for (const output of module.outputs.values()) {
      const exists = module.exists(output);
      if (exists !== false) this.addOutput(output, module.contextFor(output, exists === true, 'output'));
    }
  }

  private addEntry(resource: TemplateResource, context: Context, inherited: Inherited): void {
    const { run } = context;
    const { logicalId, type, role } = resource;
    checkDeclaration(resource, context);
    const waitsFor = [...inherited.waitsFor, ...namedDependencies(resource, context).map((other) => other.logicalId)];
    let properties: Value | undefined;
    if (role === 'module') this.addNested(resource, context, { ...inherited, waitsFor });
    else if (role === 'resource') properties = this.addResource(resource, context, { ...inherited, waitsFor });
    else
      this.skipped.push({
        logicalId,
        type,
        reason: own(run.deployed?.unchecked, logicalId) ?? whyPassedOver(resource),
        ...(run.deployed?.failed?.includes(logicalId) && { failed: true }),
      });
    if (run.mode === 'manage' && !run.isSurvey)
      checkManageable(resource, properties, run.problems.about(resource.written));
  }

  private addNested(resource: TemplateResource, context: Context, inherited: Inherited): void {
    const { module } = context;
    const properties = evaluateProperties(resource, context);
    const keys = ['TemplateURL', 'Parameters', 'Tags', 'TimeoutInMinutes', 'NotificationARNs'];
    if (properties.kind === 'mapping') checkKeys(properties, keys, `a property of ${resource.type}`, context.report);
    const passed = properties.kind === 'mapping' ? properties.entries.get('Parameters') : properties;
    const inputs = passed && isPresent(passed) ? passed : mapping<Value>(resource.node);
    if (inputs.kind === 'scalar' || inputs.kind === 'list')
      context.report(inputs, 'Parameters must be a mapping, by name');
    const nested = module.moduleOf(resource);
    if (!nested) return;
    // CloudFormation passes a stack's tags on to some types only.
    const tags = nested.deployed ? undefined : propertyOf(resource.node, 'Tags');
    this.declared.set(resource.logicalId, nested.isOpenEnded);
    this.addModule(nested, inputs, {
      waitsFor: inherited.waitsFor,
      deletionPolicy: policyOf(resource, 'DeletionPolicy', context) === 'Retain' ? 'Retain' : inherited.deletionPolicy,
      tags: (asker) => [
        ...inherited.tags(asker),
        ...asList(tags).map((node) => withDynamicReferences(evaluate(node, inside(module, resource, asker)), asker)),
      ],
    });
  }

  private addResource(resource: TemplateResource, context: Context, inherited: Inherited): Value {
    const { logicalId, type, node } = resource;
    const propertiesIn = (asker: Context): Value =>
      withStackTags(resource, evaluateProperties(resource, asker), inherited.tags(asker));
    const uses = new Map<string, boolean>();
    const properties = propertiesIn({
      ...context,
      refer(use) {
        uses.set(use.logicalId, uses.get(use.logicalId) || !use.isTentative);
        return context.refer(use);
      },
    });
    conformed(resource, properties, context);
    const deletionPolicy = policyOf(resource, 'DeletionPolicy', context);
    this.resources.set(logicalId, {
      logicalId,
      type,
      place: node,
      where: whereIs(node),
      origin: originOf(resource),
      uses,
      waitsFor: inherited.waitsFor,
      deletionPolicy: inherited.deletionPolicy ?? deletionPolicy,
      updateReplacePolicy: policyOf(resource, 'UpdateReplacePolicy', context),
      secretProperties(isHidden) {
        // What a deployed stack passes to a nested one is known, and so makes no use of the resource that it came from.
        const refers = uses.size > 0 || context.run.deployed !== undefined;
        const traced = refers ? propertiesIn(tracingSecrets(context, isHidden)) : properties;
        if (traced.kind === 'mapping')
          return [...traced.entries].flatMap(([name, value]) => (isSecret(value) ? name : []));
        // One undecided `Fn::If` gives all of the properties, so the secret may be in any.
        return isSecret(traced) ? Object.keys(schemaFor(type)?.properties ?? {}) : [];
      },
      resolve: (references) =>
        resolving(logicalId, context, references, (asker) => conformed(resource, propertiesIn(asker), asker)),
    });
    return properties;
  }

  private addOutput({ key, node }: Entry, context: Context): void {
    const written = member(node, 'Value');
    if (node.kind === 'mapping')
      checkKeys(node, ['Value', 'Description', 'Export', 'Condition'], 'a key of an output', context.report);
    if (!written) {
      context.report(node, 'an output needs a Value');
      return;
    }
    const valueIn = (asker: Context): Value => withDynamicReferences(evaluate(written, asker), asker);
    const exportName = this.exportNameOf(node, context);
    // A module's outputs are for the template that uses it, unless they are exported.
    const isShown = context.module.prefix === '' || exportName !== undefined;
    if (!isPresent(valueIn(context)) || !isShown) return;
    const name = context.module.prefix + key;
    const toJson = (value: Value): Json => (value.kind === 'scalar' ? value.text : toDocument(value));
    this.outputs.push({
      name,
      description: textOf(member(node, 'Description')),
      exportName,
      secret: (isHidden) => isSecret(valueIn(tracingSecrets(context, isHidden))),
      resolve: (references) => resolving(`output ${name}`, context, references, (asker) => toJson(valueIn(asker))),
    });
  }

  private exportNameOf(output: Entry['node'], context: Context): string | undefined {
    // A deployed stack's exports stay CloudFormation's, where importers look them up.
    const written = context.run.deployed ? undefined : member(output, 'Export');
    const value = written && evaluate(written, context);
    if (!value || !isPresent(value) || value.kind === 'unknown') return undefined;
    const name = value.kind === 'mapping' ? value.entries.get('Name') : undefined;
    if (!isText(name)) context.report(value, 'Export needs a Name, as text');
    else if (name.secret) context.report(name, "an export's name cannot be secret");
    else if (comesLater(name) && context.run.mode === 'manage')
      context.report(name, "an export's name cannot depend on a resource");
    if (name?.kind !== 'scalar' || name.secret) return undefined;
    const first = this.exports.get(name.text);
    if (context.isTentative) return name.text;
    if (first) context.report(name, `the export ${quoted(name.text)} is already made at ${whereIs(first)}`);
    this.exports.set(name.text, name);
    return name.text;
  }
}
