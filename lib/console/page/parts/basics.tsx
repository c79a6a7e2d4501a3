import { type ComponentChildren, Fragment, type VNode } from 'preact';
import type { Counts } from '../../api.ts';
import { absolute, number, relative, shortActor } from '../format.ts';
import { linkTo } from '../route.ts';
import type { Polled } from '../use-view.ts';

export type Tone = 'good' | 'warn' | 'ask' | 'bad' | 'grave' | 'info' | 'unsure' | 'plain';

type Children = { children?: ComponentChildren };

const WORDS: Record<Exclude<Tone, 'plain'>, string[]> = {
  good: ['in-sync', 'healed', 'applied', 'done', 'add', 'created', 'approved', 'passing'],
  warn: [
    'drifted',
    'changed',
    'change',
    'flagged',
    'incomplete',
    'medium',
    'paused',
    'undone',
    'differs',
    'pause',
    'ending',
  ],
  ask: ['waiting', 'asked', 'drift', 'cap', 'behind', 'plan', 'high'],
  bad: ['failed', 'missing', 'refused', 'failure', 'fight', 'destroy', 'replace', 'destroyed', 'expired'],
  grave: ['critical'],
  info: ['applying', 'queued', 'updated', 'replaced', 'low', 'held', 'hold', 'snooze', 'snoozed'],
  unsure: ['unknown'],
};

/** The colour of a status, a severity, or a kind of alert or entry. */
export const toneOf = (word: string): Tone =>
  (Object.keys(WORDS) as (keyof typeof WORDS)[]).find((tone) => WORDS[tone].includes(word)) ?? 'plain';

export const Badge = ({ word, children }: { word: string } & Children): VNode => (
  <span class={`badge ${toneOf(word)}`}>{children ?? word.replace('-', ' ')}</span>
);

/** Something that is under way. */
export const Working = ({ children }: Children): VNode => <span class="working">{children}</span>;

export const When = ({ time }: { time: string }): VNode => (
  <time dateTime={time} title={absolute(time)}>
    {relative(time)}
  </time>
);

export const Who = ({ actor }: { actor?: string | null }): VNode => (
  <span title={actor ?? undefined}>{actor ? shortActor(actor) : 'someone unknown'}</span>
);

const NAMES_SHOWN = 3;

export const People = ({ actors }: { actors: string[] }): VNode => (
  <span>
    {actors.length === 0 && <Who />}
    {actors.slice(0, NAMES_SHOWN).map((actor, place) => (
      <Fragment key={actor}>
        {place > 0 && ', '}
        <Who actor={actor} />
      </Fragment>
    ))}
    {actors.length > NAMES_SHOWN && (
      <span title={actors.slice(NAMES_SHOWN).join('\n')}> and {actors.length - NAMES_SHOWN} more</span>
    )}
  </span>
);

/** A link to a stack or a resource. */
export const Address = ({ address, children }: { address: string } & Children): VNode => (
  <a href={linkTo('stacks', address)}>{children ?? address}</a>
);

/** What the owner calls a resource or a property, if that is known. */
export const Origin = ({ name }: { name?: string }): VNode | null => (name ? <code class="origin">{name}</code> : null);

export const Heading = ({
  above,
  title,
  origin,
  badges,
  children,
}: { above?: ComponentChildren; title: string; origin?: string; badges?: ComponentChildren } & Children): VNode => (
  <div class="heading">
    <div>
      {above && <p class="faint">{above}</p>}
      <div class="title">
        <h1>{title}</h1>
        {badges}
      </div>
      <Origin name={origin} />
    </div>
    {children && <div class="buttons">{children}</div>}
  </div>
);

export const Card = ({ title, aside, children }: { title: string; aside?: ComponentChildren } & Children): VNode => (
  <section class="card" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside}
    </header>
    {children}
  </section>
);

export const Empty = ({ title, children }: { title: string } & Children): VNode => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Notice = ({
  tone,
  title,
  action,
  children,
}: { tone: Tone; title: ComponentChildren; action?: ComponentChildren } & Children): VNode => (
  <div class={`notice ${tone}`}>
    <div role={tone === 'bad' ? 'alert' : 'status'}>
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
    {action}
  </div>
);

export const Facts = ({ facts }: { facts: Record<string, ComponentChildren> }): VNode => (
  <dl class="facts">
    {Object.entries(facts).map(([name, value]) =>
      value ? (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ) : null,
    )}
  </dl>
);

/** Shares of a whole, each in the colour of its word. A share that is not nothing always shows. */
export function Bar({ parts }: { parts: Counts | Record<string, number> }): VNode {
  const shares = Object.entries(parts).filter(([, value]) => value > 0);
  const label = shares.map(([word, value]) => `${number(value)} ${word}`).join(', ') || 'nothing';
  return (
    <div class="bar" role="img" aria-label={label} title={label}>
      {shares.map(([word, value]) => (
        <span key={word} class={toneOf(word)} style={{ flexGrow: value }} />
      ))}
    </div>
  );
}

/** A view once it has been read. After a failure it stays, dimmed, so that nobody takes it for the present. */
export function Loaded<View>({
  polled: { view, failure },
  children,
}: {
  polled: Polled<View>;
  children(view: View): ComponentChildren;
}): VNode {
  if (failure?.status === 404) {
    return (
      <Empty title={failure.message}>
        <a href={linkTo('')}>Go to the overview</a>
      </Empty>
    );
  }
  return (
    <>
      {failure && (
        <Notice tone="bad" title={view ? 'This is no longer up to date' : 'This could not be read'}>
          {failure.message} The page keeps trying.
        </Notice>
      )}
      {view ? (
        <div class={failure ? 'view outdated' : 'view'}>{children(view)}</div>
      ) : (
        !failure && <p class="empty reading">Reading…</p>
      )}
    </>
  );
}

export const AwaitsDecision = ({ alert }: { alert: string }): VNode => (
  <Notice
    tone="ask"
    title="It waits for a decision"
    action={
      <a class="button" href={linkTo('alerts', alert)}>
        Open the alert
      </a>
    }
  />
);
