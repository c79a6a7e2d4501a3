import { BundleError } from '../../bundle/shared/problems.ts';
import { type Estate, loadEstate } from '../../hcl/instances.ts';
import { printable } from '../../model/describe.ts';
import { describeEdit } from '../describe.ts';
import type { Editor, Manual, Wanted } from '../edit.ts';
import { located } from './certainty.ts';
import { type Outcome, Performer } from './perform.ts';
import { edited, render } from './render.ts';
import type { Step } from './step.ts';
import { subjectOf } from './subject.ts';

const UNCHECKED = 'The edit that Setpoint tried did not read back as this value';

const addressesOf = ({ origin }: Wanted): string[] => (origin && 'terraform' in origin ? origin.terraform : []);

/** One for each property, or for each tag. Undefined if the source does not have the resource. */
function outcomesIn(estate: Estate, wanted: Wanted): Outcome[] | undefined {
  const addresses = addressesOf(wanted);
  const instance = estate.at(addresses[0] ?? '');
  if (!instance) return undefined;
  const subject = subjectOf(estate, instance, wanted, addresses);
  if (!subject) {
    const reason = `Setpoint knows of no attributes of ${instance.address} that would give this value`;
    return wanted.changes.map((change) => ({
      steps: [],
      notes: [],
      advice: [describeEdit(change)],
      at: instance.block,
      reason,
    }));
  }
  const performer = new Performer(estate, subject, instance, wanted);
  return subject.moves.map((move) => performer.outcomeOf(move));
}

/** Parses the edited files again. An outcome has held if nothing is then left to do for it. */
async function heldAfter(steps: Step[], sourceDir: string, wanted: Wanted): Promise<boolean[]> {
  const drafts = edited(steps, render(steps));
  if (!drafts) return [];
  try {
    const again = outcomesIn(await loadEstate(sourceDir, addressesOf(wanted), drafts), wanted) ?? [];
    return again.map(({ steps, reason }) => steps.length === 0 && !reason);
  } catch (error) {
    if (error instanceof BundleError) return [];
    throw error;
  }
}

/** Gives up the edits that do not hold, and tries the rest again without them. */
async function checked(outcomes: Outcome[], sourceDir: string, wanted: Wanted): Promise<Outcome[]> {
  const steps = outcomes.flatMap((outcome) => outcome.steps);
  const held = steps.length > 0 ? await heldAfter(steps, sourceDir, wanted) : [];
  const failed = outcomes.filter((outcome, index) => outcome.steps.length > 0 && !held[index]);
  if (failed.length === 0) return outcomes;
  return checked(
    outcomes.map((it) => (failed.includes(it) ? { ...it, steps: [], reason: UNCHECKED } : it)),
    sourceDir,
    wanted,
  );
}

function missingFrom(estate: Estate, wanted: Wanted): { where: string; reason: string } {
  const [address = ''] = addressesOf(wanted);
  const call = estate.instances.find((it) => !it.inner && address.startsWith(`${it.address}.`));
  return call
    ? { where: located(call.block), reason: `Its module has not been downloaded, which "terraform init" does` }
    : {
        where: printable(address),
        reason:
          'The source has no resource at this address, so it may be another root module than the one that was applied',
      };
}

export const editTerraform: Editor = async (sourceDir, wanted) => {
  const estate = await loadEstate(sourceDir, addressesOf(wanted));
  const manualOf = (where: string, advice: string[], reason: string): Manual => ({
    ...{ address: wanted.address, where: printable(where) },
    why: printable([...advice, `${reason}.`].join(' ')),
  });
  const found = outcomesIn(estate, wanted);
  if (!found) {
    const { where, reason } = missingFrom(estate, wanted);
    return {
      edits: [],
      manual: wanted.changes.map((it) => manualOf(where, [describeEdit(it)], reason)),
      whereIs: () => where,
    };
  }
  const outcomes = await checked(found, sourceDir, wanted);
  const { block } = estate.at(addressesOf(wanted)[0] ?? '') ?? {};
  return {
    edits: render(outcomes.flatMap(({ steps }) => steps)),
    manual: outcomes.flatMap(({ at, advice, reason }) => (reason ? manualOf(located(at), advice, reason) : [])),
    notes: outcomes.flatMap(({ notes }) => notes.map(printable)),
    whereIs: block && (() => printable(located(block))),
  };
};
