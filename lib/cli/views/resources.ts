import { namesOfRecord } from '../../drivers/names.ts';
import type { ResourceSummary } from '../../engine/entry/check.ts';
import { notCheckedOfRecord } from '../../engine/not-checked.ts';
import { addressOf } from '../../model/address.ts';
import { credited } from '../../model/attribution.ts';
import { describeAll, describeValue, printable } from '../../model/describe.ts';
import type { Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import { nameIn, type Origin } from '../../model/origin.ts';
import type { ResourceRecord, ResourceStatus } from '../../model/resource-record.ts';
import { columns, indent, paint, type Style } from '../output.ts';
import { notCheckedLines } from './not-checked.ts';

const STYLES: Record<ResourceStatus, Style> = {
  'in-sync': 'green',
  drifted: 'yellow',
  waiting: 'yellow',
  applying: 'cyan',
  missing: 'red',
  failed: 'red',
  unknown: 'red',
};

export function summaryOf(record: ResourceRecord): ResourceSummary {
  const { stack, logicalId, type, id, status, reason, drift, observed } = record;
  const [changes, { notChecked }] = [orNone(credited(drift.changes, drift.traces)), observed];
  const names = namesOfRecord(record, changes);
  return { address: addressOf(stack, logicalId), ...names, type, id: id ?? null, status, reason, changes, notChecked };
}

const remarksOn = ({ reason, ...rest }: ResourceSummary): string[] => [
  ...describeAll(rest),
  ...(reason ? [printable(reason)] : []),
];

export function resourceTable(resources: ResourceSummary[]): string[] {
  const hasOrigins = resources.some(({ origin }) => origin);
  const rows = resources.map(({ address, origin, type, id, status }) =>
    [status, address, ...(hasOrigins ? [nameIn(origin) ?? '-'] : []), type, id ?? '-'].map(printable),
  );
  const lines = columns(rows, (cell, column) => (column === 0 ? STYLES[cell as ResourceStatus] : undefined));
  return resources.flatMap((resource, index) => [lines[index] ?? '', ...indent(remarksOn(resource), 4)]);
}

export const propertyLines = (properties: Properties): string[] =>
  columns(Object.entries(properties).map(([name, value]) => [printable(name), `= ${describeValue(value)}`]));

function originFacts(origin: Origin | undefined): string[][] {
  if (!origin) return [];
  if ('cdk' in origin) return [['CDK path', printable(origin.cdk)]];
  return origin.terraform.map((address, index) => [['Terraform', 'Parts'][index] ?? '', printable(address)]);
}

export function resourceLines(record: ResourceRecord): string[] {
  const summary = summaryOf(record);
  const { scope, declared } = record;
  const { properties: seen, at: seenAt, baseline } = record.observed;
  const facts = [
    ...originFacts(declared.origin),
    ['Type', record.type],
    ['Id', printable(record.id ?? '-')],
    ['Where', `account ${scope.account}, ${scope.region}`],
    ['Status', paint(STYLES[record.status], record.status)],
  ];
  return [
    paint('bold', summary.address),
    ...indent([
      ...columns(facts),
      ...indent([...remarksOn(summary), ...notCheckedLines(notCheckedOfRecord(record))], 8),
    ]),
    '',
    `Desired, since rollout ${declared.sequence}:`,
    ...indent(propertyLines(declared.properties)),
    ...(baseline
      ? ['', 'Baseline, which its undeclared settings are held to:', ...indent(propertyLines(baseline.properties))]
      : []),
    ...(seen ? ['', `Live, as read at ${seenAt}:`, ...indent(propertyLines(seen))] : []),
  ];
}
