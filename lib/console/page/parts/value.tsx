import type { VNode } from 'preact';

/** Lines that keep their indent when they wrap. Those that `other` begins and ends with too are faint. */
export function Value({ text, other }: { text: string; other?: string }): VNode {
  const lines = text.split('\n');
  const others = other?.split('\n') ?? [];
  const first = lines.findIndex((line, place) => line !== others[place]);
  const last = lines.findLastIndex((line, place) => line !== others[place + others.length - lines.length]);
  const isShared = (place: number): boolean => first >= 0 && first <= last && (place < first || place > last);
  return (
    <pre class="value">
      {lines.map((line, place) => {
        const [indent = ''] = /^[ •]*/.exec(line) ?? [];
        return (
          <span key={place} class={isShared(place) ? 'faint' : undefined}>
            <span>{indent}</span>
            <span>{line.slice(indent.length)}</span>
          </span>
        );
      })}
    </pre>
  );
}
