import { expect, it } from 'vitest';
import { celRule } from '../../lib/compliance/cel.ts';
import { findingsAfter, type Judgement } from '../../lib/compliance/findings.ts';
import { render } from '../../lib/compliance/formats/index.ts';
import { combined, partOf, reportOf } from '../../lib/compliance/report.ts';

const scope = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
const TIME = '2027-01-01T00:00:00.000Z';

function reportOn(stack: string, require: string) {
  const judgement: Judgement = {
    ...{ type: 'AWS::SQS::Queue', id: stack, scope, physical: stack },
    declared: { address: `${stack}/It`, logicalId: 'It' },
    verdicts: [[celRule({ id: 'tagged', type: '*', require, severity: 'high' }), { kind: 'fail', message: 'no' }]],
  };
  const part = { ...partOf([judgement]), findings: findingsAfter([], judgement, [], Date.parse(TIME)) };
  return reportOf({ ...scope, subject: stack, sweep: stack, startedAt: TIME, endedAt: TIME }, [part]);
}

it('keeps apart the different rules that stacks have under one id, and adds up those that are alike', () => {
  const conditions = ['has(tags.Owner)', 'has(tags.Team)', 'has(tags.Owner)'];
  const report = combined(conditions.map((require, index) => reportOn(`shop/e${index}`, require)));

  expect(report.rules).toMatchObject([
    { title: 'has(tags.Owner)', failed: 2, stacks: ['shop/e0', 'shop/e2'] },
    { title: 'has(tags.Team)', failed: 1, stacks: ['shop/e1'] },
  ]);
  expect(
    render(report, 'csv')
      .split('\r\n')
      .slice(1, -1)
      .map((row) => row.split(',')[3]),
  ).toEqual(conditions);
  const [{ tool, results }] = JSON.parse(render(report, 'sarif')).runs;
  expect(
    results.map(({ ruleIndex }: { ruleIndex: number }) => tool.driver.rules[ruleIndex].shortDescription.text),
  ).toEqual(conditions);
  expect(render(report, 'html').match(/<article/g)).toHaveLength(2);
});
