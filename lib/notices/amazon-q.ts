import { type Digest, itemsOf, noticesIn, tally } from './digest.ts';
import { worstOf } from './severity.ts';
import { CHAT, fenced, textOf } from './text.ts';

// A digest as a custom notification of Amazon Q Developer in chat applications, which drops plain text unseen.
// https://docs.aws.amazon.com/chatbot/latest/adminguide/custom-notifs.html

export interface CustomNotification {
  version: '1.0';
  source: 'custom';
  content: { textType: 'client-markdown'; title: string; description: string; keywords: string[] };
  metadata: { summary: string; enableCustomActions: false };
}

/** A description takes 8,000 characters, but it is shown in Slack, where a section takes 3,000. */
const DESCRIPTION = { ...CHAT, maxNotice: 2000, maxTotal: 2990 };

/** It is markup, and so holds none of users' text. It takes 250 characters, and a count of every kind could be longer. */
const MAX_KINDS_IN_TITLE = 5;

export function customNotificationOf(digest: Digest): CustomNotification {
  const counts = tally(itemsOf(digest)).split(', ');
  const title = `Setpoint: ${counts.slice(0, MAX_KINDS_IN_TITLE).join(', ')}${counts.length > MAX_KINDS_IN_TITLE ? ' and more' : ''}`;
  return {
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title,
      description: fenced(textOf(digest, DESCRIPTION)),
      keywords: [worstOf(noticesIn(digest))],
    },
    metadata: { summary: title, enableCustomActions: false },
  };
}
