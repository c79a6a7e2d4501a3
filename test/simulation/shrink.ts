import type { Fault } from './faults.ts';
import type { History } from './history.ts';
import { judge } from './play.ts';

const MAX_TRIES = 2000;

/** The list without a half of it, without a quarter, and so on down to single members. */
function* shorter<Member>(members: readonly Member[]): Generator<Member[]> {
  for (let size = members.length; size >= 1; size = size === 1 ? 0 : Math.ceil(size / 2)) {
    for (let from = 0; from < members.length; from += size) yield members.toSpliced(from, size);
  }
}

function* simpler(history: History, faults: Fault[]): Generator<History> {
  for (const exactly of shorter(faults)) yield { ...history, faults: { exactly } };
  for (const steps of shorter(history.steps)) yield { ...history, steps };
  // Without the others, a fault's call often has a lower number.
  for (const fault of faults) {
    for (let nth = 1; nth < fault.nth; nth++) yield { ...history, faults: { exactly: [{ ...fault, nth }] } };
  }
  for (const verdicts of shorter(history.verdicts ?? [])) yield { ...history, verdicts };
}

/** A history that breaks the same invariant, and from which no fault, step or answer can be left out. */
export async function shrink(failing: History): Promise<History> {
  const { violation, faults } = await judge(failing);
  let struck = faults.struck;
  let smallest: History = { ...failing, faults: { exactly: struck } };
  let candidates = simpler(smallest, struck);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { value: candidate, done } = candidates.next();
    if (done) break;
    const outcome = await judge(candidate);
    if (outcome.violation?.invariant !== violation?.invariant) continue;
    struck = outcome.faults.struck;
    smallest = { ...candidate, faults: { exactly: struck } };
    candidates = simpler(smallest, struck);
  }
  return smallest;
}
