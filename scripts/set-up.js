// Lets `npm start` and `npm test` work in a fresh clone: installs what is missing, then builds.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(
    `Setpoint needs Node.js 20 or later, and this is ${process.version}: install it from https://nodejs.org.`,
  );
  process.exit(1);
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  console.error('Installing dependencies…');
  const install = ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...install], { stdio: 'inherit' });
  if (status !== 0) process.exit(1);
}

await import('./build.js');
