import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { complianceLines } from '../../../lib/cli/views/findings.ts';
import { findingsAfter } from '../../../lib/compliance/findings.ts';
import { render } from '../../../lib/compliance/formats/index.ts';
import { aReport, aRule } from './reports.ts';

const BUCKET = 'module.svc["<b>"].aws_s3_bucket.this';
const ATTRIBUTE = 'aws_s3_bucket_public_access_block.this: block_public_policy';

const origin = { terraform: [BUCKET, 'aws_s3_bucket_public_access_block.this'] };
const verdict = {
  kind: 'fail',
  message: 'It is open.',
  edit: { PublicAccessBlockConfiguration: { BlockPublicPolicy: true } },
};
const judgement = {
  ...{ type: 'AWS::S3::Bucket', id: 'uploads', physical: 'p', scope: { account: '111122223333', region: 'eu-west-1' } },
  declared: { address: 'shop/prod/Uploads', logicalId: 'Uploads', origin },
  verdicts: [[aRule(), verdict]],
};
const report = aReport({ findings: findingsAfter([], judgement as never, [], 0) });

it("gives a finding's origin and attributes to programs", () => {
  const json = (format) => JSON.parse(render(report, format));

  expect(json('json').findings[0]).toMatchObject({
    origin: { terraform: [BUCKET] },
    attributes: [{ address: origin.terraform[1], attribute: 'block_public_policy' }],
  });
  expect(parse(render(report, 'csv'), { columns: true })).toMatchObject([
    { address: 'shop/prod/Uploads', origin: BUCKET, attributes: ATTRIBUTE },
  ]);
  expect(json('sarif').runs[0].results[0]).toMatchObject({
    message: { text: expect.stringContaining(BUCKET) },
    properties: { origin: BUCKET, attributes: [ATTRIBUTE] },
  });
  expect(json('asff')[0].ProductFields).toMatchObject({ 'setpoint/origin': BUCKET, 'setpoint/attributes': ATTRIBUTE });
});

it('shows them to people, as text', () => {
  const [page, terminal] = [render(report, 'html'), complianceLines(report).join('\n')];

  expect(page).toMatch(/module\.svc\[&[#\w]+;&[#\w]+;b&[#\w]+;&[#\w]+;\]\.aws_s3_bucket\.this/);
  expect(page).toContain(ATTRIBUTE);
  expect(terminal).toContain(`shop/prod/Uploads (${BUCKET}): It is open.`);
  expect(terminal).toContain(ATTRIBUTE);
});
