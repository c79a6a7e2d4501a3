import { Runtime } from '@aws-sdk/client-lambda';
import { describe, expect, it } from 'vitest';
import { schemaOf } from '../../../lib/catalog/schemas.ts';
import type { Control } from '../../../lib/compliance/baseline/control.ts';
import { baseline } from '../../../lib/compliance/baseline/index.ts';
import { DEPRECATED, SUPPORTED_UNTIL } from '../../../lib/compliance/baseline/runtimes.ts';
import { judgeOf } from '../../../lib/compliance/declared-verdicts.ts';
import { configurationItemOf } from '../../../lib/drivers/configuration-item.ts';
import { inventoryKinds, type Kind, kindOf, packKinds } from '../../../lib/drivers/inventory.ts';
import { readerOfType } from '../../../lib/drivers/reading.ts';
import type { ConfigurationItem } from '../../../lib/model/compliance.ts';
import { withEdit } from '../../../lib/model/edits.ts';
import { circumstances } from './cases.ts';
import { type Examples, examples, type Resource } from './examples.ts';

const named = (id: string) => baseline.find((control) => control.id === id) as Control;

const typeOf = (control: Control, { type }: Resource): string => type ?? control.types[0] ?? '';

const itemFor = (control: Control, { facts, type, ...properties }: Resource): ConfigurationItem => ({
  ...configurationItemOf(typeOf(control, { type }), 'thing', properties),
  facts,
});

const judge = (control: Control, resource: Resource, unknown?: Record<string, string>) =>
  control.judge({ ...itemFor(control, resource), unknown }, circumstances);

const onTemplate = (control: Control, { facts: _, type, ...properties }: Resource) =>
  judgeOf({ type: typeOf(control, { type }), properties }, circumstances, false)(control);

it('has examples for every control, and for no other', () => {
  expect(baseline.map(({ id }) => id).sort()).toEqual(Object.keys(examples).sort());
});

describe.each(baseline)('$id', (control) => {
  const { pass, fail, alike, skip = [], unknown = [] } = examples[control.id] as Examples;

  it('passes what complies', () => {
    expect(pass.length).toBeGreaterThan(0);
    expect(pass.map((resource) => judge(control, resource))).toEqual(pass.map(() => ({ kind: 'pass' })));
    expect(skip.map((resource) => judge(control, resource))).toEqual(skip.map(() => ({ kind: 'skip' })));
  });

  it('does not flag a look-alike', () => {
    expect(alike.length).toBeGreaterThan(0);
    for (const [why, resource] of alike) expect(judge(control, resource).kind, why).toMatch(/^(pass|skip)$/);
  });

  it('fails what does not comply, and says why', () => {
    expect(fail.length).toBeGreaterThan(0);
    expect(fail.map(([, resource]) => judge(control, resource))).toMatchObject(
      fail.map(([part]) => ({ kind: 'fail', message: expect.stringContaining(part) })),
    );
  });

  it('never passes a failing resource for want of a property or a fact', () => {
    for (const [, resource] of fail) {
      const { facts = {}, ...properties } = resource;
      for (const name of [...control.reads, ...Object.keys(facts)]) {
        const without = { ...properties, [name]: undefined, facts: { ...facts, [name]: undefined } };
        expect(['fail', 'unknown']).toContain(judge(control, without, { [name]: 'throttled' }).kind);
      }
    }
  });

  it('is unknown when nothing that it needs is known', () => {
    const names = [...control.reads, ...control.types.flatMap((type) => Object.keys(kindOf(type)?.facts ?? {}))];
    const unknown = Object.fromEntries(names.map((name) => [name, 'throttled']));
    expect(judge(control, pass[0] ?? {}, unknown)).toEqual({
      kind: 'unknown',
      reason: expect.stringContaining('throttled'),
    });
  });

  it('offers only edits that a template can hold, and that make it pass', () => {
    for (const [, resource] of fail) {
      const verdict = judge(control, resource);
      if (verdict.kind !== 'fail' || !verdict.edit) continue;
      const declarable = Object.keys(schemaOf(typeOf(control, resource))?.properties ?? {});
      expect(declarable).toEqual(expect.arrayContaining(Object.keys(verdict.edit)));
      expect(judge(control, withEdit(resource, verdict.edit) as Resource)).toEqual({ kind: 'pass' });
    }
  });

  it('covers types that the inventory lists, and is live-only unless a template can fail it', () => {
    const listed = [...inventoryKinds, ...packKinds].map(({ type }) => type);
    expect(control.types.filter((type) => !listed.includes(type))).toEqual([]);
    if (control.liveOnly) return;
    const verdicts = fail.map(([, resource]) => onTemplate(control, resource).kind);
    expect(verdicts).toContain('fail');
    // What only a fact shows to be wrong must not pass on a template.
    const expected = fail.map(([, { facts }]) => (facts ? expect.stringMatching(/^(fail|unknown)$/) : 'fail'));
    expect(verdicts).toEqual(expected);
    expect(unknown.map((resource) => onTemplate(control, resource).kind)).toEqual(unknown.map(() => 'unknown'));
  });
});

it('judges only types that the default install may list and read', () => {
  const isListed = ({ type, actions }: Kind) =>
    !actions.includes('cloudformation:ListResources') || readerOfType(type, 'list');
  expect(packKinds.filter((kind) => !isListed(kind) || !readerOfType(kind.type, 'read'))).toEqual([]);
});

it('names three faults and counts the rest', () => {
  const SecurityGroupIngress = [21, 22, 23, 25, 110].map((port) => ({
    IpProtocol: 'tcp',
    FromPort: port,
    ToPort: port,
    CidrIp: '0.0.0.0/0',
  }));
  expect(judge(named('EC2.19'), { SecurityGroupIngress })).toMatchObject({
    message: expect.stringMatching(/port 23 is open to 0.0.0.0\/0; and 2 more$/),
  });
});

describe('runtimes', () => {
  it('are all known, as far as the SDK names them', () => {
    expect(Object.values(Runtime).filter((name) => !DEPRECATED.includes(name) && !SUPPORTED_UNTIL[name])).toEqual([
      'custom',
    ]);
  });

  it('fail from the day their support ends', () => {
    const control = named('Lambda.2');
    const on = (day: string) =>
      control.judge(itemFor(control, { Runtime: 'ruby3.3' }), { ...circumstances, now: Date.parse(day) }).kind;
    expect([on('2027-03-30'), on('2027-03-31')]).toEqual(['pass', 'fail']);
  });

  it('are unknown when newer than the table', () => {
    expect(judge(named('Lambda.2'), { Runtime: 'nodejs40.x' }).kind).toBe('unknown');
  });
});
