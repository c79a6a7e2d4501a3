import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MUTANTS } from './mutants.ts';
import { FAMILIES } from './scripts/families.ts';

const PINNED = join(import.meta.dirname, 'pinned');

/** Any new call of the engine's shifts a history's timing, so one timing alone could lose what it was pinned for. */
const TIMINGS = 5;

/** The invariant that each of these mutants breaks in nearly any history. */
const CAUGHT_AT_ONCE = { 'no-intent': 4, 'no-read-back': 9 };

/** The others take a deed or a fault at the right moment, which fewer seeds have. */
const CAUGHT_IN = {
  'no-obstacle': [20, 'pause-stops-a-step-at-the-gate'],
  'no-successor': [5, 'strangers-queue-is-not-healed'],
  'no-hosts': [5, 'policy-stays-off-a-strangers-queue'],
  'no-occupant': [5, 'strangers-policy-is-not-overwritten'],
  'no-reserve': [5, 'two-stacks-race-for-one-place'],
  'no-isAllowed': [14, 'step-writes-only-what-was-approved'],
  'no-siblings': [15, 'group-keeps-its-siblings-rule'],
  'no-isDeclaredElsewhere': [15, 'leftover-that-its-host-declares-stays'],
  'no-redact': [16, 'refusal-quotes-no-secret'],
  'no-doubt': [18, 'write-in-doubt-is-made-again'],
  'no-lease': [7, 'slow-heal-meets-a-rollout'],
  'baseline-follows-reads': [23, 'baseline-is-accepted-and-written-back'],
  'baseline-never-moves': [24, 'baseline-is-accepted-and-written-back'],
  'baseline-heals-to-default': [24, 'baseline-is-accepted-and-written-back'],
  'unknown-is-absent': [6, 'throttled-sweep-deletes-nothing'],
  'heals-ignore-holds': [26, 'hold-is-on-its-property-until-it-ends'],
  'rollouts-ignore-holds': [26, 'hold-is-on-its-property-until-it-ends'],
  'no-sparing': [26, 'undo-holds-only-its-member'],
  'holds-vanish': [27, 'hold-is-on-its-property-until-it-ends'],
  'holds-take-everything': [28, 'undo-holds-only-its-member'],
  'decisions-are-whole': [29, 'approval-in-part-writes-nothing-else'],
  'holds-end-unannounced': [30, 'hold-is-on-its-property-until-it-ends'],
};

const simulate = (...args: string[]) =>
  new Promise<{ status: unknown; output: string }>((resolve) =>
    execFile(process.execPath, ['dist/simulation/main.js', ...args], { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, output: stdout + stderr }),
    ),
  );

describe('the simulation', { timeout: 300_000 }, () => {
  it('keeps every invariant through 500 histories, of every family and with every kind of fault', async () => {
    const halves = await Promise.all(['0', '250'].map((seed) => simulate('--runs', '250', '--seed', seed)));
    for (const { status, output } of halves) {
      expect(output).toContain('250 of 250 histories pass');
      expect(output).toMatch(/abort.*crash.*delay.*deny.*freeze.*lose.*repeat.*slow.*stale.*throttle.*timeout/);
      for (const family of Object.keys(FAMILIES)) expect(output).toMatch(new RegExp(`\\d ${family}\\b`));
      expect(output).toMatch(/\d\d histories had a hold, a snooze or an undo, and [1-9]\d* a decision in part/);
      expect(status).toBe(0);
    }
  });

  it('keeps them through the pinned histories', async () => {
    const files = readdirSync(PINNED).map((name) => join(PINNED, name));
    const { output } = await simulate('--runs', String(TIMINGS), '--replay', ...files);
    expect(output).toContain(`${TIMINGS * files.length} of ${TIMINGS * files.length} histories pass`);
  });

  it('keeps them with a crash after each write in turn', async () => {
    const { status, output } = await simulate('--crashes', '--seed', '20');
    expect(output).toMatch(/Faults: (\d{2,}) crash\..*\b\1 of \1 histories pass/s);
    expect(status).toBe(0);
  });

  it.each(Object.entries(CAUGHT_AT_ONCE))(
    'fails with the mutant %s, on invariant %i, and shrinks the history',
    async (mutant, invariant) => {
      const { status, output } = await simulate('--runs', '500', '--seed', '1', '--mutant', mutant);
      expect(output).toMatch(new RegExp(`^Seed \\d+ \\(everyday, ${mutant}\\) breaks invariant ${invariant},`, 'm'));
      expect(JSON.parse(/^\{.*/m.exec(output)[0])).toMatchObject({
        steps: [{ do: 'deploy' }],
        faults: { exactly: [] },
      });
      expect(status).toBe(1);
    },
  );

  it('fails with each of the other mutants, in a pinned history', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'setpoint-mutants-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const mutants = Object.keys(MUTANTS).filter((mutant) => !(mutant in CAUGHT_AT_ONCE));
    // One process for all, since starting one takes longer than its histories.
    const files = mutants.map((mutant) => {
      const history = JSON.parse(readFileSync(join(PINNED, `${CAUGHT_IN[mutant][1]}.json`), 'utf8'));
      writeFileSync(join(folder, mutant), JSON.stringify({ ...history, mutant }));
      return join(folder, mutant);
    });
    const { output } = await simulate('--runs', String(TIMINGS), '--keep-going', '--replay', ...files);
    for (const mutant of mutants)
      expect.soft(output).toContain(`, ${mutant}) breaks invariant ${CAUGHT_IN[mutant][0]},`);
  });

  it('gives the same history for the same seed', async () => {
    const runs = await Promise.all([1, 2].map(() => simulate('--seed', '7', '--trace')));
    const [first, second] = runs.map(({ output }) => output.replace(/CPU.*/, ''));
    expect(first).toContain('the faults stop');
    expect(second).toBe(first);
  });
});
