import { NotYet } from '../../aws/errors.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import { lingering } from '../../model/bundle-diff.ts';
import type { Change } from '../../model/change.ts';
import type { DiffOptions } from '../../model/diff.ts';
import { UserError } from '../../model/errors.ts';
import { type Properties, stableText } from '../../model/json.ts';
import { startsWith, type TypeRules } from '../../model/rules.ts';
import type { Update } from '../../model/update.ts';
import { updateFor } from '../../model/update.ts';
import type { Driver } from '../engine.ts';
import { observe } from './observe.ts';

/** A short wait costs less than another invocation. Anything longer is left to SQS and Step Functions. */
const READ_BACK_DELAYS_MS = [0, 100, 300, 800, 2000];

/** A removal may never show, so it gets this much longer and no later turn. */
const REMOVAL_DELAYS_MS = [5000, 10_000];

/** The write went through, but no read has shown it yet. */
export class Unconfirmed extends NotYet {
  constructor(
    message: string,
    /** What the last read showed to differ, and those of them that had outlasted a write of their own. */
    readonly left: { changes: Change[]; rewritten: Change[] } = { changes: [], rewritten: [] },
  ) {
    super(message);
  }
}

export interface Convergence extends Pick<DiffOptions, 'claims' | 'keep' | 'spared' | 'baseline'> {
  subject: Subject;
  /** What a read has just shown. Left out for a resource that has just been created. */
  live?: Properties;
  /** An earlier call has written it, so what cannot be read back need not be written again. */
  written?: boolean;
  /** Of the changes that a read shows, those that must be left as they are. */
  forbidden?(changes: Change[], live: Properties): Change[];
}

/** The dotted paths of an update that is left with nothing but values which a bundle has taken away. */
function onlyLingering(rules: TypeRules, update: Update): string[] | undefined {
  const dropped = lingering(rules, update, update.previous ?? {}).map(({ path }) => path);
  const isDropped = ({ path }: Change): boolean => dropped.some((above) => startsWith(path, above));
  return update.changes.every(isDropped) ? update.changes.map(({ path }) => path.join('.')) : undefined;
}

/** Many services take a value that is left out to mean "leave it as it is", so no wait would help. */
const keptTheirValues = (paths: string[]): UserError =>
  new UserError(
    `${paths.join(', ')} kept the value that the last bundle declared: AWS does not reset it when it is left out, ` +
      'or that value is its default. Declare the value that it should have.',
  );

const staysSet = (paths: string[]): UserError =>
  new UserError(
    `${paths.join(', ')} was not set before, and AWS does not unset it when it is left out. ` +
      'Accept the change, or declare the value that it should have.',
  );

const unsetsUndeclared = ({ undeclared, desired }: Change): boolean => undeclared === true && desired === undefined;

/**
 * Has `send` write what differs, then reads until live state shows it, and returns that state. Throws `Unconfirmed` if
 * it does not show soon.
 */
export async function converge(
  { provider, rules, aws }: Driver,
  work: Convergence,
  send: (update: Update) => Promise<void>,
): Promise<Properties> {
  const { subject, claims, keep = [], spared, baseline, forbidden } = work;
  const { desired, previous } = subject;
  const written = new Set<string>();
  let problem = 'it does not show yet';
  let differing: Unconfirmed['left'] | undefined;
  let removalFailure: UserError | undefined;

  // Reading back the very difference that was just written means a lagging read, not a need to write again.
  async function mend(live: Properties, readableOnly: boolean): Promise<'settled' | 'unsettled'> {
    const keeping = (paths: readonly string[][]): Update =>
      updateFor(rules, { desired, live }, { previous, claims, baseline, keep: paths, spared, readableOnly });
    const whole = keeping(keep);
    const left = forbidden?.(whole.changes, live) ?? [];
    const update = left.length > 0 ? keeping([...keep, ...left.map(({ path }) => path)]) : whole;
    if (update.changes.length === 0) return 'settled';
    const lingers = readableOnly ? onlyLingering(rules, update) : undefined;
    removalFailure = lingers && keptTheirValues(lingers);
    if (removalFailure) return 'unsettled';
    problem = `${[...update.changed].join(', ')} did not take the value that was written`;
    const changes = update.changes.map(stableText);
    differing = { changes: update.changes, rewritten: update.changes.filter((it) => written.has(stableText(it))) };
    if (differing.rewritten.filter(unsetsUndeclared).length === changes.length) {
      removalFailure = staysSet(update.changes.map(({ path }) => path.join('.')));
    }
    if (changes.every((change) => written.has(change)) || update.changes.some((change) => change.replaces)) {
      return 'unsettled';
    }
    for (const change of changes) written.add(change);
    await send(update);
    return 'unsettled';
  }

  if (work.live && (await mend(work.live, work.written ?? false)) === 'settled') return work.live;
  for (const [index, delayMs] of [...READ_BACK_DELAYS_MS, ...REMOVAL_DELAYS_MS].entries()) {
    if (index >= READ_BACK_DELAYS_MS.length && !removalFailure) break;
    removalFailure = undefined;
    if (delayMs > 0) await aws.clock.sleep(delayMs);
    const seen = await observe(provider, aws, subject);
    if (seen.kind === 'unknown') problem = seen.reason;
    if (seen.kind === 'present' && (await mend(seen.live, true)) === 'settled') {
      return seen.live;
    }
  }
  if (removalFailure) throw removalFailure;
  throw new Unconfirmed(`the read-back failed: ${problem}`, differing);
}
