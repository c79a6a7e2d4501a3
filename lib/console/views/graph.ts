import type { Graph } from '../api.ts';
import type { Row } from '../mirror/stack-mirror.ts';

/** More is neither quick to lay out nor of use to look at. */
const MAX_NODES = 80;

/** Some of a stack's resources, with what they depend on and what depends on them. The worst are chosen first. */
export function graphAround(chosen: readonly Row[], all: readonly Row[]): Graph {
  const names = new Set(chosen.map(({ logicalId }) => logicalId));
  const needed = new Set(chosen.flatMap(({ dependsOn }) => dependsOn));
  const others = all.filter(({ logicalId }) => !names.has(logicalId));
  const neighbours = new Set([
    ...others.filter(({ logicalId }) => needed.has(logicalId)),
    ...others.filter(({ dependsOn }) => dependsOn.some((name) => names.has(name))),
  ]);
  // By name, so that a change of status moves nothing.
  const rows = [...chosen, ...neighbours].slice(0, MAX_NODES).sort((a, b) => a.logicalId.localeCompare(b.logicalId));
  const shown = new Set(rows.map(({ logicalId }) => logicalId));
  return {
    nodes: rows.map(({ logicalId, type, status }) => ({ logicalId, type, status })),
    edges: rows.flatMap(({ logicalId, dependsOn }) =>
      dependsOn.filter((name) => shown.has(name)).map((name): [string, string] => [name, logicalId]),
    ),
    start: chosen.find(({ status }) => chosen.length === 1 || status !== 'in-sync')?.logicalId,
    leftOut: chosen.length + neighbours.size - rows.length,
  };
}
