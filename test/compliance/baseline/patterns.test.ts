import { describe, expect, it } from 'vitest';
import { fieldsIn } from '../../../lib/catalog/rules/by-name.ts';
import { type Published, schemaOf } from '../../../lib/catalog/schemas.ts';
import { baseline } from '../../../lib/compliance/baseline/index.ts';
import { keyIn, type Pattern, stepsOf, type Test, testsIn } from '../../../lib/compliance/baseline/pattern.ts';
import { propertyIn, type Requirement, type setting } from '../../../lib/compliance/baseline/setting.ts';
import { judgeOf } from '../../../lib/compliance/declared-verdicts.ts';
import { firstClassProvider, rulesOfHost } from '../../../lib/drivers/index.ts';
import { kindOf } from '../../../lib/drivers/inventory.ts';
import { KNOWN_AFTER_APPLY } from '../../../lib/model/definition.ts';
import { isObject, type Json, own, type Properties } from '../../../lib/model/json.ts';
import { isHandled, ruleAt } from '../../../lib/model/rules.ts';
import type { Shape } from '../../../lib/model/schema.ts';
import { circumstances } from './cases.ts';
import { type Examples, examples } from './examples.ts';

const settings = baseline.filter((control): control is ReturnType<typeof setting> => 'requirements' in control);

/** Every test of a pattern, with its path from the resource. */
function leavesOf(pattern: Pattern = {}, within = ''): [string, Test][] {
  if (Array.isArray(pattern)) return pattern.flatMap((one) => leavesOf(one, within));
  return testsIn(pattern).flatMap(([step, test]): [string, Test][] => {
    const path = within + step;
    const inner = 'members' in test ? [test.pattern, test.where].flatMap((one) => leavesOf(one, `${path}.`)) : [];
    return [[path, test], ...inner];
  });
}

function shapeAt(schema: Published, path: string): Shape | undefined {
  const [property = '', ...steps] = stepsOf(path);
  const step = (shape: Shape | undefined, name: string): Shape | undefined =>
    shape?.kind === 'map' ? shape.of : own(fieldsIn(schema, shape), keyIn(name) ? 'Value' : name);
  return steps.reduce(step, own(schema.properties, property));
}

/** What is wrong with a path, and with the test on it. */
function slipsAt({ type, facts = [] }: Requirement['of'], path: string, test?: Test): string[] {
  const schema = schemaOf(type) as Published;
  const isFactOnly = facts.includes(propertyIn(path)) && !own(schema.properties, propertyIn(path));
  if (isFactOnly || schema.attributes.includes(path)) return [];
  const shape = shapeAt(schema, path);
  if (!shape) return [`${type} has no ${path}`];
  if (!test) return [];
  if ('members' in test) return shape.kind === 'list' ? [] : [`${path} is no list`];
  const scalar = shape.kind === 'list' ? shape.of : shape;
  const fits = (value: Json): boolean =>
    scalar.kind === 'string'
      ? value === '' || !scalar.allowed || scalar.allowed.includes(String(value))
      : typeof value === scalar.kind;
  return (test.names ?? []).filter((value) => !fits(value)).map((value) => `${path} cannot be ${value}`);
}

it('would notice a slip', () => {
  const slipsIn = (pattern: Pattern) =>
    leavesOf(pattern).flatMap(([path, test]) => slipsAt({ type: 'AWS::ECS::Service' }, path, test));
  const AT = 'NetworkConfiguration.AwsvpcConfiguration';
  expect(
    slipsIn({ [`${AT}.AssignPublicIP`]: 'DISABLED', [`${AT}.AssignPublicIp`]: 'OFF', DesiredCount: true }),
  ).toEqual([
    `AWS::ECS::Service has no ${AT}.AssignPublicIP`,
    `${AT}.AssignPublicIp cannot be OFF`,
    'DesiredCount cannot be true',
  ]);
});

/** A copy for each value in it, at any depth, with that value known only after apply. */
function withEachUnknown(value: Json | undefined): Json[] {
  const inPlaceOf = (member: Json | undefined): Json[] =>
    member === undefined ? [] : [KNOWN_AFTER_APPLY, ...withEachUnknown(member)];
  if (Array.isArray(value))
    return value.flatMap((member, at) => inPlaceOf(member).map((other) => value.with(at, other)));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    inPlaceOf(member).map((other) => ({ ...value, [key]: other })),
  );
}

/** What a control asks of a template, where it asks a live resource for a fact. */
const FOR_TEMPLATES: Record<string, string[]> = { 'EC2.9': ['NetworkInterfaces'] };

describe.each(settings)('$id', (control) => {
  it("names only paths and values that are in the type's schema, and facts of its listing", () => {
    const slips = control.requirements.flatMap(({ of, when, requires }) => {
      const { type, defaults = {}, inherited = [], facts = [] } = of;
      const patterns = [when, requires, ...inherited.map((one) => one.when)];
      const paths = [...Object.keys(defaults), ...inherited.flatMap((one) => one.paths)];
      return [
        ...patterns.flatMap((pattern) => leavesOf(pattern)).flatMap(([path, test]) => slipsAt(of, path, test)),
        ...paths.flatMap((path) => slipsAt(of, path)),
        ...facts.filter((name) => !kindOf(type)?.facts?.[name]).map((name) => `${type} has no fact ${name}`),
      ];
    });
    expect(slips).toEqual([]);
  });

  it('requires only what a read gives', () => {
    const unread = control.requirements.flatMap(({ of: { type, facts = [] }, when, requires }) => {
      const rules = rulesOfHost(type);
      const isRead = (path: string): boolean => {
        const name = propertyIn(path);
        if (facts.includes(name) || rules.schema.attributes.some((other) => propertyIn(other) === name)) return true;
        const within = stepsOf(path).map((_step, at, steps) => steps.slice(0, at + 1).join('.'));
        return (
          (!firstClassProvider(type) || isHandled(rules, name)) && !within.some((at) => ruleAt(rules, at).writeOnly)
        );
      };
      // A later alternative can only excuse, so it may be one that only a template has.
      const decisive = [when, Array.isArray(requires) ? requires[0] : requires];
      return decisive.flatMap((pattern) => leavesOf(pattern)).flatMap(([path]) => (isRead(path) ? [] : path));
    });
    expect([...new Set(unread.map(propertyIn))]).toEqual(FOR_TEMPLATES[control.id] ?? []);
  });

  it('does not fail a good template for a value that is not known yet', () => {
    const { pass, alike } = examples[control.id] as Examples;
    const good = [...pass, ...alike.map(([, resource]) => resource)].filter(({ facts }) => !facts);
    const failing = good.flatMap(({ type = control.types[0] ?? '', ...given }) =>
      (withEachUnknown(given) as Properties[]).filter(
        (properties) => judgeOf({ type, properties }, circumstances, true)(control).kind === 'fail',
      ),
    );
    expect(failing).toEqual([]);
  });
});
