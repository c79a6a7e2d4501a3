import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { OWN_STACK } from '../../../lib/model/address.ts';
import type { Finding } from '../../../lib/model/compliance.ts';
import { ACCOUNT, controls, REGION, uniqueName } from '../../support/aws.ts';
import { folderWith, run, setpoint } from '../../support/cli.ts';
import {
  aBucket,
  aQueue,
  eventually,
  guardsItself,
  OWN_ROLES,
  openPort,
  openPorts,
  person,
  plane,
  sweepsEnd,
  TestStack,
  writesTo,
} from '../world.ts';
import { mailbox, outboxEmpties } from './mailbox.ts';

const REST_OF_ACCOUNT = `@${ACCOUNT}/${REGION}`;

const alice = person();
const Bucket = uniqueName('theirs');
const stack = new TestStack({
  compliance: {
    packs: ['baseline'],
    rules: [{ id: 'owner-tag', type: 'AWS::SQS::Queue', require: 'has(tags.Owner)', severity: 'high' }],
    exceptions: [{ rule: 'S3.9', resource: '*', until: '2999-01-01', reason: 'it is empty' }],
  },
});

const findingsOn = async (subject: string, id: string) =>
  (await (await plane()).ledger.findings(subject)).flatMap(({ findings }) => findings).filter((one) => one.id === id);

const about = (findings: { id: string; rule: string }[], id: string, rule: string) =>
  findings.find((finding) => finding.id === id && finding.rule === rule);

beforeAll(async () => {
  await guardsItself();
  await alice.s3.createBucket({ Bucket });
  await alice.s3.deletePublicAccessBlock({ Bucket });
  await stack.deploy({ Plain: aQueue(), Logs: aBucket() });
  await eventually(async () =>
    expect((await (await plane()).ledger.sweepState(REST_OF_ACCOUNT))?.report).toBeDefined(),
  );
  await sweepsEnd();
});

// A pack covers the whole account, so it must not outlast this file.
afterAll(async () => {
  await setpoint('forget', stack.stack);
});

describe('with the baseline pack', () => {
  it('one sweep says what breaks a rule, declared or not, and what nobody manages, and changes none of it', async () => {
    const [url, since] = [await stack.id('Plain'), await controls().sequence()];
    const { mail } = await mailbox();
    const before = await findingsOn(REST_OF_ACCOUNT, Bucket);

    const { code, json } = await setpoint('sweep', stack.stack, '--json');

    expect({ code, ...json }).toMatchObject({ code: 2, checked: 2, drifted: 0, unknown: 0, gaps: [] });
    expect(about(json.findings, Bucket, 'S3.8')).toMatchObject({
      type: 'AWS::S3::Bucket',
      address: null,
      severity: 'high',
    });
    expect(about(json.findings, await stack.id('Logs'), 'S3.8')).toBeUndefined();
    expect(about(json.findings, url, 'owner-tag')).toMatchObject({ address: stack.address('Plain'), severity: 'high' });
    expect(about(json.findings, await stack.id('Logs'), 'S3.13')).toMatchObject({
      edit: expect.stringMatching(/^Logs:\n {2}Properties:\n {4}LifecycleConfiguration:/),
    });
    // The stack's exception for everything covers its own bucket, and not the other.
    expect(about(json.findings, Bucket, 'S3.9')).toMatchObject({ name: Bucket, account: ACCOUNT, region: REGION });
    expect(json.excepted).toMatchObject([
      { address: stack.address('Logs'), exception: { reason: 'it is empty', owner: 'stack' } },
    ]);
    expect(json.unmanaged).toContainEqual(expect.objectContaining({ id: Bucket, creator: alice.arn }));
    expect(json.unmanaged.map(({ id }: { id: string }) => id)).not.toContain(url);

    expect(await writesTo(Bucket, since)).toEqual([]);
    expect(await writesTo(url.replace(/.*\//, ''), since)).toEqual([]);
    // The rollout's own sweep had found it all: nothing is new, so nobody is told again.
    expect(await findingsOn(REST_OF_ACCOUNT, Bucket)).toEqual(before);
    await outboxEmpties();
    expect(await mail()).toEqual([]);
  });

  it("finds nothing open on Setpoint's own resources, and shows why they are excused", async () => {
    const { json } = await setpoint('sweep', OWN_STACK, '--json');

    const own = (findings: Finding[]) => findings.filter(({ address }) => address?.startsWith(`${OWN_STACK}/`));
    expect(own(json.findings)).toEqual([]);
    expect(own(json.excepted)).toContainEqual(
      expect.objectContaining({ rule: 'SNS.1', exception: expect.objectContaining({ owner: 'setpoint' }) }),
    );
  });

  it('an approver accepts a finding on an undeclared resource, and withdraws that', async () => {
    const [{ findingId = '' } = {}] = (await findingsOn(REST_OF_ACCOUNT, Bucket)).filter(({ rule }) => rule === 'S3.9');
    const until = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);

    const { by } = (await setpoint('accept', findingId, '--reason', 'a scratch bucket', '--until', until, '--json'))
      .json;

    expect(by).toMatch(/^arn:aws:/);
    expect(about((await setpoint('report', stack.stack, '--json')).json.findings, Bucket, 'S3.9')).toMatchObject({
      status: 'excepted',
      exception: { until, by, reason: 'a scratch bucket' },
    });
    expect((await setpoint('release', findingId, '--json')).json.finding).toMatchObject({ status: 'open' });
    const { events } = (await setpoint('history', '--json')).json;
    expect(events.filter(({ finding }: { finding?: object }) => finding)).toMatchObject([
      { kind: 'accepted', actor: by },
      { kind: 'released', actor: by },
    ]);
  });

  it('a change event opens a finding on an undeclared resource, tells people once, and resolves it', async () => {
    const { mail } = await mailbox();
    const { GroupId = '' } = await alice.ec2.createSecurityGroup({ GroupName: uniqueName('theirs'), Description: 'x' });

    await openPort(alice, GroupId, 22);
    const opened = await eventually(async () => {
      const finding = about(await findingsOn(REST_OF_ACCOUNT, GroupId), GroupId, 'EC2.19');
      expect(finding).toMatchObject({ status: 'open', address: null });
      return finding;
    });
    await eventually(async () => expect((await mail()).join()).toMatch(new RegExp(`${GroupId}.*EC2.19`)));
    expect(await openPorts(GroupId)).toEqual([22]);

    await alice.ec2.revokeSecurityGroupIngress({
      GroupId,
      IpProtocol: 'tcp',
      FromPort: 22,
      ToPort: 22,
      CidrIp: '0.0.0.0/0',
    });
    await eventually(async () =>
      expect(about(await findingsOn(REST_OF_ACCOUNT, GroupId), GroupId, 'EC2.19')).toEqual({
        ...opened,
        status: 'resolved',
        resolvedAt: expect.stringMatching(/^\d{4}-/),
        resolution: 'fixed',
      }),
    );
  });

  it("a change event puts a declared resource to the stack's own rules", async () => {
    const QueueUrl = await stack.id('Plain');
    const status = async () => about(await findingsOn(stack.stack, QueueUrl), QueueUrl, 'owner-tag');

    await alice.sqs.tagQueue({ QueueUrl, Tags: { Owner: 'payments' } });
    await eventually(async () => expect(await status()).toMatchObject({ status: 'resolved' }));
    await alice.sqs.untagQueue({ QueueUrl, TagKeys: ['Owner'] });

    await eventually(async () => expect(await status()).toMatchObject({ status: 'open' }));
    expect(await stack.logged('Plain', 'flagged', 2)).toMatchObject([
      {},
      { message: expect.stringMatching(/^owner-tag/) },
    ]);
  });

  it.each(['throttle', 'deny'] as const)(
    'when SQS says %s its resources are unknown, the rest complete, and the report and exit status say so',
    async (kind) => {
      const url = await stack.id('Plain');
      const lifts = await Promise.all(
        ['GetQueueAttributes', 'ListQueues'].map((operation) =>
          controls().addFault({ kind, operation, caller: OWN_ROLES }),
        ),
      );
      const { code, json } = await run(['sweep', stack.stack, '--json']).finally(() =>
        Promise.all(lifts.map((lift) => lift())),
      );

      expect({ code, ...json }).toMatchObject({ code: 1, checked: 2, unknown: 2 });
      expect(json.gaps).toMatchObject([
        { type: 'AWS::SQS::Queue', address: stack.address('Plain'), reason: expect.stringContaining('SQS') },
        { type: 'AWS::SQS::Queue', id: null, reason: expect.stringContaining('ListQueues') },
      ]);
      expect(about(json.findings, Bucket, 'S3.8')).toBeDefined();
      // Unknown is not compliant: what was open stays open.
      expect(about(json.findings, url, 'owner-tag')).toMatchObject({ status: 'open' });
      const { code: ofReport, json: report } = await run(['report', stack.stack, '--json']);
      expect([ofReport, report.gaps, report.notChecked]).toEqual([1, json.gaps, json.notChecked]);
      expect(report.rules.find(({ id }: { id: string }) => id === 'SQS.3')).toMatchObject({ passed: 0, unknown: 1 });
    },
  );

  it('`report` writes the stored reports in the format that a file name asks for', async () => {
    const folder = folderWith();
    const written = async (name: string) => {
      // The last sweep was denied some reads, which fails the command and still gives the report.
      expect((await run(['report', stack.stack, '--out', join(folder, name)])).code).toBe(1);
      return readFileSync(join(folder, name), 'utf8');
    };
    const [html, csv, sarif] = await Promise.all(['a.html', 'a.csv', 'a.sarif.json'].map(written));

    expect(html).toMatch(/^<!doctype html>/i);
    for (const text of [html, csv, sarif]) expect(text).toContain(Bucket);
    expect(JSON.parse(sarif as string).version).toBe('2.1.0');
    const { sweeps, trend, period } = (await run(['report', stack.stack, '--json'])).json;
    expect(trend.length).toBeGreaterThan(3);
    expect(period.resolved).toContainEqual(expect.objectContaining({ rule: 'owner-tag', resolution: 'fixed' }));
    expect(period.decisions).toContainEqual(expect.objectContaining({ kind: 'accepted' }));
    expect(period.notes).toContainEqual(expect.stringContaining("Setpoint's own resources"));
    const earlier = (await run(['report', '--sweep', sweeps[0].sweep, '--json'])).json;
    expect(earlier.sweeps).toEqual([sweeps[0]]);
  });

  it('`unmanaged` lists what is new with its creator, and none of what AWS made by itself', async () => {
    const [bob, Name] = [person('bob'), uniqueName('theirs')];
    await bob.ssm.putParameter({ Name, Value: 'x', Type: 'String' });
    const { Vpcs = [] } = await bob.ec2.describeVpcs({ Filters: [{ Name: 'is-default', Values: ['true'] }] });

    const { resources } = (await setpoint('unmanaged', '--json')).json;

    expect(resources).toContainEqual(
      expect.objectContaining({ type: 'AWS::SSM::Parameter', id: Name, creator: bob.arn }),
    );
    expect(resources).toContainEqual(expect.objectContaining({ id: Bucket, creator: alice.arn }));
    expect(Vpcs).toHaveLength(1);
    expect(resources.map(({ id }: { id: string }) => id)).not.toContain(Vpcs[0]?.VpcId);
  });
});

it('all the sweeps together look events up no more than twice a second', async () => {
  const times = (await controls().calls({ operation: 'LookupEvents', caller: OWN_ROLES })).map(
    ({ time }) => +new Date(time),
  );
  expect(times.length).toBeGreaterThan(4);
  expect(times.filter((time, index) => time - (times[index - 2] ?? -Infinity) < 1000)).toEqual([]);
});
