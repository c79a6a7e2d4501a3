import { randomInt } from 'node:crypto';
import { strToU8, zipSync } from 'fflate';
import { beforeAll, describe, expect, it } from 'vitest';
import { preview } from '../../../lib/engine/rollout/preview.ts';
import type { ResourceRecord } from '../../../lib/model/records.ts';
import { kindsFor, templateOf } from '../../bench/estate.ts';
import { multiply } from '../../bench/seed.ts';
import { as, controls } from '../../support/aws.ts';
import { aStack, aWorld } from './world.ts';

const STACK = 'counted/default';

/** One more than the largest page of a bulk read. */
const OF_EACH_TYPE = 51;

/** Only queues have no bulk read. */
const READS = {
  'ssm GetParameters': 6,
  'logs DescribeLogGroups': 2,
  'logs DescribeResourcePolicies': 1,
  'iam GetAccountAuthorizationDetails': 1,
  'iam ListRoles': 1,
  'ec2 DescribeSecurityGroups': 1,
  'sqs GetQueueAttributes': OF_EACH_TYPE,
};

describe("the benchmark's estate, at rest", () => {
  let world: Awaited<ReturnType<typeof aWorld>>;
  let template: object;

  beforeAll(async () => {
    world = await aWorld();
    const { scope } = world.engine;
    const [kinds, first] = [kindsFor(as('stagehand')), randomInt(1e9)];
    const numbers = Array.from({ length: OF_EACH_TYPE }, (_, n) => first + n);
    const { settings } = aStack(STACK);
    await world.add(aStack(STACK, { scope, settings: { ...settings, compliance: undefined } }));
    for (const kind of kinds) {
      const model = { stack: STACK, scope, type: kind.type, status: 'in-sync', sequence: 1, dependsOn: [] };
      await multiply(world.engine, { ...model, deletionPolicy: 'Delete' } as ResourceRecord, kind, numbers);
    }
    template = templateOf(kinds, numbers);
  });

  async function callsDuring(work: () => Promise<void>) {
    const since = await controls().sequence();
    await work();
    const counts: Record<string, number> = {};
    for (const { service, operation } of await controls().calls({ since, caller: world.caller })) {
      const name = ['dynamodb', 's3'].includes(service) ? service : `${service} ${operation}`;
      counts[name] = (counts[name] ?? 0) + 1;
    }
    return counts;
  }

  it('is swept with bulk reads, and with no ledger call for any one resource', async () => {
    const { dynamodb, s3, ...watched } = await callsDuring(async () =>
      expect(await world.sweep(STACK)).toMatchObject({ checked: 5 * OF_EACH_TYPE, drifted: 0, unknown: 0 }),
    );

    expect(watched).toEqual(READS);
    expect(dynamodb).toBeLessThanOrEqual(16);
    expect(s3).toBeLessThanOrEqual(4);
  });

  it('is planned with the same reads', async () => {
    const base64 = Buffer.from(zipSync({ 'template.json': strToU8(JSON.stringify(template)) })).toString('base64');

    const { dynamodb, ...watched } = await callsDuring(async () => {
      const { steps } = (await preview(world.engine, STACK, { kind: 'packed', base64 })).plan;
      expect(steps.map(({ action }) => action)).toEqual(Array(5 * OF_EACH_TYPE).fill('none'));
    });

    expect(watched).toEqual(READS);
    expect(dynamodb).toBeLessThanOrEqual(3);
  });
});
