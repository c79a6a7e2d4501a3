import type { Severity } from '../model/compliance.ts';
import type { NoticeRoutes } from '../model/notice-route.ts';
import { type CustomNotification, customNotificationOf } from './amazon-q.ts';
import { type Digest, digestFor, headlineOf, noticesIn } from './digest.ts';
import {
  briefly,
  bytesOf,
  inPayloads,
  NOTICE_FORMAT,
  type PublishedNotice,
  publish,
  publishTogether,
} from './published.ts';
import { worstOf } from './severity.ts';
import { type Block, blocksOf } from './slack.ts';
import { CHAT, EMAIL, fenced, textOf } from './text.ts';

// A digest in the form that each channel takes.

export interface WebhookPayload {
  text: string;
  blocks?: Block[];
  parse: 'none';
  unfurl_links: false;
  unfurl_media: false;
  format: number;
  account: string;
  region: string;
  notices: PublishedNotice[];
}

/** What a subscription can filter by. */
interface Attributes {
  needsDecision: boolean;
  severity: Severity;
  teams: string[];
  kinds: string[];
}

export type Mail = { channel: 'topic'; route?: string; subject: string; text: string } & Attributes;
export type Chat = { channel: 'chat'; route: string; notification: CustomNotification } & Attributes;
type Events = { channel: 'events'; route?: undefined; notices: PublishedNotice[] };
type Post = { channel: 'webhook'; route?: string; payload: WebhookPayload };

/** One call to one channel. It is plain JSON, so that it can wait in a queue. Without a route, the channel gets everything. */
export type Delivery = Mail | Chat | Events | Post;

const MAX_SUBJECT_LENGTH = 99;
const EVENTS_IN_A_CALL = 10;

function attributesOf(digest: Digest): Attributes {
  const notices = noticesIn(digest);
  return {
    needsDecision: digest.waiting.length > 0,
    severity: worstOf(notices),
    teams: [...new Set(notices.flatMap(({ teams }) => teams))].sort(),
    kinds: [...new Set(notices.map(({ kind }) => kind))].sort(),
  };
}

export function toTopic(digest: Digest): Mail {
  const subject = headlineOf(digest).replace(/[^ -~]/g, '?');
  return {
    channel: 'topic',
    subject: subject.length > MAX_SUBJECT_LENGTH ? `${subject.slice(0, MAX_SUBJECT_LENGTH - 3)}...` : subject,
    text: textOf(digest, EMAIL),
    ...attributesOf(digest),
  };
}

export const toEvents = (digest: Digest): Events[] =>
  inPayloads(noticesIn(digest).map(publish), bytesOf, EVENTS_IN_A_CALL).map((notices) => ({
    channel: 'events',
    notices,
  }));

/** One post, unless a sweep has more findings than it can carry to programs. People still read of them in the first. */
export const toWebhook = (digest: Digest): Post[] =>
  inPayloads(noticesIn(digest), (notice) => bytesOf(briefly(notice))).map((notices, at) => ({
    channel: 'webhook',
    payload: {
      ...(at === 0
        ? { text: fenced(textOf(digest, CHAT)), blocks: blocksOf(digest) }
        : { text: `Part ${at + 1} of a digest of findings. It is for programs: the first part sums them all up.` }),
      parse: 'none',
      unfurl_links: false,
      unfurl_media: false,
      format: NOTICE_FORMAT,
      account: digest.scope.account,
      region: digest.scope.region,
      notices: publishTogether(notices),
    },
  }));

/** Everything to the topic, the webhook and EventBridge, and to each route a digest of what it takes. */
export function deliveriesOf(whole: Digest, routes: NoticeRoutes = {}): Delivery[] {
  const routed = Object.entries(routes).flatMap(([route, settings]): Delivery[] => {
    const digest = digestFor(settings, whole);
    if (noticesIn(digest).length === 0) return [];
    const deliveries: Delivery[] = [{ ...toTopic(digest), route }];
    if (settings.webhook) deliveries.push(...toWebhook(digest).map((post) => ({ ...post, route })));
    if (settings.chat) {
      deliveries.push({ channel: 'chat', route, notification: customNotificationOf(digest), ...attributesOf(digest) });
    }
    return deliveries;
  });
  return [...toWebhook(whole), toTopic(whole), ...routed, ...toEvents(whole)];
}
