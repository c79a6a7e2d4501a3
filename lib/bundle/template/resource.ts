import { publishedTypes } from '../../catalog/schemas.ts';
import { can, providerOf } from '../../drivers/index.ts';
import type { RemovalPolicy } from '../../model/definition.ts';
import { asList, own, type Properties } from '../../model/json.ts';
import { cdkOrigin, type Origin, terraformOrigin } from '../../model/origin.ts';
import { didYouMean } from '../../model/suggest.ts';
import { quoted, type Report } from '../shared/problems.ts';
import { isBlank, itemsOf, list, mapping, member, scalar, textOf } from '../syntax/node.ts';
import { conformProperties } from './conform.ts';
import type { Context } from './context.ts';
import { withDynamicReferences } from './dynamic-references.ts';
import { evaluate } from './evaluate.ts';
import type { TemplateResource } from './module.ts';
import { propertyOf } from './nesting.ts';
import { isRainModule, MODULE_TYPE, schemaFor, stackFeaturesOf, USE_GUARD, whyUnsupported } from './support.ts';
import { comesLater, described, isPresent, isText, type Value } from './value.ts';

const KEYS = [
  'Type',
  'Properties',
  'Condition',
  'DependsOn',
  'DeletionPolicy',
  'UpdateReplacePolicy',
  'Metadata',
  'CreationPolicy',
  'UpdatePolicy',
  'Description',
  'Version',
];

/** Setpoint takes no snapshots, so it keeps what CloudFormation would keep a snapshot of. */
const POLICIES: Record<string, RemovalPolicy> = {
  Delete: 'Delete',
  Retain: 'Retain',
  RetainExceptOnCreate: 'Retain',
  Snapshot: 'Retain',
};

export function checkDeclaration({ key, node, type, role, isSample }: TemplateResource, context: Context): void {
  const { report } = context;
  const written = member(node, 'Type');
  if (written && isRainModule(node)) {
    // Evaluating the directive reports it by name.
    evaluate(written, context);
    return;
  }
  if (!isSample && !/^[A-Za-z0-9]{1,255}$/.test(key))
    report(node, 'a logical id is made of letters and digits, 255 at most');
  for (const [name, place] of node.kind === 'mapping' ? node.entries : []) {
    if (KEYS.includes(name)) continue;
    const advice = own(schemaFor(type)?.properties, name) ? '; indent it under Properties' : didYouMean(name, KEYS);
    report(place, `${quoted(name)} is not a key of a resource${advice}`);
  }
  if (role !== 'invalid') return;
  if (type) report(written ?? node, `unknown resource type ${quoted(type)}${didYouMean(type, publishedTypes())}`);
  else report(written ?? node, 'a resource needs a Type, written as text');
}

export const whyPassedOver = ({ type }: TemplateResource): string =>
  type === MODULE_TYPE
    ? 'a nested stack is supported only as a module, whose TemplateURL is the relative path of a file in the bundle'
    : (whyUnsupported(type) ?? `${type} is not a type that Setpoint knows`);

/** Reports what CloudFormation could create here and Setpoint cannot. */
export function checkManageable(resource: TemplateResource, properties: Value | undefined, report: Report): void {
  const { type, node, role } = resource;
  const provider = providerOf(type);
  const typePlace = member(node, 'Type') ?? node;
  if (role === 'unsupported') {
    report(propertyOf(resource.node, 'TemplateURL') ?? typePlace, `${whyPassedOver(resource)}; ${USE_GUARD}`);
  } else if (provider && !can(provider, 'create')) {
    report(typePlace, `Setpoint does not create or destroy ${type}; create it with another tool and use guard mode`);
  } else if (role === 'resource') {
    for (const { place, why } of stackFeaturesOf(node)) report(place, `${why}; remove it, or ${USE_GUARD}`);
    for (const [name, value] of provider && properties?.kind === 'mapping' ? properties.entries : []) {
      const rule = own(provider?.properties, name);
      const isUnhandled = isPresent(value) && own(schemaFor(type)?.properties, name) && (!rule || rule.onlyCompared);
      if (isUnhandled)
        report(value, `Setpoint cannot manage the property ${name} of ${type}; remove it, or ${USE_GUARD}`);
    }
  }
}

export function evaluateProperties({ node }: TemplateResource, context: Context): Value {
  const written = member(node, 'Properties');
  const value = written && !isBlank(written) ? withDynamicReferences(evaluate(written, context), context) : undefined;
  return value && isPresent(value) ? value : mapping<Value>(node);
}

export function conformed({ type }: TemplateResource, properties: Value, { report, run }: Context): Properties {
  const schema = schemaFor(type);
  return schema
    ? conformProperties(properties, {
        type,
        schema,
        report,
        isStrict: !providerOf(type)?.unknownDefaults,
        isComplete: run.mode === 'manage',
      })
    : {};
}

export function policyOf(
  resource: TemplateResource,
  key: 'DeletionPolicy' | 'UpdateReplacePolicy',
  context: Context,
): RemovalPolicy {
  const written = member(resource.node, key);
  const value = written && evaluate(written, context);
  if (!value || !isPresent(value)) {
    // CloudFormation's default for these is Snapshot.
    const isDatabase =
      resource.type === 'AWS::RDS::DBCluster' ||
      (resource.type === 'AWS::RDS::DBInstance' && !propertyOf(resource.node, 'DBClusterIdentifier'));
    return isDatabase && key === 'DeletionPolicy' ? 'Retain' : 'Delete';
  }
  const policy = value.kind === 'scalar' ? own(POLICIES, value.text) : undefined;
  if (!policy && (value.kind !== 'unknown' || comesLater(value))) {
    context.report(value, `${key} must be one of ${Object.keys(POLICIES).join(', ')}, not ${described(value)}`);
  }
  return policy ?? 'Retain';
}

/** From what `import terraform` and the CDK write into a resource's `Metadata`. It is read as written, never evaluated. */
export function originOf({ node }: TemplateResource): Origin | undefined {
  const metadata = member(node, 'Metadata');
  const texts = (key: string): string[] => itemsOf(member(metadata, key)).map((item) => textOf(item) ?? '');
  return terraformOrigin(texts('Terraform'), texts('Inline')) ?? cdkOrigin(textOf(member(metadata, 'aws:cdk:path')));
}

/** The entries of the same template that `DependsOn` names. */
export function namedDependencies({ node }: TemplateResource, context: Context): TemplateResource[] {
  const written = member(node, 'DependsOn');
  const value = written && !isBlank(written) ? evaluate(written, context) : undefined;
  const { resources, isOpenEnded } = context.module;
  return (value?.kind === 'list' ? value.items : asList(value)).filter(isPresent).flatMap((name) => {
    if (!isText(name) || comesLater(name)) context.report(name, 'DependsOn takes logical ids, written as text');
    if (name.kind !== 'scalar') return [];
    const found = resources.get(name.text);
    if (found || isOpenEnded) return found ?? [];
    const advice = name.secret ? '' : didYouMean(name.text, resources.keys());
    context.report(name, `DependsOn names ${described(name)}, which is not a resource of this template${advice}`);
    return [];
  });
}

/** The properties with the tags of the nested stacks around the resource, where its type takes tags. Its own win. */
export function withStackTags({ type }: TemplateResource, properties: Value, stackTags: Value[]): Value {
  const [schema, provider] = [schemaFor(type), providerOf(type)];
  const name = schema?.tags ?? '';
  const shape = own(schema?.properties, name);
  const isPairs = shape?.kind === 'list' && shape.of.kind === 'object' && shape.of.definition === 'Tag';
  const takesTags = (isPairs || shape?.kind === 'map') && (!provider || own(provider.properties, name));
  if (stackTags.length === 0 || !takesTags || properties.kind !== 'mapping') return properties;

  const pairsIn = (tags: Value | undefined): Value[] =>
    (tags?.kind === 'list' ? tags.items : asList(tags)).filter(isPresent);
  const partOf = (pair: Value, part: string): Value | undefined =>
    pair.kind === 'mapping' ? pair.entries.get(part) : undefined;
  const ownTags = properties.entries.get(name);
  const byKey = new Map<string, Value>();
  for (const pair of [...stackTags, ...(isPairs ? [ownTags] : [])].flatMap(pairsIn)) {
    const key = partOf(pair, 'Key');
    if (key?.kind !== 'scalar') return properties;
    byKey.set(key.text, isPairs ? pair : (partOf(pair, 'Value') ?? scalar(pair, '')));
  }
  if (!isPairs && ownTags && isPresent(ownTags)) {
    if (ownTags.kind !== 'mapping') return properties;
    for (const [key, value] of ownTags.entries) byKey.set(key, value);
  }
  const tags = isPairs ? list(properties, [...byKey.values()]) : mapping(properties, byKey);
  return mapping(properties, new Map(properties.entries).set(name, tags));
}
