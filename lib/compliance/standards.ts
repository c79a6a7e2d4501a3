import { own } from '../model/json.ts';
import type { Report } from '../model/report.ts';
import { figuresOfRules, type RuleFigures } from './figures.ts';
import { naturally } from './reading.ts';
import { REQUIREMENTS, STANDARDS, type Standard } from './requirements.ts';
import { isControl } from './rules.ts';

// A report's controls, grouped by the requirements that Security Hub relates them to.

/** The numbers count each of its controls on each resource. */
export interface RequirementResult {
  id: string;
  /** The worst of its controls. `incomplete`: none has failed, but something that they may cover was not read. */
  status: 'failed' | 'incomplete' | 'excepted' | 'passed';
  controls: string[];
  passed: number;
  open: number;
  excepted: number;
  unknown: number;
}

export interface StandardResult {
  id: Standard;
  name: string;
  /** Only those that have a control which was run on some resource. */
  requirements: RequirementResult[];
  /** The controls that were run, and that Security Hub relates to no requirement of this standard. */
  unrelated: string[];
  /** Those for which Setpoint does not have Security Hub's list. */
  unconfirmed: string[];
}

/** Undefined where that is not known. */
export function requirementsOf(control: string, standard: Standard): string[] | undefined {
  const related = own(REQUIREMENTS, control);
  return related && (related[standard]?.split(' ') ?? []);
}

function resultOf(id: string, controls: RuleFigures[], hasUnread: boolean): RequirementResult {
  const total = (field: 'passed' | 'open' | 'excepted' | 'unknown'): number =>
    controls.reduce((sum, control) => sum + control[field], 0);
  const [passed, open, excepted, unknown] = [total('passed'), total('open'), total('excepted'), total('unknown')];
  const status = open > 0 ? 'failed' : unknown > 0 || hasUnread ? 'incomplete' : excepted > 0 ? 'excepted' : 'passed';
  return { id, status, controls: controls.map((control) => control.id), passed, open, excepted, unknown };
}

/** Empty for a report in which no control was run. */
export function standardsOf(report: Report): StandardResult[] {
  const controls = figuresOfRules(report).filter(isControl);
  // Nobody knows which controls a type that could not be listed, or a stack that was not swept, would have failed.
  const hasUnread = report.gaps.some(({ rules }) => !rules);
  const standards = controls.length > 0 ? (Object.keys(STANDARDS) as Standard[]) : [];
  return standards.map((standard) => {
    const related = new Map(controls.map((control) => [control, requirementsOf(control.id, standard)]));
    const having = (test: (ids: string[] | undefined) => unknown): RuleFigures[] =>
      controls.filter((control) => test(related.get(control)));
    const ids = [...new Set([...related.values()].flatMap((some) => some ?? []))].sort(naturally);
    return {
      id: standard,
      name: STANDARDS[standard],
      requirements: ids.map((id) =>
        resultOf(
          id,
          having((some) => some?.includes(id)),
          hasUnread,
        ),
      ),
      unrelated: having((some) => some?.length === 0).map(({ id }) => id),
      unconfirmed: having((some) => !some).map(({ id }) => id),
    };
  });
}
