import { type Alert, alertId, verdictsFor } from '../model/alert.ts';
import { differencesOf } from '../model/differences.ts';
import { clip } from '../model/text.ts';
import type { RankedNotice } from './routing.ts';

// A notice as programs get it, in an event or from the webhook. docs/notices.md is its reference.

/** Goes up when a field is taken away or changes its meaning. */
export const NOTICE_FORMAT = 1;

export const EVENT_SOURCE = 'setpoint';
export const EVENT_DETAIL_TYPE = 'Setpoint Notice';

/** For one call to SQS or EventBridge. Both take 256 KB at the least, and a webhook's text needs some of it. */
const MAX_PAYLOAD_BYTES = 200_000;

const MAX_NOTICE_BYTES = 60_000;
const MAX_TEXT_LENGTH = 1000;

interface PublishedAlert extends Pick<Alert, 'episode' | 'kind' | 'effect' | 'expiresAt' | 'steps'> {
  id: string;
  verdicts: string[];
  authors?: Alert['authors'];
  rivals?: string[];
}

export interface PublishedNotice extends Omit<RankedNotice, 'alert' | 'bySweep'> {
  format: number;
  alert?: PublishedAlert;
  /** Its changes, attributes, findings, authors and steps are left out, for want of room. */
  truncated?: true;
}

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** The fields are named one by one, so that what the ledger keeps for itself never becomes a part of the format. */
function summary(notice: RankedNotice): PublishedNotice {
  const { id, time, kind, severity, teams, stack, address, origin, actor, message, rollout, alert } = notice;
  return {
    ...{ format: NOTICE_FORMAT, id, time, kind, severity, teams, stack, address, origin, actor },
    message: clip(message, MAX_TEXT_LENGTH),
    rollout: rollout ?? alert?.rollout,
    alert: alert && {
      id: alertId(alert),
      episode: alert.episode,
      kind: alert.kind,
      effect: alert.effect && clip(alert.effect, MAX_TEXT_LENGTH),
      expiresAt: alert.expiresAt,
      verdicts: verdictsFor(alert),
    },
  };
}

export const briefly = (notice: RankedNotice): PublishedNotice => ({ ...summary(notice), truncated: true });

export function publish(notice: RankedNotice): PublishedNotice {
  const { alert, ...rest } = summary(notice);
  // An alert's are in the order that `--only` counts them in.
  const changes = notice.alert ? differencesOf(notice.changes ?? []) : (notice.changes ?? []);
  const steps = notice.alert?.steps?.map(({ address, type, action, changes, needsApproval, origin, attributes }) => {
    return { address, type, action, changes, needsApproval, origin, attributes };
  });
  const whole = {
    ...rest,
    changes,
    attributes: notice.attributes,
    findings: notice.findings,
    alert: alert && { ...alert, authors: notice.alert?.authors, rivals: notice.alert?.rivals, steps },
  };
  return bytesOf(whole) <= MAX_NOTICE_BYTES ? whole : briefly(notice);
}

/** Every one of these notices. The first ones keep their details, for as long as one payload has room. */
export function publishTogether(notices: RankedNotice[]): PublishedNotice[] {
  let room = MAX_PAYLOAD_BYTES - bytesOf(notices.map(briefly));
  return notices.map((notice) => {
    const [whole, brief] = [publish(notice), briefly(notice)];
    const extra = bytesOf(whole) - bytesOf(brief);
    if (extra > room) return brief;
    room -= extra;
    return whole;
  });
}

/** Runs of items, each of which fits one payload. */
export function inPayloads<Item>(items: Item[], sizeOf: (item: Item) => number, maxItems = Infinity): Item[][] {
  const runs: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = sizeOf(item) + 1;
    if (size > room || runs.at(-1)?.length === maxItems) {
      runs.push([]);
      room = MAX_PAYLOAD_BYTES;
    }
    runs.at(-1)?.push(item);
    room -= size;
  }
  return runs;
}
