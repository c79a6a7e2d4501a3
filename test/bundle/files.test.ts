import { symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { openBundle, packBundle, readBundle, targetOf } from '../../lib/bundle/index.ts';
import {
  bundleOf,
  define,
  defineBundle,
  folderOf,
  problemsIn,
  propertiesOf,
  QUEUE,
  refusal,
  ssmParameter,
  zip,
} from './support.ts';

const PROJECT = {
  'setpoint.yaml': 'template: infra/main.yaml\nenvironments:\n  prod:\n    parameters: { Note: café }\n',
  'infra/main.yaml': `Parameters:
  Note: { Type: String }
Resources:
${ssmParameter('!Sub |\n        ${Note}\n        two')}  Jobs: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: ../modules/jobs.json } }
`,
  'modules/jobs.json': '{\n  "Resources": { "Queue": { "Type": "AWS::SQS::Queue" } }\n}\n',
};
const EXPECTED = { Setting: { Type: 'String', Value: 'café\ntwo\n' }, 'Jobs.Queue': {} };

const changed = (change) => Object.fromEntries(Object.entries(PROJECT).map(([path, text]) => change(path, text)));

describe('files as people save them', () => {
  it.each([
    ['a byte order mark', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16 with no mark', (text) => Buffer.from(text, 'utf16le')],
    ['big-endian UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('give the same result with %s', async (_, save) => {
    expect(propertiesOf(await define(changed((path, text) => [path, save(text)])))).toEqual(EXPECTED);
  });

  it.each([
    [
      'a wrapping folder',
      { ...changed((path, text) => [`shop/${path}`, text]), '__MACOSX/shop/._setpoint.yaml': 'x', '.DS_Store': 'x' },
    ],
    ['backslashes', changed((path, text) => [`a\\b\\${path.replace('/', '\\')}`, text])],
    ['a leading dot', changed((path, text) => [`./${path}`, text])],
  ])('give the same result in a zip with %s', async (_, files) => {
    expect(propertiesOf(await define(files))).toEqual(EXPECTED);
  });

  it('are refused in an encoding that would have to be guessed', async () => {
    const files = changed((path, text) => [path, Buffer.from(text, 'latin1')]);
    expect(await problemsIn(files)).toEqual([expect.stringMatching(/^setpoint.yaml:4: .* save the file as UTF-8/)]);
  });
});

describe('reading a bundle', () => {
  it('takes only the files that it needs, from a folder or its manifest', async () => {
    const folder = folderOf({ ...PROJECT, '.env': 'KEY=1', '.git/config': '', 'node_modules/a/template.yaml': QUEUE });
    for (const path of [folder, join(folder, 'setpoint.yaml')]) {
      const bundle = await readBundle(path);
      expect([...bundle.files.keys()]).toEqual(Object.keys(PROJECT));
      expect(targetOf(bundle, {}).stack).toBe('shop/prod');
    }
  });

  it.each([
    ['My jobs.template.json', 'My jobs.template.json', 'My-jobs/default'],
    ['jobs.yaml', '.', 'jobs/default'],
    ['template.yaml', '.', 'shop/default'],
  ])('names a bare %s, read as %s, %s', async (file, path, stack) => {
    const folder = folderOf({ [file]: QUEUE, 'package.json': '{}' });
    expect(targetOf(await readBundle(join(folder, path)), {})).toEqual({ stack });
  });

  it('tells a zip by its content', async () => {
    const folder = folderOf({ upload: zip(PROJECT), 'plain.zip': QUEUE });
    expect(propertiesOf(await defineBundle(await readBundle(join(folder, 'upload'))))).toEqual(EXPECTED);
    expect(propertiesOf(await defineBundle(await readBundle(join(folder, 'plain.zip'))))).toEqual({ Queue: {} });
  });

  it.each([
    [{}, 'found no template'],
    [{ 'a.yaml': QUEUE, 'b.yaml': QUEUE }, 'several templates (a.yaml, b.yaml)'],
    [{ 'setpoint.yaml': 'template: main.yml', 'main.yaml': QUEUE }, 'does not exist; did you mean "main.yaml"?'],
    [{ 'setpoint.yaml': 'template: ../other.yaml' }, "outside the bundle's folder"],
  ])('refuses %j', async (files, message) => {
    expect(await refusal(() => readBundle(folderOf(files)))).toEqual([expect.stringContaining(message)]);
    expect(await refusal(() => bundleOf(files))).toEqual([expect.stringContaining(message)]);
  });

  it('says so when there is nothing at the path', async () => {
    expect(await refusal(() => readBundle(join(folderOf({}), 'gone')))).toEqual([
      expect.stringContaining('no such file'),
    ]);
  });

  it('follows no link out of the folder', async () => {
    const folder = folderOf({ 'setpoint.yaml': 'template: linked/private.yaml' });
    writeFileSync(join(folder, '../private.yaml'), QUEUE);
    symlinkSync('..', join(folder, 'linked'));
    expect(await refusal(() => readBundle(folder))).toEqual([expect.stringContaining('leads out of the bundle')]);
  });

  it.each([
    ['a path that leads out', () => zip({ 'template.yaml': QUEUE, '../x': '' }), '"../x" leads out of the bundle'],
    ['an absolute path', () => zip({ '/template.yaml': QUEUE }), 'leads out of the bundle'],
    ['one file twice', () => zip({ 'template.yaml': QUEUE, './template.yaml': QUEUE }), 'twice'],
    [
      'a link',
      () => zipSync({ 'template.yaml': [Buffer.from('../x'), { os: 3, attrs: 0o120777 * 0x10000 }] }),
      'symbolic link',
    ],
    ['its end cut off', () => zip(PROJECT).subarray(0, -30), 'damaged or incomplete'],
    [
      'a changed byte',
      () => zipSync({ 'template.yaml': Buffer.from(QUEUE) }, { level: 0 }).fill(65, 60, 61),
      'damaged',
    ],
  ])('refuses a zip with %s', async (_, bytes, message) => {
    expect(await refusal(() => openBundle(bytes(), 'a.zip'))).toEqual([expect.stringContaining(message)]);
  });
});

describe('a packed bundle', () => {
  it('reads back whole, with its name and parameters, and packs to the same bytes', async () => {
    const packed = packBundle(await readBundle(folderOf(PROJECT)), { Note: 'packed' });
    const opened = openBundle(packed, 'bundles/0123abcd.zip');
    expect(targetOf(opened, {}).stack).toBe('shop/prod');
    expect(propertiesOf(await defineBundle(opened)).Setting.Value).toBe('packed\ntwo\n');
    expect(propertiesOf(await defineBundle(opened, { parameters: { Note: 'new' } })).Setting.Value).toBe('new\ntwo\n');
    expect(packBundle(opened, {})).toEqual(packed);
  });

  it('does not depend on file times, or on the order of parameters', async () => {
    const [first, second] = [folderOf(PROJECT), folderOf(PROJECT)];
    utimesSync(join(second, 'setpoint.yaml'), 0, 0);
    expect(packBundle(await readBundle(first), { A: '1', B: '2' })).toEqual(
      packBundle(await readBundle(second), { B: '2', A: '1' }),
    );
  });

  it('is refused if a newer Setpoint packed it', async () => {
    const newer = zip({ ...unzipSync(packBundle(bundleOf(QUEUE), {})), '.setpoint-bundle.json': '{"format":2}' });
    expect(await refusal(() => openBundle(newer, 'a.zip'))).toEqual([
      'a.zip:1: this bundle has format 2, and this Setpoint reads format 1; upgrade Setpoint',
    ]);
  });
});
