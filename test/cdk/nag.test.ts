import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { App, Stack, Validations } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { afterAll, describe, expect, it } from 'vitest';
import { memberTemplate, Setpoint, SetpointMember } from '../../lib/cdk/index.ts';
import { installPinned } from '../../localstack/python.ts';

const scratch = mkdtempSync(join(tmpdir(), 'setpoint-nag-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** As a user's own app has it. */
function synthesized(fill: (stack: Stack) => unknown, env?: { account: string; region: string }) {
  const app = new App({
    outdir: mkdtempSync(join(scratch, 'app-')),
    context: { 'aws:cdk:disable-asset-staging': true },
  });
  fill(new Stack(app, 'Platform', { env }));
  return { app, template: app.synth().getStackByName('Platform').template };
}

const findingsIn = (app: App) =>
  new AwsSolutionsChecks()
    .validateScope(app)
    .violations.flatMap(({ ruleName, violatingResources }) =>
      violatingResources.map(({ constructPath }) => `${constructPath} ${ruleName}`),
    )
    .sort();

const controlPlane = { account: '111122223333', region: 'eu-west-1' };
const limits = {
  readOnly: false,
  permissionsBoundary: 'arn:aws:iam::111122223333:policy/boundary',
  genericWrites: ['Kinesis'],
  secrets: ['shop/*', '/pay/db'],
};
const members = { accounts: ['444455556666'], organization: 'o-a1b2c3d4e5' };
const noticeRoutes = { pager: { emails: ['pager@example.com'], webhook: true, chat: true } };

const stacks = {
  default: synthesized((stack) => new Setpoint(stack, 'Setpoint')),
  'read-only': synthesized((stack) => new Setpoint(stack, 'Setpoint', { readOnly: true, createTrail: true })),
  wide: synthesized((stack) => new Setpoint(stack, 'Drift', { ...limits, members, noticeRoutes }), controlPlane),
  member: synthesized((stack) => new SetpointMember(stack, 'Member', { controlPlane, ...limits })),
};

describe('cdk-nag', () => {
  it.each(Object.keys(stacks))('finds nothing in the %s stack, and nothing is waived without need', (name) => {
    const { app } = stacks[name as keyof typeof stacks];
    expect(findingsIn(app)).toEqual([]);

    const waived = app.node.findAll().flatMap(({ node }) => {
      const entries = node.metadata.filter(({ type }) => type === Validations.ACKNOWLEDGED_RULES_METADATA_KEY);
      const ids = new Set(entries.flatMap(({ data }) => Object.keys(data)).filter((id) => id.includes('AwsSolutions')));
      for (const entry of entries) entry.data = {};
      return [...ids].map((id) => `${node.path} ${id.replace(/^Annotation::/, '')}`);
    });
    expect(waived.length).toBeGreaterThan(0);
    expect(findingsIn(app)).toEqual(waived.sort());
  });

  it('still finds what the user adds, beside Setpoint or to one of its roles', () => {
    const { app } = synthesized((stack) => {
      const [role] = new Setpoint(stack, 'Setpoint').writerRoles;
      role?.addToPrincipalPolicy(new PolicyStatement({ actions: ['glue:GetTable'], resources: ['*'] }));
      new Bucket(stack, 'Theirs', { enforceSSL: true });
    });
    expect(findingsIn(app)).toEqual([
      'Platform/Setpoint/Roles/reconcile/DefaultPolicy/Resource AwsSolutions-IAM5[Resource::*]',
      'Platform/Theirs/Resource AwsSolutions-S1',
    ]);
  });
});

/** At each `Fn::GetAtt`, cfn-lint lists all of a template's attributes in all regions anew. Here it does so once. */
const LINTER = `
from functools import cache
from cfnlint.runner import main
from cfnlint.template import Template
Template.get_valid_getatts = cache(Template.get_valid_getatts)
main()`;

it('cfn-lint finds no error in the templates in any region, and finds those that are put there', {
  timeout: 600_000,
}, async () => {
  const requirements = fileURLToPath(new URL('cfn-lint.txt', import.meta.url));
  const probe = 'import cfnlint; print(cfnlint.__path__[0] + "/data")';
  const { python } = await installPinned({ name: 'linter', requirements, probe });
  const templates = {
    // The default stack is the read-only one without its trail.
    'read-only': stacks['read-only'].template,
    wide: stacks.wide.template,
    member: memberTemplate({ controlPlane, ...limits, secrets: ['shop/*'] }),
    broken: {
      Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { Colour: 'red' } } },
      Outputs: { Colour: { Value: { 'Fn::GetAtt': ['Queue', 'Colour'] } } },
    },
    // GovCloud lacks this type.
    regional: {
      Resources: { Url: { Type: 'AWS::Lambda::Url', Properties: { AuthType: 'AWS_IAM', TargetFunctionArn: 'name' } } },
    },
  };
  const files = Object.entries(templates).map(([name, template]) => {
    // The policies that read types differ only in their thousands of actions, so the first of each role stands for all.
    const kept = Object.entries(template.Resources).filter(([id]) => !/Types\wto\wRead[2-9]/.test(id));
    writeFileSync(join(scratch, `${name}.json`), JSON.stringify({ ...template, Resources: Object.fromEntries(kept) }));
    return join(scratch, `${name}.json`);
  });

  const options = ['--format', 'json', '--non-zero-exit-code', 'none', '--regions', 'ALL_REGIONS'];
  const { stdout } = await promisify(execFile)(
    python,
    ['-c', LINTER, ...options, '--ignore-checks', 'W', '--', ...files],
    { cwd: scratch, maxBuffer: 2 ** 24 },
  );
  const errors = JSON.parse(stdout).map(
    ({ Filename, Rule, Location, Message }) =>
      `${basename(Filename)} ${Rule.Id} ${Location.Path?.join('/')}: ${Message}`,
  );
  expect(errors.filter((error: string) => !/^(broken|regional).json/.test(error))).toEqual([]);
  expect(errors).toContainEqual(expect.stringMatching(/^broken.json E3002 Resources\/Queue/));
  expect(errors).toContainEqual(expect.stringMatching(/^broken.json E\d+ Outputs\/Colour/));
  expect(errors).toContainEqual(expect.stringMatching(/^regional.json E3006 .*us-gov-west-1/));
});
