import type { ComponentChildren, VNode } from 'preact';
import type { Tone } from './basics.tsx';

interface TileProps {
  label: string;
  value: ComponentChildren;
  note?: ComponentChildren;
  tone?: Tone;
  href?: string;
  isChosen?: boolean;
}

/** One figure. */
export function Tile({ label, value, note, tone, href, isChosen }: TileProps): VNode {
  const inside = (
    <>
      <span class="faint">{label}</span>
      <strong class={tone}>{value}</strong>
      {note && <small>{note}</small>}
    </>
  );
  return href ? (
    <a class="tile" href={href} aria-current={isChosen || undefined}>
      {inside}
    </a>
  ) : (
    <div class="tile">{inside}</div>
  );
}
