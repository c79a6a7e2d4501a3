import { rulesOfHost } from '../drivers/index.ts';
import { addressOf, type Scope } from '../model/address.ts';
import { holdsUnknown, isWithheld, type PassedOver, type StackSettings } from '../model/definition.ts';
import { nameOfRule } from '../model/drift-policy.ts';
import { own, type Properties } from '../model/json.ts';
import { type Limits, settingsInForce } from '../model/limits.ts';
import type { Following } from '../model/records.ts';
import type { Gap, NotChecked } from '../model/report.ts';
import type { ResourceKey, ResourceRecord } from '../model/resource-record.ts';
import { isHandled, ruleAt, type TypeRules } from '../model/rules.ts';

// The one account of what was not checked, and why. Status, sweeps, `check`, reports and the console all take it from here.

interface Stack {
  stack: string;
  scope: Scope;
  settings: StackSettings;
  skipped?: PassedOver[];
  follows?: Following;
}

type Resource = ResourceKey & Pick<ResourceRecord, 'type' | 'id'>;

/** One resource, as its last comparison left it. */
interface Compared extends Resource {
  desired: Properties;
  /** The paths that the comparison left out. */
  notChecked?: string[];
  hasBaseline?: boolean;
}

const UNFOLLOWED = 'its latest state could not be followed, so whatever that adds is not watched';

export const aboutStack = ({ stack, scope }: Pick<Stack, 'stack' | 'scope'>, reason: string): NotChecked => ({
  ...{ account: scope.account, region: scope.region, type: 'stack', id: null, address: stack },
  ...{ reason, failed: false },
});

/** What a stack's bundle passes over, and what its rules look away from. */
export function notCheckedOfStack(record: Stack, limits?: Limits): NotChecked[] {
  const { stack, scope, skipped = [] } = record;
  const settings = limits ? settingsInForce(record, limits) : record.settings;
  const resources = skipped.map(({ logicalId, type, properties, reason, failed }) => ({
    ...aboutResource({ stack, scope, logicalId, type }, reason, failed),
    properties,
  }));
  const unfollowed =
    record.follows?.state && record.follows.trouble ? [{ ...aboutStack(record, UNFOLLOWED), failed: true }] : [];
  return [...unfollowed, ...resources, ...ignoredBy(settings.drift).map((reason) => aboutStack(record, reason))];
}

export const gapFor = ({ stack, logicalId, scope, type, id }: Resource, reason: string): Gap => ({
  account: scope.account,
  region: scope.region,
  type,
  id: id ?? null,
  address: addressOf(stack, logicalId),
  reason,
});

export const aboutResource = (resource: Resource, reason: string, failed = false): NotChecked => ({
  ...gapFor(resource, reason),
  failed,
});

function ignoredBy(policy: StackSettings['drift']): string[] {
  const rules = policy.rules.filter(({ action }) => action === 'ignore');
  return [
    ...rules.map((rule) => {
      const { paths, resource, type, tags, actor } = rule;
      const what = [
        paths?.join(', ') ?? 'changes',
        (resource ?? type) && `of ${[type, resource].filter(Boolean).join(' ')}`,
        tags && `under the tags ${Object.keys(tags).join(', ')}`,
        actor && `when made by ${actor}`,
      ];
      return `${nameOfRule(policy, rule)} ignores ${what.filter(Boolean).join(' ')}`;
    }),
    ...(policy.default === 'ignore' ? ['drift.default ignores the changes that no rule is about'] : []),
    ...(policy.undeclared === 'ignore' ? ['drift.undeclared ignores the settings that nothing declares'] : []),
  ];
}

function whyLeftOut(rules: TypeRules, { desired, hasBaseline }: Compared, path: string): string {
  const [property = ''] = path.split('.');
  const { writeOnly, unreadWhenAbsent, isPartlyRead, owned } = ruleAt(rules, path);
  const declared = own(desired, property);
  if (isWithheld(declared))
    return `the bundle withholds the value, and ${hasBaseline ? 'no baseline can stand for it' : 'there is no baseline'}`;
  if (holdsUnknown(declared)) return 'the declared value is masked, or cannot be worked out';
  if (!isHandled(rules, property)) return 'Setpoint does not read it';
  if (writeOnly || unreadWhenAbsent) return 'AWS does not give it back';
  if (isPartlyRead) return 'it has more members than Setpoint reads';
  if (owned) return 'a service moves it';
  return 'AWS shows it masked, or a part of it is declared with a value that is not known';
}

/** One entry for each reason that a comparison has left properties out for. */
export function notCheckedOfProperties(compared: Compared): NotChecked[] {
  const { type, notChecked = [] } = compared;
  const reasons = notChecked.map((path) => whyLeftOut(rulesOfHost(type), compared, path));
  return [...new Set(reasons)].map((reason) => ({
    ...aboutResource(compared, reason),
    properties: notChecked.filter((_, at) => reasons[at] === reason),
  }));
}

export function notCheckedOfRecord(record: ResourceRecord): NotChecked[] {
  const { status, reason = 'it has not been read', declared, observed } = record;
  if (status === 'unknown') return [aboutResource(record, reason, true)];
  const hasBaseline = observed.baseline !== undefined;
  return [
    ...notCheckedOfProperties({
      ...record,
      desired: declared.properties,
      notChecked: observed.notChecked,
      hasBaseline,
    }),
    ...(observed.properties && !hasBaseline
      ? [aboutResource(record, 'its undeclared settings had no baseline yet')]
      : []),
  ];
}

/** The whole account of one stack, by its records. */
export const notCheckedInLedger = (stack: Stack, records: ResourceRecord[], limits: Limits): NotChecked[] => [
  ...notCheckedOfStack(stack, limits),
  ...records.flatMap(notCheckedOfRecord),
];
