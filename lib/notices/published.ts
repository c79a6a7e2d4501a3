import { type Alert, alertId, verdictsFor } from '../model/alert.ts';
import type { Change } from '../model/change.ts';
import type { Notice } from '../model/notice.ts';
import { clip } from '../model/text.ts';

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
}

export interface PublishedNotice extends Omit<Notice, 'alert'> {
  format: number;
  alert?: PublishedAlert;
  /** Its changes, attributes, authors and steps are left out, for want of room. */
  truncated?: true;
}

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** The fields are named one by one, so that what the ledger keeps for itself never becomes a part of the format. */
function summary({ id, time, kind, stack, address, origin, actor, message, rollout, alert }: Notice): PublishedNotice {
  return {
    ...{ format: NOTICE_FORMAT, id, time, kind, stack, address, origin, actor },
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

export const briefly = (notice: Notice): PublishedNotice => ({ ...summary(notice), truncated: true });

export function publish(notice: Notice): PublishedNotice {
  const { alert, ...rest } = summary(notice);
  const changes: Change[] = notice.changes ?? [];
  const steps = notice.alert?.steps?.map(({ address, type, action, changes, needsApproval, origin, attributes }) => {
    return { address, type, action, changes, needsApproval, origin, attributes };
  });
  const whole = {
    ...rest,
    changes,
    attributes: notice.attributes,
    alert: alert && { ...alert, authors: notice.alert?.authors, steps },
  };
  return bytesOf(whole) <= MAX_NOTICE_BYTES ? whole : briefly(notice);
}

/** Every one of these notices. The first ones keep their details, for as long as one payload has room. */
export function publishTogether(notices: Notice[]): PublishedNotice[] {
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
