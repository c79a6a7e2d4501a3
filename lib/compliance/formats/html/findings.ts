import type { Finding, RuleSummary } from '../../../model/compliance.ts';
import { describeAttributes } from '../../../model/origin.ts';
import type { Report, RuleResult } from '../../../model/report.ts';
import { describeOwner } from '../../exceptions.ts';
import {
  findingsInOrder,
  gravestFirst,
  isComplete,
  linkOf,
  naturally,
  type RuleOf,
  ruleFinder,
  withResolvedOfPeriod,
} from '../../reading.ts';
import { type Content, html, type Markup } from './markup.ts';
import {
  aside,
  badge,
  type Column,
  counted,
  day,
  figure,
  groupedBy,
  nothing,
  prose,
  resource,
  type Section,
  table,
} from './parts.ts';

/** The findings of one rule. */
type Group = [Finding, ...Finding[]];

const RESOURCE: Column<Finding> = { heading: 'Resource', cell: resource };

const FIRST_SEEN: Column<Finding> = { heading: 'First seen', width: 'date', cell: ({ firstSeen }) => day(firstSeen) };

const ruleColumn = (ruleOf: RuleOf): Column<Finding> => ({
  heading: 'Rule',
  width: 'quarter',
  cell: (finding) => [html`${badge(finding.severity)} <b>${finding.rule}</b>`, aside(titleOf(ruleOf(finding)))],
});

const titleOf = ({ id, title }: RuleSummary): Content => title !== id && prose(title);

const problem = ({ message, edit, findingId, origin, attributes }: Finding): Content => [
  message,
  attributes && [aside('In Terraform:'), html`<pre>${describeAttributes({ origin, attributes }).join('\n')}</pre>`],
  edit && [aside('Merge into the template:'), html`<pre>${edit.trimEnd()}</pre>`],
  aside(html`Finding <code>${findingId}</code>`),
];

function ruleArticle(group: Group, rule: RuleSummary, index: number): Markup {
  const link = linkOf(rule);
  return html`<article id="rule-${String(index)}" class="${group[0].severity}">
    <header>
    <h3>${badge(group[0].severity)} ${rule.id} <span>${titleOf(rule)}</span></h3>
    ${rule.explanation && html`<p>${prose(rule.explanation)}</p>`}
    ${rule.fix && html`<p><b>Fix.</b> ${prose(rule.fix)}</p>`}
    ${link && html`<p class="reference"><a href="${link}" rel="noreferrer">${link}</a></p>`}
    </header>
    ${table(`Findings of ${rule.id}`, group, [
      { ...RESOURCE, heading: `${counted(group.length, 'resource')} failing ${rule.id}` },
      { heading: 'What is wrong', cell: problem },
      FIRST_SEEN,
    ])}
    </article>`;
}

function openSection(report: Report, open: Finding[], ruleOf: RuleOf): Section {
  const groups = groupedBy(open, (finding) => JSON.stringify([finding.severity, ruleOf(finding)]));
  const index = groups.map(
    ([first, ...rest], at) =>
      html`<li>${badge(first.severity)}<a href="#rule-${String(at)}"><b>${first.rule}</b> ${titleOf(ruleOf(first))}</a><span>${figure(rest.length + 1)}</span></li>`,
  );
  const none =
    report.rules.length === 0
      ? 'No compliance rules were run.'
      : isComplete(report)
        ? 'None.'
        : 'None in what could be checked.';
  const body = [
    groups.length === 0 && nothing(none),
    groups.length > 1 && html`<ul class="index">${index}</ul>`,
    groups.map((group, at) => ruleArticle(group, ruleOf(group[0]), at)),
  ];
  return { id: 'findings', title: 'Open findings', size: open.length, body };
}

const grantor = ({ exception, findingId }: Finding): Content => [
  (exception && describeOwner(exception)) ?? 'not recorded',
  exception?.at && aside(html`On ${day(exception.at)}`),
  aside(html`Finding <code>${findingId}</code>`),
];

function exceptionsSection(excepted: Finding[], ruleOf: RuleOf): Section {
  const soonestFirst = excepted.toSorted((a, b) => naturally(a.exception?.until ?? '', b.exception?.until ?? ''));
  const listing = [
    html`<p>These break a rule, and are allowed to until the end of the day shown.</p>`,
    table('Exceptions', soonestFirst, [
      ruleColumn(ruleOf),
      RESOURCE,
      { heading: 'Reason', cell: ({ exception, message }) => [exception?.reason, aside(message)] },
      { heading: 'Granted by', width: 'quarter', cell: grantor },
      { heading: 'Until', width: 'date', cell: ({ exception }) => exception && day(exception.until) },
    ]),
  ];
  return {
    id: 'exceptions',
    title: 'Exceptions',
    size: excepted.length,
    body: excepted.length ? listing : nothing('None.'),
  };
}

const RESOLUTIONS = { fixed: 'Fixed', deleted: 'Resource deleted', dropped: 'No longer checked here' };

function resolvedSection(resolved: Finding[], ruleOf: RuleOf, when: string): Section {
  const latestFirst = resolved.toSorted((a, b) => naturally(b.resolvedAt ?? '', a.resolvedAt ?? ''));
  const listing = table('Resolved findings', latestFirst, [
    ruleColumn(ruleOf),
    RESOURCE,
    FIRST_SEEN,
    { heading: 'Resolved', width: 'date', cell: ({ resolvedAt }) => resolvedAt && day(resolvedAt) },
    {
      heading: 'How',
      width: 'time',
      cell: ({ resolution }) => (resolution ? RESOLUTIONS[resolution] : 'Not on record'),
    },
  ]);
  const body = resolved.length > 0 ? [html`<p>In ${when}.</p>`, listing] : nothing(`None on record for ${when}.`);
  return { id: 'resolved', title: 'Resolved', size: resolved.length, body };
}

export function findingSections(report: Report): Section[] {
  const findings = findingsInOrder(withResolvedOfPeriod(report));
  const ruleOf = ruleFinder(report);
  const having = (wanted: Finding['status']) => findings.filter(({ status }) => status === wanted);
  return [
    openSection(report, having('open'), ruleOf),
    exceptionsSection(having('excepted'), ruleOf),
    resolvedSection(having('resolved'), ruleOf, report.period ? 'the period' : 'the last 30 days'),
  ];
}

const outcome = (heading: string, key: 'passed' | 'failed' | 'unknown'): Column<RuleResult> => ({
  heading,
  width: 'number',
  cell: (rule) => html`<span class="${rule[key] > 0 ? key : 'zero'}">${figure(rule[key])}</span>`,
});

export function rulesSection({ rules }: Report): Section {
  const sorted = rules.toSorted((a, b) => gravestFirst(a, b) || naturally(a.id, b.id));
  const listing = [
    html`<p>How many resources each rule was run on. Failures include those with an exception.</p>`,
    table(
      'Rules',
      sorted,
      [
        {
          heading: 'Rule',
          cell: (rule) =>
            html`${badge(rule.severity)} <b>${rule.id}</b> ${titleOf(rule)}${rule.stacks && aside(rule.stacks.join(', '))}`,
        },
        outcome('Passed', 'passed'),
        outcome('Failed', 'failed'),
        outcome('Unknown', 'unknown'),
      ],
      rules.length,
    ),
  ];
  return {
    id: 'rules',
    title: 'Rules',
    size: rules.length,
    body: rules.length ? listing : nothing('No compliance rules were run.'),
  };
}
