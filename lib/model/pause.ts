import type { Pause } from './records.ts';

// What a request to pause or resume has done, and how the command line and the console say it.

/** The pause that is in force once the request is through. */
export interface Paused extends Pause {
  /** `kept`: an earlier pause ends later than this one would have, so nothing has changed. */
  outcome: 'paused' | 'extended' | 'shortened' | 'kept';
  /** The pause that it has taken the place of. */
  replaced?: Pause;
  /** Of a stack: the pause of every stack, if that outlasts its own. */
  outlastedBy?: Pause;
}

export interface Resumed {
  outcome: 'resumed' | 'not-paused';
  /** The pauses that were not meant, and so go on. `stack` is `*` for that of every stack. */
  remaining: (Pause & { stack: string })[];
}

const termsOf = ({ by, until, reason }: Pause): string => `by ${by} until ${until}${reason ? ` (${reason})` : ''}`;

/** Whole sentences, one a line. Without a stack, it is about every stack. */
export function describePaused(stack: string | undefined, paused: Paused): string[] {
  const { outcome, until, replaced, outlastedBy } = paused;
  const subject = stack ?? 'every stack';
  const shorten = ['setpoint pause', stack, '--for DURATION --shorten'].filter(Boolean).join(' ');
  const lines =
    outcome === 'kept'
      ? [
          `Nothing has changed: ${subject} is already paused for longer, ${termsOf(paused)}.`,
          `To end that pause sooner, run "${shorten}".`,
        ]
      : [`Paused ${subject} until ${until}. Setpoint keeps watching, and writes nothing.`];
  if (replaced) lines.push(`This ${outcome === 'shortened' ? 'shortens' : 'extends'} the pause ${termsOf(replaced)}.`);
  if (outlastedBy) lines.push(`It stays paused after that, since every stack is paused ${termsOf(outlastedBy)}.`);
  return lines;
}

export function describeResumed(stack: string | undefined, { outcome, remaining }: Resumed): string[] {
  const others = remaining.map((pause) =>
    stack
      ? `${stack} is still under the pause of every stack, ${termsOf(pause)}. "setpoint resume" ends that.`
      : `${pause.stack} is still under a pause of its own, ${termsOf(pause)}. "setpoint resume ${pause.stack}" ends that.`,
  );
  const sweep = 'A sweep now handles what drifted meanwhile.';
  if (others.length === 0) {
    if (outcome === 'resumed') return [`Resumed ${stack ?? 'every stack'}. ${sweep}`];
    return [`${stack ? `${stack} was not` : 'Nothing was'} paused, so there is nothing to resume.`];
  }
  if (outcome === 'resumed')
    return [
      stack ? `Ended the pause that ${stack} had of its own.` : `Ended the pause of every stack. ${sweep}`,
      ...others,
    ];
  const none = stack ? `${stack} has no pause of its own` : 'there is no pause of every stack';
  return [`Nothing has changed: ${none}.`, ...others];
}
