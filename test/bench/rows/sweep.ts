import { SECOND_MS } from '../../../lib/model/duration.ts';
import { UserError } from '../../../lib/model/errors.ts';
import { DEFAULT_LIMITS } from '../../../lib/model/limits.ts';
import { DEPLOYER } from '../../../scripts/try-terraform/terraform.ts';
import type { Row } from '../bench.ts';
import { atLeast, atMost, type Figure, figure, inTurns, millisecondsOf, ratios, under } from '../figures.ts';
import type { Site } from '../site.ts';
import { callsBy, type Seen } from '../traffic.ts';

const SWEEP = 'setpoint-sweep';
const WATCHED = ['ssm', 'logs', 'iam', 'ec2', 'sqs'];

/** What a script needs that reads the 1,000 in bulk: 24 for SSM, 4 for log groups, 1 each for IAM and EC2, 201 for SQS. */
const FLOOR_CALLS = 231;

const LATENCY_MS = 30;

/** The long runs are fewer. */
const FEWER_RUNS = 3;

interface Run {
  seconds: number;
  calls: Seen[];
}

const timed = (site: Site, work: (() => Promise<unknown>) | undefined) => async (): Promise<Run> => {
  await site.traffic.lull(200);
  let ms = 0;
  const calls = await site.traffic.during(async () => {
    if (work) ms = await millisecondsOf(work);
  });
  return { seconds: ms / SECOND_MS, calls };
};

const sweepOf = (site: Site): (() => Promise<Run>) => timed(site, () => site.sweep());

const secondsOf = (runs: Run[]): number[] => runs.map(({ seconds }) => seconds);

const callsIn = (runs: Run[], by: string, services?: string[]): number[] =>
  runs.map(
    ({ calls }) => callsBy(calls, by).filter(({ request }) => services?.includes(request.service) ?? true).length,
  );

/** Without the command line's start, and its wait for the result. */
function withinTheCloud({ calls }: Run): number {
  const times = callsBy(calls, SWEEP).map(({ at }) => at / SECOND_MS);
  return Math.max(...times) - Math.min(...times);
}

const timesFaster = (name: string, ours: Run[], theirs: Run[], target: number): Figure =>
  figure(`${name}: times faster`, '×', ratios(secondsOf(theirs), secondsOf(ours)), atLeast(target));

async function planUnchanged(site: Site): Promise<void> {
  const printed = await site.setpoint('plan', ...(site.bundles[0] ?? []));
  if (!printed.includes('No changes.')) throw new UserError(`setpoint plan found changes.\n${printed.slice(-2000)}`);
}

export async function withLatency<Result>(site: Site, work: () => Promise<Result>): Promise<Result> {
  const lift = await site.controls.addFault({ kind: 'delay', ms: LATENCY_MS });
  return work().finally(lift);
}

/** The local cloud lifts them, since it has no quotas. */
export const withDefaultRates = (site: Site): Promise<void> =>
  site.redeploy({ sweepQuotaShare: DEFAULT_LIMITS.sweepQuotaShare });

export const sweepAndPlan: Row = {
  title: 'A quiet sweep and a plan of 1,000 resources, each command from start to exit',
  async measure(bench) {
    const [site, terraform] = [await bench.site(1000), await bench.terraformPlan()];
    const first = await sweepOf(site)();
    const { sweeps, plans, theirs } = await inTurns(bench.settings.runs, {
      sweeps: sweepOf(site),
      plans: timed(site, () => planUnchanged(site)),
      theirs: timed(site, terraform),
    });
    const compared = (): Figure[] => [
      figure('terraform plan', 's', secondsOf(theirs)),
      timesFaster('setpoint sweep', sweeps, theirs, 10),
      timesFaster('setpoint plan', plans, theirs, 5),
      figure("Terraform's calls", '', callsIn(theirs, DEPLOYER)),
    ];
    return [
      figure('setpoint sweep, the first time, with cold functions', 's', [first.seconds]),
      figure('setpoint sweep', 's', secondsOf(sweeps)),
      figure("… of that, from the function's first call to its last", 's', sweeps.map(withinTheCloud)),
      figure('setpoint plan', 's', secondsOf(plans)),
      ...(terraform ? compared() : []),
      figure(
        "The sweep's calls to the watched services",
        '',
        callsIn(sweeps, SWEEP, WATCHED),
        atMost(1.2 * FLOOR_CALLS),
      ),
      figure("The sweep's calls to the ledger", '', callsIn(sweeps, SWEEP, ['dynamodb'])),
      figure("The sweep's calls to S3, for its report", '', callsIn(sweeps, SWEEP, ['s3'])),
    ];
  },
};

export const slowCalls: Row = {
  title: `The same, with ${LATENCY_MS} ms added to every call`,
  async measure(bench) {
    const [site, terraform] = [await bench.site(1000), await bench.terraformPlan()];
    await site.sweep();
    const { sweeps, theirs } = await withLatency(site, () =>
      inTurns(Math.min(FEWER_RUNS, bench.settings.runs), { sweeps: sweepOf(site), theirs: timed(site, terraform) }),
    );
    const compared = (): Figure[] => [
      figure('terraform plan', 's', secondsOf(theirs)),
      timesFaster('setpoint sweep', sweeps, theirs, 5),
    ];
    return [figure('setpoint sweep', 's', secondsOf(sweeps)), ...(terraform ? compared() : [])];
  },
};

export const scale: Row = {
  title: 'A quiet sweep of 10,000 resources, against 1,000',
  async measure(bench) {
    const [medium, large] = [await bench.site(1000), await bench.site(10_000)];
    const contenders = { few: sweepOf(medium), many: sweepOf(large) };
    const since = Date.now();
    await inTurns(1, contenders);
    const { few, many } = await inTurns(Math.min(FEWER_RUNS, bench.settings.runs), contenders);
    const invocations = await Promise.all([SWEEP, 'setpoint-decisions'].map((name) => large.invocations(name, since)));
    return [
      figure('setpoint sweep of 10,000', 's', secondsOf(many)),
      figure('Against 1,000', '×', ratios(secondsOf(many), secondsOf(few)), atMost(11)),
      figure('Its calls to the watched services', '', callsIn(many, SWEEP, WATCHED)),
      figure(
        'The most memory in any function',
        'MB',
        [Math.max(...invocations.flat().map(({ peakMb }) => peakMb))],
        under(256),
      ),
    ];
  },
};

export const paced: Row = {
  title: `A quiet sweep of 1,000 under the default rate limits, with ${LATENCY_MS} ms added to every call`,
  async measure(bench) {
    const site = await bench.site(1000);
    await withDefaultRates(site);
    await site.sweep();
    const { sweeps } = await withLatency(site, () =>
      inTurns(Math.min(FEWER_RUNS, bench.settings.runs), { sweeps: sweepOf(site) }),
    );
    return [figure('setpoint sweep', 's', secondsOf(sweeps))];
  },
};
