import type { VNode } from 'preact';
import type { FailureDetail } from '../../api-rollout.ts';
import { number } from '../format.ts';
import { Address, Card, Notice } from './basics.tsx';

/** Advice quotes what is to be typed. */
const Advice = ({ text }: { text: string }): VNode => (
  <li>{text.split('"').map((part, at) => (at % 2 === 1 ? <code key={part}>{part}</code> : part))}</li>
);

const SINCE = {
  mended: ['good', 'A later rollout has been applied, so nothing is left to do here'],
  gone: ['plain', 'The stack has been destroyed or forgotten since'],
  newer: ['info', 'A newer rollout has been started'],
} as const;

/** What failed, what that held up, what still stands, and what to do next. */
export const FailureCards = ({ failure: { sections, next, since } }: { failure: FailureDetail }): VNode => (
  <>
    {since && (
      <Notice tone={SINCE[since][0]} title={SINCE[since][1]}>
        This page shows how things stood when this rollout ended.
      </Notice>
    )}
    {sections.map(({ title, entries, leftOut }) => (
      <Card key={title} title={title}>
        <ul class="rows failure">
          {entries.map(({ address, name, hasPage, message }) => (
            <li key={`${address} ${message}`}>
              <strong>{hasPage ? <Address address={address}>{name}</Address> : name}</strong>
              <span>{message}</span>
            </li>
          ))}
        </ul>
        {leftOut > 0 && <p class="footnote">And {number(leftOut)} more, which are among the steps below.</p>}
      </Card>
    ))}
    {next.length > 0 && (
      <Card title="What to do next">
        <ul class="rows advice">
          {next.map((text) => (
            <Advice key={text} text={text} />
          ))}
        </ul>
      </Card>
    )}
  </>
);
