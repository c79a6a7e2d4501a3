import type { VNode } from 'preact';

/** Lines that keep their indent when they wrap. Those that `other` has too are faint, so that the rest stand out. */
export function Value({ text, other }: { text: string; other?: string }): VNode {
  const lines = text.split('\n');
  const shared = new Set(other?.split('\n'));
  const hasOwn = lines.some((line) => !shared.has(line));
  return (
    <pre class="value">
      {lines.map((line, place) => {
        const [indent = ''] = /^[ •]*/.exec(line) ?? [];
        return (
          <span key={place} class={hasOwn && shared.has(line) ? 'faint' : undefined}>
            <span>{indent}</span>
            <span>{line.slice(indent.length)}</span>
          </span>
        );
      })}
    </pre>
  );
}
