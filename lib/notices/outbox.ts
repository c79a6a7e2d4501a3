import pLimit from 'p-limit';
import { inChunks } from '../aws/paging.ts';
import type { Engine } from '../engine/engine.ts';
import type { Alert } from '../model/alert.ts';
import { MINUTE_MS, SECOND_MS } from '../model/duration.ts';
import type { Notice } from '../model/notice.ts';
import type { Versioned } from '../model/records.ts';
import { masked } from '../model/secrets.ts';
import { sendable } from '../model/text.ts';
import type { Ledger } from '../store/ledger.ts';
import { Conflict } from '../store/table.ts';
import type { Channels } from './channels.ts';
import { type Delivery, toEvents, toTopic, toWebhook } from './deliveries.ts';
import { digestOf } from './digest.ts';
import { briefly, bytesOf, inPayloads } from './published.ts';

const QUIET_MS = 2 * SECOND_MS;
const BURST_SIZE = 5;
const QUIET_AFTER_BURST_MS = 15 * SECOND_MS;
const MAX_WAIT_MS = MINUTE_MS;
const MAX_GATHER_MS = 5 * MINUTE_MS;

const WRITES_IN_A_TRANSACTION = 100;
const CALLS_AT_ONCE = 8;

type Unsent = Notice & Versioned;

type Sender = Pick<Engine, 'ledger' | 'clock' | 'scope' | 'warn'>;

/** Sends what is in the outbox as one digest. Only one of these may run at a time. */
export async function sendOutbox(sender: Sender, channels: Channels): Promise<void> {
  const { ledger, clock, scope, warn } = sender;
  const unsent = await onceQuiet(sender);
  if (unsent.length === 0) return;
  const undecided = (await ledger.openAlerts()).filter(({ decision }) => !decision);
  const gathering = undecided.filter((alert) => isGathering(alert, clock.now()));
  const ready = unsent.filter((notice) => !gathering.some((cap) => belongsTo(cap, notice)));
  // What one payload cannot hold stays for the next digest, and alerts are the last to stay.
  ready.sort((a, b) => Number(!a.alert) - Number(!b.alert));
  const [notices] = inPayloads(ready, (notice) => bytesOf(briefly(notice)));
  if (!notices) return;
  const shown: Notice[] = JSON.parse(sendable(JSON.stringify(masked(notices))));
  const digest = digestOf(scope, shown, (episode) => undecided.some((alert) => alert.episode === episode));

  // The queue comes first: if it takes nothing, nobody has been told, and nobody is told twice.
  await channels.queue(toWebhook(digest));
  await pLimit(CALLS_AT_ONCE).map([toTopic(digest), ...toEvents(digest)], async (delivery: Delivery) => {
    const failure = await channels.deliver(delivery);
    if (!failure) return;
    // Keeping these in the outbox would send them again to the channels that work.
    warn(failure.reason);
    await channels.queue(failure.undelivered);
  });
  for (const chunk of inChunks(notices, WRITES_IN_A_TRANSACTION)) await remove(ledger, chunk);
}

/** An alert about many resources stands for a burst that is still coming in. */
const isAboutMany = (alert: Alert | undefined): boolean => alert?.kind === 'cap' || alert?.members !== undefined;

const isBurst = (notices: Notice[]): boolean =>
  notices.length >= BURST_SIZE || notices.some(({ kind, alert }) => kind === 'asked' && isAboutMany(alert));

/** Such an alert that is still growing would be stale by the time it was read. Each revision wakes the sender again. */
const isGathering = (alert: Alert, now: number): boolean =>
  isAboutMany(alert) &&
  now - Date.parse(alert.askedAt) < QUIET_AFTER_BURST_MS &&
  now - Date.parse(alert.openedAt) < MAX_GATHER_MS;

const belongsTo = (cap: Alert, { kind, stack, alert }: Notice): boolean =>
  alert?.episode === cap.episode || (kind === 'healed' && stack === cap.stack);

const versionsOf = (notices: Unsent[]): string => notices.map(({ version }) => version).join();

async function onceQuiet({ ledger, clock }: Sender): Promise<Unsent[]> {
  const deadline = clock.now() + MAX_WAIT_MS;
  let notices = await ledger.outbox();
  let changedAt = clock.now();
  while (notices.length > 0) {
    const left = Math.min(deadline, changedAt + (isBurst(notices) ? QUIET_AFTER_BURST_MS : QUIET_MS)) - clock.now();
    if (left <= 0) break;
    await clock.sleep(Math.min(left, QUIET_MS));
    const latest = await ledger.outbox();
    if (versionsOf(latest) !== versionsOf(notices)) changedAt = clock.now();
    notices = latest;
  }
  return notices;
}

/** A notice that was revised while it was being sent stays, and keeps no other from going. */
async function remove(ledger: Ledger, notices: Unsent[]): Promise<void> {
  const transaction = ledger.begin();
  for (const notice of notices) transaction.deleteNotice(notice);
  try {
    await ledger.commit(transaction);
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    if (notices.length > 1) await pLimit(CALLS_AT_ONCE).map(notices, (notice) => remove(ledger, [notice]));
  }
}
