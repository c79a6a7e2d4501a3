import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../lib/control-plane/client.ts';
import { SCOPE, serve } from '../notices/support.ts';

/** The local cloud enforces no IAM, so this stands in for function URLs that do. */
async function aPlaneAllowing(...allowed: string[]) {
  const urls = { decisions: 'https://decisions.test/', deployments: 'https://deployments.test/' };
  const server = await serve((_, response, { url, headers }) => {
    const route = headers.host?.split('.')[0] ?? '';
    if (url === '/')
      response.end(JSON.stringify({ Parameter: { Value: JSON.stringify({ format: 1, ...SCOPE, limits: {}, urls }) } }));
    else if (allowed.includes(route)) response.end(JSON.stringify({ result: route }));
    else response.writeHead(403).end('{"Message":"Forbidden"}');
  });
  onTestFinished(server.close);
  return connect({
    endpoint: server.url,
    region: SCOPE.region,
    credentials: { accessKeyId: 'a', secretAccessKey: 'b' },
  });
}

const sweep = (plane) => plane.call(['decisions', 'deployments'], 'sweep', { stack: 'shop/prod' });

it.each(['decisions', 'deployments'])('one who may use only the %s route can sweep', async (route) => {
  expect(await sweep(await aPlaneAllowing(route))).toBe(route);
});

it('one who may use neither is told which policy to ask for', async () => {
  await expect(sweep(await aPlaneAllowing())).rejects.toThrow("needs Setpoint's approver policy");
});
