import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ASFF_TYPES } from '../../../lib/compliance/formats/asff-types.ts';
import { render } from '../../../lib/compliance/formats/index.ts';
import { faultsOf, RESOURCE_TYPES } from './asff-model.ts';
import { aFinding, aGap, aReport, awkwardText, EMPTY, RUNS, reportSaying, TYPICAL } from './reports.ts';

const findingsOf = (report) => JSON.parse(render(report, 'asff'));
const oneOf = (fields) => findingsOf(aReport({ findings: [aFinding(fields)] }))[0];

describe('a report as ASFF', () => {
  it.each(Object.entries({ typical: TYPICAL, wordy: reportSaying('long '.repeat(1000)), blank: reportSaying(' ') }))(
    'matches the API model when %s',
    (_, report) => {
      const findings = findingsOf(report);
      expect(findings).toHaveLength(report.findings.length + report.gaps.length);
      expect(findings.flatMap(faultsOf)).toEqual([]);
    },
  );

  it('matches the API model whatever the text', () => {
    fc.assert(
      fc.property(awkwardText, (text) => void expect(findingsOf(reportSaying(text)).flatMap(faultsOf)).toEqual([])),
      RUNS,
    );
  });

  it.each([
    [{ GeneratorId: undefined }, /required property 'GeneratorId'/],
    [{ Severity: { Label: 'high' } }, /Label must be equal/],
    [{ Rule: 'S3.8' }, /additional properties/],
    [{ Description: ' ' }, /Description must match/],
    [{ Title: 'x'.repeat(257) }, /Title must NOT have more than 256/],
    [{ Remediation: { Recommendation: { Text: 'x'.repeat(513) } } }, /Text must NOT have more than 512/],
    [{ ProductFields: { edit: 'x'.repeat(2049) } }, /edit must NOT have more than 2048/],
  ])('would not match the API model with fault %#', (fields, fault) => {
    expect(faultsOf({ ...oneOf({}), ...fields }).join()).toMatch(fault);
  });

  it("belongs to the default product of the finding's own account, region and partition", () => {
    expect(oneOf({ region: 'cn-north-1', arn: 'arn:aws-cn:s3:::a' })).toMatchObject({
      Id: 'setpoint/5d41402abc4b2a76',
      ProductArn: 'arn:aws-cn:securityhub:cn-north-1:012345678901:product/012345678901/default',
      AwsAccountId: '012345678901',
      Resources: [{ Type: 'AwsS3Bucket', Id: 'arn:aws-cn:s3:::a', Partition: 'aws-cn', Region: 'cn-north-1' }],
      CreatedAt: '2026-11-20T06:02:00.000Z',
      UpdatedAt: '2026-12-01T06:02:10.000Z',
    });
  });

  it('tells open, excepted, resolved and unchecked apart', () => {
    const states = findingsOf(TYPICAL).map(
      (one) => `${one.Severity.Label} ${one.Compliance.Status} ${one.RecordState} ${one.Workflow.Status}`,
    );
    expect(states).toEqual([
      'CRITICAL FAILED ACTIVE NEW',
      'HIGH FAILED ACTIVE NEW',
      'LOW FAILED ACTIVE NEW',
      'CRITICAL FAILED ARCHIVED NOTIFIED',
      'HIGH PASSED ARCHIVED RESOLVED',
      'INFORMATIONAL NOT_AVAILABLE ACTIVE NEW',
      'INFORMATIONAL NOT_AVAILABLE ACTIVE NEW',
    ]);
  });

  it('gives a gap one id, whatever its reason', () => {
    const findings = findingsOf(aReport({ gaps: [aGap(), aGap({ reason: 'throttled' }), aGap({ id: 'key' })] }));
    expect(findings.map(({ Resources }) => Resources[0].Id)).toEqual(['AWS::::Account:012345678901', 'key']);
  });

  it.each([
    ['AWS::DynamoDB::Table', 'AwsDynamoDbTable'],
    ['AWS::EC2::VPC', 'AwsEc2Vpc'],
    ['AWS::IAM::ManagedPolicy', 'AwsIamPolicy'],
    ['AWS::::Account', 'AwsAccount'],
    ['AWS::SSM::Parameter', 'Other'],
  ])('calls %s %s', (type, name) => expect(oneOf({ type }).Resources[0].Type).toBe(name));

  it('names the account as Security Hub does', () => {
    const [resource] = oneOf({ type: 'AWS::::Account', id: '012345678901', arn: undefined }).Resources;
    expect(resource.Id).toBe('AWS::::Account:012345678901');
  });

  it('uses only resource types that Security Hub knows', () => {
    expect(RESOURCE_TYPES).toEqual(expect.arrayContaining([...ASFF_TYPES.values()]));
  });

  it('is an empty list when there is nothing to say', () => {
    expect(findingsOf(EMPTY)).toEqual([]);
  });
});
