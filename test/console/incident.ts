import { compare } from '../../lib/drivers/compare.ts';
import { firstClassProvider } from '../../lib/drivers/index.ts';
import { alertFor, endAlert, storeAlert } from '../../lib/engine/alerts.ts';
import { CHECKS } from '../../lib/engine/resource/checks.ts';
import { type Alert, type AlertEnd, alertId, type Question } from '../../lib/model/alert.ts';
import type { Change } from '../../lib/model/change.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { digestOf, type Properties } from '../../lib/model/json.ts';
import { timeOf } from '../../lib/model/records.ts';
import type { ResourceRecord } from '../../lib/model/resource-record.ts';
import { aRecord } from '../support/records.ts';
import { scope, userNamed, World } from './world.ts';

export const stack = 'shop/prod';

const SETTINGS = { alerts: { remindAfterMs: DAY_MS, expireAfterMs: 7 * DAY_MS } } as never;

export const timeout = (actual: number): Change => ({ path: ['VisibilityTimeout'], desired: 60, actual });

/** One stack of queues at the browser's own time, with the writes that the reconciler makes when things go wrong. */
export class Incident extends World {
  /** What a read of any resource shows. */
  live?: Properties = {};

  constructor(resources = 2) {
    super();
    this.now = Date.now();
    const drift = { default: 'heal', rules: [{ resource: 'Ignored', action: 'ignore' }], limits: {} };
    this.addStack(stack, resources, { settings: { mode: 'manage', drift, sweepEveryMs: DAY_MS } });
    Object.assign(this.plane, {
      checks: CHECKS,
      awsFor: () => ({ clock: this.plane.clock }),
      providerFor: async (type: string) => ({ ...firstClassProvider(type), read: async () => this.live }),
    });
  }

  async record(logicalId: string) {
    return (await this.plane.ledger.resource({ stack, scope, logicalId })) as ResourceRecord;
  }

  /** Opens an alert, or with `open` asks it again. */
  raise(rest: Partial<Question>, open?: Alert) {
    const question = {
      ...{ kind: 'drift', stack, address: stack, reason: "the stack's default is ask", authors: [], changes: [] },
      ...{ effect: 'Puts back the declared values.', fingerprint: digestOf(rest), ...rest },
    } as Question;
    const alert = alertFor(question, open, SETTINGS, this.now);
    this.write((transaction) => storeAlert(transaction, alert, open));
    return alertId(alert);
  }

  async ask(logicalId: string, changes: Change[], rest: Partial<Question> = {}) {
    const { drift } = await this.record(logicalId);
    const open = drift.alert ? await this.plane.ledger.alert(drift.alert) : undefined;
    const resource = { stack, scope, logicalId };
    const id = this.raise({ address: `${stack}/${logicalId}`, resource, changes, ...rest }, open);
    this.put(stack, logicalId, { status: 'waiting', drift: { ...drift, changes, alert: open?.episode ?? id } });
    return id;
  }

  cap(names: string[]) {
    for (const name of names) this.put(stack, name, { status: 'waiting' });
    return this.raise({
      kind: 'cap',
      reason: 'the stack has had its 25 heals in 10 minutes, and more has drifted',
      members: Object.fromEntries(names.map((name) => [name, 'f'])),
      steps: names.map((name) => ({
        ...{ address: `${stack}/${name}`, type: 'AWS::SQS::Queue', action: 'change' as const },
        changes: [timeout(5)],
      })),
    });
  }

  /** Declares `declared`, and has live state be `live`, on record too. */
  drift(logicalId: string, declared: Properties, live: Properties) {
    const { changes } = compare('AWS::SQS::Queue', declared, live);
    this.live = live;
    this.put(stack, logicalId, {
      ...{ id: logicalId, status: 'drifted', drift: { changes } },
      declared: aRecord({ declared: { properties: declared } }).declared,
      observed: { properties: live, at: timeOf(this.now) },
    });
    return changes;
  }

  async end(id: string, end: AlertEnd) {
    const alert = await this.plane.ledger.alert(id);
    this.write((transaction) => endAlert(transaction, alert, end));
    if (alert?.resource) this.put(stack, alert.resource.logicalId, { status: 'in-sync', drift: { changes: [] } });
  }

  heal(logicalId: string, changes: Change[], rest: object = {}) {
    const before = { properties: {}, secret: [] };
    const lastWrite = { at: timeOf(this.now), stage: 'confirmed', changes, before } as const;
    this.put(stack, logicalId, { status: 'in-sync', drift: { changes: [] }, operation: { lastWrite } });
    const entry = { changes, actor: userNamed('alice'), message: 'healed and read back', ...rest };
    this.log(stack, logicalId, 'healed', entry);
    this.now += 1;
  }
}
