// Lets `npm start` and `npm test` work in a fresh clone: installs what is missing, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, 'utf8')).packages : {});

/** npm lists what it has installed in a lockfile of its own. Optional packages are those of other platforms. */
function isInstalled() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional, inBundle }]) => !path || optional || inBundle || installed[path]?.version === version,
  );
}

if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(
    `Setpoint needs Node.js 20 or later, and this is ${process.version}: install it from https://nodejs.org.`,
  );
  process.exit(1);
}

if (!isInstalled()) {
  console.error('Installing dependencies…');
  const install = ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...install], { stdio: 'inherit' });
  if (status !== 0) process.exit(1);
}

await import('./build.js');
