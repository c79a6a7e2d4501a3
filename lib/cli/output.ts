import { UserError } from '../model/errors.ts';

/** What a command has to say, for programs and for people. */
export interface Result {
  json: unknown;
  text: string;
  /** 2 means differences or findings. */
  exitCode?: 1 | 2;
}

export interface CommonOptions {
  json?: boolean;
  region?: string;
}

/** Says something while a command is still at work. With `--json`, standard output is kept for the one document. */
export const say = ({ json }: CommonOptions, ...lines: string[]): void => {
  if (lines.length > 0) (json ? process.stderr : process.stdout).write(`${lines.join('\n')}\n`);
};

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof CODES;

export function paint(style: Style, text: string): string {
  const inColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return inColour && text.trim() ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text;
}

export const indent = (lines: string[], spaces = 2): string[] => lines.map((line) => ' '.repeat(spaces) + line);

/** Rows of cells as lines, with their columns lined up. `styleOf` colours a cell once it has its width. */
export function columns(rows: string[][], styleOf?: (cell: string, column: number) => Style | undefined): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const padded = (cell: string, column: number): string => {
    const style = styleOf?.(cell, column);
    return (style ? paint(style, cell) : cell) + ' '.repeat((widths[column] ?? 0) - cell.length);
  };
  return rows.map((row) => row.map(padded).join('  ').trimEnd());
}

export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new UserError('There is no terminal to ask at, so nothing was done. Add --yes to go ahead.');
  const { createInterface } = await import('node:readline/promises');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(`\n${question} Type "yes" to go ahead: `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  if (answer.trim().toLowerCase() !== 'yes') throw new UserError('Cancelled. Nothing was done.');
}
