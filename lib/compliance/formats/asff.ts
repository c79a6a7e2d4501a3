import { partitionOf } from '../../model/address.ts';
import type { Finding, RuleSummary } from '../../model/compliance.ts';
import { GLOBAL } from '../../model/global-resources.ts';
import { digestOf, type JsonObject } from '../../model/json.ts';
import { describeAttributes, nameIn, withOrigin } from '../../model/origin.ts';
import { type Coverage, type Gap, type NotChecked, notCheckedIn, type Report } from '../../model/report.ts';
import { clip } from '../../model/text.ts';
import { describeGap, findingsInOrder, linkOf, ruleFinder, sweptDuring, visible } from '../reading.ts';
import { asffTypeOf } from './asff-types.ts';

const TYPES = ['Software and Configuration Checks/AWS Security Best Practices'];
const LONGEST = { id: 512, title: 256, description: 1024, recommendation: 512, field: 2048 };

// An import sets the workflow status only of a new finding, so it is the record state that hides and shows one.
// When that turns active again, Security Hub resets NOTIFIED and RESOLVED, but SUPPRESSED would outlast the exception.
const STATES: Record<Finding['status'], { compliance: string; record: string; workflow: string }> = {
  open: { compliance: 'FAILED', record: 'ACTIVE', workflow: 'NEW' },
  excepted: { compliance: 'FAILED', record: 'ARCHIVED', workflow: 'NOTIFIED' },
  resolved: { compliance: 'PASSED', record: 'ARCHIVED', workflow: 'RESOLVED' },
};

/** Security Hub refuses a whole finding for one text that is blank or too long. */
const fitted = (text: string | null | undefined, length: number): string | undefined =>
  clip(visible(text ?? '').trim(), length) || undefined;

const productFields = (fields: Record<string, string | null | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(fields).map(([key, text]) => [`setpoint/${key}`, fitted(text, LONGEST.field)]));

const graded = (Label: string): JsonObject => ({
  Types: TYPES,
  Severity: { Label },
  FindingProviderFields: { Types: TYPES, Severity: { Label } },
});

/** Whose finding it is, and of which resource. A gap without a resource is the account's. */
function placed({ account, region, type }: Finding | Gap, resourceId: string | undefined): JsonObject {
  const partition = partitionOf(region);
  const Type = resourceId ? asffTypeOf(type) : 'AwsAccount';
  const Id = Type === 'AwsAccount' ? `AWS::::Account:${account}` : resourceId;
  return {
    SchemaVersion: '2018-10-08',
    ProductArn: `arn:${partition}:securityhub:${region}:${account}:product/${account}/default`,
    ProductName: 'Setpoint',
    CompanyName: 'Setpoint',
    AwsAccountId: account,
    Resources: [{ Type, Id, Partition: partition, Region: region }],
  };
}

function fromFinding(finding: Finding, rule: RuleSummary, sweptAt: string): JsonObject {
  const { type, address, edit, exception, firstSeen, resolvedAt } = finding;
  const { compliance, record, workflow } = STATES[finding.status];
  const title = rule.title === rule.id ? rule.id : `${rule.id} ${rule.title}`;
  const recommendation = { Text: fitted(rule.fix, LONGEST.recommendation), Url: linkOf(rule) };
  return {
    Id: `setpoint/${finding.findingId}`,
    ...placed(finding, fitted(finding.arn ?? finding.id, LONGEST.field)),
    GeneratorId: fitted(`setpoint/${rule.id}`, LONGEST.id),
    Title: fitted(title, LONGEST.title),
    Description: fitted(
      `${type} ${withOrigin(address ?? finding.id, finding.origin)}: ${finding.message}\n\n${rule.explanation}`,
      LONGEST.description,
    ),
    ...graded(finding.severity.toUpperCase()),
    FirstObservedAt: firstSeen,
    CreatedAt: firstSeen,
    // Security Hub ignores an update that is no later than the last.
    UpdatedAt: [sweptAt, firstSeen, resolvedAt ?? ''].sort().at(-1),
    Remediation: recommendation.Text || recommendation.Url ? { Recommendation: recommendation } : undefined,
    Compliance: { Status: compliance },
    RecordState: record,
    Workflow: { Status: workflow },
    ProductFields: productFields({
      status: finding.status,
      rule: rule.id,
      type,
      name: finding.name,
      address,
      origin: nameIn(finding.origin),
      attributes: describeAttributes(finding).join('\n'),
      edit,
      exceptionUntil: exception?.until,
      exceptionReason: exception?.reason,
      exceptionBy: exception?.by ?? exception?.owner,
      resolvedAt,
    }),
  };
}

function fromGap(gap: NotChecked, sweptAt: string): JsonObject {
  const { account, region, type, id, address, rules, properties, failed } = gap;
  // One resource or stack can be passed over for several reasons. A failure's own changes from one sweep to the next.
  const identity = [
    account,
    region,
    type,
    id,
    address,
    rules?.toSorted() ?? [],
    ...(failed ? [] : [properties ?? gap.reason]),
  ];
  return {
    Id: `setpoint/not-checked/${digestOf(identity)}`,
    ...placed(gap, fitted(id, LONGEST.field)),
    GeneratorId: 'setpoint/not-checked',
    Title: fitted(`Not checked: ${type}`, LONGEST.title),
    Description: fitted(describeGap(gap), LONGEST.description),
    ...graded('INFORMATIONAL'),
    CreatedAt: sweptAt,
    UpdatedAt: sweptAt,
    Compliance: { Status: 'NOT_AVAILABLE' },
    RecordState: 'ACTIVE',
    Workflow: { Status: 'NEW' },
    ProductFields: productFields({ status: 'not-checked', rule: rules?.join(' '), type, address, reason: gap.reason }),
  };
}

/** Security Hub takes a finding only in a real region, so a global one goes to that of the sweep which has found it. */
function inARegion(finding: Finding, { sweeps }: Report): Finding {
  const { account, address, region } = finding;
  if (region !== GLOBAL) return finding;
  const isFinder = (sweep: Coverage): boolean =>
    address ? address.startsWith(`${sweep.subject}/`) : sweep.subject.startsWith(`@${account}/`) && !sweep.leavesGlobal;
  return { ...finding, region: (sweeps.find(isFinder) ?? sweeps[0])?.region ?? region };
}

export function toAsff(report: Report): JsonObject[] {
  const sweptAt = sweptDuring(report).end ?? new Date(0).toISOString();
  const ruleOf = ruleFinder(report);
  const all = [
    ...findingsInOrder(report).map((finding) => fromFinding(inARegion(finding, report), ruleOf(finding), sweptAt)),
    ...notCheckedIn(report).map((gap) => fromGap(gap, sweptAt)),
  ];
  // Two sweeps can meet the same gap. The first of an id stays, so a resolved finding never hides an open one.
  return [...new Map(all.toReversed().map((finding) => [finding.Id, finding])).values()].reverse();
}
