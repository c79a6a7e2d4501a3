import { expect, it } from 'vitest';
import { controls } from '../../support/aws.ts';
import { setpoint } from '../../support/cli.ts';
import { aParameter, eventually, observer, person, plane, TestStack, writesTo } from '../world.ts';
import { mailbox, outboxEmpties } from './mailbox.ts';

async function manyChangedAtOnce(count: number, manifest: object = {}) {
  const stack = new TestStack(manifest);
  const names = Array.from({ length: count }, (_, at) => `/${stack.name}/${at}`);
  await stack.deploy(Object.fromEntries(names.map((Name, at) => [`P${at}`, aParameter({ Name })])));
  const [told, script, since] = [await mailbox(), person('script'), await controls().sequence()];
  const release = await controls().holdEvents({ caller: script.user });
  for (const Name of names) await script.ssm.putParameter({ Name, Value: 'by script', Overwrite: true });
  await release();

  async function stillChanged() {
    const values = await Promise.all(
      names.map(async (Name) => (await observer.ssm.getParameter({ Name })).Parameter?.Value),
    );
    return values.filter((value) => value !== 'declared').length;
  }
  const capAlert = (members: number) =>
    eventually(async () => {
      const alerts = await stack.alerts();
      expect(alerts.map((alert) => [alert.kind, Object.keys(alert.members ?? {}).length])).toEqual([['cap', members]]);
      expect(alerts[0]?.announced).toBe(alerts[0]?.revision);
      return alerts[0] as (typeof alerts)[number];
    }, 120_000);
  return { stack, names, told, script, since, stillChanged, capAlert };
}

it('of 200 resources changed at once 25 are healed, the rest are one request, and the notices one digest', {
  timeout: 400_000,
}, async () => {
  const { stack, told, script, since, stillChanged, capAlert } = await manyChangedAtOnce(200);

  const alert = await capAlert(175);
  await outboxEmpties();

  expect([await stillChanged(), (await writesTo(stack.name, since)).length]).toEqual([175, 25]);
  expect(alert.authors).toMatchObject([{ actor: script.arn }]);
  expect(await told.mail()).toEqual([expect.stringContaining(`setpoint approve ${alert.id}`)]);

  await setpoint('approve', alert.id);
  await eventually(async () => expect(await stack.alerts()).toEqual([]), 120_000);
  expect([await stillChanged(), (await writesTo(stack.name, since)).length]).toEqual([0, 200]);
});

it('approving a cap alert leaves out a resource that has moved since, and rejecting heals none', async () => {
  const { stack, script, names, stillChanged, capAlert } = await manyChangedAtOnce(6, {
    drift: { limits: { stack: 2 } },
  });
  const alert = await capAlert(4);
  const moved = Object.keys(alert.members ?? {})[0] as string;
  await controls().dropEvents({ caller: script.user });
  await script.ssm.putParameter({ Name: names[Number(moved.slice(1))], Value: 'moved on', Overwrite: true });

  await setpoint('approve', alert.id);
  const rest = await capAlert(1);
  expect([await stillChanged(), Object.keys(rest.members ?? {})]).toEqual([1, [moved]]);

  await setpoint('reject', rest.id);
  await stack.sweep();
  expect([await stillChanged(), (await stack.record(moved))?.status, await stack.alerts()]).toEqual([1, 'drifted', []]);
  expect((await (await plane()).ledger.budget(stack.stack)).heals).toHaveLength(2);
});
