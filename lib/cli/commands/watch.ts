import { setTimeout as sleep } from 'node:timers/promises';
import { isPassing } from '../../aws/errors.ts';
import { EVERY_STACK } from '../../engine/entry/pause.ts';
import { addressOf } from '../../model/address.ts';
import { printable } from '../../model/describe.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { masked } from '../../model/secrets.ts';
import { type CommonOptions, note, type Result, say } from '../output.ts';
import { controlPlane, matchingStacks, stackOrResource } from '../stacks.ts';
import { historyLines } from '../views/history.ts';
import { Watcher } from '../watcher.ts';

/** Each stack is one query a round, so many stacks make the rounds longer: 50 queries a second at most. */
const PAUSE_PER_SUBJECT_MS = 20;

/** With few stacks, the pause between rounds. */
const PAUSE_MS = SECOND_MS;

export async function watch(
  name: string | undefined,
  options: CommonOptions & { for?: number; jsonLines?: boolean },
): Promise<Result> {
  if (options.json && options.jsonLines) throw new UserError('Give --json or --json-lines, not both.');
  const plane = await controlPlane(options);
  const subject = name === undefined ? undefined : await stackOrResource(plane, name, { evenGone: true });
  const address = subject?.record && addressOf(subject.record.stack, subject.record.logicalId);
  const stacks = async (): Promise<string[]> => (await matchingStacks(plane, subject?.stack)).map(({ stack }) => stack);

  const watcher = new Watcher(plane.ledger, plane.clock);
  let subjects = address ? [address] : [...(await stacks()), EVERY_STACK];
  await watcher.skipPast(subjects);

  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  const until = plane.clock.now() + (options.for ?? Infinity);
  note(`Watching ${address ?? subject?.stack ?? 'every stack'}. Ctrl-C stops.`);

  const events: HistoryEntry[] = [];
  let wasTroubled = false;
  while (!stop.signal.aborted && plane.clock.now() < until) {
    const pauseMs = Math.max(PAUSE_MS, subjects.length * PAUSE_PER_SUBJECT_MS);
    await sleep(pauseMs, undefined, { signal: stop.signal }).catch(() => {});
    const troubles: unknown[] = [];
    try {
      if (!address) subjects = await stacks();
    } catch (error) {
      // A stack that has gone since the start is no mistake of the user's.
      if (isPassing(error)) troubles.push(error);
      else if (!(error instanceof UserError)) throw error;
    }
    const fresh = await watcher.next(subjects, (error) => troubles.push(error));
    say(options, ...(options.jsonLines ? fresh.map((entry) => JSON.stringify(masked(entry))) : historyLines(fresh)));
    if (options.json) events.push(...fresh);

    const isTroubled = troubles.length > 0;
    if (isTroubled && !wasTroubled) note(`The feed is behind, and keeps trying: ${printable(messageOf(troubles[0]))}`);
    if (wasTroubled && !isTroubled) note('The feed has caught up.');
    wasTroubled = isTroubled;
  }
  return { json: { events }, text: '', exitCode: wasTroubled ? 1 : undefined };
}
