import type { Finding, RuleSummary, Severity } from '../../model/compliance.ts';
import { type JsonObject, orNone } from '../../model/json.ts';
import { describeAttributes, nameIn, withOrigin } from '../../model/origin.ts';
import { type Gap, notCheckedIn, type Report } from '../../model/report.ts';
import { clip, sendable } from '../../model/text.ts';
import { describeGap, findingsInOrder, hasSucceeded, linkOf, ruleFinder, sweptDuring, visible } from '../reading.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const LONGEST_DESCRIPTION = 1024; // GitHub's limit.

// Each score lies within the band to which GitHub gives the same name.
const GRADES: Record<Severity, { level: string; score: string }> = {
  critical: { level: 'error', score: '9.5' },
  high: { level: 'error', score: '8.0' },
  medium: { level: 'warning', score: '5.5' },
  low: { level: 'note', score: '2.0' },
};

/** In SARIF's plain text, `{0}` is a placeholder and `[a](b)` a link. */
const literal = (text: string): string => sendable(visible(text)).replace(/[{}]/g, '$&$&').replaceAll('](', '] (');

const paragraphs = (...parts: (string | undefined)[]): JsonObject => ({
  text: literal(parts.filter(Boolean).join('\n\n')),
});

const description = (text: string): JsonObject => ({ text: clip(literal(text), LONGEST_DESCRIPTION) });

function descriptorOf(rule: RuleSummary): JsonObject {
  const title = rule.title || rule.id;
  return {
    id: rule.id,
    shortDescription: description(title),
    fullDescription: description(rule.explanation || title),
    help: paragraphs(rule.explanation || title, rule.fix && `Fix: ${rule.fix}`),
    helpUri: linkOf(rule),
    defaultConfiguration: { level: GRADES[rule.severity].level },
    properties: { tags: ['security'], 'security-severity': GRADES[rule.severity].score },
  };
}

/** GitHub shows no result without a file. A live resource has none, so it gets a path that stays the same. */
function locationOf({ account, region, type, id, address }: Finding | Gap): JsonObject {
  const path = ['aws', account, region, type.replaceAll('::', '.'), ...(id ? [id] : [])];
  return {
    physicalLocation: {
      artifactLocation: { uri: path.map((part) => encodeURIComponent(sendable(part))).join('/') },
      region: { startLine: 1, startColumn: 1, endLine: 1, endColumn: 1 },
    },
    logicalLocations: [{ kind: 'resource', name: id ?? type, fullyQualifiedName: address ?? path.slice(1).join('/') }],
  };
}

function resultOf(finding: Finding, ruleIndex: number): JsonObject {
  const { findingId, severity, account, region, type, id, arn, address, origin, edit, exception } = finding;
  const attributes = orNone(describeAttributes(finding));
  const justification =
    exception && `${exception.reason} (until ${exception.until}${exception.by ? `, accepted by ${exception.by}` : ''})`;
  return {
    ruleId: finding.rule,
    ruleIndex,
    level: GRADES[severity].level,
    message: paragraphs(
      `${type} ${withOrigin(address ?? id, origin)}: ${finding.message}`,
      attributes && `In Terraform: ${attributes.join('; ')}`,
      edit && `Merge into the template:\n${edit}`,
    ),
    locations: [locationOf(finding)],
    partialFingerprints: { primaryLocationLineHash: findingId }, // The only one that GitHub reads.
    suppressions: finding.status === 'excepted' ? [{ kind: 'external', status: 'accepted', justification }] : [],
    provenance: { firstDetectionTimeUtc: finding.firstSeen },
    properties: {
      findingId,
      severity,
      account,
      region,
      type,
      id,
      name: finding.name,
      arn,
      address,
      origin: nameIn(origin),
      attributes,
      edit,
    },
  };
}

export function toSarif(report: Report): JsonObject {
  // A result that is absent is how SARIF's readers learn that it was fixed.
  const findings = findingsInOrder(report).filter(({ status }) => status !== 'resolved');
  const ruleOf = ruleFinder(report);
  // Two stacks can mean different rules by one id, which a result's index then tells apart.
  const keyOf = (rule: RuleSummary): string => JSON.stringify(descriptorOf(rule));
  const rules = new Map([...new Set([...report.rules, ...findings.map(ruleOf)])].map((rule) => [keyOf(rule), rule]));
  const indexes = new Map([...rules.keys()].map((key, index) => [key, index]));
  const { start, end } = sweptDuring(report);
  const invocation = {
    executionSuccessful: hasSucceeded(report),
    startTimeUtc: start,
    endTimeUtc: end,
    toolExecutionNotifications: notCheckedIn(report).map((gap) => ({
      level: gap.failed ? 'error' : 'warning',
      message: paragraphs(describeGap(gap)),
      locations: [locationOf(gap)],
    })),
  };
  const run = {
    tool: { driver: { name: 'Setpoint', rules: [...rules.values()].map(descriptorOf) } },
    invocations: [invocation],
    results: findings.map((finding) => resultOf(finding, indexes.get(keyOf(ruleOf(finding))) ?? -1)),
  };
  return { $schema: SCHEMA, version: '2.1.0', runs: [run] };
}
