import { stripVTControlCharacters } from 'node:util';
import { count, describeSummary } from '../../model/describe.ts';
import { type Plan, summaryOf, workOf } from '../../model/plan.ts';
import { clip } from '../../model/text.ts';

/** A GitHub comment holds 65,536 characters. */
const MAX_BYTES = 60_000;
const MAX_LINE_LENGTH = 2000;

/**
 * A plan as a pull request's comment. `lines` are those that a terminal would show. They hold users' text, so all of
 * them stand in one code block, where nothing is a link, a mention or markup.
 */
export function planMarkdown(plan: Plan, lines: string[]): string {
  const work = workOf(plan);
  const waiting = work.filter(({ needsApproval }) => needsApproval).length;
  const summary = work.length > 0 ? describeSummary(summaryOf(plan), 'planned') : 'No changes';

  const shown: string[] = [];
  let bytes = 0;
  for (const line of lines.map((text) => clip(stripVTControlCharacters(text), MAX_LINE_LENGTH))) {
    bytes += Buffer.byteLength(line) + 1;
    if (bytes > MAX_BYTES) break;
    shown.push(line);
  }
  const block = shown.join('\n');
  // Only a fence at least as long as the opening one closes the block.
  const longestRun = (block.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longestRun + 1);
  const left = lines.length - shown.length;

  return [
    `### Setpoint plan for \`${plan.stack}\``,
    `**${summary}.**${waiting > 0 ? ` Approval is needed for ${count(waiting, 'step')}.` : ''}`,
    `${fence}diff\n${block}\n${fence}`,
    ...(left > 0 ? [`This leaves out ${count(left, 'line')}. \`setpoint plan\` prints them all.`] : []),
  ].join('\n\n');
}
