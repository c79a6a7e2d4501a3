import { posix } from 'node:path';
import { digestOf } from '../../model/json.ts';
import { pathFrom } from '../files/source.ts';
import { counted, LIMITS, TOO_MANY_RESOURCES } from '../limits.ts';
import { cycleText } from '../order.ts';
import { ignore, type Place, quoted, type Report, refuse } from '../problems.ts';
import { didYouMean } from '../suggest.ts';
import { member, type Node, type Scalar, scalar, textOf } from '../syntax/node.ts';
import type { Budget } from './budget.ts';
import { type Context, fail, type Run } from './context.ts';
import { evaluate } from './evaluate.ts';
import { isCondition, truthOf } from './logic.ts';
import { type Entry, unrolled } from './loops.ts';
import { Parameter } from './parameters.ts';
import { MODULE_TYPE, schemaFor, whyUnsupported } from './support.ts';
import type { Template } from './template.ts';
import { comesLater, described, isPresent, isText, LATER, type Unknown, unknown, type Value } from './value.ts';

/** An entry of `Resources`. */
export interface Declared extends Entry {
  /** With the names of the modules around it: `Network.Vpc`. */
  logicalId: string;
  type: string;
  role: 'resource' | 'module' | 'unsupported' | 'invalid';
}

export interface Instance {
  template: Template;
  /** What `AWS::StackName` gives. */
  stackName: string;
  /** The values of the main template's parameters. */
  inputs?: ReadonlyMap<string, Value>;
  /** The nested stack resource that it stands for. */
  parent?: { module: Module; resource: Declared };
}

const byKey = <T extends Entry>(entries: T[]): Map<string, T> => new Map(entries.map((entry) => [entry.key, entry]));

const isRemote = (url: string): boolean => /^[a-z][a-z0-9]+:\/\//i.test(url);

/** A relative path, or a choice between two. Any other `TemplateURL` is not known when the bundle is packed. */
function isLocal(url: Node | undefined): boolean {
  const branches = member(url, 'Fn::If');
  if (branches?.kind === 'list') return branches.items.slice(1).every(isLocal);
  return url === undefined || (url.kind === 'scalar' && !isRemote(url.text));
}

export const propertyOf = ({ node }: Declared, name: string): Node | undefined =>
  member(member(node, 'Properties'), name);

function roleOf(type: string, node: Node): Declared['role'] {
  if (type === MODULE_TYPE)
    return isLocal(member(member(node, 'Properties'), 'TemplateURL')) ? 'module' : 'unsupported';
  return whyUnsupported(type) ? 'unsupported' : schemaFor(type) ? 'resource' : 'invalid';
}

/** One use of a template: the main one, or a nested stack. It answers for the names in it, each when first asked. */
export class Module {
  readonly template: Template;
  readonly prefix: string;
  readonly parameters = new Map<string, Parameter>();
  readonly conditions: ReadonlyMap<string, Entry> = new Map();
  readonly resources: ReadonlyMap<string, Declared> = new Map();
  readonly outputs: ReadonlyMap<string, Entry> = new Map();
  /** It may have names that cannot be seen yet, since a loop's collection is not known. */
  readonly isOpenEnded: boolean = false;
  readonly context: Context;
  private readonly instance: Instance;
  private readonly decisions = new Map<string, boolean | undefined>();
  private readonly modules = new Map<Declared, Module | undefined>();

  constructor(run: Run, budget: Budget, instance: Instance) {
    const { template, parent } = instance;
    this.instance = instance;
    this.template = template;
    this.prefix = parent ? `${parent.resource.logicalId}.` : '';
    const isTentative =
      parent !== undefined && (parent.module.context.isTentative || !parent.module.exists(parent.resource));
    const refer: Context['refer'] = ({ place }) => unknown(place, LATER);
    this.context = { run, budget, module: this, bindings: new Map(), trail: [], report: ignore, refer, isTentative };
    this.context.report = this.reportAbout();

    budget.spend(template.Parameters, template.Parameters.entries.size);
    for (const [name, node] of template.Parameters.entries) this.parameters.set(name, new Parameter(node));
    const entriesOf = (section: Template['Resources']): Entry[] =>
      unrolled(section, this.context, evaluate).filter(({ key }) => key !== 'Fn::Transform');
    this.conditions = byKey(entriesOf(template.Conditions));
    this.isOpenEnded = [...this.conditions.values()].some(({ isSample }) => isSample);
    this.resources = byKey(entriesOf(template.Resources).flatMap((entry) => this.declare(entry)));
    this.isOpenEnded ||= [...this.resources.values()].some(({ isSample }) => isSample);
    this.outputs = byKey(entriesOf(template.Outputs));
    this.isOpenEnded ||= [...this.outputs.values()].some(({ isSample }) => isSample);
  }

  /** Nothing can be called wrong under a macro, nor in a module that may not be used with these values. */
  reportAbout(subject?: string, isTentative: boolean = this.context.isTentative): Report {
    const { run } = this.context;
    return this.template.macros.length > 0 || (isTentative && !run.isSurvey) ? ignore : run.problems.about(subject);
  }

  /** The context for a resource or an output, given whether it is certain to exist. */
  contextFor({ key, bindings }: Entry, isCertain = true, subject: string = key): Context {
    const isTentative = this.context.isTentative || !isCertain;
    return { ...this.context, bindings, isTentative, report: this.reportAbout(subject, isTentative) };
  }

  /** In guard mode the real stack is CloudFormation's, so its id is known only if it is given as a parameter. */
  identity(name: 'AWS::StackName' | 'AWS::StackId', place: Place): Value {
    const { stackName, inputs, parent } = this.instance;
    const { scope, mode, isSurvey } = this.context.run;
    const given = inputs?.get(name);
    if (given) return given;
    if (isSurvey) return unknown(place);
    if (mode === 'guard' && (parent || name === 'AWS::StackId')) return unknown(place, LATER);
    if (name === 'AWS::StackName') return scalar(place, stackName);
    if (!scope.account || !scope.region) return unknown(place);
    const uuid = digestOf([scope.account, scope.region, stackName]).replace(
      /(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
      '$1-$2-$3-$4-$5',
    );
    return scalar(
      place,
      `arn:${scope.partition}:cloudformation:${scope.region}:${scope.account}:stack/${stackName}/${uuid}`,
    );
  }

  /** The value passed for a parameter. A module's is evaluated at each use, so only its users depend on its sources. */
  input(name: string, context: Context): Value | undefined {
    const { inputs, parent } = this.instance;
    if (!parent) return inputs?.get(name);
    const all = propertyOf(parent.resource, 'Parameters');
    const outer = { ...context, module: parent.module, bindings: parent.resource.bindings, inCondition: false };
    const written = member(all, name);
    const isComputed = all?.kind === 'mapping' && [...all.entries.keys()].some((key) => /^Fn::|[$&]\{/.test(key));
    const value = isComputed ? evaluate(all, outer) : written && evaluate(written, outer);
    const found = isComputed && value?.kind === 'mapping' ? value.entries.get(name) : value;
    return found && isPresent(found) ? found : undefined;
  }

  parameter(name: Scalar, context: Context): Value | undefined {
    const parameter = this.parameters.get(name.text);
    if (!parameter) return undefined;
    const given = context.run.isSurvey ? undefined : (this.input(name.text, context) ?? parameter.fallback);
    return parameter.valueFrom(given ?? unknown(name), context);
  }

  /** Whether a condition holds; undefined if that is not known. */
  decide(name: Scalar | Unknown, asker: Context): boolean | undefined {
    if (name.kind === 'unknown') return undefined;
    const condition = this.conditions.get(name.text);
    if (!condition) {
      const advice = name.secret ? '' : didYouMean(name.text, this.conditions.keys());
      if (!this.isOpenEnded) asker.report(name, `there is no condition ${described(name)}${advice}`);
      return undefined;
    }
    if (this.decisions.has(name.text)) return this.decisions.get(name.text);
    const own = {
      ...this.contextFor(condition, true, `condition ${name.text}`),
      trail: asker.trail,
      inCondition: true,
    };
    const value = this.evaluateOnce(`${this.prefix}${name.text}`, condition.node, own);
    if (!isCondition(value)) own.report(value, `it must come to true or false, not ${described(value)}`);
    if (comesLater(value)) own.report(condition.node, 'it depends on a value that is not known before apply');
    this.decisions.set(name.text, truthOf(value));
    return truthOf(value);
  }

  /** Whether the `Condition` of a resource or an output holds. */
  exists(entry: Entry): boolean | undefined {
    const written = member(entry.node, 'Condition');
    if (!written) return entry.isSample ? undefined : true;
    const context = this.contextFor(entry);
    const name = evaluate(written, context);
    if (!isText(name)) context.report(written, "Condition must be a condition's name");
    const holds = isText(name) ? this.decide(name, context) : undefined;
    return entry.isSample && holds ? undefined : holds;
  }

  output(name: Scalar, context: Context): Value {
    const output = this.outputs.get(name.text);
    const value = member(output?.node, 'Value');
    if (output && this.exists(output) === false && !context.run.isSurvey) {
      return fail(
        context,
        name,
        `refers to the output ${output.key} of ${this.template.file}, which its condition leaves out`,
      );
    }
    if (output && value) {
      const inner = { ...context, module: this, bindings: output.bindings, inCondition: false };
      // What is wrong inside a survey's output is reported where the output itself is checked.
      const result = context.run.isSurvey
        ? unknown(name)
        : this.evaluateOnce(`${this.prefix}Outputs.${output.key}`, value, inner);
      return result.kind === 'scalar' ? { ...result, value: result.text } : result;
    }
    if (output || this.isOpenEnded || this.template.isBroken || this.template.macros.length > 0) return unknown(name);
    const advice = name.secret ? '' : didYouMean(name.text, this.outputs.keys());
    return fail(context, name, `${this.template.file} has no output ${described(name)}${advice}`);
  }

  /** The module that a nested stack resource stands for. */
  moduleOf(resource: Declared): Module | undefined {
    if (resource.role !== 'module') return undefined;
    if (!this.modules.has(resource)) {
      this.modules.set(resource, undefined);
      const template = this.templateFor(resource);
      const { run, budget } = this.context;
      if (++run.counts.modules > LIMITS.modules) {
        refuse(resource.node, `more than ${counted(LIMITS.modules)} modules, the limit for a stack`);
      }
      const stackName = `${this.instance.stackName}-${resource.key}`;
      this.modules.set(
        resource,
        template && new Module(run, budget, { template, stackName, parent: { module: this, resource } }),
      );
    }
    return this.modules.get(resource);
  }

  private files(): string[] {
    return [...(this.instance.parent?.module.files() ?? []), this.template.file];
  }

  private templateFor(resource: Declared): Template | undefined {
    const context = this.contextFor(resource, this.exists(resource) === true);
    const refused = (place: Place, message: string): undefined => void context.report(place, message);
    const written = propertyOf(resource, 'TemplateURL');
    const url = written && evaluate(written, context);
    if (!url) return refused(resource.node, `${MODULE_TYPE} needs the property TemplateURL`);
    if (url.kind !== 'scalar') return undefined;
    const path = pathFrom(posix.dirname(this.template.file), url.text);
    if (path === undefined) return refused(url, `TemplateURL ${quoted(url.text)} is outside the bundle`);
    const files = [...this.files(), path];
    if (this.files().includes(path)) return refused(url, `a module includes itself: ${cycleText(files)}`);
    if (files.length > LIMITS.moduleDepth + 1)
      refuse(url, `modules are nested more than ${LIMITS.moduleDepth} deep, which is the limit`);
    return context.run.template(path) ?? refused(url, `TemplateURL ${quoted(url.text)} is not a file of the bundle`);
  }

  private declare(entry: Entry): Declared[] {
    const type = textOf(member(entry.node, 'Type')) ?? '';
    if (type === 'AWS::CDK::Metadata') return [];
    const role = roleOf(type, entry.node);
    if (role !== 'module' && ++this.context.run.counts.resources > LIMITS.resources)
      refuse(entry.node, TOO_MANY_RESOURCES);
    return [{ ...entry, logicalId: this.prefix + entry.key, type, role }];
  }

  /** Conditions, and modules' outputs, can refer to each other in a circle. */
  private evaluateOnce(name: string, node: Node, context: Context): Value {
    const trail = [...context.trail, name];
    if (!context.trail.includes(name)) return evaluate(node, { ...context, trail });
    return fail(context, node, `circular dependency: ${cycleText(trail.slice(trail.indexOf(name)))}`);
  }
}
