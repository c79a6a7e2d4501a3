import { schemaOf } from '../../catalog/schemas.ts';
import { namesOfRecord } from '../../drivers/names.ts';
import { creditedWith } from '../../model/attribution.ts';
import type { DriftRule } from '../../model/definition.ts';
import { describeAll, describeAuthor, printable } from '../../model/describe.ts';
import { identityOf, isAbout, nameOfRule, undeclaredAction } from '../../model/drift-policy.ts';
import { settingsInForce } from '../../model/limits.ts';
import { withOrigin } from '../../model/origin.ts';
import { type CommonOptions, indent, paint, type Result } from '../output.ts';
import { controlPlane, oneResource, oneStack } from '../stacks.ts';
import { summaryOf } from '../views/resources.ts';

function describeRule({ paths, actor, action }: DriftRule): string {
  const conditions = [paths ? `a change to ${paths.join(' or ')}` : 'any change', actor && `by ${actor}`];
  return `${action} ${conditions.filter(Boolean).join(' ')}`;
}

export async function explain(name: string, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const record = await oneResource(plane, name);
  const { drift: policy } = settingsInForce(await oneStack(plane, record.stack), plane.limits);
  const { changes: drift, rulings = [], traces = [] } = record.drift;
  const [{ lastWrite }, { accepted = {} }] = [record.operation, record.declared];
  const { address, status } = summaryOf(record);
  const identity = identityOf(record, { schema: schemaOf(record.type) }, record.declared.properties);
  const rules = policy.rules
    .filter((rule) => isAbout(rule, identity))
    .map((rule) => ({ name: nameOfRule(policy, rule), ...rule }));
  const decisions = drift.map((change, at) => ({
    change,
    ...rulings[at],
    authors: creditedWith([change], traces),
  }));
  const { at, why, actor, approvedBy, changes = [] } = lastWrite ?? {};
  const lastHeal = why && lastWrite?.stage !== 'moot' ? { at, why, actor: actor ?? null, approvedBy, changes } : null;

  const names = namesOfRecord(record, [...drift, ...changes]);
  const undeclared = undeclaredAction(policy);
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ['', title, ...indent(lines)] : []);
  const lines = [
    `${paint('bold', printable(withOrigin(address, names.origin)))} is ${status}.`,
    ...section(
      'Its drift:',
      decisions.flatMap(({ change, action = 'undecided', why = 'no sweep has looked at it yet', authors }) => [
        ...describeAll({ ...names, changes: [change] }),
        ...indent([
          ...authors.map((author) => `changed by ${describeAuthor(author)}`),
          `${paint('bold', action)}, since ${printable(why)}`,
        ]),
      ]),
    ),
    ...section(
      `Its last heal, at ${at}:`,
      lastHeal
        ? [
            ...describeAll({ ...names, changes }),
            printable(`  since ${why}${approvedBy ? `, and ${approvedBy} approved` : ''}`),
          ]
        : [],
    ),
    ...section('Accepted, until a bundle changes them:', Object.keys(accepted).map(printable)),
    ...section('The rules for it, of which the first that matches decides:', [
      ...rules.map((rule) => printable(`${rule.name}: ${describeRule(rule)}`)),
      `the stack's default: ${policy.default}`,
      `for an undeclared setting that leaves its baseline: ${undeclared}`,
    ]),
  ];
  return {
    json: {
      address,
      ...names,
      status,
      decisions,
      lastHeal,
      accepted: Object.keys(accepted),
      rules,
      default: policy.default,
      undeclared,
    },
    text: lines.join('\n'),
  };
}
