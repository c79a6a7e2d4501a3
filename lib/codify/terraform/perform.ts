import { at } from '../../catalog/terraform.ts';
import { plainBody } from '../../hcl/body.ts';
import { ignoresOf } from '../../hcl/code.ts';
import type { Estate, Instance } from '../../hcl/instances.ts';
import { attributeOf, blocksOf, type Span } from '../../hcl/syntax.ts';
import { UNKNOWN } from '../../hcl/value.ts';
import type { Change } from '../../model/change.ts';
import { differences, placeOf } from '../../model/equivalence.ts';
import { own, parseIfJson } from '../../model/json.ts';
import { isPolicyDocument } from '../../model/policy-document.ts';
import { startsWith } from '../../model/rules.ts';
import { objectOf } from '../../model/values.ts';
import { describeEdit } from '../describe.ts';
import type { Wanted } from '../edit.ts';
import { adviceToAdd, adviceToEdit } from './advice.ts';
import { differencesOf } from './attributes.ts';
import { Certainty, located } from './certainty.ts';
import { PartAdder } from './new-part.ts';
import { type Revising, type Task, tasksFor } from './plan.ts';
import { Reviser } from './revise.ts';
import { type Step, Unsure, unsure } from './step.ts';
import type { Subject } from './subject.ts';
import type { Move } from './translate.ts';

/** What comes of one property's change. It has either steps or a reason, or neither if the source needs no edit. */
export interface Outcome {
  steps: Step[];
  notes: string[];
  /** The edit, for a person. */
  advice: string[];
  at: Span;
  reason?: string;
}

/** In a policy or a set, the diff names the members that differ. Where it does not, their order counts. */
const isOrdered = ({ changes, after }: Move): boolean =>
  !isPolicyDocument(parseIfJson(after)) && changes.some(({ missing, actual }) => !missing && Array.isArray(actual));

const wasUnset = ({ rules, property, before, changes }: Move): boolean =>
  changes.every(({ undeclared }) => undeclared) ||
  differences(placeOf({ ...rules, isEarlierRead: true }, property), undefined, before).length === 0;

/** A note, if Terraform is told to leave all that differs alone. */
function ignored({ instance, before, after }: Revising): string | undefined {
  const ignores = ignoresOf(instance.block).map((path) => path.filter((step) => step !== '0'));
  const paths = differencesOf(before, after).map(({ path }) => path);
  if (!paths.every((path) => ignores.some((prefix) => startsWith(path, prefix)))) return undefined;
  const list = attributeOf(blocksOf(instance.block, 'lifecycle')[0], 'ignore_changes');
  const names = paths.map((path) => path.join('.')).join(', ');
  return list && `${names} of ${instance.address} needs no edit, since ignore_changes at ${located(list)} covers it.`;
}

/** Turns each of a resource's changes into steps. */
export class Performer {
  private readonly adder?: PartAdder;

  constructor(
    private readonly estate: Estate,
    private readonly subject: Subject,
    private readonly instance: Instance,
    { id, type, isFix }: Wanted,
  ) {
    const { host, parts } = subject;
    const idAttribute = host?.row.id ?? 'id';
    if (host && id && type === subject.type && typeof idAttribute === 'string')
      this.adder = new PartAdder(estate, { instance, idAttribute, id, parts: parts.map((it) => it.instance) }, !isFix);
  }

  outcomeOf(move: Move & { asked: Change[] }): Outcome {
    const outcome: Outcome = { steps: [], notes: [], advice: move.asked.map(describeEdit), at: this.instance.block };
    try {
      const tasks = tasksFor(this.subject, move);
      outcome.advice = tasks.flatMap((task) => this.adviceFor(task));
      for (const task of tasks) {
        const note = task.kind === 'revise' ? ignored(task) : undefined;
        if (note) outcome.notes.push(note);
        else outcome.steps.push(...this.stepsFor(task, move));
      }
      return outcome;
    } catch (error) {
      if (!(error instanceof Unsure)) throw error;
      return { ...outcome, steps: [], at: error.at ?? outcome.at, reason: error.message };
    }
  }

  private adviceFor(task: Task): string[] {
    if (task.kind === 'add') return [adviceToAdd(task.part.type, task.part.attributes, this.instance.address)];
    if (task.kind === 'remove') return [`Remove ${task.instance.address}.`];
    return adviceToEdit(differencesOf(task.before, task.after), task.instance.address);
  }

  private stepsFor(task: Task, move: Move): Step[] {
    if (task.kind === 'add')
      return this.adder?.stepsFor(task.part) ?? unsure('Setpoint cannot tell how to refer to the resource');
    const { body, block } = task.instance;
    const certainty = new Certainty(this.estate, task.instance);
    if (task.kind === 'remove') {
      certainty.requireOwn(body);
      certainty.requireUnused();
      return [{ kind: 'remove', at: block }];
    }
    if (move.property === move.rules.schema.tags) this.requireNoDefault(move);
    const reviser = new Reviser({ certainty, isOrdered: isOrdered(move), wasUnset: wasUnset(move) });
    reviser.body(body, task.before, task.after, task.whole);
    return reviser.steps;
  }

  /** A resource can override a provider's default tag, but cannot do without it. */
  private requireNoDefault({ changes }: Move): void {
    const gone = changes.filter(({ actual }) => actual === undefined).map(({ path: [, key = ''] }) => key);
    for (const { block, body } of this.estate.instances.filter((it) => it.block.type === 'provider')) {
      const tags = at(plainBody(body), 'default_tags.tags');
      if (gone.some((key) => tags === UNKNOWN || own(objectOf(tags), key) !== undefined))
        unsure("The provider's default_tags may give it to every resource", blocksOf(block, 'default_tags')[0]);
    }
  }
}
