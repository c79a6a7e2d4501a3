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
  if (!known.has(key)) known.set(key, $original(first, ...rest));
  return known.get(key);
})(new Map())`;

const SUBSTITUTES = [
  { file: /lib.aws.session\.ts$/, name: 'lazyClient', by: SIMULATED_CLIENT },
  { file: /lib.bundle.bundle\.ts$/, name: 'openBundle', by: remembering("Buffer.from(first).toString('latin1')") },
  { file: /lib.bundle.bundle\.ts$/, name: 'packBundle', by: remembering('first') },
  { file: /lib.bundle.target\.ts$/, name: 'targetOf', by: remembering('first') },
  { file: /lib.bundle.define\.ts$/, name: 'defineStack', by: remembering('first') },
];

function substituted(source, { file, name, by }) {
  const declaration = new RegExp(`export ((async )?function) ${name}\\b`);
  if (!declaration.test(source)) throw new Error(`${file} no longer exports the function ${name}`);
  const original = `${name}Itself`;
  return `${source.replace(declaration, `$1 ${original}`)}\nexport const ${name} = ${by.replace('$original', original)};`;
}

/** An esbuild plugin: the functions that the simulation's bundle has in place of the engine's own. */
export const substitutes = {
  name: 'substitutes',
  setup(build) {
    for (const { file } of SUBSTITUTES) {
      build.onLoad({ filter: file }, ({ path }) => {
        const inFile = SUBSTITUTES.filter((one) => one.file.test(path));
        return { contents: inFile.reduce(substituted, readFileSync(path, 'utf8')), loader: 'ts' };
      });
    }
  },
};
