import { type Digest, headlineOf, type Medium, textOf } from './digest.ts';
import { bytesOf, inPayloads, NOTICE_FORMAT, type PublishedNotice, publish, publishTogether } from './published.ts';

// A digest in the form that each channel takes.

export interface WebhookPayload {
  text: string;
  parse: 'none';
  unfurl_links: false;
  unfurl_media: false;
  format: number;
  account: string;
  region: string;
  notices: PublishedNotice[];
}

export type Mail = { channel: 'topic'; subject: string; text: string; needsDecision: boolean };
type Events = { channel: 'events'; notices: PublishedNotice[] };
type Post = { channel: 'webhook'; payload: WebhookPayload };

/** One call to one channel. It is plain JSON, so that it can wait in a queue. */
export type Delivery = Mail | Events | Post;

const MAX_SUBJECT_LENGTH = 99;
const EVENTS_IN_A_CALL = 10;

/** At three bytes a character, this is still well within SNS's 256 KB. */
const EMAIL: Medium = { maxLine: 900, maxNotice: 12_000, maxTotal: 50_000, escape: (line) => line };

const IN_CHAT: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': '\\u0060', '://': '[:]//' };

/** The text goes in a code block, which Slack would split in two past 4,000 characters. */
const CHAT: Medium = {
  maxLine: 240,
  maxNotice: 2600,
  maxTotal: 3900,
  escape: (line) =>
    line
      .replace(/[&<>`]|:\/\//g, (markup) => IN_CHAT[markup] ?? '')
      // Hosts that imitate Slack take these for mentions even without its brackets.
      .replace(/@(?=(channel|here|everyone|all)\b)/gi, '[@]'),
};

export function toTopic(digest: Digest): Mail {
  const subject = headlineOf(digest).replace(/[^ -~]/g, '?');
  return {
    channel: 'topic',
    subject: subject.length > MAX_SUBJECT_LENGTH ? `${subject.slice(0, MAX_SUBJECT_LENGTH - 3)}...` : subject,
    text: textOf(digest, EMAIL),
    needsDecision: digest.waiting.length > 0,
  };
}

export const toEvents = ({ waiting, others }: Digest): Events[] =>
  inPayloads([...waiting, ...others].map(publish), bytesOf, EVENTS_IN_A_CALL).map((notices) => ({
    channel: 'events',
    notices,
  }));

export const toWebhook = (digest: Digest): Post => ({
  channel: 'webhook',
  payload: {
    text: ['```', textOf(digest, CHAT), '```'].join('\n'),
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    format: NOTICE_FORMAT,
    account: digest.scope.account,
    region: digest.scope.region,
    notices: publishTogether([...digest.waiting, ...digest.others]),
  },
});
