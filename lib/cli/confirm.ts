import { createInterface } from 'node:readline/promises';
import { UserError } from '../model/errors.ts';
import { endProgress } from './progress.ts';

/** With standard error in a file, the command would wait on a question that nobody sees. */
export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

export async function confirm(question: string): Promise<void> {
  endProgress();
  if (!canAsk()) throw new UserError('There is no terminal to ask at, so nothing was done. Add --yes to go ahead.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(`\n${question} Type "yes" to go ahead: `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  if (answer.trim().toLowerCase() !== 'yes') throw new UserError('Cancelled. Nothing was done.');
}
