import * as z from 'zod/mini';
import { isObject } from '../model/json.ts';
import * as keys from './keys.ts';
import type { Key } from './table.ts';

// What each kind of ledger item must hold to be believed: what readers go into without asking, and what decides whether
// Setpoint may write. Other fields are left alone, so a new one needs no entry here.

const text = z.string();
const texts = z.array(text);
const time = text.check(z.refine((written) => !Number.isNaN(Date.parse(written))));
const map = z.custom(isObject);
const { optional } = z;

const scope = z.object({ partition: text, account: text, region: text });
const resourceKey = { stack: text, logicalId: text, scope };
const pause = z.object({ until: time, by: text });
const changes = z.array(z.object({ path: z.array(z.unknown()) }));
const claim = z.object({ property: text });
const declaration = { properties: map, secret: texts, sealed: optional(text) };
const origin = z.union([z.object({ terraform: texts }), z.object({ cdk: text })]);
const indexEntry = { physical: text, owner: optional(z.literal(true)), claim: optional(claim) };

const stack = z.object({
  stack: text,
  scope,
  settings: z.object({
    mode: z.enum(['manage', 'guard']),
    drift: z.object({ default: z.enum(['heal', 'ask', 'report', 'ignore']), rules: z.array(map) }),
    deployers: texts,
    sweepEveryMs: z.number(),
    compliance: optional(z.object({ packs: texts, rules: z.array(map), exceptions: z.array(map) })),
  }),
  sequence: z.number(),
  applied: texts,
  outputs: z.record(text, map),
  imports: texts,
  lock: optional(text),
  pause: optional(pause),
  follows: optional(z.object({ id: text, parts: z.array(z.object({ id: text, stamp: text })) })),
  skipped: optional(z.array(map)),
  holdsDue: optional(texts),
});

const resource = z.object({
  ...resourceKey,
  type: text,
  id: optional(text),
  status: z.enum(['in-sync', 'drifted', 'missing', 'waiting', 'applying', 'failed', 'unknown']),
  index: z.array(z.object(indexEntry)),
  lease: optional(z.object({ until: time })),
  declared: z.object({
    ...declaration,
    dependsOn: texts,
    deletionPolicy: z.enum(['Delete', 'Retain']),
    origin: optional(origin),
  }),
  observed: z.object({ properties: optional(map) }),
  drift: z.object({ changes }),
  holds: optional(
    z.array(z.object({ by: text, since: time, until: time, covers: optional(z.array(z.object({ path: text }))) })),
  ),
  acceptances: optional(z.array(z.object({ path: texts, before: optional(z.object(declaration)) }))),
  operation: z.object({
    intent: optional(z.object({ declared: z.object(declaration) })),
    leftovers: optional(z.array(z.object({ type: text, id: text, declared: z.object(declaration) }))),
  }),
});

const alert = z.object({
  episode: text,
  kind: text,
  stack: text,
  address: text,
  reason: text,
  revision: z.number(),
  openedAt: time,
  expiresAt: time,
  authors: z.array(map),
  changes,
  resource: optional(z.object(resourceKey)),
  decision: optional(z.object({ verdict: z.enum(['approve', 'reject', 'accept', 'snooze']), by: text })),
});

const entry = { id: text, time, stack: text, address: text, kind: text, message: text, changes: optional(changes) };

const rollout = z.object({
  id: text,
  stack: text,
  source: z.object({ kind: text }),
  order: text,
  startedAt: time,
  status: z.enum(['queued', 'waiting', 'applying', 'applied', 'failed', 'refused', 'rejected', 'superseded']),
});

/** By the start of an item's `pk`. `named` holds the fields that its key must agree with. */
const SHAPES: Record<string, { shape: z.ZodMiniType; named?(rest: string, sk: string): Record<string, string> }> = {
  STACKS: { shape: stack, named: (_, sk) => ({ stack: sk }) },
  RESOURCES: { shape: resource, named: (rest, sk) => ({ stack: rest.split('#').at(-1) ?? '', logicalId: sk }) },
  ALERTS: { shape: alert, named: (_, sk) => ({ episode: sk }) },
  ALERT: { shape: alert, named: (rest) => ({ episode: rest }) },
  ROLLOUT: { shape: rollout, named: (rest) => ({ id: rest }) },
  OUTBOX: { shape: z.object({ ...entry, alert: optional(alert) }) },
  HISTORY: { shape: z.object(entry) },
  PAUSE: { shape: pause },
  GONE: { shape: z.object({ newest: optional(text), pause: optional(pause) }) },
  BUDGET: { shape: z.object({ stack: text, heals: texts }), named: (rest) => ({ stack: rest }) },
  NAME: { shape: z.object(resourceKey) },
  SWEEP: { shape: z.object({ id: text, subject: text, endedAt: time }) },
  SWEEPS: {
    shape: z.object({ subject: text, scope, startedAt: time, running: optional(z.object({ id: text })) }),
    named: (_, sk) => ({ subject: sk }),
  },
  FINDINGS: { shape: z.object({ subject: text, name: text, findings: z.array(map) }) },
  RESOLVED: {
    shape: z.object({ findings: z.array(z.object({ findingId: text, firstSeen: time, resolvedAt: time })) }),
  },
  SWEPT: { shape: z.object({ subject: text, scope, day: time, report: text, unknown: z.number() }) },
  PAST: { shape: z.object({ stack: text, endedAt: time }) },
  LOOKUPS: { shape: z.object({ next: z.number() }) },
  UPLOAD: { shape: z.object({ actor: text, role: optional(text) }) },
  LEFT: { shape: z.object({ stack: text }) },
  PULSE: { shape: z.object({ at: optional(time) }) },
};

const owner = z.object({ ...indexEntry, ...resourceKey, owner: z.literal(true) });
const link = z.object({ ...indexEntry, ...resourceKey });
const loose = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('secret'), physical: text, property: text }),
  z.object({ kind: z.literal('retained'), physical: text, claim }),
  z.object({ kind: z.literal('left'), physical: text, claim }),
  z.object({ kind: z.literal('unchecked'), physical: text, claim, stack: text, logicalId: text }),
]);

const indexShape = (sk: string): z.ZodMiniType =>
  sk === keys.OWNER ? owner : sk.startsWith(keys.LOOSE) ? loose : link;

/** Why this cannot be the body of the item with this key. It quotes no value. */
export function whyMisshapen({ pk, sk }: Key, body: unknown): string | undefined {
  const [kind = '', rest = ''] = pk.split(/#(.*)/s);
  const known = kind === 'INDEX' ? { shape: indexShape(sk) } : Object.hasOwn(SHAPES, kind) ? SHAPES[kind] : undefined;
  if (!known) return undefined;
  if (!isObject(body)) return 'its body is not a JSON object';
  const [issue] = known.shape.safeParse(body).error?.issues ?? [];
  if (issue) return `its field ${issue.path.join('.')} is missing or wrong`;
  const [field] = Object.entries(known.named?.(rest, sk) ?? {}).find(([name, value]) => body[name] !== value) ?? [];
  return field && `its field ${field} does not match its key`;
}
