import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MAX_STATE_BYTES, readStateFile } from '../../lib/import/terraform/source.ts';
import { folderWith, run } from '../support/cli.ts';
import { aResource, aState, instancesIn } from './support.ts';

const STATE = aState(aResource('aws_sqs_queue.jobs', { id: 'https://sqs/1/jobs', name: 'jöbs', note: 'hunter2' }));
const json = (value: object | string) => JSON.stringify(value, null, 1);
const nested = (open: string, close: string) => `${open.repeat(20_000)}{}${close.repeat(20_000)}`;
const shownAround = (module: string) => `{"format_version":"1.0","values":{"root_module":${module}}}`;

describe('a state file', () => {
  it.each([
    ['a byte order mark', `\uFEFF${STATE}`],
    ['CRLF', STATE.replaceAll('\n', '\r\n')],
    ["PowerShell's UTF-16", Buffer.from(`\uFEFF${STATE.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['one line', JSON.stringify(JSON.parse(STATE))],
    ['a trailing comma', STATE.replace('"version": 4,', '"version": 4, "outputs": { "a": 1, },')],
  ])('reads the same with %s', (_, text) => {
    expect(instancesIn(text)).toEqual(instancesIn(STATE));
    expect(instancesIn(text)).toMatchObject([{ address: 'aws_sqs_queue.jobs', attributes: { name: 'jöbs' } }]);
  });

  it.each([
    ['is empty', ' \n', /^state:1: this file is empty/],
    ['is cut short', STATE.slice(0, STATE.indexOf('hunter2') + 7), /^state:16: invalid JSON: expected a closing quote/],
    ['has version 3', json({ serial: 1, version: 3, modules: [] }), /^state:3: this state has version 3/],
    ['has version 5', json({ version: 5 }), /^state:2: this state has version 5/],
    ['is encrypted', json({ meta: {}, encrypted_data: 'hunter2' }), /^state:3: this state is encrypted by OpenTofu/],
    ['is a plan as JSON', json({ format_version: '1.2', planned_values: {} }), /^state:3: this is a plan/],
    ['is a saved plan', 'PK\x03\x04', /^state:1: this is a saved plan/],
    ['points to a backend', json({ version: 3, backend: { type: 's3' } }), /^state:3: this file only says where/],
    ['is configuration', 'resource "aws_vpc" "main" {}', /^state:1: this is not a JSON object/],
    ['is other JSON', json({ Resources: {} }), /^state:1: this is not a Terraform state/],
    [
      'nests modules too deep',
      shownAround(nested('{"child_modules":[', ']}')),
      /^state:1: values are nested more than 100/,
    ],
    ['nests an attribute too deep', STATE.replace('"hunter2"', nested('[', ']')), /^state:16: values are nested/],
    ['nests a policy too deep', STATE.replace('"hunter2"', json(nested('{"a":', '}'))), /^state:16: values are nested/],
    ['has an unknown mode', STATE.replace('managed', 'Managed'), /^state:5: resources.0.mode is missing/],
    ['has a damaged entry', STATE.replace('"jobs"', '7'), /^state:7: resources.0.name is missing, or is not as/],
  ])('is refused when it %s, without quoting it', (_, text, message) => {
    expect(() => instancesIn(text)).toThrow(message);
    expect(() => instancesIn(text)).not.toThrow(/hunter2/);
  });

  it('is refused unread when it is too large', async () => {
    const file = join(folderWith({ 'terraform.tfstate': STATE }), 'terraform.tfstate');
    truncateSync(file, MAX_STATE_BYTES + 1);
    await expect(readStateFile(file, {})).rejects.toThrow(/tfstate:1: larger than 256 MiB/);
  });
});

it('says so when AWS cannot be reached, and writes nothing', async () => {
  const cwd = folderWith({ 'terraform.tfstate': STATE });
  const env = { AWS_ENDPOINT_URL: 'http://127.0.0.1:9' };
  const { code, stderr } = await run(['import', 'terraform', '.', '--name', 'a', '--out', 'out'], { cwd, env });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^Error: Cannot reach AWS at http:\/\/127.0.0.1:9/);
  expect((await run(['validate', 'out'], { cwd })).code).toBe(1);
});
