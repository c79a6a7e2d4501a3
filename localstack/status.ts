import { connect } from 'node:net';
import { control } from './controls.ts';
import { endpointOf } from './environment.ts';
import type { Status } from './proxy/routes.ts';

const PATIENCE_MS = 5000;

export const isListening = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1');
    socket.on('error', () => resolve(false));
    socket.on('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });

/** Undefined unless a local cloud answers on the port. There is no pid file to go stale: the cloud itself is asked. */
export async function statusOf(port: number): Promise<Status | undefined> {
  const status = await control<Status>(endpointOf(port), 'status', {}, PATIENCE_MS).catch(() => undefined);
  return status?.name === 'setpoint-local-cloud' ? status : undefined;
}
