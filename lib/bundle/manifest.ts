import * as z from 'zod/mini';
import { publishedTypes } from '../catalog/schemas.ts';
import type { StackSettings } from '../model/definition.ts';
import { DAY_MS, DURATION_PATTERN, HOUR_MS, parseDuration } from '../model/duration.ts';
import type { Json } from '../model/json.ts';
import { didYouMean } from '../model/suggest.ts';
import { complianceOf, complianceSection } from './compliance.ts';
import { deployedSection } from './shared/deployed.ts';
import { expects, listOf, name, named, oneOf, type ReportAt, reportIssue, section, text } from './shared/fields.ts';
import { type Problem, Problems, quoted, type Report, whereIs } from './shared/problems.ts';
import { isBlank, member, type Node } from './syntax/node.ts';

const action = oneOf('heal', 'ask', 'report', 'ignore');

const duration = text('a duration such as 15m, 1h or 1d', parseDuration, {
  pattern: DURATION_PATTERN.source,
  not: { type: 'number' },
});
const limit = text('a whole number from 1 to 5000', (value) => /^[1-9]\d*$/.test(value) && Number(value) <= 5000, {
  pattern: '^[1-9]\\d*$',
  minimum: 1,
  maximum: 5000,
  multipleOf: 1,
});

const environment = z.partial(
  section({
    account: text('an account id of 12 digits, with any leading zeros', /^\d{12}$/),
    region: text('a region such as eu-west-1', /^[a-z]{2,4}(-[a-z]+)+-\d+$/),
    parameters: named(z.union([z.string(), z.array(z.string())], { error: 'must be a value or a list of values' })),
  }),
);

const driftRule = section({
  type: z.optional(text('a resource type')),
  resource: z.optional(text('a logical id')),
  paths: z.optional(listOf(text('a property path')).check(z.minLength(1, 'must not be empty'))),
  tags: z.optional(named(z.string(expects('a tag value')))),
  actor: z.optional(text('an ARN')),
  action,
});

const skipped = section({
  address: text('the name of a resource'),
  type: text('a resource type'),
  properties: z.optional(listOf(text('a property name'))),
  reason: text('a reason'),
});

const ignoredChange = section({
  resource: text('a logical id'),
  paths: listOf(text('a property path')).check(z.minLength(1, 'must not be empty')),
  action: oneOf('ignore', 'ask'),
});

const terraformBlock = section({ sets: listOf(text('an attribute')), ignores: listOf(listOf(z.string())) });

// Every scalar arrives as the text that was written, so that an account id keeps its leading zero.
export const manifestSchema = z.partial(
  section({
    name,
    template: text('a path'),
    mode: oneOf('manage', 'guard'),
    environments: named(environment, name),
    drift: z.partial(
      section({
        default: action,
        undeclared: action,
        rules: listOf(driftRule),
        grace: duration,
        limits: z.partial(section({ resource: limit, stack: limit })),
      }),
    ),
    deployers: listOf(text('an ARN')),
    alerts: z.partial(section({ remind: duration, expire: duration })),
    sweep: duration,
    absent: listOf(section({ type: text('a resource type'), id: text('a physical id') })),
    renamed: named(text('the earlier logical id', /^[A-Za-z0-9]+(\.[A-Za-z0-9]+)*$/)),
    ids: named(text('a physical id')),
    secretProperties: named(listOf(text('a property name'))),
    withheld: named(listOf(text('a property name'))),
    unset: named(listOf(text('a property name'))),
    asFound: named(listOf(text('a property name'))),
    ignoreChanges: listOf(ignoredChange),
    terraformCode: named(terraformBlock),
    skipped: listOf(skipped),
    compliance: complianceSection,
    deployed: deployedSection,
  }),
);

/** `root` is the file as written, for lines. */
export type Manifest = z.output<typeof manifestSchema> & { root?: Node };

export const mayBeBlank = (path: string[]): boolean =>
  /^(environments|drift|deployers|alerts|absent|renamed|ids|secretProperties|withheld|unset|asFound|ignoreChanges|terraformCode|skipped|compliance(\.(packs|rules|exceptions))?|drift\.(rules|limits)|environments\..+\.parameters)$/.test(
    path.join('.'),
  );

/** A key with nothing after it counts as left out, but for an environment: its name is all that it needs. */
export function plain(node: Node, path: string[]): Json {
  if (node.kind === 'scalar') return isBlank(node) && path.length === 2 && path[0] === 'environments' ? {} : node.text;
  if (node.kind === 'list') return node.items.map((item) => plain(item, [...path, '']));
  const entries = [...node.entries].filter(([key, child]) => !(isBlank(child) && mayBeBlank([...path, key])));
  return Object.fromEntries(entries.map(([key, child]) => [key, plain(child, [...path, key])]));
}

/** The node at `path`, or the nearest one above it. */
export function nodeAt(root: Node, path: readonly PropertyKey[]): Node {
  const [step, ...rest] = path;
  const next = root.kind === 'list' ? root.items[Number(step)] : member(root, String(step));
  return step === undefined || !next ? root : nodeAt(next, rest);
}

function checkAbsent({ absent = [], mode }: Manifest, root: Node, report: Report): void {
  if (mode === 'guard' && absent.length > 0) {
    report(nodeAt(root, ['absent']), 'absent cannot be used in guard mode, which never destroys a resource');
  }
  absent.forEach(({ type }, index) => {
    if (publishedTypes().has(type)) return;
    const advice = didYouMean(type, publishedTypes());
    report(nodeAt(root, ['absent', index, 'type']), `unknown resource type ${quoted(type)}${advice}`);
  });
}

/** Reports what is wrong and gives the keys that are right, so that the template can be checked too. */
export function parseManifest(root: Node, report: Report): Manifest {
  // It may be what a failed export left of one that said `mode: guard`.
  if (isBlank(root)) {
    report(root, 'this manifest is empty; give it at least a name, or remove it');
    return {};
  }
  const written = plain(root, []);
  const { data, error } = manifestSchema.safeParse(written);
  for (const issue of error?.issues ?? []) reportIssue(issue, (path, message) => report(nodeAt(root, path), message));
  const sound = Object.entries(written ?? {}).map(([key, value]) => manifestSchema.safeParse({ [key]: value }).data);
  const manifest: Manifest = data ?? Object.assign({}, ...sound);
  checkAbsent(manifest, root, report);
  if (manifest.deployed && manifest.mode !== 'guard')
    report(nodeAt(root, ['deployed']), 'deployed is only for guard mode');
  return { ...manifest, root };
}

/** What the schema cannot tell of the rules and exceptions. It takes CEL and the packs, which are loaded only for this. */
export async function problemsInRules({ root }: Manifest): Promise<Problem[]> {
  const section = member(root, 'compliance');
  if (!section || !(member(section, 'rules') ?? member(section, 'exceptions'))) return [];
  const { checkCompliance } = await import('./rules-check.ts');
  const problems = new Problems();
  const report: ReportAt = (path, message) => problems.report(nodeAt(section, path), message);
  problems.attempt(() => checkCompliance(plain(section, ['compliance']), report));
  return problems.list();
}

export const settingsOf = ({
  mode = 'manage',
  drift,
  ignoreChanges = [],
  deployers = [],
  alerts,
  sweep,
  compliance,
  root,
}: Manifest): StackSettings => ({
  mode,
  drift: {
    default: drift?.default ?? (mode === 'manage' ? 'heal' : 'ask'),
    ...(drift?.undeclared && { undeclared: drift.undeclared }),
    ...(drift?.grace && { graceMs: parseDuration(drift.grace) }),
    rules: [...ignoreChanges.map((rule) => ({ ...rule, imported: true as const })), ...(drift?.rules ?? [])],
    limits: { resource: Number(drift?.limits?.resource ?? 3), stack: Number(drift?.limits?.stack ?? 25) },
  },
  deployers,
  alerts: {
    remindAfterMs: parseDuration(alerts?.remind ?? '') ?? 4 * HOUR_MS,
    expireAfterMs: parseDuration(alerts?.expire ?? '') ?? 3 * DAY_MS,
  },
  sweepEveryMs: parseDuration(sweep ?? '') ?? HOUR_MS,
  ...complianceOf(compliance, (...path) => ({ where: root && whereIs(nodeAt(root, ['compliance', ...path])) })),
});
