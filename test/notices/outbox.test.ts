import { describe, expect, it } from 'vitest';
import { DEFAULT_LIMITS } from '../../lib/model/limits.ts';
import type { Notice } from '../../lib/model/notice.ts';
import type { NoticeRoutes } from '../../lib/model/notice-route.ts';
import { timeOf } from '../../lib/model/records.ts';
import type { Channels } from '../../lib/notices/channels.ts';
import type { Delivery } from '../../lib/notices/deliveries.ts';
import { sendOutbox } from '../../lib/notices/outbox.ts';
import { Ledger } from '../../lib/store/ledger.ts';
import { Conflict, type Item, type Key, type Table } from '../../lib/store/table.ts';
import { aFinding, aNotice, anAlert, many, SCOPE } from './support.ts';

/** An outbox on a clock that moves only when it is slept on. */
function anOutbox(noticeRoutes?: NoticeRoutes) {
  const items = new Map<string, Item>();
  const nameOf = ({ pk, sk }: Key) => `${pk} ${sk}`;
  const table = {
    query: async (pk: string) => [...items.values()].filter((item) => item.pk === pk),
    async write(writes) {
      expect(writes.length).toBeLessThanOrEqual(100);
      const stale = writes.find((one) => 'delete' in one && items.get(nameOf(one.delete))?.version !== one.expect);
      if (stale) throw new Conflict(undefined);
      for (const one of writes) 'put' in one ? items.set(nameOf(one.put), one.put) : items.delete(nameOf(one.delete));
    },
  } as Table;

  let now = 0;
  const coming: [at: number, notice: Notice][] = [];
  const clock = {
    now: () => now,
    async sleep(ms: number) {
      now += ms;
      while (coming[0] && coming[0][0] <= now) await add(coming.shift()?.[1] as Notice);
    },
  };
  const ledger = new Ledger(table, clock);
  async function add(...notices: Notice[]) {
    for (const notice of notices) {
      const transaction = ledger.begin();
      if (notice.alert) transaction.putAlert(notice.alert);
      transaction.notify(notice);
      await ledger.commit(transaction);
    }
  }

  const [delivered, queued]: [Delivery[], Delivery[]] = [[], []];
  const channels: Channels = {
    deliver: async (delivery) => void delivered.push(delivery),
    queue: async (delivery) => void queued.push(delivery),
  };
  return {
    ...{ add, coming, clock, delivered, queued },
    mails: () => delivered.filter((delivery) => delivery.channel === 'topic'),
    events: () => delivered.flatMap((delivery) => (delivery.channel === 'events' ? delivery.notices : [])),
    async sweeping(subject: string, isRunning: boolean) {
      const transaction = ledger.begin();
      const running = isRunning ? { id: 'sweep', width: 1 } : undefined;
      transaction.putSweepState({ subject, scope: SCOPE, startedAt: timeOf(0), running });
      await ledger.commit(transaction);
    },
    unsent: () => ledger.outbox(),
    send: (others: Partial<Channels> = {}) =>
      sendOutbox(
        { ledger, clock, scope: SCOPE, limits: { ...DEFAULT_LIMITS, noticeRoutes }, warn: () => {} },
        { ...channels, ...others },
      ),
  };
}

/** A cap alert that opens after 10 seconds, and grows every 10 seconds. */
const revisionsOfCap = (length: number) =>
  Array.from({ length }, (_, before): [number, Notice] => {
    const [revision, at] = [before + 1, 10_000 * (before + 1)];
    return [at, anAlert('Cap', { kind: 'cap', revision, openedAt: timeOf(10_000), askedAt: timeOf(at) })];
  });

describe('the outbox', () => {
  it('is not waited on when it is empty', async () => {
    const outbox = anOutbox();
    await outbox.send();
    expect([outbox.clock.now(), outbox.delivered, outbox.queued]).toEqual([0, [], []]);
  });

  it.each([
    [4, 2000],
    [5, 15_000],
  ])('with %i notices is sent after %i quiet ms, once to each channel', async (count, ms) => {
    const outbox = anOutbox();
    await outbox.add(...many(count, aNotice));

    await outbox.send();
    await outbox.send();

    expect(outbox.clock.now()).toBe(ms);
    expect(outbox.delivered.map(({ channel }) => channel)).toEqual(['topic', 'events']);
    expect(outbox.queued.map(({ channel }) => channel)).toEqual(['webhook']);
    expect(await outbox.unsent()).toEqual([]);
  });

  it('makes one digest of 25 heals and a cap alert that keeps being revised', async () => {
    const outbox = anOutbox();
    await outbox.add(aNotice('First'));
    many(24, aNotice).forEach((notice, at) => void outbox.coming.push([500 + 300 * at, notice]));
    outbox.coming.push(...revisionsOfCap(4));

    await outbox.send();

    expect(outbox.mails()).toMatchObject([{ subject: 'Setpoint: 1 to decide, 25 healed in shop/prod' }]);
    expect(outbox.events().flatMap(({ alert }) => alert?.id ?? [])).toEqual(['eCap-4']);
    expect(await outbox.unsent()).toEqual([]);
  });

  it('holds back only a growing cap alert and its heals for longer than a minute', async () => {
    const outbox = anOutbox();
    await outbox.add(...many(25, aNotice), aNotice('Elsewhere', { stack: 'blog/prod' }), anAlert('Urgent'));
    outbox.coming.push(...revisionsOfCap(15));

    while ((await outbox.unsent()).length > 0) await outbox.send();

    expect(outbox.mails()).toMatchObject([
      { subject: 'Setpoint: 1 to decide, 1 healed in 2 stacks' },
      { subject: 'Setpoint: 1 to decide, 25 healed in shop/prod', text: expect.stringContaining('approve eCap-15') },
    ]);
  });

  it('tells of a cap alert that never stops growing, after five minutes', async () => {
    const outbox = anOutbox();
    await outbox.add(...many(25, aNotice));
    outbox.coming.push(...revisionsOfCap(100));

    while (outbox.mails().length === 0) await outbox.send();

    expect(outbox.clock.now()).toBe(360_000);
  });

  it('is sent after a minute even if it is never quiet', async () => {
    const outbox = anOutbox();
    await outbox.add(aNotice('First'));
    many(300, aNotice).forEach((notice, at) => void outbox.coming.push([1000 * (at + 1), notice]));

    await outbox.send();

    expect([outbox.clock.now(), outbox.events().length]).toEqual([60_000, 61]);
  });

  it('that one digest cannot hold is sent in several, alerts first, with none lost or repeated', async () => {
    const outbox = anOutbox();
    const notices = [...many(2000, aNotice), anAlert('Last')];
    await outbox.add(...notices);

    while ((await outbox.unsent()).length > 0) await outbox.send();

    expect(outbox.mails().map(({ needsDecision }) => needsDecision)).toEqual([true, false, false]);
    expect(
      outbox
        .events()
        .map(({ id }) => id)
        .sort(),
    ).toEqual(notices.map(({ id }) => id).sort());
  });

  it('keeps an alert that was revised while it was being sent, and only that', async () => {
    const outbox = anOutbox();
    await outbox.add(aNotice('A'), anAlert('It'), aNotice('B'));

    await outbox.send({ queue: () => outbox.add(anAlert('It', { revision: 2 })) });

    expect(await outbox.unsent()).toMatchObject([{ alert: { revision: 2 } }]);
  });

  it('asks for no decision that has been made', async () => {
    const outbox = anOutbox();
    await outbox.add(anAlert('It', { decision: { verdict: 'reject', by: 'bob', at: '' } }));
    await outbox.send();
    expect(outbox.mails()).toMatchObject([{ needsDecision: false }]);
  });

  it('queues what one channel did not take, so that the others do not get it twice', async () => {
    const outbox = anOutbox();
    await outbox.add(anAlert('It'));

    await outbox.send({
      deliver: async (undelivered) => (undelivered.channel === 'topic' ? { reason: 'down', undelivered } : undefined),
    });

    expect(outbox.queued.map(({ channel }) => channel)).toEqual(['webhook', 'topic']);
    expect(await outbox.unsent()).toEqual([]);
  });

  it('keeps everything, and tells nobody, while the queue takes nothing', async () => {
    const outbox = anOutbox();
    await outbox.add(anAlert('It'));

    await expect(outbox.send({ queue: () => Promise.reject(new Error('down')) })).rejects.toThrow('down');

    expect(outbox.delivered).toEqual([]);
    expect(await outbox.unsent()).toHaveLength(1);
  });

  it('lets out no digest of a secret, and no character that SQS refuses', async () => {
    const outbox = anOutbox();
    const changes = [{ path: ['Value'], desired: '(secret:c0ffee)', actual: 'a\uffff\ud800' }];
    await outbox.add(anAlert('It', { changes, reason: 'it was (secret:c0ffee)' }));

    await outbox.send();

    for (const sent of [...outbox.delivered, ...outbox.queued].map((delivery) => JSON.stringify(delivery))) {
      expect(sent).toContain('(secret)');
      expect(sent).not.toMatch(/c0ffee|[\uffff\p{Cs}]/u);
    }
  });
});

describe('a route that is down', () => {
  it('has its own delivery tried again, and nobody else’s', async () => {
    const outbox = anOutbox({ down: {}, up: { chat: true, webhook: true } });
    await outbox.add(anAlert('It'));
    const taken: Delivery[] = [];
    const deliver: Channels['deliver'] = async (undelivered) =>
      undelivered.route === 'down' ? { reason: 'down', undelivered } : void taken.push(undelivered);

    await outbox.send({ deliver });
    await outbox.send({ deliver });

    const named = (all: Delivery[]) => all.map(({ channel, route }) => [channel, route].join(' ').trim());
    expect(named(taken)).toEqual(['topic', 'topic up', 'chat up', 'events']);
    expect(named(outbox.queued)).toEqual(['webhook', 'webhook up', 'topic down']);
  });
});

describe('findings', () => {
  const rulesOf = (at: number) => (at % 50 === 0 ? { 'S3.2': 'critical', 'S3.9': 'low' } : { 'S3.9': 'low' }) as never;
  const flagged = (length: number, everyMs: number) =>
    Array.from({ length }, (_, at): [number, Notice] => [
      at * everyMs,
      aFinding(`B${at}`, rulesOf(at), { time: timeOf(at * everyMs), bySweep: true }),
    ]);

  /** The sender is woken every second, as by each finding. */
  async function until(outbox: ReturnType<typeof anOutbox>, ms: number) {
    while (outbox.clock.now() < ms) {
      await outbox.clock.sleep(1000);
      await outbox.send();
    }
  }

  it('of a sweep that takes minutes are one short message, and an alert does not wait for it', async () => {
    const outbox = anOutbox();
    await outbox.sweeping('shop/prod', true);
    outbox.coming.push(...flagged(200, 1500));
    await until(outbox, 100_000);

    await outbox.add(anAlert('It'));
    await outbox.send();
    expect([outbox.clock.now(), outbox.mails()]).toMatchObject([102_000, [{ kinds: ['asked'] }]]);

    await until(outbox, 310_000);
    await outbox.sweeping('shop/prod', false);
    await outbox.send();

    expect(outbox.mails().slice(1)).toMatchObject([{ severity: 'critical', needsDecision: false }]);
    expect(outbox.mails()[1]?.text.split('\n')).toEqual([
      'Setpoint: 200 flagged in shop/prod',
      'From Setpoint in account 111122223333, eu-west-1',
      '',
      'New findings on 200 resources: shop/prod',
      '  S3.2 (critical), 4 resources: shop/prod/B0, shop/prod/B50, shop/prod/B100, …',
      '  S3.9 (low), 200 resources: shop/prod/B0, shop/prod/B50, shop/prod/B100, …',
      '  Severity: critical',
      '  Commands:',
      '    setpoint report shop/prod # Lists them all, each with its fix.',
    ]);
    expect(outbox.queued).toHaveLength(2);
    expect(outbox.events().filter(({ findings }) => findings)).toHaveLength(200);
    expect(await outbox.unsent()).toEqual([]);
  });

  it('wait a quarter of an hour at most, and only for the sweep that found them', async () => {
    const outbox = anOutbox();
    await outbox.sweeping('shop/prod', true);
    outbox.coming.push(...flagged(1, 0), [0, aFinding('C', { 'S3.2': 'high' }, { stack: 'blog/prod', bySweep: true })]);
    await outbox.add(aFinding('ByAnEvent', { 'S3.2': 'high' }));

    await until(outbox, 899_000);
    expect(outbox.events().map(({ stack }) => stack)).toEqual(['shop/prod', 'blog/prod']);
    await until(outbox, 900_000);
    expect(outbox.events().map(({ stack }) => stack)).toEqual(['shop/prod', 'blog/prod', 'shop/prod']);
  });

  it('that are due with an alert come after it, in a message of their own', async () => {
    const outbox = anOutbox();
    await outbox.add(...flagged(50, 0).map(([, notice]) => notice), anAlert('It'));

    await outbox.send();

    expect([outbox.clock.now(), outbox.mails()]).toMatchObject([2000, [{ kinds: ['asked'] }, { kinds: ['flagged'] }]]);
  });

  it('that one post cannot carry are still one e-mail, and all reach the webhook', async () => {
    const outbox = anOutbox();
    await outbox.add(...flagged(1500, 0).map(([, notice]) => notice));

    await outbox.send();

    const posts = outbox.queued.flatMap((one) => (one.channel === 'webhook' ? one.payload : []));
    expect(outbox.mails()).toMatchObject([{ subject: 'Setpoint: 1500 flagged in shop/prod' }]);
    expect(posts.map(({ blocks }) => blocks !== undefined)).toEqual([true, false]);
    expect(posts.flatMap(({ notices }) => notices)).toHaveLength(1500);
    for (const post of outbox.queued) expect(Buffer.byteLength(JSON.stringify(post))).toBeLessThan(256 * 1024);
  });
});
