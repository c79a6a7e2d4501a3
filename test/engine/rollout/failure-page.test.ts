import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { failureLines } from '../../../lib/cli/views/follow.ts';
import { type RunningConsole, serveConsole } from '../../../lib/console/server/server.ts';
import { commit } from '../../../lib/engine/commit.ts';
import { systemClock } from '../../../lib/model/clock.ts';
import type { EndedRollout } from '../../../lib/model/failure.ts';
import { chromiumPath, launchChromium, NO_CHROMIUM } from '../../../scripts/chromium.ts';
import { uniqueName } from '../../support/aws.ts';
import { aPointer, aQueue, aUser, deny } from './user.ts';

const MARKUP = '<b>bold</b>';

const aTable = (TableName: string) => ({
  Type: 'AWS::DynamoDB::Table',
  Properties: {
    ...{ TableName, BillingMode: 'PAY_PER_REQUEST' },
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  },
});

describe('a rollout that has failed in the middle of a replacement, in Chromium', () => {
  const [before, after, denied] = ['orders-old', 'orders-new', 'jobs'].map(uniqueName);
  const resources = {
    Orders: aTable(after),
    Jobs: { ...aQueue(denied), Properties: { QueueName: denied, Tags: [{ Key: 'Owner', Value: MARKUP }] } },
    Pointer: { ...aPointer({ Ref: 'Orders' }), DependsOn: 'Jobs' },
    Note: aPointer('new'),
  };
  const mishaps: string[] = [];
  let user: Awaited<ReturnType<typeof aUser>>;
  let failed: EndedRollout;
  let lift: () => Promise<unknown>;
  let server: RunningConsole | undefined;
  let browser: Browser | undefined;
  let page: Page;

  beforeAll(async () => {
    if (!chromiumPath) return;
    [user, browser, lift] = await Promise.all([aUser(), launchChromium(), deny('CreateQueue', denied)]);
    await user.deploy({ Orders: aTable(before), Pointer: aPointer({ Ref: 'Orders' }) });
    failed = await user.apply(resources);
    server = await serveConsole({ ...user.engine, clock: systemClock } as never, { caller: 'me' });
    page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => mishaps.push(error.message));
    await page.goto(server.link);
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
  });
  beforeEach(({ skip }) => skip(!chromiumPath, NO_CHROMIUM));
  afterEach(() => expect(mishaps.splice(0)).toEqual([]));
  afterAll(async () => {
    server?.close();
    await browser?.close();
  });

  const card = (name: string) => page.getByRole('region', { name, exact: true });
  const rowsIn = (name: string) => card(name).getByRole('listitem');
  async function open(id: string) {
    await page.goto(`${new URL(page.url()).origin}/#/rollouts/${id}`);
    await card('Rollout').getByText(id, { exact: true }).waitFor();
  }
  const states = () =>
    rowsIn('Steps').evaluateAll((rows) =>
      rows.map((row) =>
        [row.querySelector('strong'), row.querySelector('.faint + .badge')].map((part) => part?.textContent).join(' '),
      ),
    );
  const STATES = ['Jobs failed', 'Orders unfinished', 'Pointer held up', 'Note done'];

  it('says what failed, what that held up, what still stands and what to do, as the command line does', async () => {
    await open(failed.id);
    expect(await states()).toEqual(STATES);
    expect(await rowsIn('Failed').allTextContents()).toEqual([expect.stringMatching(/^Jobs.*SQS CreateQueue failed/)]);
    expect((await rowsIn('Held up').allTextContents()).sort()).toEqual([
      'Ordersthe old one was not deleted, since Jobs failed',
      'Pointerit was not changed, since Jobs failed',
    ]);
    expect(await card('Still standing').textContent()).toContain(`${before} is the old one`);
    expect(await card('What to do next').locator('code').allTextContents()).toEqual([
      `setpoint rollback ${user.stack}`,
    ]);
    await card('Steps').getByText(`old: ${before} · new: ${after}`).waitFor();

    const shown = await page.locator('main').textContent();
    const printed = failureLines(failed.failure).filter(Boolean);
    expect(printed).toHaveLength(10);
    for (const line of printed) expect(shown).toContain(line.replace(/^ +(\S+\/\S+: )?|:$|"/g, ''));
  });

  it('leads to the failed resource, which shows what its bundle wanted and why it failed', async () => {
    await open(failed.id);
    await card('Failed').getByRole('link', { name: 'Jobs' }).click();
    await card('What its bundle wanted').getByRole('row', { name: 'QueueName' }).getByText(denied).waitFor();
    expect(await card('What its bundle wanted').textContent()).toContain(MARKUP);
    expect(await page.getByRole('alert').textContent()).toContain('SQS CreateQueue failed');
    expect(await page.getByText('It has no properties').count()).toBe(0);
    await page.getByRole('link', { name: 'See what to do next' }).click();
    await card('What to do next').waitFor();
  });

  it('goes by the history where its record has no account of the failure', async () => {
    const { ledger } = user.engine;
    const id = 'without-an-account';
    const entries = (await ledger.history(user.stack, { limit: 100 })).filter(({ rollout }) => rollout === failed.id);
    await commit(user.engine, (transaction) => {
      for (const entry of entries) transaction.log({ ...entry, id: `${entry.id}-copy`, rollout: id });
      transaction.putRollout({ ...failed, id, version: undefined, failure: undefined } as EndedRollout);
    });
    await open(id);
    await expect.poll(states, { timeout: 60_000 }).toEqual(STATES);
    expect(await card('What to do next').textContent()).toContain('Mend the cause, and apply the bundle again');
  });

  it('keeps its account, and gives no more advice, once a later rollout has finished the work', async () => {
    await lift();
    await user.deploy(resources);
    await open(failed.id);
    await page.getByText('nothing is left to do here').waitFor();
    expect(await states()).toEqual(STATES);
    expect(await card('What to do next').count()).toBe(0);
  });
});
