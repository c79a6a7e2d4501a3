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
import { type Delivery, deliveriesOf } from './deliveries.ts';
import { digestOf } from './digest.ts';
import { isFinding } from './findings.ts';
import { briefly, bytesOf, inPayloads } from './published.ts';
import { type RankedNotice, ranked } from './routing.ts';

const QUIET_MS = 2 * SECOND_MS;
const BURST_SIZE = 5;
const QUIET_AFTER_BURST_MS = 15 * SECOND_MS;
const MAX_WAIT_MS = MINUTE_MS;
const MAX_GATHER_MS = 5 * MINUTE_MS;
const MAX_SWEEP_WAIT_MS = 15 * MINUTE_MS;

const WRITES_IN_A_TRANSACTION = 100;
const CALLS_AT_ONCE = 8;

/** A run must end well within its function's timeout, and each finding is an event of its own. */
const MAX_FINDINGS_IN_A_DIGEST = 2000;

type Unsent = RankedNotice & Versioned;

type Sender = Pick<Engine, 'ledger' | 'clock' | 'scope' | 'limits' | 'warn'>;

/** Sends what is in the outbox: one digest, and then another of the findings. Only one of these may run at a time. */
export async function sendOutbox(sender: Sender, channels: Channels): Promise<void> {
  const { ledger, clock, scope, limits } = sender;
  const unsent = await onceQuiet(sender);
  if (unsent.length === 0) return;
  const undecided = (await ledger.openAlerts()).filter(({ decision }) => !decision);
  const gathering = undecided.filter((alert) => isGathering(alert, clock.now()));
  const ready = unsent.filter((notice) => !isFinding(notice) && !gathering.some((cap) => belongsTo(cap, notice)));
  // What one payload cannot hold stays for the next digest, and what needs a decision is the last to stay.
  const mayStay = ({ alert, kind }: Notice): number => Number(!alert && kind !== 'ending');
  ready.sort((a, b) => mayStay(a) - mayStay(b));
  const [first = []] = inPayloads(ready, (notice) => bytesOf(briefly(notice)));
  const findings = unsent.filter(isFinding).slice(0, MAX_FINDINGS_IN_A_DIGEST);

  for (const notices of [first, findings].filter((some) => some.length > 0)) {
    const shown: RankedNotice[] = JSON.parse(sendable(JSON.stringify(masked(notices))));
    const digest = digestOf(scope, shown, (episode) => undecided.some((alert) => alert.episode === episode));
    await send(sender, channels, deliveriesOf(digest, limits.noticeRoutes));
    for (const chunk of inChunks(notices, WRITES_IN_A_TRANSACTION)) await remove(ledger, chunk);
  }
}

async function send({ warn }: Sender, channels: Channels, deliveries: Delivery[]): Promise<void> {
  const isPost = ({ channel }: Delivery): boolean => channel === 'webhook';
  const limit = pLimit(CALLS_AT_ONCE);
  // The queue comes first: if it takes nothing, nobody has been told, and nobody is told twice.
  await limit.map(deliveries.filter(isPost), (post) => channels.queue(post));
  const others = deliveries.filter((delivery) => !isPost(delivery));
  await limit.map(others, async (delivery) => {
    const failure = await channels.deliver(delivery);
    if (!failure) return;
    // Keeping these in the outbox would send them again to the channels that work.
    warn(failure.reason);
    await channels.queue(failure.undelivered);
  });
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

/** The outbox, less the findings of each sweep that is still running. */
async function dueNow({ ledger, clock, limits }: Sender): Promise<Unsent[]> {
  const notices = (await ledger.outbox()).map((notice) => ranked(notice, limits));
  const findings = notices.filter(({ bySweep }) => bySweep);
  if (findings.length === 0) return notices;
  const isOverdue = ({ time }: Notice): boolean => clock.now() - Date.parse(time) >= MAX_SWEEP_WAIT_MS;
  const swept = (await ledger.sweepStates())
    .filter(({ running, subject }) => running && !findings.some((one) => one.stack === subject && isOverdue(one)))
    .map(({ subject }) => subject);
  return notices.filter((notice) => !notice.bySweep || !swept.includes(notice.stack));
}

/** Findings that keep coming must not keep anything else waiting for quiet. */
function settingThePace(notices: Unsent[]): Unsent[] {
  const others = notices.filter((notice) => !isFinding(notice));
  return others.length > 0 ? others : notices;
}

const versionsOf = (notices: Unsent[]): string =>
  settingThePace(notices)
    .map(({ version }) => version)
    .join();

async function onceQuiet(sender: Sender): Promise<Unsent[]> {
  const { clock } = sender;
  const deadline = clock.now() + MAX_WAIT_MS;
  let notices = await dueNow(sender);
  let changedAt = clock.now();
  while (notices.length > 0) {
    const quietMs = isBurst(settingThePace(notices)) ? QUIET_AFTER_BURST_MS : QUIET_MS;
    const left = Math.min(deadline, changedAt + quietMs) - clock.now();
    if (left <= 0) break;
    await clock.sleep(Math.min(left, QUIET_MS));
    const latest = await dueNow(sender);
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
