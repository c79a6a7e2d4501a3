import { endpointOf } from '../../../localstack/environment.ts';
import { cloudEnvironment, startCloud, stopCloud } from '../../../localstack/lifecycle.ts';
import { logFileOf } from '../../../localstack/paths.ts';
import { UserError } from '../../model/errors.ts';
import { note } from '../output.ts';
import { showProgress } from '../progress.ts';
import { propsIn } from '../props-file.ts';

type Command = (options: { port: number; props?: string }) => Promise<{ json: unknown; text: string }>;

const DEFAULT_PORT = 4566;

/** Each of these would win over the exported variables, and could send a command to real AWS. */
const OVERRIDES = [
  'AWS_PROFILE',
  'AWS_DEFAULT_PROFILE',
  'AWS_SESSION_TOKEN',
  'AWS_SECURITY_TOKEN',
  'AWS_CREDENTIAL_EXPIRATION',
  'AWS_IGNORE_CONFIGURED_ENDPOINT_URLS',
  'AWS_USE_FIPS_ENDPOINT',
  'AWS_USE_DUALSTACK_ENDPOINT',
];

export const up: Command = async ({ port, props }) => {
  const progress = (message: string): void => {
    showProgress(message);
    if (!process.stderr.isTTY) note(`${message}…`);
  };
  const result = await startCloud({ port: checked(port), progress, props: props ? await propsIn(props) : undefined });
  const endpoint = endpointOf(port);
  const flag = port === DEFAULT_PORT ? '' : ` --port ${port}`;
  return {
    json: { port, endpoint, log: logFileOf(port), ...result },
    text: [
      `The local cloud is ${result.deployed ? 'ready' : 'already running'} at ${endpoint}.`,
      `  Use it:   eval "$(setpoint local env${flag})"`,
      `  Stop it:  setpoint local down${flag}`,
    ].join('\n'),
  };
};

export const down: Command = async ({ port }) => {
  const stopped = await stopCloud(checked(port));
  const text = stopped ? `Stopped the local cloud on port ${port}.` : `No local cloud is running on port ${port}.`;
  return { json: { port, stopped }, text };
};

export const env: Command = async ({ port }) => {
  const environment = await cloudEnvironment(checked(port));
  const serviceEndpoints = Object.keys(process.env).filter((name) => /^AWS_ENDPOINT_URL_\w+$/.test(name));
  const exports = Object.entries(environment).map(([name, value]) => `export ${name}=${quoted(value)}`);
  return { json: environment, text: [`unset ${[...OVERRIDES, ...serviceEndpoints].join(' ')}`, ...exports].join('\n') };
};

function checked(port: number): number {
  if (Number.isInteger(port) && port >= 1 && port <= 65_535) return port;
  throw new UserError('--port must be a whole number from 1 to 65535.');
}

const quoted = (value: string): string => (/^[\w:/.-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`);
