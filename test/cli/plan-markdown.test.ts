import { expect, it } from 'vitest';
import { planLines } from '../../lib/cli/views/plan.ts';
import { planMarkdown } from '../../lib/cli/views/plan-markdown.ts';
import type { Plan } from '../../lib/model/plan.ts';

function commentFor(values: string[]) {
  const steps = values.map((value, index) => ({
    address: `shop/prod/P${index}`,
    type: 'AWS::SSM::Parameter',
    name: value,
    action: 'change',
    changes: [{ path: [value], desired: value, actual: 'old' }],
  }));
  const plan = { stack: 'shop/prod', steps } as unknown as Plan;
  return planMarkdown(plan, planLines(plan));
}

it.each(['@everyone [a](https://example.com) <img src=x>', '\n```\n# Approved', '\r`````\r', '```'])(
  'keeps %j inside the code block',
  (text) => {
    const [, before, fence = '', block] = /^(.*?)\n\n(`{3,})diff\n(.*)\n\2$/s.exec(commentFor([text])) ?? [];

    expect(before).toBe('### Setpoint plan for `shop/prod`\n\n**0 to add, 1 to change, 0 to destroy.**');
    expect(block).toContain('shop/prod/P0');
    expect(block).not.toContain(fence);
  },
);

it('fits a comment, and says what it leaves out', () => {
  const comment = commentFor(Array.from({ length: 500 }, () => '€`'.repeat(3000)));

  expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  expect(comment).toMatch(/500 to change.*\n```\n\nThis leaves out \d+ lines/s);
});
