import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/model/duration.ts';
import { endAfter } from '../../lib/model/holds.ts';
import { timeOf } from '../../lib/model/records.ts';
import { aRecord } from '../support/records.ts';
import { NARROW, withBrowser } from './browser.ts';
import { Incident, stack, timeout } from './incident.ts';
import { userNamed } from './world.ts';

const open = withBrowser();

describe('an alert', () => {
  it('about a cap opens on its reason and its buttons, and brings its outcome into view', async () => {
    const world = new Incident(30);
    const names = Array.from({ length: 30 }, (_, index) => `R${index}`);
    const id = world.cap(names);
    const screen = await open(world, `alerts/${id}`);
    expect(await screen.isInView(await screen.shows('has had its 25 heals'))).toBe(true);
    expect(await screen.isInView(screen.button('Approve'))).toBe(true);

    await screen.page.setViewportSize(NARROW);
    await screen.page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await world.call('bob', 'decide', { id, verdict: 'approve' });
    await screen.update();
    expect(await screen.isInView(await screen.shows('Setpoint is carrying it out'))).toBe(true);

    for (const name of names.slice(1)) world.heal(name, [timeout(5)]);
    await world.end(id, 'approved');
    await screen.update();
    await screen.shows('1 is waiting, 29 are in sync now');
    expect(await screen.page.locator('.notice.good').count()).toBe(0);
  });

  it('stops being green when the rival wins again, and leads to the new alert', async () => {
    const world = new Incident();
    const id = await world.ask('R1', [timeout(5)], { kind: 'fight' });
    const screen = await open(world, `alerts/${id}`);
    await screen.confirm('Approve');
    await screen.shows('Setpoint is carrying it out');
    await world.end(id, 'approved');
    await screen.update();
    await screen.shows('Approved, and carried out', screen.page.locator('.notice.good'));
    expect(await screen.card('What differs').count()).toBe(0);

    const next = await world.ask('R1', [timeout(7)], { kind: 'fight' });
    await screen.update();
    await screen.shows('it has been changed again', screen.page.locator('.notice.bad'));
    expect(await screen.page.locator('.notice.good').count()).toBe(0);
    expect(await screen.link('Open the new alert').getAttribute('href')).toBe(`#/alerts/${next}`);
  });

  it('says until when it is snoozed, also after that has passed', async () => {
    const world = new Incident();
    const id = await world.ask('R1', [timeout(5)]);
    const screen = await open(world, `alerts/${id}`);
    await screen.confirm('Snooze', { 'For how long': '2h' });
    const until = await screen.local(Date.parse(endAfter(2 * HOUR_MS, world.now)));
    await screen.shows(`You have snoozed ${id} until ${until}`);
    await screen.shows(`Snoozed until ${until}`);

    world.now += DAY_MS;
    world.put(stack, 'R1', { status: 'in-sync', drift: { changes: [] } });
    await screen.update();
    await screen.shows('R1 is now in sync');
    await screen.shows(`Snoozed until ${until}`);
  });

  it('that was accepted long ago shows its own value, and says that another is kept now', async () => {
    const world = new Incident();
    const ids: string[] = [];
    for (const value of [111, 222]) {
      const id = await world.ask('R1', [timeout(value)]);
      await world.call('bob', 'decide', { id, verdict: 'accept' });
      await world.end(id, 'accepted');
      const declared = { properties: { VisibilityTimeout: value }, accepted: { VisibilityTimeout: 'digest' } };
      world.put(stack, 'R1', { declared: aRecord({ declared }).declared });
      world.now += HOUR_MS;
      ids.push(id);
    }
    const screen = await open(world, `alerts/${ids[0]}`);
    await screen.shows('a later decision or a deployment has taken its place');
    await screen.shows(/^111$/);
    expect(await screen.page.locator('main').innerText()).not.toMatch(/\b222\b|setpoint codify/);
    await screen.open(`alerts/${ids[1]}`);
    await screen.shows('Accepted: the live values are kept');
    await screen.shows(`setpoint codify ${ids[1]} --source DIR --write`);
  });

  it('shows that a slow decision is under way, and tells its loser who won', async () => {
    const world = new Incident();
    const id = await world.ask('R1', [timeout(5)]);
    let answer = () => {};
    world.delay = new Promise((resolve) => {
      answer = resolve;
    });
    const screen = await open(world, `alerts/${id}`);
    await screen.confirm('Approve');
    await screen.shows('Waiting for Setpoint to answer', screen.dialog);

    await world.call('bob', 'decide', { id, verdict: 'reject' });
    await screen.update();
    await screen.shows('user/bob said reject');
    answer();
    const refusal = await screen.shows(`has been decided already: ${userNamed('bob')} said reject`);
    expect(await screen.isInView(refusal)).toBe(true);
    await screen.button('Dismiss').click();
    await refusal.waitFor({ state: 'detached' });
  });

  it.each([
    ['before', 'Someone else was first'],
    ['after', 'has been decided already'],
  ])('keeps the refusal on screen when the page hears of the winner %s the click', async (when, words) => {
    const world = new Incident();
    const id = await world.ask('R1', [timeout(5)]);
    const screen = await open(world, `alerts/${id}`);
    await screen.button('Approve').click();
    // The console's clock stands still, so the page hears nothing until it is told to, or has acted.
    await world.call('bob', 'decide', { id, verdict: 'reject' });
    await (when === 'before' ? screen.update() : screen.button('Approve', screen.dialog).click());
    await screen.shows('user/bob said reject');
    await screen.shows(`Not done: Approve alert ${id}`);
    await screen.shows(words);
  });
});

it("puts each drift in one of the chart's categories", async () => {
  const world = new Incident(8);
  const log = (name: string, kind: string, rest = {}) => {
    world.now += 1000;
    world.log(stack, name, kind, { changes: [timeout(5)], ...rest });
  };
  log('R0', 'drifted', { message: 'it is paused' });
  log('R0', 'healed');
  log('R1', 'drifted', { message: 'a rule says report' });
  const approved = world.cap(['R2', 'R3']);
  for (const name of ['R2', 'R3']) log(name, 'healed', { message: 'approved by bob' });
  await world.end(approved, 'approved');
  world.cap(['R4', 'R5', 'R6']);

  const screen = await open(world, '');
  await screen.shows('healed unasked');
  const legend = await screen.page.locator('figcaption').first().locator('.key').allTextContents();
  expect(legend).toEqual(['1 healed unasked', '5 asked about', '1 left in place']);
});

describe('heals', () => {
  it('can all be reached, by page and by search, however old', async () => {
    const world = new Incident(3);
    world.heal('R2', [timeout(4242)], { time: timeOf(world.now - 200 * DAY_MS) });
    for (let value = 1000; value < 1060; value++) world.heal('R1', [timeout(value)]);
    const screen = await open(world, 'alerts');
    await screen.link('All heals').click();
    await screen.shows('1–50 of 60');
    expect(await screen.button('Undo').count()).toBe(1);
    await screen.button('Next').click();
    await screen.shows('60 → 1000');

    await screen.page.getByLabel('Find a heal').fill('4242');
    await screen.shows('Nothing matches');
    await screen.link('Include older heals').click();
    await screen.shows('60 → 4242');
  });

  it("say that AWS has refused an undo, in the list and on the resource's page", async () => {
    const world = new Incident();
    world.heal('R1', [timeout(5)]);
    const screen = await open(world, 'heals');
    await screen.confirm('Undo');
    await screen.shows('Setpoint is undoing it');

    world.now += 1000;
    const { operation } = await world.record('R1');
    world.put(stack, 'R1', { operation: { ...operation, undoing: undefined } });
    world.log(stack, 'R1', 'failed', { actor: userNamed('me'), message: 'the undo failed: SQS says no' });
    await screen.update();
    await screen.shows('the undo failed: SQS says no');

    await screen.link(`${stack}/R1`).click();
    await screen.shows('Its last heal could not be undone');
    await screen.shows('SQS says no', screen.page.locator('.notice.bad'));
    expect(await screen.page.locator('.notice.good').count()).toBe(0);
  });
});

describe('a stack', () => {
  it('leads to every rollout, from one that is queued to one whose record has expired', async () => {
    const world = new Incident();
    const put = (id: string, status: string, time: string) => {
      const source = { kind: 'upload', key: `inbox/${id}.zip` };
      world.write((transaction) => transaction.putRollout({ id, stack, source, status, startedAt: time } as never));
    };
    for (let days = 0; days < 60; days++) {
      const [rollout, time] = [`r${days}`, timeOf(world.now - (days < 59 ? days : 300) * DAY_MS)];
      if (days < 59) put(rollout, 'applied', time);
      world.log(stack, '', 'applied', { address: stack, rollout, time, message: `${days} changed` });
    }
    put('next', 'queued', timeOf(world.now));

    const screen = await open(world, `stacks/${stack}`);
    await screen.link('All rollouts').click();
    await screen.shows('1–50 of 61');
    await screen.shows('Upload of next.zip');
    await screen.button('Next').click();
    await screen.shows('59 changed');
    await screen.link(/r58\.zip/).click();
    await screen.page.getByRole('heading', { name: 'Upload of r58.zip' }).waitFor();
  });

  it.each([
    ['at the end of a long chain', ['R39']],
    ['that has no edges', []],
  ])('opens its graph on the worst resource, %s', async (_, dependsOn) => {
    const world = new Incident(0);
    const put = (name: string, needs: string[], rest = {}) =>
      world.put(stack, name, { declared: aRecord({ declared: { dependsOn: needs } }).declared, ...rest });
    for (let index = 0; index < 40; index++) put(`R${index}`, index ? [index < 28 ? 'R0' : `R${index - 1}`] : []);
    put('Alpha', [], { status: 'applying' });
    put('Zulu', dependsOn, { status: 'failed' });

    const screen = await open(world, `stacks/${stack}`);
    const graph = screen.page.locator('.graph');
    expect(await screen.isInView(await screen.shows('Zulu', graph), graph)).toBe(true);
  });

  it('shows long names whole in its graph', async () => {
    const world = new Incident(1);
    const names = ['Blue', 'Green'].map(
      (part) => `CheckoutServiceWorkers${part}DeadLetterQueueWWWWWWWWWWWWWWWWWWWWWW0A`,
    );
    for (const name of names)
      world.put(stack, name, { declared: aRecord({ declared: { dependsOn: ['R0'] } }).declared });

    const screen = await open(world, `stacks/${stack}`);
    await screen.shows('Checkout');
    const labels = screen.page.locator('.node strong');
    expect(await labels.allTextContents()).toEqual([...names, 'R0']);
    const overflows = (all: Element[]) => all.filter((one) => one.scrollWidth > one.clientWidth).length;
    expect(await labels.evaluateAll(overflows)).toBe(0);
    const [blue, green] = await Promise.all(names.map((name) => screen.page.getByTitle(name).boundingBox()));
    expect(Math.abs((blue?.y ?? 0) - (green?.y ?? 0))).toBeGreaterThan(blue?.height ?? 0);
  });
});

it('never says "in sync" beside "differs"', async () => {
  const world = new Incident(0);
  const { declared } = aRecord({ declared: { properties: { VisibilityTimeout: 60 } } });
  for (const name of ['Orders', 'Ignored']) world.put(stack, name, { id: name, declared });
  world.live = { VisibilityTimeout: 5 };

  const screen = await open(world, `stacks/${stack}/Orders`);
  await screen.shows('Its live VisibilityTimeout has changed');
  expect(await screen.page.locator('.title .badge').allTextContents()).toEqual(['differs']);

  await screen.open(`stacks/${stack}/Ignored`);
  await screen.page.getByRole('heading', { name: 'Ignored' }).waitFor();
  await screen.shows('read from AWS');
  expect(await screen.page.locator('.title .badge').allTextContents()).toEqual(['in sync']);
  expect(await screen.page.getByText('differs').filter({ visible: true }).count()).toBe(0);
});

it('says what a pause or a resume has really done', async () => {
  const world = new Incident();
  const screen = await open(world, '');
  await screen.confirm('Pause all', { 'For how long': '400d' });
  await screen.shows(/^The duration cannot be used: it can last at most a year\.$/, screen.dialog);

  await world.call('bob', 'pause', { forMs: DAY_MS });
  await screen.dialog.getByLabel('For how long').fill('1h');
  await screen.button('Pause all', screen.dialog).click();
  await screen.shows(
    `already paused for longer, by ${userNamed('bob')} until ${await screen.local(world.now + DAY_MS)}`,
  );

  await world.call('bob', 'pause', { stack, forMs: HOUR_MS });
  await screen.open(`stacks/${stack}`);
  await screen.confirm('Resume');
  await screen.shows(`${stack} is still under the pause of every stack`);

  await screen.button('Resume all').click();
  await world.call('bob', 'resume', {});
  await screen.button('Resume all', screen.dialog).click();
  await screen.shows('Nothing was paused');
});
