import type { TypeRules } from '../../lib/model/rules.ts';

export { tagList as tags } from '../../lib/model/tags.ts';

const text = { kind: 'string' } as const;
const texts = { kind: 'list', of: text } as const;
const object = (definition: string) => ({ kind: 'object', definition }) as const;

/** A made-up type that uses every kind of rule. */
export const rules: TypeRules = {
  schema: {
    properties: {
      Name: text,
      Note: text,
      Hint: text,
      Tier: text,
      Password: text,
      Size: { kind: 'number' },
      Public: { kind: 'boolean' },
      Document: { kind: 'json' },
      Members: texts,
      Layers: texts,
      Sources: texts,
      Variables: { kind: 'map', of: text },
      Network: object('Network'),
      Blocks: object('Blocks'),
      Rules: { kind: 'list', of: object('Rule') },
      Tags: { kind: 'json' },
    },
    definitions: {
      Network: { Subnet: text, Open: { kind: 'boolean' } },
      Blocks: { Reads: { kind: 'boolean' }, Writes: { kind: 'boolean' } },
      Rule: { Id: text, Zone: text, Seed: text, Port: { kind: 'number' }, Action: object('Action') },
      Action: { Allow: object('Answer'), Block: object('Answer') },
      Answer: { Header: text },
    },
    attributes: ['Arn'],
    createOnly: ['Name', 'Sources', 'Network.Subnet', 'Rules.Zone'],
    identifier: ['Name'],
    tags: 'Tags',
  },
  properties: {
    Name: { filled: true },
    Note: {},
    Hint: { unreadWhenAbsent: true },
    Tier: { createOnly: (desired) => desired === 'small' },
    Password: { writeOnly: true },
    Size: { default: 30, harm: (desired, actual) => (Number(desired) < Number(actual) ? 'it shrinks' : undefined) },
    Public: { guarded: true },
    Document: {},
    Members: { guarded: true },
    Layers: { ordered: true },
    Sources: { writeOnly: true },
    Variables: {},
    Network: {},
    'Network.Open': { guarded: true },
    Blocks: { guarded: true, default: { Reads: true, Writes: true } },
    Rules: { key: (rule) => rule.Id },
    'Rules.Id': { filled: true },
    'Rules.Seed': { writeOnly: true },
    Tags: {},
  },
};
