import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { render } from '../../../lib/compliance/formats/index.ts';
import { aFinding, aReport, awkwardText, EMPTY, RUNS, reportSaying, TYPICAL } from './reports.ts';

// The SARIF 2.1.0 schema as Microsoft's SARIF tools ship it. The package does not export the file.
const SCHEMA = new URL(
  '../../../node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json',
  import.meta.url,
);
const ajv = addFormats(new Ajv2020({ strict: false, unicodeRegExp: false }));
const validate = ajv.compile(JSON.parse(readFileSync(SCHEMA, 'utf8')));

const faultsOf = (log) =>
  validate(log) ? [] : validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
const logOf = (report) => JSON.parse(render(report, 'sarif'));
const runOf = (report) => logOf(report).runs[0];
const resultOf = (fields) => runOf(aReport({ findings: [aFinding(fields)] })).results[0];

describe('a report as SARIF', () => {
  it.each(Object.entries({ empty: EMPTY, clean: aReport(), typical: TYPICAL }))(
    'matches the schema when %s',
    (_, report) => expect(faultsOf(logOf(report))).toEqual([]),
  );

  it('matches the schema whatever the text', () => {
    fc.assert(
      fc.property(awkwardText, (text) => void expect(faultsOf(logOf(reportSaying(text)))).toEqual([])),
      RUNS,
    );
  });

  it.each([
    ['a wrong level', ({ results }) => Object.assign(results[0], { level: 'high' }), /level must be equal/],
    ['no message', ({ results }) => delete results[0].message, /required property 'message'/],
    ['an unknown field', ({ results }) => Object.assign(results[0], { severity: 1 }), /additional properties/],
    ['a wrong time', ({ invocations }) => Object.assign(invocations[0], { endTimeUtc: 'today' }), /date-time/],
    [
      'a raw path',
      ({ results }) => Object.assign(results[0].locations[0].physicalLocation.artifactLocation, { uri: 'a b' }),
      /uri-reference/,
    ],
  ])('would not match the schema with %s', (_, spoil, fault) => {
    const log = logOf(TYPICAL);
    spoil(log.runs[0]);
    expect(faultsOf(log).join()).toMatch(fault);
  });

  it('grades each result, suppresses the excepted and leaves out the resolved', () => {
    const { results, tool } = runOf(TYPICAL);
    const rows = results.map(({ ruleId, ruleIndex, level, suppressions }) => {
      const rule = tool.driver.rules[ruleIndex];
      expect(rule.id).toBe(ruleId);
      return [ruleId, level, rule.properties['security-severity'], suppressions];
    });
    const justification = 'Needed for the migration (until 2027-03-01)';
    expect(rows).toEqual([
      ['EC2.19', 'error', '9.5', []],
      ['S3.8', 'error', '8.0', []],
      ['owner-tag', 'note', '2.0', []],
      ['EC2.19', 'error', '9.5', [{ kind: 'external', status: 'accepted', justification }]],
    ]);
  });

  it('gives every rule the texts that GitHub requires, within its limit', () => {
    for (const rule of [TYPICAL, reportSaying('x'.repeat(3000))].flatMap((report) => runOf(report).tool.driver.rules)) {
      expect(rule.shortDescription.text).toMatch(/^.{1,1024}$/s);
      expect(rule.fullDescription.text).toMatch(/^.{1,1024}$/s);
      expect(rule.help.text).toMatch(/\S/);
    }
  });

  it('keeps the fingerprint and the path when the message or the owning stack changes', () => {
    for (const { partialFingerprints, locations } of [resultOf({}), resultOf({ message: 'Worse.', address: null })]) {
      expect(partialFingerprints).toEqual({ primaryLocationLineHash: '5d41402abc4b2a76' });
      expect(locations[0].physicalLocation.artifactLocation.uri).toBe(
        'aws/012345678901/eu-west-1/AWS.S3.Bucket/shop-uploads',
      );
    }
    expect(resultOf({}).locations[0].logicalLocations[0].fullyQualifiedName).toBe('shop/prod/Uploads');
  });

  it('makes neither a link nor a placeholder of a name', () => {
    const { message } = resultOf({ address: null, id: '[a](b){0}', edit: undefined });
    expect(message.text).toBe('AWS::S3::Bucket [a] (b){{0}}: BlockPublicPolicy is off.');
  });

  it('calls the run unsuccessful, and says why, when something was not checked', () => {
    const [invocation] = runOf(TYPICAL).invocations;
    expect(invocation.executionSuccessful).toBe(false);
    expect(invocation.toolExecutionNotifications.map(({ message }) => message.text)).toEqual([
      'AWS::SNS::Topic shop/prod/Alerts could not be checked against owner-tag: SNS ListTagsForResource was throttled',
      'Resources of type AWS::KMS::Key could not be checked: KMS ListKeys was denied',
    ]);
    expect(runOf(aReport({ findings: [aFinding()] })).invocations[0].executionSuccessful).toBe(true);
  });
});
