import { printable } from '../../model/describe.ts';
import type { InForce } from '../../model/in-force.ts';
import { withOrigin } from '../../model/origin.ts';
import { columns, indent } from '../output.ts';

export function holdLines(all: InForce[]): string[] {
  const rows = all.map(({ kind, address, origin, what, until }) =>
    [kind, withOrigin(address, origin), what, `until ${until ?? 'a deployment sets it'}`].map(printable),
  );
  const lines = columns(rows, (_, column) => (column === 0 ? 'yellow' : undefined));
  return all.flatMap(({ by, reason }, at) => [
    lines[at] ?? '',
    ...indent(by ? [printable(`by ${by}${reason ? `: ${reason}` : ''}`)] : [], 4),
  ]);
}
