import { expect, it } from 'vitest';
import { subnetGroup } from '../../lib/drivers/rds/subnet-group.ts';
import { queue } from '../../lib/drivers/sqs/queue.ts';
import { gapsIn, mutableSettings } from './coverage.ts';

const changing = (names: string[], reasons = {}) => ({
  examples: [{ desired: () => ({}), changes: names.map((differs) => ({ differs, change: async () => {} })) }],
  ...reasons,
});

const all = mutableSettings(queue);
const butDelay = all.filter((name) => name !== 'DelaySeconds');

it('counts what can change in place, and not what only a new resource can have', () => {
  expect(mutableSettings(subnetGroup).sort()).toEqual(['DBSubnetGroupDescription', 'SubnetIds', 'Tags']);
  expect(gapsIn(queue, changing(all))).toEqual([]);
});

it('wants a change or a reason for a setting, even if the provider does not read it', () => {
  const { DelaySeconds: _, ...properties } = queue.properties;
  for (const provider of [queue, { ...queue, properties }]) {
    expect(gapsIn(provider, changing(butDelay))).toEqual(['DelaySeconds has neither a hand change nor a reason']);
    expect(gapsIn(provider, changing(butDelay, { unchangeable: { DelaySeconds: '' } }))).toHaveLength(1);
    expect(gapsIn(provider, changing(butDelay, { unchangeable: { DelaySeconds: 'no call sets it' } }))).toEqual([]);
  }
});

it('wants a reason for a setting that has no baseline', () => {
  const provider = { ...queue, properties: { ...queue.properties, DelaySeconds: { volatile: true as const } } };
  expect(gapsIn(provider, changing(all))).toEqual(['DelaySeconds is not watched if undeclared']);
});

it('refuses a reason that no longer holds', () => {
  expect(gapsIn(queue, changing(all, { unwatched: { DelaySeconds: 'it moves', QueueName: 'it moves' } }))).toEqual([
    'DelaySeconds has a hand change, so its reason is out of date',
    'QueueName has a reason, but is not a mutable setting',
  ]);
});
