import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readTerraformCode } from '../../lib/hcl/code.ts';
import { folderWith } from '../support/cli.ts';

const codeOf = (files) => readTerraformCode(folderWith(files));

const GROUP = `# resource "aws_vpc" "commented" {}
resource "aws_security_group" "web" {
  count       = 2
  name        = "web" // the name
  description = null
  dynamic "ingress" {
    for_each = var.ports
    content { from_port = ingress.value }
  }
  egress {}
  lifecycle {
    ignore_changes = [tags["cost.centre"], tags.Owner, egress[0].cidr_blocks, "name"]
  }
}
data "aws_region" "here" {}
locals {
  text = <<-EOT
    resource "aws_vpc" "quoted" {}
  EOT
}
`;

const queue = (body = '') => `resource "aws_sqs_queue" "q" {\n${body}\n}\n`;
const call = (name, source) => `module "${name}" {\n  source = "${source}"\n}\n`;

describe('reading Terraform code', () => {
  it.each([
    ['as it is', GROUP],
    ['with CRLF and a byte order mark', `\uFEFF${GROUP.replaceAll('\n', '\r\n')}`],
    ['with tabs and no final newline', GROUP.replaceAll('  ', '\t').trimEnd()],
  ])('gives what a block sets and ignores, %s', async (_, text) => {
    expect(await codeOf({ 'main.tf': text })).toEqual({
      'aws_security_group.web': {
        sets: ['egress', 'ingress', 'name'],
        ignores: [['tags', 'cost.centre'], ['tags', 'Owner'], ['egress', '0', 'cidr_blocks'], ['name']],
      },
    });
  });

  it('gives the empty path for all', async () => {
    const code = await codeOf({ 'main.tf': queue('lifecycle { ignore_changes = all }') });
    expect(code['aws_sqs_queue.q'].ignores).toEqual([[]]);
  });

  it('follows local and downloaded modules, and knows nothing of one that is not downloaded', async () => {
    const Modules = [{ Key: 'a.far', Dir: '.terraform/modules/a.far' }];
    const folder = folderWith({
      'live/main.tf': call('a', '../svc') + call('b', './../svc/'),
      'svc/main.tf': queue() + call('far', 'example/queue/aws'),
      'live/.terraform/modules/modules.json': JSON.stringify({ Modules }),
      'live/.terraform/modules/a.far/main.tf': call('inner', './inner'),
      'live/.terraform/modules/a.far/inner/main.tf': queue(),
    });
    expect(Object.keys(await readTerraformCode(join(folder, 'live')))).toEqual([
      'module.a.aws_sqs_queue.q',
      'module.a.module.far.module.inner.aws_sqs_queue.q',
      'module.b.aws_sqs_queue.q',
    ]);
  });

  it('applies overrides last, and merges their lifecycle', async () => {
    const code = await codeOf({
      'a_override.tf': queue('policy = null\ndelay_seconds = 1\nlifecycle { prevent_destroy = true }'),
      'main.tf': queue('name = "q"\npolicy = "{}"\nlifecycle { ignore_changes = [name] }'),
    });
    expect(code).toEqual({ 'aws_sqs_queue.q': { sets: ['delay_seconds', 'name'], ignores: [['name']] } });
  });

  it("reads JSON, takes OpenTofu's file in place of Terraform's, and leaves hidden files out", async () => {
    const lifecycle = { ignore_changes: ['tags["a.b"]', 'policy'] };
    const topic = { '//': 'a comment', name: `\${var.names["a"]}`, dynamic: { rule: {} }, lifecycle };
    const code = await codeOf({
      'main.tf': queue('name = "q"'),
      'main.tofu': queue('policy = "{}"'),
      '.#main.tf': '{{{',
      'topics.tf.json': JSON.stringify({ resource: [{ aws_sns_topic: { t: topic } }] }),
    });
    expect(code).toEqual({
      'aws_sqs_queue.q': { sets: ['policy'], ignores: [] },
      'aws_sns_topic.t': { sets: ['name', 'rule'], ignores: [['tags', 'a.b'], ['policy']] },
    });
  });

  it.each([
    [{ 'main.tf': `${queue()}\nlocals {\n  a = = "hunter2"\n}\n` }, /^main.tf:6: invalid HCL/],
    [{ 'main.tf': queue('name = "q\npolicy = x"') }, /^main.tf:2: invalid HCL: this line has no closing quote/],
    [{ 'main.tf': queue('name = 1\nname = 2') }, /^main.tf:3: "name" is already set on line 2/],
    [{ 'a.tf': queue(), 'b.tf': `\n${queue()}` }, /^b.tf:2: aws_sqs_queue.q is already declared at a.tf:1/],
    [{ 'main.tf': call('a', './gone') }, /^main.tf:2: there is no folder "\.\/gone"/],
    [{ 'main.tf': call('a', './a'), 'a/main.tf': call('b', '../') }, /^a\/main.tf:2: "\.\.\/" leads back/],
    [{ 'main.tf': Buffer.from('\n# caf\xe9\n', 'latin1') }, /^main.tf:2: Terraform reads only UTF-8/],
    [{ 'main.tf': Buffer.from(queue(), 'utf16le') }, /^main.tf:1: Terraform reads only UTF-8/],
    [{ 'main.tf': '{ "resource": {} }' }, /^main.tf:1: this is JSON/],
    [{ 'main.tf.json': '{\n"resource": 5 }' }, /^main.tf.json:2: Terraform expects an object/],
    [{ 'main.tf': `a = ${'['.repeat(5000)}${']'.repeat(5000)}` }, /^main.tf:1: this is nested more than 400 deep/],
    [{ 'main.tf': `a = b${'.c'.repeat(5000)}` }, /^main.tf:1: this is nested more than 400 deep/],
    [{ 'main.tf': `\n\n${'= } ] '.repeat(100_000)}` }, /^main.tf:3: invalid HCL/],
    [{ 'main.tf': '#'.repeat(5 * 2 ** 20) }, /^main.tf:1: larger than 4 MiB/],
    [{ 'README.md': '' }, /has no Terraform file/],
  ])('refuses bad input with its place and cause: %#', async (files, message) => {
    const error = await codeOf(files).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('hunter2');
  });

  it('finds a cycle through a link', async () => {
    const folder = folderWith({ 'main.tf': call('a', './again') });
    symlinkSync('.', join(folder, 'again'));
    await expect(readTerraformCode(folder)).rejects.toThrow('main.tf:2: "./again" leads back');
  });

  it('stops where modules multiply past the limit', async () => {
    const level = (n) => [`m${n}/main.tf`, n === 20 ? '' : call('a', `../m${n + 1}`) + call('b', `../m${n + 1}`)];
    const files = Object.fromEntries(Array.from({ length: 21 }, (_, n) => level(n)));
    await expect(codeOf({ ...files, 'main.tf': call('a', './m0') })).rejects.toThrow('more than 10,000 module calls');
  });
});
