import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { decidedIn } from '../../lib/model/alert.ts';
import { HOUR_MS } from '../../lib/model/duration.ts';
import { EVERYTHING, endAfter } from '../../lib/model/holds.ts';
import { inForceOn } from '../../lib/model/in-force.ts';
import { timeOf } from '../../lib/model/records.ts';
import { folderWith } from '../support/cli.ts';
import { aRecord } from '../support/records.ts';
import { withBrowser } from './browser.ts';
import { Incident, stack, timeout } from './incident.ts';
import { userNamed } from './world.ts';

const open = withBrowser();

const MARKUP = '<img src=x onerror=alert(1)>';

const DECLARED = { VisibilityTimeout: 60, DelaySeconds: 0 };

const hold = (world: Incident, user: string, logicalId: string, paths?: string[]) =>
  world.call(user, 'hold', { stack, logicalId, paths, forMs: HOUR_MS, reason: `${user}'s incident` });

const heldOn = async (world: Incident, logicalId: string) => inForceOn(await world.record(logicalId), world.now);

describe('holds', () => {
  it("are placed from a resource's page, with a reason, and mark just what they hold", async () => {
    const world = new Incident();
    world.drift('R1', DECLARED, { VisibilityTimeout: 5, DelaySeconds: 9 });
    const screen = await open(world, `stacks/${stack}/R1`);
    const submit = () => screen.button('Hold', screen.dialog).click();
    await screen.confirm('Hold');
    await screen.shows('Say why');
    await screen.dialog.getByLabel('Why').fill(MARKUP);
    await submit();
    await screen.shows('Tick the properties to hold');
    expect(world.calls).toEqual([]);

    await screen.dialog.getByLabel('VisibilityTimeout').check();
    await submit();
    const until = endAfter(4 * HOUR_MS, world.now);
    await screen.shows(`by user/me: ${MARKUP}`, screen.card('Holds'));
    await screen.shows(await screen.local(Date.parse(until)), screen.card('Holds'));
    expect(await heldOn(world, 'R1')).toMatchObject([{ paths: ['VisibilityTimeout'], until, reason: MARKUP }]);

    const rows = screen.card('What differs').locator('tbody tr', { has: screen.page.locator('.badge') });
    expect(await rows.locator('th > code').allTextContents()).toEqual(['VisibilityTimeout']);
    await screen.shows('read from AWS');
    const marks = (name: string) => screen.page.locator('.three-way tr', { hasText: name }).locator('td small');
    expect(await marks('VisibilityTimeout').allTextContents()).toEqual(['held', 'held']);
    expect(await marks('DelaySeconds').allTextContents()).toEqual(['differs', 'differs']);

    await screen.button('Hold').click();
    expect(await screen.dialog.getByLabel('VisibilityTimeout').isChecked()).toBe(false);
    await screen.dialog.getByLabel('Why').fill('still looking');
    await screen.dialog.getByLabel('All but what grants access').check();
    await screen.shows(/Still guarded: .*Policy/);
    await submit();
    await screen.shows(/^all but what grants access, until/, screen.card('Holds'));
  });

  it('are listed with snoozes, accepted values and pauses, and each can be released', async () => {
    const world = new Incident(4);
    await hold(world, 'alice', 'R0', ['DelaySeconds']);
    await hold(world, 'carol', 'R0', ['VisibilityTimeout']);
    await hold(world, 'dave', 'R0');
    await world.call('bob', 'snooze', { id: await world.ask('R1', [timeout(5)]), forMs: 2 * HOUR_MS });
    const { declared } = aRecord({ declared: { accepted: { DelaySeconds: 'digest' } } });
    world.put(stack, 'R2', { declared, acceptances: [{ path: ['DelaySeconds'], by: userNamed('erin') }] });
    const terms = { by: userNamed('gina'), since: timeOf(world.now), until: endAfter(HOUR_MS, world.now) };
    world.put(stack, 'R3', {
      holds: [{ kind: 'hold', covers: [{ path: EVERYTHING }], host: `${stack}/R0`, ...terms }],
    });
    await world.call('frank', 'pause', { stack, forMs: 3 * HOUR_MS, reason: 'migration' });

    const screen = await open(world, 'holds');
    const row = (hasText: string) => screen.page.locator('.row', { hasText });
    const kinds = () => screen.page.locator('.row > .badge').allTextContents();
    await screen.shows('by user/frank: migration');
    expect(await kinds()).toEqual(['paused', 'held', 'held', 'held', 'held', 'snoozed', 'accepted']);
    await screen.shows('until a deployment sets it', row('user/erin'));

    await screen.button('Release', row("dave's incident")).click();
    await screen.shows(`This also ends the hold on DelaySeconds by ${userNamed('alice')}`, screen.dialog);
    await screen.page.keyboard.press('Escape');
    for (const [text, button] of [
      ["alice's incident", 'Release'],
      ['user/erin', 'Release'],
      ['user/gina', 'Release'],
      ['migration', 'Resume'],
    ] as const) {
      await screen.confirm(button, {}, row(text));
      await row(text).waitFor({ state: 'detached' });
    }
    expect((await heldOn(world, 'R0')).map(({ by }) => by)).toEqual(['carol', 'dave'].map(userNamed));

    world.now += HOUR_MS;
    await screen.update();
    await row("carol's incident").waitFor({ state: 'detached' });
    expect(await kinds()).toEqual(['snoozed']);
  });
});

describe('a decision in part', () => {
  it('takes just the ticked member of a list, and leads to the rest', async () => {
    const world = new Incident();
    const list = { path: ['Ports'], desired: [], actual: [3389, 22], missing: [], extra: [3389, 22] };
    const id = await world.ask('R1', [
      { ...timeout(5), actors: [userNamed('alice')] },
      { ...list, actors: [userNamed('bob')] },
    ]);
    const screen = await open(world, `alerts/${id}`);
    const row = (hasText: string) => screen.card('What differs').locator('tbody tr', { hasText });
    await screen.shows('changed by user/alice', row('VisibilityTimeout'));
    await screen.shows('changed by user/bob', row('3389'));
    await row('3389').getByLabel('Number 2').check();
    await screen.button('Reject all').waitFor();
    await screen.confirm('Approve ticked');
    await screen.shows('said approve for number 2 only');
    const decided = await world.plane.ledger.alert(id);
    expect(decided && decidedIn(decided)).toMatchObject([{ path: ['Ports'], extra: [3389] }]);

    await world.end(id, 'approved');
    const rest = await world.ask('R1', [timeout(5), { ...list, actual: [22], extra: [22] }]);
    await screen.update();
    await screen.shows('Approved in part');
    expect(await screen.link('Decide the rest').getAttribute('href')).toBe(`#/alerts/${rest}`);
  });

  it('heals only the ticked resources beyond a cap', async () => {
    const world = new Incident(3);
    const id = world.cap(['R0', 'R1', 'R2']);
    const screen = await open(world, `alerts/${id}`);
    for (const name of ['R2', 'R0'])
      await screen.page.locator('.step', { hasText: name }).getByRole('checkbox').check();
    await screen.confirm('Approve ticked');
    await screen.shows('Setpoint is carrying it out');
    expect(await world.plane.ledger.alert(id)).toMatchObject({ decision: { only: [1, 3] } });
  });
});

it('snoozes a fight while its value moves, but nothing that was not shown', async () => {
  const world = new Incident();
  const fight = { kind: 'fight' as const, rivals: [userNamed('scaler')] };
  const id = await world.ask('R1', [timeout(101)], fight);
  await world.ask('R1', [timeout(102)], fight);
  // The link is out of date by the time that it is opened.
  const screen = await open(world, `alerts/${id}`);
  await screen.shows('The value keeps moving');
  await screen.shows(/^102$/);
  await screen.shows('user/scaler');
  expect(await screen.button('Approve').isDisabled()).toBe(true);

  await screen.button('Snooze').click();
  await world.ask('R1', [timeout(103)], fight);
  await screen.button('Snooze', screen.dialog).click();
  await screen.shows('Snoozed until');
  expect(await heldOn(world, 'R1')).toMatchObject([{ kind: 'snooze', paths: ['VisibilityTimeout'] }]);
  await world.call('bob', 'release', { stack, logicalId: 'R1' });
  await screen.update();
  await screen.shows('Snoozed, but a later decision');

  await screen.open(`alerts/${await world.ask('R0', [timeout(1)], fight)}`);
  await screen.shows(/^1$/);
  await world.ask('R0', [timeout(2), { path: ['DelaySeconds'], desired: 0, actual: 9 }], fight);
  await screen.update();
  await screen.shows('This alert is out of date');
  expect(await screen.button('Snooze').isDisabled()).toBe(true);
});

it('names each author beside their change, in both lists and in a timeline', async () => {
  const world = new Incident();
  const tags = Array.from({ length: 9 }, (_, at) => ({ path: ['Tags', `t${at}`], actual: 'x' }));
  const changes = [
    ...tags.map((change) => ({ ...change, actors: [userNamed('alice')] })),
    { ...timeout(5), actors: [userNamed('bob')] },
  ];
  world.heal('R0', changes, { actor: userNamed('bob') });
  await world.ask('R1', changes);
  const screen = await open(world, 'alerts');
  const named = async (card: string) => {
    await screen.shows('Tags.t0: (none) → "x" by user/alice', screen.card(card));
    await screen.shows('VisibilityTimeout: 60 → 5 by user/bob', screen.card(card));
  };
  await named('Waiting for a decision');
  await named('Latest heals');
  await screen.open(`stacks/${stack}`);
  await named('Timeline');
  await screen.shows('VisibilityTimeout: 5 → 60 by user/bob', screen.card('Timeline'));
  await screen.open('heals?q=alice');
  await named('What Setpoint has taken back');
});

describe("codify's patch", () => {
  const queue = (name: string) =>
    `  ${name}:\n    Type: AWS::SQS::Queue\n    Properties:\n      VisibilityTimeout: 60 # ${MARKUP}\n      DelaySeconds: 0\n`;
  const TEMPLATE = `Resources:\n${queue('R0')}${queue('R1')}`;
  const CARD = 'Put the live values into your source';

  it('shows for an alert and for a held value, with what must be edited by hand, and writes nothing', async () => {
    const world = new Incident();
    const source = folderWith({ 'template.yaml': TEMPLATE });
    const changes = world.drift('R0', DECLARED, { VisibilityTimeout: 5, DelaySeconds: 9 });
    const { declared } = await world.record('R0');
    world.put(stack, 'R0', { declared: { ...declared, secret: ['DelaySeconds'] } });
    const id = await world.ask('R0', changes);
    world.drift('R1', DECLARED, { ...DECLARED, VisibilityTimeout: 77 });
    await hold(world, 'alice', 'R1', ['VisibilityTimeout']);

    const screen = await open(world, `alerts/${id}`, { source });
    const card = screen.card(CARD);
    await screen.shows(`setpoint codify ${id} --source ${source} --write`, card);
    expect(await card.locator('.good, .bad').allTextContents()).toEqual([
      `-      VisibilityTimeout: 60 # ${MARKUP}`,
      `+      VisibilityTimeout: 5 # ${MARKUP}`,
    ]);
    await screen.shows('DelaySeconds is secret', card);

    await screen.open(`stacks/${stack}/R1`);
    await screen.shows('VisibilityTimeout: 77', card);
    const file = join(source, 'template.yaml');
    expect(readFileSync(file, 'utf8')).toBe(TEMPLATE);

    writeFileSync(file, 'Resources: [');
    world.now += 60_000;
    await screen.update();
    await screen.shows(/No patch could be made\..*template\.yaml/s, card);
  });

  it('is a command to copy without a source, and the page cannot name one', async () => {
    const world = new Incident();
    const id = await world.ask('R0', world.drift('R0', DECLARED, { ...DECLARED, VisibilityTimeout: 5 }));
    const screen = await open(world, `alerts/${id}`);
    const command = `setpoint codify ${id} --source DIR --write`;
    await screen.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await screen.button('Copy').click();
    await screen.shows('The command is copied');
    expect(await screen.page.evaluate(() => navigator.clipboard.readText())).toBe(command);

    const search = new URLSearchParams({ alert: id, source: folderWith({ 'template.yaml': TEMPLATE }) });
    const answer = await screen.page.evaluate(async (path) => {
      const headers = { authorization: `Bearer ${localStorage.getItem('setpoint-key')}` };
      return (await fetch(path, { headers })).json();
    }, `/api/codify?${search}`);
    expect(answer.view).toEqual({ command });
  });
});
