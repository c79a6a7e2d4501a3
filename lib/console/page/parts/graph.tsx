import { graphlib, layout } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Graph } from '../../api.ts';
import { count, shortType } from '../format.ts';
import { linkTo } from '../route.ts';
import { toneOf } from './basics.tsx';

const WIDTH = 184;

/** Names are set in a fixed-width font, so that a box's size is known before it is drawn. */
const LETTERS_IN_A_LINE = 21;
const A_LINE_OF_LETTERS = new RegExp(`.{1,${LETTERS_IN_A_LINE}}`, 'g');
const [LINE_HEIGHT, OTHER_HEIGHT] = [16, 30];

/** A name is shown whole, since two long ones can differ anywhere. It breaks between its words where it can. */
function linesOf(name: string): string[] {
  const words = name.split(/(?<=[^A-Z])(?=[A-Z])/).flatMap((word) => word.match(A_LINE_OF_LETTERS) ?? []);
  const lines = [''];
  for (const word of words) {
    const last = lines.pop() ?? '';
    lines.push(...(last.length + word.length <= LETTERS_IN_A_LINE ? [last + word] : [last, word]));
  }
  return lines;
}

const heightOf = (name: string): number => OTHER_HEIGHT + LINE_HEIGHT * linesOf(name).length;

interface Point {
  x: number;
  y: number;
}

interface Drawing {
  width: number;
  height: number;
  centres: Map<string, Point>;
  paths: string[];
}

/** Level at each point, so that an edge leaves and meets its boxes square on. */
const pathThrough = (points: Point[]): string =>
  points
    .map(({ x, y }, index) => {
      const from = points[index - 1];
      return from ? `C${(from.x + x) / 2},${from.y} ${(from.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join('');

function drawingOf(edges: Graph['edges']): Drawing {
  const graph = new graphlib.Graph().setGraph({
    rankdir: 'LR',
    nodesep: 10,
    edgesep: 6,
    ranksep: 56,
    marginx: 4,
    marginy: 4,
  });
  // The library keeps nodes in a plain object, where a logical id such as `constructor` would not do.
  const node = (name: string): string => `:${name}`;
  const names = [...new Set(edges.flat())];
  for (const name of names) graph.setNode(node(name), { width: WIDTH, height: heightOf(name) });
  for (const [from, to] of edges) graph.setEdge(node(from), node(to), {});
  if (edges.length > 0) layout(graph);
  const paths = edges.map(([from, to]) => {
    const [start, end]: [Point, Point] = [graph.node(node(from)), graph.node(node(to))];
    const between: Point[] = graph.edge(node(from), node(to)).points.slice(1, -1);
    const bends = between.length > 1 ? between : [];
    return pathThrough([{ x: start.x + WIDTH / 2, y: start.y }, ...bends, { x: end.x - WIDTH / 2 - 1, y: end.y }]);
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, paths, centres: new Map(names.map((name) => [name, graph.node(node(name))])) };
}

interface GraphProps {
  graph: Graph;
  stack: string;
  /** The resource that it is about. Without one, a table has the same links, and the keyboard takes those. */
  centre?: string;
}

export function DependencyGraph({ graph: { nodes, edges, leftOut, start }, stack, centre }: GraphProps): VNode {
  const shape = JSON.stringify(edges);
  const { width, height, centres, paths } = useMemo(() => drawingOf(JSON.parse(shape)), [shape]);

  // It opens at what matters most, which in a large drawing can be out of sight. Once the reader scrolls, it stays put.
  const frame = useRef<HTMLDivElement>(null);
  const placed = useRef({ shape, left: 0, top: 0 });
  useLayoutEffect(() => {
    const view = frame.current;
    const node = view?.querySelector('[data-start]');
    if (!view || !node) return;
    const last = placed.current;
    if (last.shape === shape && (last.left !== view.scrollLeft || last.top !== view.scrollTop)) return;
    const [outer, inner] = [view.getBoundingClientRect(), node.getBoundingClientRect()];
    view.scrollBy(
      inner.x - outer.x - (outer.width - inner.width) / 2,
      inner.y - outer.y - (outer.height - inner.height) / 2,
    );
    placed.current = { shape, left: view.scrollLeft, top: view.scrollTop };
  }, [shape, start]);

  function box({ logicalId, type, status }: Graph['nodes'][number]): VNode {
    const at = centres.get(logicalId);
    const place = at && {
      left: `${at.x - WIDTH / 2}px`,
      top: `${at.y - heightOf(logicalId) / 2}px`,
      width: `${WIDTH}px`,
    };
    return (
      <a
        key={logicalId}
        class={`node ${toneOf(status)}`}
        href={linkTo('stacks', `${stack}/${logicalId}`)}
        title={`${logicalId}: ${status}`}
        aria-label={`${logicalId}, ${shortType(type)}, ${status}`}
        aria-current={logicalId === centre || undefined}
        tabIndex={centre ? undefined : -1}
        data-start={logicalId === start || undefined}
        style={{ minHeight: `${heightOf(logicalId)}px`, ...place }}
      >
        <strong>
          {linesOf(logicalId).map((line, index) => (
            <span key={index}>{line}</span>
          ))}
        </strong>
        <small>
          {status !== 'in-sync' && <b>{status} · </b>}
          {shortType(type)}
        </small>
      </a>
    );
  }

  const loose = nodes.filter(({ logicalId }) => !centres.has(logicalId));
  return (
    <>
      <div class="graph" ref={frame}>
        {edges.length > 0 && (
          <div class="drawing" style={{ width: `${width}px`, height: `${height}px` }}>
            <svg width={width} height={height} aria-hidden="true">
              <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
                <polygon points="0,0 6,3 0,6" />
              </marker>
              {paths.map((path) => (
                <path key={path} d={path} marker-end="url(#arrow)" />
              ))}
            </svg>
            {nodes.filter(({ logicalId }) => centres.has(logicalId)).map(box)}
          </div>
        )}
        {loose.length > 0 && <div class="loose">{loose.map(box)}</div>}
      </div>
      <p class="footnote">
        {edges.length > 0 ? 'An arrow leads from a resource to one that depends on it.' : 'No dependencies here.'}
        {leftOut > 0 && ` There is no room for ${count(leftOut, 'more neighbour')}.`}
      </p>
    </>
  );
}
