import type { Problem } from '../../bundle/index.ts';
import { schemaOf } from '../../catalog/schemas.ts';
import { splitAddress } from '../../model/address.ts';
import type { Change } from '../../model/change.ts';
import { isDeletion } from '../../model/decide.ts';
import {
  describeDrift,
  describeFix,
  describeSummary,
  describeValue,
  notesOn,
  printable,
  UNKNOWN_VALUE,
} from '../../model/describe.ts';
import { nameIn } from '../../model/origin.ts';
import { type Action, type Plan, type Step, summaryOf, workOf } from '../../model/plan.ts';
import { columns, indent, paint, type Style } from '../output.ts';
import { warningLines } from './warnings.ts';

const MARKS: Record<Action, [mark: string, style: Style]> = {
  add: ['+', 'green'],
  change: ['~', 'yellow'],
  replace: ['-/+', 'red'],
  destroy: ['-', 'red'],
  adopt: ['<=', 'cyan'],
  rename: ['->', 'cyan'],
  forget: ['.', 'cyan'],
  none: ['!', 'cyan'],
};

export function planJson(plan: Plan): object {
  const listed = (field: 'outside' | 'notChecked', as: string): object[] =>
    plan.steps.flatMap((step) => (step[field] ? [{ address: step.address, [as]: step[field] }] : []));
  return {
    stack: plan.stack,
    summary: summaryOf(plan),
    changes: workOf(plan),
    changedOutside: listed('outside', 'changes'),
    notChecked: listed('notChecked', 'properties'),
    skipped: plan.skipped,
  };
}

export function planLines(plan: Plan, warnings: Problem[] = []): string[] {
  const work = workOf(plan);
  const outside = plan.steps.flatMap((step) =>
    step.outside
      ? [
          `${titleOf(withOldName(step))} changed outside Setpoint:`,
          ...indent(step.outside.flatMap(describeDrift), 4),
          '',
        ]
      : [],
  );
  const settled =
    outside.length > 0
      ? 'A rollout leaves what is shown above to the drift rules.'
      : `${plan.stack} matches the bundle.`;
  const recordsOnly = work.some(({ action }) => action === 'none')
    ? ' Steps marked ! change only what is guarded.'
    : '';
  const conclusion =
    work.length > 0
      ? `${paint('bold', 'Plan:')} ${describeSummary(summaryOf(plan), 'planned')}.${recordsOnly}`
      : `${paint('bold', 'No changes.')} ${settled}`;
  const skipped = (plan.skipped ?? []).map(({ logicalId, properties, reason }) =>
    printable(`${logicalId}${properties ? ` (${properties.join(', ')})` : ''} is not checked: ${reason}`),
  );
  const warned = warnings.length > 0 ? [...warningLines(warnings), ''] : [];
  return [...skipped, ...outside, ...work.flatMap((step) => [...stepLines(step), '']), ...warned, conclusion];
}

/** A step that makes a new resource beside someone else's has the new one's name, and that has not changed. */
const withOldName = (step: Step): Step =>
  step.action === 'add' && !step.outside?.some(isDeletion) ? { ...step, name: undefined } : step;

const titleOf = ({ name, address, type, origin }: Step): string =>
  `${paint('bold', printable(name ?? splitAddress(address).logicalId))}  ${paint('dim', printable(`(${type}, ${address}${origin ? `, ${nameIn(origin)}` : ''})`))}`;

function stepLines(step: Step): string[] {
  const [mark, style] = MARKS[step.action];
  const details = step.action === 'add' ? additionLines(step) : step.changes.flatMap(changeLines);
  const notes = [...notesOn(step), ...(step.needsApproval ? [`needs approval: ${step.needsApproval}`] : [])];
  return [
    `${paint(style, mark)} ${titleOf(step)}`,
    ...indent([...details, ...notes.map((note) => paint('dim', `# ${printable(note)}`))], 4),
  ];
}

function additionLines({ type, changes }: Step): string[] {
  const declared = changes.map(({ path, desired }) => [printable(path.join('.')), `= ${describeValue(desired)}`]);
  const hasArn = schemaOf(type)?.attributes.includes('Arn');
  return columns([...declared, [hasArn ? 'Arn' : 'Id', `= ${UNKNOWN_VALUE}`]]);
}

const changeLines = (change: Change): string[] =>
  describeFix(change).map((line) => (change.replaces ? `${line}  ${paint('red', '# forces replacement')}` : line));
