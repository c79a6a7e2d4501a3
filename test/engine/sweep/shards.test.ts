import { SQS } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { changeStack, commit } from '../../../lib/engine/commit.ts';
import { declare } from '../../../lib/engine/resource/declared.ts';
import { accountSubject } from '../../../lib/model/address.ts';
import { KNOWN_AFTER_APPLY } from '../../../lib/model/definition.ts';
import { notCheckedIn, type Report } from '../../../lib/model/report.ts';
import { as, controls, uniqueName } from '../../support/aws.ts';
import { aStack, aWorld, SCOPE } from './world.ts';

const STACK = 'shop/prod';
const PLAIN = { SqsManagedSseEnabled: 'false' };
const SQS_QUOTA = 300;

const sqs = new SQS({ ...as('alice'), region: SCOPE.region });
const aPlainQueue = async () =>
  (await sqs.createQueue({ QueueName: uniqueName('plain'), Attributes: PLAIN })).QueueUrl as string;

let urls: string[];

beforeAll(async () => {
  urls = (await Promise.all(Array.from({ length: 8 }, aPlainQueue))).sort();
});

afterAll(() => Promise.all(urls.map((QueueUrl) => sqs.deleteQueue({ QueueUrl }))));

const having = (status: string, { findings }: Report) =>
  findings.flatMap((finding) => (finding.status === status ? finding.id : [])).sort();

async function aWorldOf(subject: string, ids = urls) {
  const world = await aWorld();
  await world.add(aStack(STACK));
  if (subject === STACK) await Promise.all(ids.map((id, index) => world.record(STACK, `Q${index}`, id, PLAIN)));
  return world;
}

describe.each([
  { subject: STACK, turnSeconds: 40 },
  { subject: accountSubject(SCOPE), turnSeconds: 720 },
])('a sweep of $subject', ({ subject, turnSeconds }) => {
  const shareFor = (callsInATurn: number) => callsInATurn / turnSeconds / SQS_QUOTA;

  it('checks each resource once over many turns, each of which is taken twice', async () => {
    const { engine, sweep, turn, toTheEnd } = await aWorldOf(subject);
    engine.limits.sweepQuotaShare = shareFor(2);

    const report = await sweep(subject, (start) => toTheEnd(start, (shard) => turn(shard).then(() => turn(shard))));

    expect(report.turns).toBeGreaterThan(2);
    expect(report).toMatchObject({ checked: 8, unknown: 0, gaps: [] });
    expect(report.rules.find(({ id }) => id === 'SQS.1')).toMatchObject({ passed: 0, failed: 8, unknown: 0 });
    expect(having('open', report)).toEqual(urls);
    expect(report.unmanaged.map(({ id }) => id).sort()).toEqual(subject === STACK ? [] : urls);
    expect((await engine.ledger.history(subject, {})).filter(({ kind }) => kind === 'flagged')).toHaveLength(8);
  });

  it('resolves what is gone, and nothing that a turn had no time for', async () => {
    const QueueUrl = await aPlainQueue();
    const { engine, sweep } = await aWorldOf(subject, [...urls, QueueUrl]);
    const before = await sweep(subject);
    const record = await engine.ledger.resource({ stack: STACK, scope: SCOPE, logicalId: 'Q8' });
    if (record) await commit(engine, (transaction) => transaction.deleteResource(record));
    await sqs.deleteQueue({ QueueUrl });
    engine.limits.sweepQuotaShare = shareFor(2);

    const after = await sweep(subject);

    expect(having('resolved', after)).toEqual([QueueUrl]);
    const always = { from: '2000-01-01', to: '2999-01-01' };
    expect(await engine.ledger.resolved(subject, always)).toMatchObject([
      { id: QueueUrl, name: QueueUrl.replace(/.*\//, ''), resolution: subject === STACK ? 'dropped' : 'deleted' },
    ]);
    expect((await engine.ledger.sweptDays(subject, always)).at(-1)).toMatchObject({
      report: (await engine.ledger.sweepState(subject))?.report,
      ranRules: true,
    });
    expect(after.findings.filter(({ status }) => status === 'open')).toEqual(
      before.findings.filter(({ id }) => id !== QueueUrl),
    );
    expect(after.unmanaged.map(({ id }) => id)).not.toContain(QueueUrl);
  });

  it('gets past a resource that it may not read', async () => {
    const { engine, sweep, caller } = await aWorldOf(subject);
    engine.limits.sweepQuotaShare = shareFor(2);
    const lift = await controls().addFault({
      kind: 'deny',
      caller,
      operation: 'GetQueueAttributes',
      mentions: urls[3],
    });

    const report = await sweep(subject).finally(lift);

    expect(report.gaps).toMatchObject([{ id: urls[3], reason: expect.stringContaining('GetQueueAttributes') }]);
    expect(having('open', report)).toEqual(urls.toSpliced(3, 1));
  });

  it.each([
    ['it fails', { failure: 'Sandbox.Timedout' }, 'Sandbox.Timedout'],
    ['it has no turns left', { turnsLeft: 0 }, 'too many turns'],
  ])('keeps its findings and reports a gap when a shard is given up because %s', async (_, end, reason) => {
    const { engine, sweep, turn } = await aWorldOf(subject);
    const before = await sweep(subject);
    engine.limits.sweepQuotaShare = shareFor(6);

    const after = await sweep(subject, async (shard) => ({ ...(await turn({ ...shard, batchSize: 2 })), ...end }));

    const judged = after.rules.find(({ id }) => id === 'SQS.1')?.failed ?? 0;
    expect(judged).toBeGreaterThan(0);
    expect(after.gaps).toMatchObject(
      Array(subject === STACK ? 8 - judged : 1).fill({ reason: expect.stringContaining(reason) }),
    );
    expect(after.findings).toEqual(before.findings);
    expect((await engine.ledger.sweepState(subject))?.running).toBeUndefined();
  });
});

it('keeps a declared secret out of the gap and the log that an unexpected error makes', async () => {
  const { engine, sweep, record } = await aWorldOf(STACK, []);
  const stored = await record(STACK, 'Keyed', urls[0] as string, {});
  const declared = await declare(engine.vault, { KmsMasterKeyId: 'correct-horse' }, ['KmsMasterKeyId'], undefined);
  await commit(engine, (transaction) =>
    transaction.putResource(stored, { declared: { ...stored.declared, ...declared } }),
  );
  const warnings: string[] = [];
  engine.warn = (message) => warnings.push(message);
  engine.ledger.stackAndPause = () => Promise.reject(new Error('it choked on correct-horse'));

  const { gaps } = await sweep(STACK);

  expect(gaps).toMatchObject([{ reason: 'it choked on (secret)' }]);
  expect(warnings).toEqual([`${STACK}/Keyed: it choked on (secret)`]);
});

it('takes neither drift nor a finding from a stack that is being applied', async () => {
  const { engine, sweep, record } = await aWorldOf(STACK, []);
  await record(STACK, 'Halfway', urls[0] as string, { SqsManagedSseEnabled: true });
  await changeStack(engine, STACK, () => ({ lock: 'a-rollout' }));

  expect(await sweep(STACK)).toMatchObject({
    ...{ drifted: 0, drift: [], findings: [] },
    gaps: [{ address: `${STACK}/Halfway`, reason: 'a rollout is under way' }],
  });
});

it('lists what a sweep has passed over, and counts only a failed read as a gap', async () => {
  const { add, record, sweep } = await aWorld();
  const skipped = [
    { logicalId: 'Seed', type: 'Custom::Seed', reason: 'it is a custom resource' },
    { logicalId: 'Denied', type: 'AWS::SQS::Queue', reason: 'AccessDenied', failed: true as const },
  ];
  await add(aStack(STACK, { skipped }));
  await record(STACK, 'Jobs', urls[0] ?? '', { ...PLAIN, DelaySeconds: KNOWN_AFTER_APPLY });
  await sweep(STACK);
  expect(notCheckedIn(await sweep(STACK))).toMatchObject([
    { address: `${STACK}/Denied`, failed: true },
    { address: `${STACK}/Seed`, failed: false },
    { address: `${STACK}/Jobs`, properties: ['DelaySeconds'], failed: false },
  ]);
});
