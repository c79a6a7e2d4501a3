import { describeAll, printable } from '../../model/describe.ts';
import { FIXES, type HistoryEntry, type HistoryKind } from '../../model/history.ts';
import { withOrigin } from '../../model/origin.ts';
import { columns, indent, type Style } from '../output.ts';

const STYLES: Partial<Record<HistoryKind, Style>> = {
  healed: 'green',
  applied: 'green',
  changed: 'yellow',
  drifted: 'yellow',
  asked: 'yellow',
  flagged: 'yellow',
  ending: 'yellow',
  failed: 'red',
  refused: 'red',
};

export function historyLines(entries: HistoryEntry[]): string[] {
  const rows = entries.map(({ time, kind, address, origin, actor, message, changes = [] }) => {
    const isAuthor = kind === 'healed' || kind === 'asked' || kind === 'drifted';
    // Where there are several, each change names its own.
    const isShared =
      isAuthor && changes.some(({ actors }) => actors) && changes.some(({ actors }) => actors?.join() !== actor);
    const by = actor && !isShared ? `${kind === 'healed' || kind === 'asked' ? 'changed by' : 'by'} ${actor}` : '';
    return [`${time.slice(0, 19)}Z`, kind, withOrigin(address, origin), [message, by].filter(Boolean).join('; ')].map(
      printable,
    );
  });
  const lines = columns(rows, (cell, column) =>
    column === 0 ? 'dim' : column === 1 ? STYLES[cell as HistoryKind] : undefined,
  );
  return entries.flatMap((entry, index) => [
    lines[index] ?? '',
    ...indent(describeAll(entry, FIXES.includes(entry.kind) ? 'fix' : 'drift'), 4),
  ]);
}
