import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { chromiumPath, launchChromium, NO_CHROMIUM } from '../../scripts/chromium.ts';
import { ROOT, writeFiles } from '../support/cli.ts';
import {
  aParameter,
  aQueue,
  eventually,
  observer,
  parameterValue,
  person,
  plane,
  queueAttribute,
  TestStack,
} from './world.ts';

const MARKUP = '<img src=x onerror=alert(1)></script><b>bold</b>';
const ORIGIN = 'module.svc["<b>"].aws_sqs_queue.orders';
const SOURCE = {
  'main.tf': 'module "svc" {\n  source = "./svc"\n  for_each = toset(["<b>"])\n}\n',
  'svc/main.tf': 'resource "aws_sqs_queue" "orders" {\n  delay_seconds = 1\n}\n',
};
const PASSWORD = 'correct-horse-battery';

if (!chromiumPath) console.warn(`The console's browser tests are skipped. ${NO_CHROMIUM}`);

describe('the console, in Chromium', () => {
  const [alice, approver] = [person(), person('approver')];
  const stack = new TestStack(
    {
      drift: { default: 'ask', rules: [{ resource: 'Healed', action: 'heal' }] },
      environments: { default: { parameters: { Password: PASSWORD } } },
    },
    { Parameters: { Password: { Type: 'String', NoEcho: true } } },
  );
  const mishaps: string[] = [];
  const answers: Promise<string>[] = [];
  let server: ReturnType<typeof spawn> | undefined;
  let browser: Browser | undefined;
  let page: Page;
  let origin: string;
  let source = '';

  beforeAll(async () => {
    if (!chromiumPath) return;
    source = writeFiles(mkdtempSync(join(tmpdir(), 'setpoint-test-')), SOURCE);
    const env = { ...process.env, ...approver.env };
    const child = spawn(process.execPath, [join(ROOT, 'bin/setpoint.js'), 'console', '--json', '--source', source], {
      env,
    });
    server = child;
    const deployed = stack.deploy({
      Orders: aQueue(
        { DelaySeconds: 1, Tags: [{ Key: 'Owner', Value: 'payments' }] },
        { Metadata: { Terraform: ORIGIN } },
      ),
      Moving: aParameter(),
      Healed: aParameter({}, { DependsOn: 'Orders' }),
      Secret: aParameter({ Value: { Ref: 'Password' } }),
    });
    const [[printed], launched] = await Promise.all([once(child.stdout, 'data'), launchChromium(), deployed]);
    const { url } = JSON.parse(printed);
    [browser, origin] = [launched, new URL(url).origin];
    page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => mishaps.push(error.message));
    page.on('dialog', (dialog) => mishaps.push(`a script ran: ${dialog.message()}`));
    page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && mishaps.push(line.text()));
    page.on('request', (request) => request.url().startsWith(origin) || mishaps.push(request.url()));
    page.on('response', (response) => answers.push(response.text().catch(() => '')));
    await page.goto(url);
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
  });
  beforeEach(({ skip }) => skip(!chromiumPath, NO_CHROMIUM));
  afterEach(() => expect(mishaps.splice(0)).toEqual([]));
  afterAll(async () => {
    server?.kill();
    if (source) rmSync(source, { recursive: true });
    await browser?.close();
  });

  const open = (place: string) => page.goto(`${origin}/#/${place}`);
  const shown = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const dialog = () => page.getByRole('dialog');
  const button = (name: string, within: Pick<Page, 'getByRole'> = page) =>
    within.getByRole('button', { name, exact: true });
  const set = async (logicalId: string, Value: string) =>
    alice.ssm.putParameter({ Name: await stack.id(logicalId), Value, Overwrite: true });
  const alertOn = (logicalId: string, revision = 1) =>
    eventually(async () => {
      const alert = (await stack.alerts()).find(({ address }) => address === stack.address(logicalId));
      expect(alert).toMatchObject({ revision });
      return alert?.id as string;
    });

  async function tabTo(text: string) {
    const isThere = () =>
      page.evaluate(
        (wanted) =>
          document.activeElement?.matches('a, button') && document.activeElement.textContent?.includes(wanted),
        text,
      );
    for (let presses = 0; !(await isThere()); presses++) {
      expect(presses, `Tab does not reach ${text}`).toBeLessThan(40);
      await page.keyboard.press('Tab');
    }
  }

  it('opens an alert and approves it by keyboard, and the resource heals; markup in a tag stays text', async () => {
    expect(page.url()).toBe(`${origin}/`);
    await open(`alerts?q=${stack.name}`);
    const QueueUrl = await stack.id('Orders');
    await alice.sqs.tagQueue({ QueueUrl, Tags: { Owner: MARKUP } });

    await shown(MARKUP);
    await tabTo(stack.address('Orders'));
    await page.keyboard.press('Enter');
    const difference = page.getByRole('row', { name: 'Tags.Owner' }).getByRole('cell');
    await eventually(async () => expect(await difference.allTextContents()).toEqual(['"payments"', `"${MARKUP}"`]));
    await shown(alice.arn);
    await shown(ORIGIN);
    await shown(/^tags$/);
    expect(await page.locator('main img, main b, main script').count()).toBe(0);

    await tabTo('Approve');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');

    await shown('Approved, and carried out');
    await shown('Orders is now in sync');
    expect((await observer.sqs.listQueueTags({ QueueUrl })).Tags).toMatchObject({ Owner: 'payments' });
    expect(await stack.logged('Orders', 'approved')).toMatchObject([{ actor: approver.arn }]);

    await page.getByRole('link', { name: 'Orders', exact: true }).click();
    await page.reload();
    await shown('read from AWS');
    await shown(MARKUP);
    expect(await page.locator('main img').count()).toBe(0);
    await open('');
    await shown('with approval');
  });

  it('never decides a revision that was not shown', async () => {
    await set('Moving', 'first');
    const id = await alertOn('Moving');
    await open(`alerts/${id}`);
    await button('Approve').click();
    // The second half of a double click confirms nothing.
    await button('Approve', dialog()).dispatchEvent('click', { detail: 2 });

    // The page hears nothing of the second change before the click.
    const { promise: clicked, resolve } = resolvable();
    await page.route('**/api/alert?*', (route) => clicked.then(() => route.continue()));
    await set('Moving', 'second');
    await alertOn('Moving', 2);
    await button('Approve', dialog()).click();
    await shown(`Alert ${id} is stale`);
    resolve();
    await page.unrouteAll({ behavior: 'wait' });

    await shown('This alert has changed');
    expect(await button('Approve', dialog()).isDisabled()).toBe(true);
    await page.keyboard.press('Escape');
    expect(await button('Approve').isDisabled()).toBe(true);
    expect(await page.locator('main').textContent()).not.toContain('"second"');
    expect(await stack.alerts()).toMatchObject([{ id: `${id}-2` }]);
    expect((await stack.alerts())[0]?.decision).toBeUndefined();

    await page.getByRole('link', { name: 'See the new version' }).click();
    await shown('"second"');
    await button('Accept').click();
    await button('Accept', dialog()).click();
    await shown('Accepted: the live values are kept');
    await shown(`setpoint codify ${id}-2 --source ${source} --write`);
    expect(await parameterValue(await stack.id('Moving'))).toBe('second');
  });

  it('keeps focus and typed text while it updates, and pauses, resumes, undoes and releases', async () => {
    await open(`stacks/${stack.stack}`);
    await button('Pause').click();
    await dialog().getByLabel('Why').pressSequentially('incident');
    await set('Healed', 'by hand');
    await page.locator('.timeline li', { hasText: /^healed\s*Healed/ }).waitFor();
    await page.keyboard.type(' 41');
    await page.keyboard.press('Enter');
    await shown('incident 41');
    expect((await stack.state())?.pause).toMatchObject({ by: approver.arn, reason: 'incident 41' });
    await button('Resume').click();
    await button('Resume', dialog()).click();
    await button('Pause').waitFor();

    const unseen = { stack: stack.stack, logicalId: 'Healed', forMs: 1000, healedAt: '2020-01-01T00:00:00.000Z' };
    await expect((await plane()).call('decisions', 'undo', unseen)).rejects.toThrow('has been healed again');
    await page.locator('.drawing').getByRole('link', { name: 'Healed, SSM Parameter' }).click();
    await button('Undo').click();
    await button('Undo', dialog()).click();
    await shown('the last heal is undone');
    expect(await parameterValue(await stack.id('Healed'))).toBe('by hand');

    await button('Release').click();
    await button('Release', dialog()).click();
    await shown('It waits for a decision');
    expect(await parameterValue(await stack.id('Healed'))).toBe('by hand');
  });

  it('approves one of two changes, each by its own author, and holds the other', async () => {
    const [QueueUrl, bob] = [await stack.id('Orders'), person('bob')];
    await alice.sqs.tagQueue({ QueueUrl, Tags: { Owner: 'nobody' } });
    await alertOn('Orders');
    await bob.sqs.setQueueAttributes({ QueueUrl, Attributes: { DelaySeconds: '9' } });
    const id = await eventually(async () => {
      const alert = (await stack.alerts()).find(({ address }) => address === stack.address('Orders'));
      expect(alert?.changes).toMatchObject([{ actors: [bob.arn] }, { actors: [alice.arn] }]);
      return alert?.id;
    });
    await open(`alerts/${id}`);
    const row = page.getByRole('row', { name: 'Tags.Owner' });
    await row.getByTitle(alice.arn).waitFor();
    await row.getByRole('checkbox').check();
    await button('Approve ticked').click();
    await button('Approve ticked', dialog()).click();
    await page.getByRole('link', { name: 'Decide the rest' }).waitFor();
    expect((await observer.sqs.listQueueTags({ QueueUrl })).Tags).toMatchObject({ Owner: 'payments' });

    await open(`stacks/${stack.address('Orders')}`);
    await button('Hold').click();
    await dialog().getByLabel('DelaySeconds').check();
    await dialog().getByLabel('Why').fill('slow consumers');
    await button('Hold', dialog()).click();
    await shown('delay_seconds = 9');
    await shown(`setpoint codify ${stack.address('Orders')} --source ${source} --write`);
    await page.getByText('It waits for a decision').waitFor({ state: 'detached' });
    expect(await queueAttribute(QueueUrl, 'DelaySeconds')).toBe('9');
  });

  it('sends the browser no secret, declared or live, and snoozes', async () => {
    await set('Secret', 'another-password');
    await open(`alerts/${await alertOn('Secret')}`);
    await shown('the secret values differ');
    await button('Snooze').click();
    await dialog().getByLabel('For how long').fill('soon');
    await page.keyboard.press('Enter');
    await shown('Write how long as');
    await dialog().getByLabel('For how long').fill('2h');
    await page.keyboard.press('Enter');
    await shown('Snoozed until');

    await open(`stacks/${stack.address('Secret')}`);
    await shown('read from AWS');
    const values = await page
      .locator('.three-way tr', { has: page.getByText('Value', { exact: true }) })
      .locator('pre')
      .allTextContents();
    expect(values).toEqual(['(secret)', '(secret)', '(secret)']);
    expect((await Promise.all(answers)).join()).not.toMatch(new RegExp(`${PASSWORD}|another-password|\\(secret:`));
  });
});

function resolvable() {
  let resolve = () => {};
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
