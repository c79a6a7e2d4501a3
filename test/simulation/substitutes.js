import { readFileSync } from 'node:fs';

/** Replaces one function of a module, or fails the build if it is no longer there. */
function replacing(path, declaration, substitute) {
  const source = readFileSync(path, 'utf8');
  if (!source.includes(declaration)) throw new Error(`${path} no longer has "${declaration}"`);
  return { contents: `${substitute}\n${source.replace(declaration, 'function replaced')}`, loader: 'ts' };
}

// Each SDK client is the one that the simulated access holds under the name of its class, so the real bundle store,
// work queue, workflows and event lookups run, and no call can reach a network.
const LAZY_CLIENT = `export function lazyClient(load) {
  const name = /\\.(\\w+)\\s*$/.exec(String(load))?.[1];
  return async ({ clients }) => clients[name] ?? Promise.reject(new TypeError(name + ' is not simulated'));
}`;

/** An esbuild plugin: what the simulation's bundle has in place of the engine's ways out of the process. */
export const substitutes = {
  name: 'substitutes',
  setup(build) {
    build.onLoad({ filter: /lib[\\/]aws[\\/]session\.ts$/ }, ({ path }) =>
      replacing(path, 'export function lazyClient', LAZY_CLIENT),
    );
  },
};
