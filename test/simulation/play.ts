import { HOUR_MS, MINUTE_MS } from '../../lib/model/duration.ts';
import { stableText } from '../../lib/model/json.ts';
import type { RolloutRecord } from '../../lib/model/records.ts';
import { departure, endOf, unsettled } from './checks/ending.ts';
import type { Violation } from './checks/invariants.ts';
import { type Design, SWEEP_MS } from './design.ts';
import type { Faults } from './faults.ts';
import { calm, type History } from './history.ts';
import { People } from './people.ts';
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
}

/** The design that the history must end in, unless people's answers or a stranger can keep it from that. */
function goalOf({ steps, verdicts }: History): Design | undefined {
  const goal = steps.findLast((step) => step.do === 'deploy')?.design;
  const isInTheWay = steps.some((step) => step.do === 'squat' && stableText(goal).includes(`"${step.name}"`));
  return verdicts || isInTheWay ? undefined : goal;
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
    const { watch, faults } = world;
    for (const { afterMs, ...deed } of history.steps) {
      await (afterMs === undefined ? this.untilNoticed() : this.until(afterMs, () => false));
      watch.step++;
      if (!watch.violation) this.people.act(deed);
    }
    // The faults go on for the work that the last step brings.
    await this.until(SWEEP_MS, () => this.isQuiet());
    faults.isOver = true;
    world.note(() => '== the faults stop');
    const goal = goalOf(history);
    await this.untilQuiet();
    if (goal) await this.insistOn(goal);
    await this.comeToRest(goal);
    return {
      violation: watch.violation,
      faults,
      end: goal && endOf(world),
      decisions: [...watch.decisions].map(String),
    };
  }

  private until(ms: number, isDone: () => boolean): Promise<boolean> {
    return this.world.time.run(ms, () => this.world.watch.violation !== undefined || isDone());
  }

  private isQuiet(): boolean {
    const { time, watch } = this.world;
    const isAnswered = ({ status, alert }: RolloutRecord): boolean =>
      status === 'waiting' && !watch.openAlerts().some(({ episode, decision }) => episode === alert && !decision);
    // An upload, an answer or an alert that a fault has left lying waits for the next tick.
    return (
      time.isQuiet &&
      [...this.people.uploads.keys()].every((id) => watch.rollout(id)) &&
      ![...watch.rollouts.values()].some((rollout) => rollout && isAnswered(rollout)) &&
      watch.openAlerts().every(({ announced, revision, decision }) => decision || announced === revision)
    );
  }

  private async untilQuiet(): Promise<void> {
    if (!(await this.until(QUIET_WITHIN_MS, () => this.isQuiet()))) this.world.watch.fail(1, 'it never comes to rest');
  }

  /** Waits until the last step has been dealt with. Without events, that takes the tick's next sweep. */
  private async untilNoticed(): Promise<void> {
    await this.until(SWEEP_MS, () => this.isQuiet());
    if (this.history.withoutEvents) await this.comeToRest(undefined, 'tick');
  }

  private async insistOn(design: Design): Promise<void> {
    const last = () => this.world.watch.rollout([...this.people.uploads.keys()].at(-1) ?? '');
    const isDone = (): boolean => last()?.status === 'applied' && !this.world.watch.hasRolloutFailed;
    for (let uploads = 0; !isDone() && !this.world.watch.violation; uploads++) {
      if (uploads === MAX_UPLOADS) return this.world.watch.fail(1, `the bundle cannot be applied: ${last()?.reason}`);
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
    const { watch, machines } = world;
    const { snoozes } = this.people;
    for (let sweeps = 0; !watch.violation; sweeps++) {
      await this.until(QUIET_WITHIN_MS, () => this.isQuiet() && !this.isHeld());
      const [problem, before] = [this.problem(goal), machines.sweeps];
      watch.stirs.length = 0;
      if (by === 'request' && watch.stack) this.people.act({ do: 'sweep' });
      const isSwept = await this.until(2 * SWEEP_MS + MINUTE_MS, () => machines.sweeps > before || !watch.stack);
      if (!isSwept) return watch.fail(1, 'no sweep has run');
      await this.untilQuiet();
      if (!problem && watch.stirs.length === 0) return;
      // A snooze that ends is rightly asked about again, which takes a sweep more.
      const allowed = MAX_SWEEPS + this.people.snoozes - snoozes;
      if (sweeps === allowed) return watch.fail(problem ? 1 : 2, problem ?? `each sweep writes: ${watch.stirs}`);
    }
  }

  /** Whether something stands that only time ends. */
  private isHeld(): boolean {
    const { watch, time } = this.world;
    const ends = [...watch.records.values()].flatMap(({ lease, snooze }) => [lease?.until, snooze?.until]);
    return Boolean(watch.stack?.lock || watch.stack?.pause) || ends.some((end) => Date.parse(end ?? '') > time.now());
  }

  private problem(goal: Design | undefined): string | undefined {
    const { world } = this;
    if (world.watch.stack?.lock) return 'the stack stays locked';
    for (const record of world.watch.records.values()) {
      const why = unsettled(world, record);
      if (why) return `${record.logicalId}: ${why}`;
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
