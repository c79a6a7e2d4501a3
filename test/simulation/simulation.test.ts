import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';

const PINNED = join(import.meta.dirname, 'pinned');

const simulate = (...args: string[]) =>
  new Promise<{ status: unknown; output: string }>((resolve) =>
    execFile(process.execPath, ['dist/simulation/main.js', ...args], { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, output: stdout + stderr }),
    ),
  );

describe('the simulation', { timeout: 300_000 }, () => {
  it('keeps every invariant through 500 histories, with every kind of fault', async () => {
    const { status, output } = await simulate('--runs', '500');
    expect(output).toContain('500 of 500 histories pass');
    expect(output).toMatch(/crash.*delay.*deny.*freeze.*lose.*repeat.*slow.*stale.*throttle.*timeout/);
    expect(status).toBe(0);
  });

  it('keeps them through the histories that once broke one', async () => {
    const files = readdirSync(PINNED).map((name) => join(PINNED, name));
    const { output } = await simulate('--replay', ...files);
    expect(output).toContain(`${files.length} of ${files.length} histories pass`);
  });

  it('keeps them with a crash after each write in turn', async () => {
    const { status, output } = await simulate('--crashes', '--seed', '20');
    expect(output).toMatch(/Faults: (\d{2,}) crash\..*\b\1 of \1 histories pass/s);
    expect(status).toBe(0);
  });

  it.each([
    ['no-intent', 4],
    ['no-read-back', 9],
    ['unknown-is-absent', 6],
  ])('fails with the mutant %s, on invariant %i, and shrinks the history', async (mutant, invariant) => {
    const { status, output } = await simulate('--runs', '500', '--mutant', mutant);
    expect(output).toMatch(new RegExp(`^Seed \\d+ breaks invariant ${invariant},`, 'm'));
    const shrunk = JSON.parse(/^\{.*/m.exec(output)[0]);
    expect(shrunk.faults.exactly.length).toBeLessThanOrEqual(1);
    expect(status).toBe(1);
  });

  // Few seeds have a second worker come while a heal's write is on its way, so this history is pinned.
  it('fails with the mutant no-lease', async () => {
    const { output } = await simulate(
      '--replay',
      join(PINNED, 'slow-heal-meets-a-rollout.json'),
      '--mutant',
      'no-lease',
    );
    expect(output).toMatch(/breaks invariant (7|13),/);
  });

  it('gives the same history for the same seed', async () => {
    const runs = await Promise.all([1, 2].map(() => simulate('--seed', '7', '--trace')));
    const [first, second] = runs.map(({ output }) => output.replace(/CPU.*/, ''));
    expect(first).toContain('the faults stop');
    expect(second).toBe(first);
  });
});
