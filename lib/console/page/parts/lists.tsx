import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { AlertSummary, Entry, Gist, Page } from '../../api.ts';
import { number, withLocalTimes } from '../format.ts';
import { linkTo, linkWith, type Query } from '../route.ts';
import { Address, Badge, Empty, Origin, People, toneOf, When, Who } from './basics.tsx';

const TYPING_MS = 120;

/** The field holds its own text, so that no update can overwrite what is being typed. The address follows it. */
export function Search({ label, query: { q = '' } }: { label: string; query: Query }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const typing = useRef<{ timer?: ReturnType<typeof setTimeout>; sent?: string }>({});
  useEffect(() => {
    if (field.current && q !== typing.current.sent) field.current.value = q;
    typing.current.sent = q;
  }, [q]);
  useEffect(() => () => clearTimeout(typing.current.timer), []);
  function onInput(): void {
    clearTimeout(typing.current.timer);
    typing.current.timer = setTimeout(() => {
      typing.current.sent = field.current?.value;
      location.replace(linkWith({ q: typing.current.sent }));
    }, TYPING_MS);
  }
  return (
    <input ref={field} type="search" aria-label={label} placeholder={label} aria-keyshortcuts="/" onInput={onInput} />
  );
}

export interface Choice {
  label: ComponentChildren;
  href: string;
  isChosen: boolean;
}

export const Choices = ({ label, choices }: { label: string; choices: Choice[] }): VNode => (
  <nav class="choices" aria-label={label}>
    {choices.map(({ label: text, href, isChosen }, place) => (
      <a key={place} href={href} aria-current={isChosen || undefined}>
        {text}
      </a>
    ))}
  </nav>
);

export function Pager({ page: { number: at, size, total } }: { page: Page<unknown> }): VNode | null {
  if (total <= size) return null;
  const step = (label: string, to: number): VNode => (
    <button
      type="button"
      aria-disabled={to < 1 || (to - 1) * size >= total}
      onClick={() => to >= 1 && (to - 1) * size < total && location.assign(linkWith({ page: String(to) }))}
    >
      {label}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span class="faint">
        {number((at - 1) * size + 1)}–{number(Math.min(total, at * size))} of {number(total)}
      </span>
      {step('Previous', at - 1)}
      {step('Next', at + 1)}
    </nav>
  );
}

interface TableProps<Item> {
  page: Page<Item>;
  keyOf(item: Item): string;
  columns: Record<string, (item: Item) => ComponentChildren>;
  /** What to show when there are no rows. */
  empty: VNode;
  query?: Query;
}

export function Table<Item>({ page, keyOf, columns, empty, query }: TableProps<Item>): VNode {
  if (page.total === 0) return query?.q || query?.status || query?.severity ? <Empty title="Nothing matches" /> : empty;
  return (
    <>
      <table class="list">
        <thead>
          <tr>
            {Object.keys(columns).map((name) => (
              <th key={name} data-column={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {page.items.map((item) => (
            <tr key={keyOf(item)}>
              {Object.entries(columns).map(([name, cell]) => (
                <td key={name} data-column={name}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <Pager page={page} />
    </>
  );
}

/** Each change on a line, with its own author where that is not the same for all. */
export const Changes = ({ gist: { lines, leftOut } }: { gist: Gist }): VNode => (
  <span class="changes">
    {lines.map(({ text, actors }, place) => (
      <span key={place} class="change">
        <code>{text}</code>{' '}
        {actors && (
          <small>
            by <People actors={actors} />
          </small>
        )}
      </span>
    ))}
    {leftOut > 0 && <small>and {number(leftOut)} more</small>}
  </span>
);

/** It has no buttons: a list moves as alerts come and go, and a decision is made where the whole question shows. */
export const AlertList = ({ alerts }: { alerts: AlertSummary[] }): VNode => (
  <ul class="rows">
    {alerts.map(({ id, kind, address, origin, gist, askedAt }) => (
      <li key={id}>
        <a class="row" href={linkTo('alerts', id)}>
          <Badge word={kind} />
          <span class="what">
            <strong>{address}</strong>
            <Origin name={origin} />
            <Changes gist={gist} />
          </span>
          <span class="by">
            <People actors={gist.actors} />
            <When time={askedAt} />
          </span>
        </a>
      </li>
    ))}
  </ul>
);

/** In these, the actor is one of the authors of the changes, and not someone who has acted on them. */
const ABOUT_AUTHORS: Entry['kind'][] = ['healed', 'asked', 'drifted', 'resolved'];

/** `subject` is whose timeline it is, and so needs no naming. */
export function Timeline({ entries, subject }: { entries: Entry[]; subject: string }): VNode {
  if (entries.length === 0) return <Empty title="Nothing has happened yet" />;
  return (
    <ol class="timeline">
      {entries.map(({ id, time, kind, address, origin, actor, message, alert, gist }) => (
        <li key={id} class={toneOf(kind)}>
          <p>
            <strong>{alert ? <a href={linkTo('alerts', alert)}>{kind}</a> : kind}</strong>
            {address !== subject && <Address address={address}>{address.slice(subject.length + 1)}</Address>}
            {address !== subject && <Origin name={origin} />}
            {actor && (
              <span class="faint">
                {ABOUT_AUTHORS.includes(kind) && gist.lines.length > 0 ? (
                  <>
                    changed by <People actors={gist.actors} />
                  </>
                ) : (
                  <>
                    {kind === 'ending' ? 'held by' : 'by'} <Who actor={actor} />
                  </>
                )}
              </span>
            )}
            <When time={time} />
          </p>
          <p class="faint">{withLocalTimes(message)}</p>
          {gist.lines.length > 0 && <Changes gist={gist} />}
        </li>
      ))}
    </ol>
  );
}
