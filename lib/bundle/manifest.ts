import * as z from 'zod/mini';
import { NAME_PATTERN } from '../model/address.ts';
import type { StackSettings } from '../model/definition.ts';
import { DAY_MS, HOUR_MS, parseDuration } from '../model/duration.ts';
import type { Json } from '../model/json.ts';
import { publishedTypes } from '../schema/index.ts';
import { quoted, type Report } from './problems.ts';
import { didYouMean } from './suggest.ts';
import { isBlank, member, type Node } from './syntax/node.ts';

export const NAME_RULE = 'up to 64 letters, digits, "-", "_" and ".", starting with a letter or a digit';

/** Keys that the manifest has a place for, and that nothing acts on yet. */
const NOT_SUPPORTED = ['compliance'];

const expects = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) =>
    input === undefined
      ? `is missing: give ${what}`
      : `must be ${what}${typeof input === 'string' ? `, not ${quoted(input)}` : ''}`,
});

const text = (what: string, test: (value: string) => unknown = Boolean) =>
  z.string(expects(what)).check(z.refine(test, expects(what)));

const oneOf = <const Word extends string>(...words: Word[]) => z.enum(words, expects(`one of ${words.join(', ')}`));

const listOf = <Item extends z.ZodMiniType>(item: Item) => z.array(item, expects('a list'));

const named = <Member extends z.ZodMiniType>(of: Member, key = z.string()) =>
  z.record(key, of, {
    error: (issue) => (issue.code === 'invalid_key' ? `is not a valid name: use ${NAME_RULE}` : 'must be a mapping'),
  });

/** For an unknown key, the message is the keys that are known. */
const section = <Shape extends z.core.$ZodLooseShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join(', ') : 'must be a mapping'),
  });

const name = text(NAME_RULE, (value) => NAME_PATTERN.test(value));
const action = oneOf('heal', 'ask', 'report', 'ignore');

const duration = text('a duration such as 15m, 1h or 1d', parseDuration);
const limit = text('a whole number from 1 to 5000', (value) => /^[1-9]\d*$/.test(value) && Number(value) <= 5000);

const environment = z.partial(
  section({
    account: text('an account id of 12 digits, with any leading zeros', (value) => /^\d{12}$/.test(value)),
    region: text('a region such as eu-west-1', (value) => /^[a-z]{2,4}(-[a-z]+)+-\d+$/.test(value)),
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

// Every scalar arrives as the text that was written, so that an account id keeps its leading zero.
const manifestSchema = z.partial(
  section({
    name,
    template: text('a path'),
    mode: oneOf('manage', 'guard'),
    environments: named(environment, name),
    drift: z.partial(
      section({
        default: action,
        rules: listOf(driftRule),
        limits: z.partial(section({ resource: limit, stack: limit })),
      }),
    ),
    deployers: listOf(text('an ARN')),
    alerts: z.partial(section({ remind: duration, expire: duration })),
    sweep: duration,
    absent: listOf(section({ type: text('a resource type'), id: text('a physical id') })),
    renamed: named(text('the earlier logical id', (value) => /^[A-Za-z0-9]+(\.[A-Za-z0-9]+)*$/.test(value))),
    ids: named(text('a physical id')),
  }),
);

/** `root` is the file as written, for lines. */
export type Manifest = z.output<typeof manifestSchema> & { root?: Node };

/** A key with nothing after it counts as left out, but for an environment: its name is all that it needs. */
function plain(node: Node, path: string[]): Json {
  if (node.kind === 'scalar') return isBlank(node) && path.length === 2 && path[0] === 'environments' ? {} : node.text;
  if (node.kind === 'list') return node.items.map((item) => plain(item, [...path, '']));
  const isEmptySection = ([key, child]: [string, Node]): boolean =>
    isBlank(child) &&
    /^(environments|drift|deployers|alerts|absent|renamed|ids|drift\.(rules|limits)|environments\..+\.parameters)$/.test(
      [...path, key].join('.'),
    );
  const entries = [...node.entries].filter((entry) => !isEmptySection(entry));
  return Object.fromEntries(entries.map(([key, child]) => [key, plain(child, [...path, key])]));
}

/** The node at `path`, or the nearest one above it. */
export function nodeAt(root: Node, path: readonly PropertyKey[]): Node {
  const [step, ...rest] = path;
  const next = root.kind === 'list' ? root.items[Number(step)] : member(root, String(step));
  return step === undefined || !next ? root : nodeAt(next, rest);
}

function reportIssue(root: Node, issue: z.core.$ZodIssue, report: Report): void {
  const label = (path: PropertyKey[]): string => path.filter((step) => typeof step === 'string').join('.');
  if (issue.code !== 'unrecognized_keys') {
    report(nodeAt(root, issue.path), `${label(issue.path) || 'the manifest'} ${issue.message}`);
    return;
  }
  for (const key of issue.keys) {
    const path = [...issue.path, key];
    const advice = didYouMean(key, issue.message.split(', ')) || `; the keys here are ${issue.message}`;
    const message = NOT_SUPPORTED.includes(label(path))
      ? `this version of Setpoint does not support ${label(path)}`
      : `unknown key ${quoted(key)}${advice}`;
    report(nodeAt(root, path), message);
  }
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
  for (const issue of error?.issues ?? []) reportIssue(root, issue, report);
  const sound = Object.entries(written ?? {}).map(([key, value]) => manifestSchema.safeParse({ [key]: value }).data);
  const manifest: Manifest = data ?? Object.assign({}, ...sound);
  checkAbsent(manifest, root, report);
  return { ...manifest, root };
}

export const settingsOf = ({ mode = 'manage', drift, deployers = [], alerts, sweep }: Manifest): StackSettings => ({
  mode,
  drift: {
    default: drift?.default ?? (mode === 'manage' ? 'heal' : 'ask'),
    rules: drift?.rules ?? [],
    limits: { resource: Number(drift?.limits?.resource ?? 3), stack: Number(drift?.limits?.stack ?? 25) },
  },
  deployers,
  alerts: {
    remindAfterMs: parseDuration(alerts?.remind ?? '') ?? 4 * HOUR_MS,
    expireAfterMs: parseDuration(alerts?.expire ?? '') ?? 3 * DAY_MS,
  },
  sweepEveryMs: parseDuration(sweep ?? '') ?? HOUR_MS,
});
