import { stripVTControlCharacters } from 'node:util';
import { clearProgress } from './progress.ts';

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

function write(stream: NodeJS.WriteStream, lines: string[]): void {
  if (lines.length === 0) return;
  clearProgress();
  const text = `${lines.join('\n')}\n`;
  // `paint` goes by standard output, and standard error can be a file while that is a terminal.
  stream.write(stream.isTTY || !process.stdout.isTTY ? text : stripVTControlCharacters(text));
}

/** Says something that is no part of the command's output. */
export const note = (...lines: string[]): void => write(process.stderr, lines);

/** Says something while a command is still at work. With `--json`, standard output is kept for the one document. */
export const say = ({ json }: CommonOptions, ...lines: string[]): void =>
  write(json ? process.stderr : process.stdout, lines);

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
