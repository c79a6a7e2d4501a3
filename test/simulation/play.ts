import { HOUR_MS } from '../../lib/model/duration.ts';
import { stableText } from '../../lib/model/json.ts';
import { isAhead, type RolloutRecord } from '../../lib/model/records.ts';
import { departure, endOf, isImportStale, unsettled } from './checks/ending.ts';
import type { Violation } from './checks/invariants.ts';
import { type Design, SHOP, SWEEP_MS } from './design.ts';
import type { Faults } from './faults.ts';
import { calm, type History } from './history.ts';
import { People } from './people.ts';
import type { Step } from './scripts/script.ts';
import { World } from './world.ts';

/** Longer than the engine's patience with AWS, and than a message's 70 receives. */
const QUIET_WITHIN_MS = 2 * HOUR_MS;
/** One for each link of the longest chain of dependants, and one to find that all is well. */
const MAX_SWEEPS = 4;
/** A rollout that a fault has failed is not tried again by itself. */
const MAX_UPLOADS = 2;

export interface Outcome {
  violation?: Violation;
  faults: Faults;
  /** Given for a history whose end does not depend on timing. */
  end?: string[];
  decisions: string[];
  /** How many holds, snoozes and undos took effect, and how many decisions were in part. */
  orders: { holds: number; inPart: number };
}

/** The design that the history must end in, unless people's answers or a stranger can keep it from that. */
function goalOf({ policy, steps, verdicts }: History): Design | undefined {
  const goal = steps.findLast((step) => step.do === 'deploy')?.design;
  const isInTheWay = (step: Step): boolean =>
    step.do === 'squat'
      ? stableText(goal).includes(`"${step.name}"`)
      : step.do === 'deploy'
        ? step.stack !== undefined || /"retain":true|"ssm"|"theirs"/.test(stableText(step.design))
        : !['change', 'delete', 'sweep', 'serve'].includes(step.do);
  return verdicts || policy.owner || steps.some(isInTheWay) ? undefined : goal;
}

/** Runs one history, and checks all that needs no other run to compare with. */
class Play {
  readonly world: World;
  private readonly people: People;

  constructor(
    private readonly history: History,
    log?: (line: string) => void,
  ) {
    this.world = new World(history, log);
    this.people = new People(this.world, history);
  }

  async run(): Promise<Outcome> {
    const { world, history } = this;
    const { faults } = world;
    const { watch } = world.oracle;
    for (const { afterMs, ...deed } of history.steps) {
      await (afterMs === undefined ? this.untilNoticed() : this.until(afterMs, () => false));
      watch.step++;
      if (!world.violation) this.people.act(deed);
    }
    // The faults go on for the work that the last step brings.
    await this.until(SWEEP_MS, () => this.isQuiet());
    faults.isOver = true;
    world.note(() => '== the faults stop');
    const goal = goalOf(history);
    await this.untilQuiet();
    if (goal) await this.insistOn(goal);
    await this.comeToRest(goal);
    for (const record of world.records.all()) {
      const problem = world.oracle.baselines.problemWith(record);
      if (problem) world.fail(problem.invariant, `${record.address}: ${problem.what}`);
      const spared = world.oracle.deciding.whatIsSpared(record) ?? world.oracle.heldParts.whatIsSpared(record);
      if (spared) world.fail(28, `${record.address}: ${spared}`);
    }
    if (isImportStale(world)) world.fail(21, 'a stack has imported a value that is no longer exported');
    return {
      violation: world.violation,
      faults,
      end: goal && (history.family ?? 'everyday') === 'everyday' ? endOf(world) : undefined,
      decisions: [...watch.decisions].map(String),
      orders: { holds: world.oracle.holding.placed, inPart: world.oracle.deciding.inPart },
    };
  }

  private until(ms: number, isDone: () => boolean): Promise<boolean> {
    return this.world.time.run(ms, () => this.world.violation !== undefined || isDone());
  }

  /** What Setpoint has yet to take up. */
  private backlog(): string | undefined {
    const { records, oracle, cloudFormation } = this.world;
    if ([...oracle.stacks.uploads.keys()].some((id) => !records.rollouts.has(id)))
      return 'an upload is never rolled out';
    const follows = records.stacks.get(SHOP)?.follows;
    return follows && follows.parts[0]?.stamp !== cloudFormation.stamp ? 'a deployment is never followed' : undefined;
  }

  private isQuiet(): boolean {
    const { time, records } = this.world;
    const isAnswered = ({ status, alert }: RolloutRecord): boolean =>
      status === 'waiting' && !records.alerts.some(({ episode, decision }) => episode === alert && !decision);
    // An upload, an answer or an alert that a fault has left lying waits for the next tick.
    return (
      time.isQuiet &&
      !this.backlog() &&
      ![...records.rollouts.values()].some(isAnswered) &&
      records.alerts.every(({ announced, revision, decision }) => decision || announced === revision)
    );
  }

  private async untilQuiet(): Promise<void> {
    if (await this.until(QUIET_WITHIN_MS, () => this.isQuiet())) return;
    const backlog = this.backlog();
    this.world.fail(backlog ? 22 : 1, backlog ?? 'it never comes to rest');
  }

  /** Waits until the last step has been dealt with. Without events, that takes the tick's next sweep. */
  private async untilNoticed(): Promise<void> {
    await this.until(SWEEP_MS, () => this.isQuiet());
    if (this.history.withoutEvents) await this.comeToRest(undefined, 'tick');
  }

  private async insistOn(design: Design): Promise<void> {
    const { world } = this;
    const last = () => world.records.rollouts.get([...world.oracle.stacks.uploads.keys()].at(-1) ?? '');
    const isDone = (): boolean => last()?.status === 'applied' && !world.oracle.watch.hasRolloutFailed;
    for (let uploads = 0; !isDone() && !world.violation; uploads++) {
      if (uploads === MAX_UPLOADS) return world.fail(1, `the bundle cannot be applied: ${last()?.reason}`);
      // A service's policy can be in the bundle's place until a sweep has found it, and a person has had it removed.
      if (uploads > 0 && this.history.steps.some((step) => step.do === 'serve')) await this.comeToRest(undefined);
      this.people.act({ do: 'deploy', design });
      await this.untilQuiet();
    }
  }

  /** Sweeps until a sweep changes nothing, and checks the state that it has found. */
  private async comeToRest(
    goal: Design | undefined,
    by = this.history.withoutEvents ? 'tick' : 'request',
  ): Promise<void> {
    const { world } = this;
    const { records, machines } = world;
    const { stirs } = world.oracle.watch;
    const { holding } = world.oracle;
    const { placed } = holding;
    const applied = (): string[] =>
      [...records.stacks.values()].flatMap(({ stack, sequence }) => (sequence ? stack : []));
    for (let sweeps = 0; !world.violation; sweeps++) {
      await this.until(QUIET_WITHIN_MS, () => this.isQuiet() && !this.isHeld());
      const problem = this.problem(goal);
      stirs.length = 0;
      machines.swept.clear();
      if (by === 'request') for (const stack of applied()) this.people.act({ do: 'sweep', stack });
      const isSwept = await this.until(3 * SWEEP_MS, () => applied().every((one) => machines.swept.has(one)));
      if (!isSwept) return world.fail(1, 'no sweep has run');
      await this.untilQuiet();
      if (!problem && stirs.length === 0) return;
      // A snooze that ends is rightly asked about again, which takes a sweep more.
      const allowed = MAX_SWEEPS + holding.placed - placed;
      if (sweeps === allowed) return world.fail(problem ? 1 : 2, problem ?? `each sweep writes: ${stirs}`);
    }
  }

  /** Whether something stands that only time ends. A long hold is not waited for, so that the checks meet one in force. */
  private isHeld(): boolean {
    const { records, time, oracle } = this.world;
    const isStopped = [...records.stacks.values()].some(({ lock, pause }) => lock || pause);
    return (
      isStopped ||
      oracle.holding.endsWithin(HOUR_MS) ||
      records.all().some(({ lease }) => isAhead(lease?.until, time.now()))
    );
  }

  private problem(goal: Design | undefined): string | undefined {
    const { world } = this;
    if ([...world.records.stacks.values()].some(({ lock }) => lock)) return 'the stack stays locked';
    for (const record of world.records.all()) {
      const why = unsettled(world, record);
      if (why) return `${record.address}: ${why}`;
    }
    return goal && departure(world, goal);
  }
}

export const play = (history: History, log?: (line: string) => void): Promise<Outcome> => new Play(history, log).run();

let reference: { script: string; outcome: Outcome } | undefined;

/** The same script without faults. The last one is kept, since neighbouring seeds share it. */
async function referenceFor(history: History): Promise<Outcome> {
  const calmly = { ...calm(history), seed: 0 };
  const script = stableText(calmly);
  if (reference?.script !== script) reference = { script, outcome: await play(calmly) };
  return reference.outcome;
}

function difference(expected: string[], actual: string[]): string | undefined {
  if (stableText(expected) === stableText(actual)) return undefined;
  const only = (some: string[], others: string[]): string[] => some.filter((line) => !others.includes(line));
  const lines = [
    ...only(expected, actual).map((line) => `- ${line}`),
    ...only(actual, expected).map((line) => `+ ${line}`),
  ];
  return lines.length > 0 ? lines.join('\n') : `- ${expected}\n+ ${actual}`;
}

/** Runs a history, and compares it with the same script without faults. */
export async function judge(history: History, log?: (line: string) => void): Promise<Outcome> {
  const outcome = await play(history, log);
  if (outcome.violation || !outcome.end) return outcome;
  const calmly = await referenceFor(history);
  if (calmly.violation)
    return { ...outcome, violation: { ...calmly.violation, what: `without faults, ${calmly.violation.what}` } };
  const inEnd = difference(calmly.end ?? [], outcome.end);
  if (inEnd)
    return {
      ...outcome,
      violation: { invariant: history.withoutEvents ? 12 : 3, what: `it ends otherwise:\n${inEnd}` },
    };
  const inDecisions = history.withoutEvents && difference(calmly.decisions.toSorted(), outcome.decisions.toSorted());
  return inDecisions
    ? { ...outcome, violation: { invariant: 10, what: `sweeps decide otherwise:\n${inDecisions}` } }
    : outcome;
}
