import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadEstate } from '../../lib/hcl/instances.ts';
import { plainOf } from '../../lib/hcl/value.ts';
import { codified } from './terraform-support.ts';

const RUNS = { seed: 18, numRuns: 50 };

const AWKWARD = [
  '$',
  '%',
  '{',
  '}',
  '${',
  '%{',
  '"',
  '\\',
  '\n',
  '\r',
  '\t',
  ' ',
  '#',
  '/*',
  'n',
  'u0024',
  '🙂',
  '\u202e',
  '\u{e0001}',
  'EOT',
  'for',
];
const text = fc.array(fc.constantFrom(...AWKWARD), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));

const layout = fc.record({ isTall: fc.boolean(), trails: fc.boolean(), lineEnd: fc.constantFrom('\n', '\r\n') });

function alarmWith(name, [open, close], members, { isTall, trails, lineEnd }) {
  const commas = members.map((member, index) => member + (trails || index < members.length - 1 ? ',' : ''));
  const inside = isTall ? `${commas.map((member) => `\n    ${member} # note`).join('')}\n  ` : commas.join(' ');
  const lines = `# first\nresource "aws_cloudwatch_metric_alarm" "a" {\n  ${name} = ${open}${inside}${close} # last\n}\n`;
  return lines.replaceAll('\n', lineEnd);
}

const ALARM = { type: 'CloudWatch::Alarm', at: 'aws_cloudwatch_metric_alarm.a' };

async function valueAfter(source, name, declared, live) {
  const { manual, files, folder } = await codified(source, { ...ALARM, declared, live });
  expect(manual).toEqual([]);
  const edited = files['main.tf'] ?? source;
  expect(edited).toMatch(/^# first\r?\n.* # last\r?\n\}\r?\n$/s);
  expect(edited).not.toMatch(source.includes('\r') ? /[^\r]\n/ : /\r/);
  return plainOf((await loadEstate(folder, [])).at(ALARM.at).body.attributes.get(name));
}

it('gives a list any members, however it is laid out', () => {
  const names = ['a', 'b', 'c', 'd'];
  return fc.assert(
    fc.asyncProperty(
      fc.subarray(names),
      fc.subarray(names),
      fc.array(text, { maxLength: 2 }),
      layout,
      async (before, kept, added, how) => {
        const after = [...new Set([...kept, ...added])];
        const source = alarmWith(
          'alarm_actions',
          '[]',
          before.map((name) => `"${name}"`),
          how,
        );
        const value = await valueAfter(source, 'alarm_actions', { AlarmActions: before }, { AlarmActions: after });
        expect(value.toSorted()).toEqual(after.toSorted());
      },
    ),
    RUNS,
  );
});

it('gives a map any keys and values, which stay text', () => {
  const key = fc.oneof(fc.constantFrom('a', 'b', 'c'), text);
  const pairs = (map) => ({ Dimensions: Object.entries(map).map(([Name, Value]) => ({ Name, Value })) });
  return fc.assert(
    fc.asyncProperty(
      fc.subarray(['a', 'b', 'c']),
      fc.dictionary(key, text, { minKeys: 1, maxKeys: 3 }),
      layout,
      async (keys, after, how) => {
        const before = Object.fromEntries(keys.map((name) => [name, 'old']));
        const source = alarmWith(
          'dimensions',
          '{}',
          keys.map((name) => `${name} = "old"`),
          how,
        );
        expect(await valueAfter(source, 'dimensions', pairs(before), pairs(after))).toEqual({ ...after });
      },
    ),
    RUNS,
  );
});
