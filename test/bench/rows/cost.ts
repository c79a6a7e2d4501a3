import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { waitFor } from '../../../lib/cli/wait.ts';
import type { PublishedMetric } from '../../../lib/control-plane/metrics.ts';
import { accountSubject, OWN_STACK } from '../../../lib/model/address.ts';
import { MINUTE_MS } from '../../../lib/model/duration.ts';
import { sum } from '../../../scripts/traces.ts';
import type { Row } from '../bench.ts';
import { atMost, type Figure, figure, inTurns, medianOf } from '../figures.ts';
import { timeHeal } from '../hand-change.ts';
import { CONFIG_PRICES, CUSTOM_METRIC_PRICE, HCP_TERRAFORM_PRICE, STANDING_PRICES, UNIT_PRICES } from '../prices.ts';
import { RECONCILE, type Site } from '../site.ts';
import { METERS, priceOf, type Usage, usageOf } from '../usage.ts';
import { withDefaultRates, withLatency } from './sweep.ts';

const [RESOURCES, DAYS, CHANGES_A_DAY] = [10_000, 30, 1000] as const;

/** A metric is billed for the hours in which it has a value, and these have one in every hour. */
const METRICS: PublishedMetric[] = [
  'Heals',
  'SecondsToHeal',
  'UnknownResources',
  'OpenAlerts',
  'OverdueSweeps',
  'TrailLogging',
];

/** The tick can fall into any measurement, so short ones are repeated, and the usual one is taken. */
async function usual(measure: () => Promise<Usage>): Promise<Usage> {
  const { runs } = await inTurns(3, { runs: measure });
  return Object.fromEntries(METERS.map((meter) => [meter, medianOf(runs.map((run) => run[meter]))])) as Usage;
}

/** With its notice, which is sent by itself, as it is when changes are far apart. */
async function change(site: Site, queue: string): Promise<void> {
  await timeHeal(site, queue, RECONCILE);
  await site.traffic.next('setpoint-notify', 'Publish');
}

async function sweepOf({ plane }: Site, subject: string): Promise<void> {
  const { id } = await plane.call('deployments', 'sweep', { subject });
  const ended = await waitFor(() => plane.ledger.sweep(id), 10 * MINUTE_MS);
  if (!ended?.report) throw new Error(`the sweep of ${subject} made no report`);
}

async function standingCharges(site: Site): Promise<number> {
  const StackName = site.plane.description.stackId;
  const { StackResourceSummaries = [] } = await new CloudFormation(site.stagehand).listStackResources({ StackName });
  const prices = StackResourceSummaries.map(({ ResourceType = '' }) => STANDING_PRICES[ResourceType] ?? 0);
  return sum(prices) + METRICS.length * CUSTOM_METRIC_PRICE;
}

const dollars = (name: string, amount: number): Figure => figure(name, '$', [amount]);

export const cost: Row = {
  title: 'A model of a month: 10,000 resources swept hourly, and 1,000 changes a day',
  async measure(bench) {
    const [medium, large] = [await bench.site(1000), await bench.site(RESOURCES)];
    await withDefaultRates(large);
    const sweep = (subject: string) => usageOf(large, ['sweep', 'audit'], () => sweepOf(large, subject));
    const [estate, itself, inventory] = await withLatency(large, async () => [
      await usageOf(large, ['sweep'], () => large.sweep()),
      await sweep(OWN_STACK),
      await sweep(accountSubject(large.plane.scope)),
    ]);
    // Where no other row has healed, so that the stack's count of recent heals is of the usual size.
    const queues = medium.queues;
    const [heal, tick] = await withLatency(medium, async () => [
      await usual(() => usageOf(medium, ['reconcile', 'notify', 'webhook'], () => change(medium, queues.pop() ?? ''))),
      await usual(() => usageOf(medium, ['tick', 'reconcile'], () => medium.tick())),
    ]);

    const activities = [
      { name: 'Sweeps of the estate', usage: estate, times: 24 * DAYS },
      { name: "Sweeps of Setpoint's own stack", usage: itself, times: 24 * DAYS },
      { name: 'Inventories of the account', usage: inventory, times: DAYS },
      { name: 'Heals, each with its notice', usage: heal, times: CHANGES_A_DAY * DAYS },
      { name: 'Ticks', usage: tick, times: 60 * 24 * DAYS },
    ];
    const used = sum(activities.map(({ usage, times }) => times * priceOf(usage)));
    const standing = await standingCharges(large);
    const byMeter = METERS.map((meter) => {
      const count = sum(activities.map(({ usage, times }) => times * usage[meter]));
      return dollars(`… ${Math.round(count).toLocaleString('en-US')} ${meter}`, count * UNIT_PRICES[meter]);
    });
    return [
      ...activities.map(({ name, usage, times }) =>
        dollars(`${name}: ${times.toLocaleString('en-US')}`, times * priceOf(usage)),
      ),
      figure('All that is counted', '$', [used], atMost(10)),
      ...byMeter,
      dollars('Standing charges: key, alarms, metrics, dashboard, polls', standing),
      figure('With those', '$', [used + standing], atMost(10)),
      dollars(
        'AWS Config: each change recorded, and put to one rule',
        CHANGES_A_DAY * DAYS * (CONFIG_PRICES.item + CONFIG_PRICES.evaluation),
      ),
      dollars('HCP Terraform', RESOURCES * HCP_TERRAFORM_PRICE),
    ];
  },
};
