import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { documentOf } from '../../lib/bundle/syntax/document.ts';
import { asCloudFormationReads } from '../../lib/bundle/syntax/yaml-1-1.ts';
import { toDocument } from '../../lib/bundle/template/conform.ts';
import { editsBetween, keepingLineEnds } from '../../lib/codify/template/lines.ts';
import { withStep } from '../../lib/codify/template/splice.ts';
import type { Path, Step } from '../../lib/codify/template/step.ts';
import type { Json } from '../../lib/model/json.ts';

const set = (path: Path, value: Json): Step => ({ kind: 'set', path, value });
const insert = (path: Path, value: Json): Step => ({ kind: 'insert', path, value });
const remove = (...path: Path): Step => ({ kind: 'remove', path });

describe('a step', () => {
  it.each<[string, string, Step, string]>([
    ['keeps a comment', 'a:   1  # one\nb: 2\n', set(['a'], 5), 'a:   5  # one\nb: 2\n'],
    ['keeps quotes', "a: 'x'\n", set(['a'], "it's"), "a: 'it''s'\n"],
    ['keeps the quotes of a number', 'a: "60"\n', set(['a'], 5), 'a: "5"\n'],
    ['keeps a block', 'a: | # text\n  x\nb: 1\n', set(['a'], 'y\nz'), 'a: |- # text\n  y\n  z\nb: 1\n'],
    ['keeps an anchor', 'a: &it 1\nb: *it\n', set(['b'], 2), 'a: &it 2\nb: *it\n'],
    [
      'overrides a merge',
      'a: &it {x: 1}\nb:\n  <<: *it\n',
      set(['b', 'x'], 2),
      'a: &it {x: 1}\nb:\n  <<: *it\n  x: 2\n',
    ],
    ['keeps a tag that it goes into', 'a: !Sub x\n', set(['a', 'Fn::Sub'], 'y'), 'a: !Sub "y"\n'],
    ['replaces a tag', 'a: !If [c, !Ref X, 1]\n', set(['a', 'Fn::If', 1], 2), 'a: !If [c, 2, 1]\n'],
    ['fills a blank', 'a: # none\nb: 1', set(['a', 'x'], 1), 'a: # none\n  x: 1\nb: 1'],
    ['adds no final newline', 'a:\n    x: 1', set(['b', 'c'], ['d']), 'a:\n    x: 1\nb:\n    c:\n        - d'],
    [
      'adds above the next comment',
      'a:\n  x: 1 # x\n\n# b\nb: 1\n',
      set(['a', 'z'], 2),
      'a:\n  x: 1 # x\n  z: 2\n\n# b\nb: 1\n',
    ],
    [
      'writes a member like its neighbour',
      'a:\n- { z: 1, x: 2 }\n',
      insert(['a', 1], { x: 3, z: 4 }),
      'a:\n- { z: 1, x: 2 }\n- { z: 4, x: 3 }\n',
    ],
    ['opens an empty list', 'a: [] # none\n', insert(['a', 0], { x: 1 }), 'a: # none\n  - x: 1\n'],
    [
      'removes only its own lines',
      'a:\n  # x\n  - x # own\n  # y\n  - y\n',
      remove('a', 0),
      'a:\n  # x\n  # y\n  - y\n',
    ],
    ['leaves an empty list', 'a: # all\n  - x\nb: 1\n', remove('a', 0), 'a: [] # all\nb: 1\n'],
    ['removes the key beside a dash', 'a:\n  - x: 1\n    y: 2\n', remove('a', 0, 'x'), 'a:\n  - y: 2\n'],
    ['edits inside JSON text', `a: '{"x": 1,  "y": 2}'\n`, set(['a', 'y'], 3), `a: '{"x": 1,  "y": 3}'\n`],
    [
      'puts a comma before a comment',
      '{\n\t"a": 1 // one\n}',
      set(['b'], [2]),
      '{\n\t"a": 1, // one\n\t"b": [\n\t\t2\n\t]\n}',
    ],
    ['takes the last comma along', '{\n "a": 1, // one\n "b": 2\n}', remove('b'), '{\n "a": 1 // one\n}'],
  ])('%s', (_, before, step, after) => expect(withStep(before, step)).toBe(after));
});

const TRAPS = [
  ...'yes No on OFF y null ~ 0755 0x1F 1e3 1_000 1:30 1.10 .inf 2012-10-17 10.0.0.0/8 arn:aws:s3:::a/*'.split(' '),
  ...'${x} # a: * *a &a %a @a `a` | > ? = --- \' " \\ a,b [a {a é 😀'.split(' '),
  ...['', ' ', ' a', 'a ', 'a #b', 'a: b', '- a', '!Ref a', '// a', '/* a */'],
  ...['a\nb', 'a\n', '\na', 'a\n\n', 'a\r\nb', 'a\tb', '\u0085', '\u2028', '\u00A0', '\uFEFF', '\u001B[2J', '\u007F'],
];

const text = fc.oneof(
  fc.constantFrom(...TRAPS),
  fc.string({ maxLength: 8 }),
  fc.string({ unit: 'binary', maxLength: 4 }),
);
const word = fc.stringMatching(/^k[a-z]{0,3}$/);

const valuesOf = (texts: fc.Arbitrary<string>, keys: fc.Arbitrary<string>) =>
  fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(texts, fc.integer(), fc.boolean()),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;

const documents = fc.dictionary(word, valuesOf(fc.oneof(word, fc.constantFrom('two words', 'k\nk\n')), word), {
  minKeys: 2,
  maxKeys: 4,
  noNullPrototype: true,
});
const values = valuesOf(
  text,
  text.filter((key) => !['<<', '__proto__'].includes(key) && !key.startsWith('\u00A0')),
);

const commented = (yaml: string) =>
  yaml.includes('|')
    ? yaml
    : yaml.replace(/^( *)(.+)$/gm, (_, indent, line) => `${indent}# above\n${indent}${line} # beside`);

const LAYOUTS: Record<string, (value: Json) => string> = {
  block: (value) => stringify(value),
  wide: (value) =>
    stringify(value, { indent: 4, indentSeq: false, defaultStringType: 'QUOTE_SINGLE', defaultKeyType: 'PLAIN' }),
  commented: (value) => commented(stringify(value)),
  unterminated: (value) =>
    `---\n${stringify(value, { blockQuote: false, lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE' }).trimEnd()}`,
  flow: (value) =>
    `# flow\n${stringify(value, { collectionStyle: 'flow', lineWidth: 30, defaultStringType: 'QUOTE_DOUBLE' })}`,
  json: (value) => JSON.stringify(value, null, 2),
  tabs: (value) => JSON.stringify(value, null, '\t').replace(/$/gm, ' // beside'),
  minified: (value) => JSON.stringify(value),
};

const pathsIn = (value: Json | undefined, path: Path = []): [Path, Json][] => [
  [path, value as Json],
  ...(typeof value === 'object' && value
    ? Object.entries(value).flatMap(([key, it]) => pathsIn(it, [...path, Array.isArray(value) ? Number(key) : key]))
    : []),
];

function stepsOn(document: Json, value: Json): Step[] {
  return pathsIn(document).flatMap(([path, old]) => [
    ...(path.length > 0 ? [set(path, value), remove(...path)] : []),
    ...(Array.isArray(old) ? [0, old.length, old.length >> 1].map((index) => insert([...path, index], value)) : []),
    ...(typeof old === 'object' && !Array.isArray(old) ? [set([...path, 'added'], value)] : []),
  ]);
}

function after(document: Json, step: Step) {
  const copy = JSON.parse(JSON.stringify(document));
  const holder = step.path.slice(0, -1).reduce((parent, key) => parent[key], copy);
  const key = step.path.at(-1) as string | number;
  if (step.kind === 'set') holder[key] = step.value;
  else if (step.kind === 'insert') holder.splice(key, 0, step.value);
  else if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else delete holder[key];
  return copy;
}

function asCloudFormation(written: string) {
  const { root, problems } = documentOf({ path: 'template', bytes: Buffer.from(written), executable: false });
  expect(problems, written).toEqual([]);
  return root && toDocument(asCloudFormationReads(root));
}

const cases = fc.tuple(documents, values, fc.nat()).map(([document, value, pick]) => {
  const steps = stepsOn(document, value);
  return { document, step: steps[pick % steps.length] as Step };
});
const runs = { seed: 18, numRuns: Number(process.env.SETPOINT_RUNS ?? 100) };

describe.each(Object.entries(LAYOUTS))('in a file in the layout %s', (name, write) => {
  it('any step gives just that value, to any reader', () =>
    fc.assert(
      fc.property(cases, ({ document, step }) => {
        const edited = withStep(write(document), step) as string;
        const expected = after(document, step);

        expect(asCloudFormation(edited), edited).toEqual(expected);
        if (name === 'json' || name === 'minified') expect(JSON.parse(edited)).toEqual(expected);
        else if (name !== 'tabs')
          for (const version of ['1.1', '1.2'] as const) expect(parse(edited, { version })).toEqual(expected);
      }),
      runs,
    ));
});

it('keeps every comment and all but one line when it adds, and the line ends always', () =>
  fc.assert(
    fc.property(
      cases,
      fc.constantFrom('commented', 'tabs'),
      fc.constantFrom('\r\n', '\r'),
      ({ document, step }, layout, end) => {
        const plain = LAYOUTS[layout]?.(document) ?? '';
        const edited = withStep(plain, step) as string;
        const saved = plain.replaceAll('\n', end);
        const again = keepingLineEnds(saved, (it) => withStep(it, step)) as string;

        expect(again).toBe(edited.replaceAll('\n', end));
        const edits = editsBetween('file', saved, again).reverse();
        expect(edits.reduce((it, edit) => it.slice(0, edit.start) + edit.text + it.slice(edit.end), saved)).toBe(again);
        if (step.kind !== 'insert' && step.path.at(-1) !== 'added') return;
        expect(edited.match(/above|beside/g)).toEqual(plain.match(/above|beside/g));
        expect(plain.split('\n').filter((line) => !edited.split('\n').includes(line)).length).toBeLessThanOrEqual(1);
      },
    ),
    runs,
  ));
