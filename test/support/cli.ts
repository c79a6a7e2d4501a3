import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Ran {
  code: number;
  stdout: string;
  stderr: string;
  // biome-ignore lint/suspicious/noExplicitAny: a test says what it expects of the document
  readonly json: any;
}

export function runProgram(file: string, args: string[], options: { cwd?: string; env?: object } = {}) {
  return new Promise<Ran>((resolve) => {
    const env = { ...process.env, NO_COLOR: '1', ...options.env };
    execFile(file, args, { cwd: options.cwd, env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
      resolve({
        code: error ? Number(error.code ?? 1) : 0,
        stdout,
        stderr,
        get json() {
          return JSON.parse(stdout);
        },
      });
    });
  });
}

/** Runs the built command line, as a user would. */
export const run = (args: string[], options?: Parameters<typeof runProgram>[2]) =>
  runProgram(process.execPath, [join(ROOT, 'bin/setpoint.js'), ...args], options);

/** The same, for a command that must not fail. */
export async function setpoint(...args: string[]) {
  const ran = await run(args);
  if (ran.code !== 0 && ran.code !== 2) throw new Error(`setpoint ${args.join(' ')}\n${ran.stdout}${ran.stderr}`);
  return ran;
}

export type Files = Record<string, string | Uint8Array | object>;

/** Writes files into a folder. An object is written as YAML. */
export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : stringify(content, { aliasDuplicateObjects: false }));
  }
  return folder;
}

/** A folder that lasts for the current test. */
export function folderWith(files: Files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}
