import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { editedFiles, writeEdited } from '../../lib/codify/entry/files.ts';
import { folderWith, runProgram } from '../support/cli.ts';
import { codifyIn, QUEUE, recordOf } from './support.ts';

const BEFORE = `Resources: # é\n  It:\n    Type: ${QUEUE}\n    Properties:\n      DelaySeconds: 1\n`;
const AFTER = `${BEFORE.replace('1', '9')}      VisibilityTimeout: 5\n`;
const RECORD = recordOf(QUEUE, { DelaySeconds: 1 }, { DelaySeconds: 9, VisibilityTimeout: 5 });

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const SAVED: Record<string, (text: string) => Buffer> = {
  LF: (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(crlf(text)),
  CR: (text) => Buffer.from(text.replaceAll('\n', '\r')),
  'mixed line ends': (text) => Buffer.from(text.replace('\n', '\r\n')),
  'a byte order mark': (text) => Buffer.from(`\uFEFF${crlf(text)}`),
  'no final newline': (text) => Buffer.from(crlf(text.trimEnd())),
  'UTF-16': (text) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

it.each(Object.entries(SAVED))(
  'writes a file with %s as it was saved, and git applies its patch',
  async (name, save) => {
    const repository = folderWith({ 'infra/my template.yaml': save(BEFORE) });
    const [folder, file] = [join(repository, 'infra'), join(repository, 'infra/my template.yaml')];
    chmodSync(file, 0o754);
    const { files } = await codifyIn(folder, RECORD);

    await writeEdited(folder, files);
    expect([readFileSync(file), statSync(file).mode & 0o777, readdirSync(folder)]).toEqual([
      save(AFTER),
      0o754,
      ['my template.yaml'],
    ]);
    expect((await codifyIn(folder, RECORD)).files).toEqual([]);

    // To git, UTF-16 is binary.
    if (name.includes('UTF-16')) return;
    writeFileSync(file, save(BEFORE));
    writeFileSync(join(repository, 'patch'), files[0]?.patch ?? '');
    await runProgram('git', ['init'], { cwd: repository });
    expect(await runProgram('git', ['apply', '../patch'], { cwd: folder })).toMatchObject({ code: 0 });
    expect(readFileSync(file)).toEqual(save(AFTER));
  },
);

it('writes through a link inside the folder, and refuses one that leads out', async () => {
  const top = folderWith({ 'infra/real/it.yaml': BEFORE, 'outside.yaml': BEFORE });
  const folder = join(top, 'infra');
  symlinkSync('real/it.yaml', join(folder, 'template.yaml'));
  await writeEdited(folder, (await codifyIn(folder, RECORD)).files);
  expect([
    lstatSync(join(folder, 'template.yaml')).isSymbolicLink(),
    readFileSync(join(folder, 'real/it.yaml'), 'utf8'),
  ]).toEqual([true, AFTER]);

  symlinkSync('../outside.yaml', join(folder, 'out.yaml'));
  await expect(codifyIn(folder, RECORD, { source: 'out.yaml' })).rejects.toThrow('out.yaml is outside');
  await expect(editedFiles(folder, [[{ path: '../outside.yaml', start: 0, end: 0, text: 'x' }]])).rejects.toThrow(
    'is outside',
  );
});

it('writes no file if one has changed since it was read', async () => {
  const folder = folderWith({ a: 'a\n', b: 'b\n' });
  const files = await editedFiles(folder, [['a', 'b'].map((path) => ({ path, start: 0, end: 1, text: 'x' }))]);
  writeFileSync(join(folder, 'b'), 'mine\n');

  await expect(writeEdited(folder, files)).rejects.toThrow('b has changed since it was read');
  expect([readdirSync(folder), readFileSync(join(folder, 'a'), 'utf8')]).toEqual([['a', 'b'], 'a\n']);
});

it('makes once an edit that two resources ask for, and refuses two that overlap', async () => {
  const folder = folderWith({ a: 'abc' });
  const edit = { path: 'a', start: 0, end: 2, text: 'x' };
  expect(String((await editedFiles(folder, [[edit], [edit]]))[0]?.after)).toBe('xc');
  await expect(editedFiles(folder, [[edit], [{ ...edit, start: 1 }]])).rejects.toThrow('the same lines');
});
