import { itemsOf, list, mapping, type Node, scalar } from '../../bundle/syntax/node.ts';
import type { Context } from '../../bundle/template/context.ts';
import { evaluate } from '../../bundle/template/evaluate.ts';

/**
 * The text with which a `Fn::Sub` gives `wanted`. Undefined unless all that changes lies in one stretch of plain text,
 * and away from the variables: `prod-orders` becoming `production-orders` may well mean another value for `${Stage}`.
 */
export function subWith(argument: Node, wanted: string, context: Context): string | undefined {
  const [written, ...variables] = itemsOf(argument);
  if (written?.kind !== 'scalar' || written.text.includes('{{resolve:')) return undefined;
  // Every second piece is a variable.
  const pieces = written.text.split(/(\$\{(?!!)[^{}]*\})/);
  const values = pieces.map((piece) => {
    const call = mapping(argument, new Map([['Fn::Sub', list(argument, [scalar(argument, piece), ...variables])]]));
    const value = evaluate(call, context);
    return value.kind === 'scalar' ? value.text : undefined;
  });
  if (values.includes(undefined)) return undefined;

  for (let at = 0; at < pieces.length; at += 2) {
    const [before, old = '', after] = [values.slice(0, at).join(''), values[at], values.slice(at + 1).join('')];
    if (!wanted.startsWith(before) || !wanted.slice(before.length).endsWith(after)) continue;
    const text = wanted.slice(before.length, wanted.length - after.length);
    const isApart = (was: string | undefined, is = ''): boolean => is === (was ?? '') || (!was && /\s/.test(is));
    if (at > 0 && !isApart(old[0], text[0])) continue;
    if (at < pieces.length - 1 && !isApart(old.at(-1), text.at(-1))) continue;
    return pieces
      .with(
        at,
        text.replaceAll('${', () => '${!'),
      )
      .join('');
  }
  return undefined;
}
