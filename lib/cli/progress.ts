import { MINUTE_MS, SECOND_MS } from '../model/duration.ts';

// What a command is doing, on standard error: one line that is redrawn in a terminal, and a line a minute in a log.

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** Work that ends sooner than this shows nothing. */
const PATIENCE_MS = 400;

const ERASE_LINE = '\r\x1b[K';

let work: { text: string; timer: NodeJS.Timeout } | undefined;
let isDrawn = false;

function draw(elapsedMs: number): void {
  if (elapsedMs < PATIENCE_MS) return;
  const frame = FRAMES[Math.floor(elapsedMs / FRAME_MS) % FRAMES.length];
  const line = `${frame} ${work?.text} (${Math.floor(elapsedMs / SECOND_MS)} s)`;
  // A line that wraps could not be erased.
  process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  isDrawn = true;
}

function log(elapsedMs: number): void {
  process.stderr.write(`${work?.text} (${Math.round(elapsedMs / MINUTE_MS)} min)\n`);
}

/** Says what is being done, until the next call or `endProgress`. */
export function showProgress(text: string): void {
  const began = Date.now();
  const [show, everyMs] = process.stderr.isTTY && process.env.TERM !== 'dumb' ? [draw, FRAME_MS] : [log, MINUTE_MS];
  work = { text, timer: work?.timer ?? setInterval(() => show(Date.now() - began), everyMs).unref() };
}

/** Makes room for other output. The next frame draws the line again, below that. */
export function clearProgress(): void {
  if (isDrawn) process.stderr.write(ERASE_LINE);
  isDrawn = false;
}

export function endProgress(): void {
  clearInterval(work?.timer);
  work = undefined;
  clearProgress();
}
