import { describe, expect, it } from 'vitest';
import { NOTHING, reportOf } from '../../lib/compliance/report.ts';
import { Mirror } from '../../lib/console/mirror/mirror.ts';
import { differenceOf, stepDetailOf } from '../../lib/console/views/differences.ts';
import { VIEWS } from '../../lib/console/views/index.ts';
import { trendOf } from '../../lib/console/views/trend.ts';
import { describeAlert } from '../../lib/model/describe.ts';
import { summaryOf } from '../../lib/model/plan.ts';
import { timeOf } from '../../lib/model/records.ts';
import { aRecord } from '../support/records.ts';
import { scope, World } from './world.ts';

const stack = 'shop/prod';

describe('a difference', () => {
  it('shows only the members of a set that differ, each on its side', () => {
    const change = { path: ['Ports'], desired: [80, 443], actual: [22, 80], missing: [443], extra: [22] };
    expect(differenceOf(change)).toMatchObject({ declared: '• 443', live: '• 22', isPartial: true });
  });

  it('breaks a long value into lines, and masks and escapes in every one', () => {
    const actual = {
      Variables: { TOKEN: '(secret:0123abcd)', 'A\nB': 'a text that is long enough\u202e to be broken' },
    };
    expect(differenceOf({ path: ['Environment'], actual })).toMatchObject({
      declared: undefined,
      live: 'Variables:\n  TOKEN: (secret)\n  A\\u000aB: "a text that is long enough\\u202e to be broken"',
    });
  });
});

it.each([
  [{ address: `${stack}/absent`, name: 'old-exports', removes: 'absent' }, 'old-exports'],
  [{ address: `${stack}/Uploads`, removes: 'leftover' }, 'left over from a replacement: old-exports'],
])('a removal names what it destroys, on the page and in the terminal: %j', (rest, words) => {
  const step = { action: 'destroy', type: 'AWS::S3::Bucket', id: 'old-exports', changes: [], ...rest } as never;
  const alert = { kind: 'plan', episode: 'a1', address: stack, reason: '', authors: [], changes: [], steps: [step] };

  expect(stepDetailOf(step)).toMatchObject({ notes: [words], hasRecord: false });
  expect(describeAlert(alert as never)).toContain(`    # ${words}`);
});

describe('the trend', () => {
  const now = Date.parse('2026-03-10T12:30:00Z');
  const event = (minutesAgo: number, kind: string, rest = {}) =>
    ({
      time: timeOf(now - minutesAgo * 60_000),
      kind,
      stack,
      address: `${stack}/Web`,
      actor: 'alice',
      message: '',
      ...rest,
    }) as never;

  it('counts a question once, and keeps approved heals apart', () => {
    const history = [
      event(200, 'changed'),
      event(199, 'asked', { alert: 'a1' }),
      event(150, 'asked', { alert: 'a1-2' }),
      event(100, 'healed', { message: 'healed and read back; approved by bob' }),
      event(12, 'changed'),
      event(11, 'changed', { actor: 'someone else' }),
      event(10, 'healed'),
      event(9, 'asked', { alert: 'a2', address: stack }),
      event(5, 'healed', { actor: null }),
    ];
    const { buckets, unaskedMs, approvedMs } = trendOf([history], '24h', now, 0);
    expect({ unaskedMs, approvedMs }).toEqual({ unaskedMs: 2 * 60_000, approvedMs: 100 * 60_000 });
    expect(buckets.slice(-4).map(({ asked, healed }) => [asked, healed])).toEqual([
      [1, 0],
      [0, 0],
      [0, 0],
      [0, 2],
    ]);
  });

  it.each([
    ['drifted A, drifted A, healed A', [1, 0, 0]],
    ['drifted A, healed B', [1, 0, 1]],
    ['drifted A, asked A, healed A', [0, 1, 0]],
    ['asked A, snoozed A, drifted A, asked A', [0, 1, 0]],
    ['asked A, rejected A, asked A', [0, 2, 0]],
    ['asked A, healed B', [1, 1, 0]],
    ['asked A, accepted A, healed A', [1, 1, 0]],
  ])('counts each drift once in: %s', (story, counts) => {
    const history = story.split(', ').map((step, at) => {
      const [kind = '', property] = step.split(' ');
      return event(20 - at, kind, { properties: [property], alert: `a${at}` });
    });
    const { healed, asked, left } = trendOf([history], '24h', now, 0).buckets.at(-1) ?? {};
    expect([healed, asked, left]).toEqual(counts);
  });

  it("starts a day at the reader's midnight", () => {
    expect(trendOf([], '30d', now, -5 * 3_600_000).buckets.at(-1)?.from).toBe(Date.parse('2026-03-10T05:00:00Z'));
  });
});

it('a large stack shows one page, what is amiss first, and a graph of bounded size', async () => {
  const world = new World();
  world.addStack(stack, 500);
  world.put(stack, 'R321', { status: 'missing' });
  const mirror = new Mirror(world.plane);

  const { resources, graph, health } = await VIEWS.stack(mirror, { stack });
  expect([health, resources.total, resources.items.length, resources.items[0]?.logicalId]).toEqual([
    'missing',
    500,
    50,
    'R321',
  ]);
  expect([graph.nodes.length, graph.leftOut]).toEqual([80, 420]);
  expect(graph.edges).toContainEqual(['R0', 'R321']);
  expect(await VIEWS.stack(mirror, { stack, q: 'r499 sqs', page: '9' })).toMatchObject({
    resources: { number: 1, items: [{ logicalId: 'R499' }] },
    graph: { edges: [['R0', 'R499']] },
  });
});

it('a rollout shows how far each step has come', async () => {
  const world = new World();
  world.addStack(stack, 0, { lock: 'r1' });
  const actions = { Done: 'add', Gone: 'destroy', Busy: 'change', Broken: 'add', Later: 'add', Same: 'none' };
  const steps = Object.entries(actions).map(([name, action]) => ({ address: `${stack}/${name}`, action, changes: [] }));
  const plan = { stack, steps } as never;
  world.documents.set('r1', plan);
  const rollout = { id: 'r1', stack, source: { kind: 'stored' }, status: 'applying', summary: summaryOf(plan) };
  world.write((transaction) => transaction.putRollout(rollout as never));
  world.put(stack, 'Done', { operation: { step: { rollout: 'r1', since: '', stage: 'done' } } });
  world.put(stack, 'Busy', { operation: { step: { rollout: 'r1', since: '', stage: 'writing' } } });
  world.put(stack, 'Later', { operation: { step: { rollout: 'r0', since: '', stage: 'done' } } });
  world.log(stack, 'Gone', 'destroyed', { rollout: 'r1' });
  world.log(stack, 'Broken', 'failed', { rollout: 'r1', message: 'denied' });
  const mirror = new Mirror(world.plane);

  expect((await VIEWS.stack(mirror, { stack })).rollouts).toMatchObject([
    { progress: { done: 2, failed: 1, total: 5 } },
  ]);
  const { items } = (await VIEWS.rollout(mirror, { id: 'r1' })).steps;
  expect(items.map(({ address, state }) => `${address.split('/')[2]} ${state}`)).toEqual([
    'Broken failed',
    'Busy applying',
    'Later pending',
    'Done done',
    'Gone done',
  ]);
});

it('compliance counts only what is open, and says what has not been swept', async () => {
  const world = new World();
  const exceptions = [{ rule: 'own', resource: 'B', until: '2026-03-09', reason: 'migration' }];
  world.addStack(stack, 0, { settings: { compliance: { packs: [], rules: [], exceptions } } });
  const rule = { id: 'own', title: '', severity: 'high', passed: 1, failed: 2, unknown: 0, url: 'javascript:alert(1)' };
  const findings = ['open', 'excepted', 'resolved'].map((status) => ({
    findingId: status,
    rule: 'own',
    severity: 'high',
    address: `${stack}/${status}`,
    status,
  }));
  const coverage = { ...scope, subject: stack, sweep: 's', startedAt: timeOf(world.now), endedAt: timeOf(world.now) };
  world.documents.set('key', reportOf(coverage, [{ ...NOTHING, rules: [rule], findings } as never]));
  world.write((transaction) => transaction.putSweepState({ subject: stack, scope, startedAt: '', report: 'key' }));

  expect(await VIEWS.compliance(new Mirror(world.plane), { list: 'exceptions' })).toMatchObject({
    totals: { openBySeverity: { critical: 0, high: 1, medium: 0, low: 0 }, excepted: 1 },
    controls: { items: [{ id: 'own', open: 1, excepted: 1, url: undefined }] },
    findings: { items: [{ status: 'open' }, { status: 'excepted' }] },
    exceptions: { items: [{ status: 'excepted' }] },
    idleExceptions: [{ stack, hasExpired: true }],
    gaps: { items: [expect.stringContaining('has not been swept yet')] },
  });
});

it("finds a resource by its Terraform address or a part's, and names the attributes on its page", async () => {
  const world = new World();
  world.addStack(stack, 3);
  const origin = { terraform: ['module.pay.aws_sqs_queue.q', 'aws_sqs_queue_policy.senders'] };
  const { declared } = aRecord({ declared: { origin, properties: { DelaySeconds: 1, Policy: {} } } });
  world.put(stack, 'R1', { type: 'AWS::SQS::Queue', declared });
  const mirror = new Mirror(world.plane);

  for (const q of ['module.pay', 'senders']) {
    const { resources } = await VIEWS.stack(mirror, { stack, q });
    expect(resources.items).toMatchObject([{ logicalId: 'R1', origin: origin.terraform[0] }]);
  }
  expect(await VIEWS.resource(mirror, { address: `${stack}/R1` })).toMatchObject({
    parts: ['aws_sqs_queue_policy.senders'],
    attributes: { DelaySeconds: 'delay_seconds', Policy: 'aws_sqs_queue_policy.senders: policy' },
  });
});
