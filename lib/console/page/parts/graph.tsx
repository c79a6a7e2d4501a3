import { graphlib, layout } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Graph } from '../../api.ts';
import { count, shortType } from '../format.ts';
import { linkTo } from '../route.ts';
import { toneOf } from './basics.tsx';

const [WIDTH, HEIGHT] = [184, 46];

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
  for (const name of names) graph.setNode(node(name), { width: WIDTH, height: HEIGHT });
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

/** Long ids mostly share their beginning. */
const shortened = (name: string): string => (name.length > 21 ? `${name.slice(0, 10)}…${name.slice(-10)}` : name);

interface GraphProps {
  graph: Graph;
  stack: string;
  /** The resource that it is about. Without one, a table has the same links, and the keyboard takes those. */
  centre?: string;
}

export function DependencyGraph({ graph: { nodes, edges, leftOut }, stack, centre }: GraphProps): VNode {
  const shape = JSON.stringify(edges);
  const { width, height, centres, paths } = useMemo(() => drawingOf(JSON.parse(shape)), [shape]);

  // It starts at what matters most, which in a large drawing can be out of sight. After that the scrolling is the reader's.
  const frame = useRef<HTMLDivElement>(null);
  const start = useRef<Point>(undefined);
  start.current = centres.get(centre ?? nodes.find(({ status }) => status !== 'in-sync')?.logicalId ?? '');
  useLayoutEffect(() => {
    const [view, at] = [frame.current, start.current];
    if (view && at && centres.size > 0) view.scrollTo(at.x + WIDTH - view.clientWidth, at.y - view.clientHeight / 2);
  }, [centres]);

  function box({ logicalId, type, status }: Graph['nodes'][number]): VNode {
    const at = centres.get(logicalId);
    const place = at && { left: `${at.x - WIDTH / 2}px`, top: `${at.y - HEIGHT / 2}px`, width: `${WIDTH}px` };
    return (
      <a
        key={logicalId}
        class={`node ${toneOf(status)}`}
        href={linkTo('stacks', `${stack}/${logicalId}`)}
        title={`${logicalId}: ${status}`}
        aria-label={`${logicalId}, ${shortType(type)}, ${status}`}
        aria-current={logicalId === centre || undefined}
        tabIndex={centre ? undefined : -1}
        style={{ height: `${HEIGHT}px`, ...place }}
      >
        <strong>{shortened(logicalId)}</strong>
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
