import { printable } from '../../model/describe.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { type AskLedger, offersFor } from './offers.ts';

/** The shell is frozen meanwhile. */
const GIVE_UP_MS = 3 * SECOND_MS;

/** Answers a shell's Tab with one offer a line. Without credentials or a control plane, there are just fewer. */
export async function complete(words: string[]): Promise<void> {
  setTimeout(() => process.exit(), GIVE_UP_MS).unref();
  const askLedger: AskLedger = async (...question) =>
    (await import('./recorded.ts')).askLedger(...question).catch(() => []);
  const offers = await offersFor(words, askLedger);
  process.stdout.write(
    offers.map(([word, meaning]) => `${word}${meaning ? `\t${printable(meaning)}` : ''}\n`).join(''),
  );
}
