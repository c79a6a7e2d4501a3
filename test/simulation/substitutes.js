import { readFileSync } from 'node:fs';

// Each SDK client is the one that the simulated access holds under the name of its class, so the real bundle store,
// work queue, workflows and event lookups run, and no call can reach a network.
const SIMULATED_CLIENT = `(load) => {
  const name = /\\.(\\w+)\\s*$/.exec(String(load))?.[1];
  return async ({ clients }) => clients[name] ?? Promise.reject(new TypeError(name + ' is not simulated'));
}`;

// Every turn of a rollout reads its bundle again, always with the same result: no simulated bundle looks anything up.
const remembering = (key) => `((known) => (first, ...rest) => {
  const key = ${key};
  if (known.size > 100) known.clear();
  if (!known.has(key)) known.set(key, original(first, ...rest));
  return known.get(key);
})(new Map())`;

const SUBSTITUTES = [
  { file: /lib.aws.session\.ts$/, name: 'lazyClient', by: SIMULATED_CLIENT },
  { file: /lib.bundle.bundle\.ts$/, name: 'openBundle', by: remembering("Buffer.from(first).toString('latin1')") },
  { file: /lib.bundle.define\.ts$/, name: 'defineStack', by: remembering('first') },
];

/** An esbuild plugin: the functions that the simulation's bundle has in place of the engine's own. */
export const substitutes = {
  name: 'substitutes',
  setup(build) {
    for (const { file, name, by } of SUBSTITUTES) {
      build.onLoad({ filter: file }, ({ path }) => {
        const [source, declaration] = [readFileSync(path, 'utf8'), new RegExp(`export ((async )?function) ${name}\\b`)];
        if (!declaration.test(source)) throw new Error(`${path} no longer exports the function ${name}`);
        return {
          contents: `${source.replace(declaration, '$1 original')}\nexport const ${name} = ${by};`,
          loader: 'ts',
        };
      });
    }
  },
};
