import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { awsLookups, cloudFormationExport } from '../../lib/bundle/index.ts';
import { systemClock } from '../../lib/model/clock.ts';
import { SCOPE } from './support.ts';

/** An account on loopback that gives these answers: JSON for an object, XML for text. */
async function accountThat(answer: (request: string) => object | string) {
  const server = createServer(async (request, response) => {
    const body = answer(await text(request));
    response.writeHead(body.__type ? 400 : 200).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  return { ...SCOPE, credentials, clock: systemClock, endpoint: `http://127.0.0.1:${server.address().port}` };
}

it('reads SSM parameters, and takes only not-found for absent', async () => {
  const answers = {
    '/a:2': { Parameter: { Type: 'String', Value: 'two' } },
    '/secure': { Parameter: { Type: 'SecureString', Value: 'hidden' } },
    '/denied': { __type: 'AccessDeniedException' },
  };
  const { ssmParameter } = awsLookups(
    await accountThat((body) => answers[JSON.parse(body).Name] ?? { __type: 'ParameterNotFound' }),
  );
  expect(await ssmParameter('/a', { version: '2', decrypt: false })).toBe('two');
  expect(await ssmParameter('/gone', { decrypt: false })).toBeUndefined();
  expect(await ssmParameter('/secure', { decrypt: true })).toBe('hidden');
  await expect(ssmParameter('/secure', { decrypt: false })).rejects.toThrow('it is a SecureString');
  await expect(ssmParameter('/denied', { decrypt: false })).rejects.toThrow('AccessDenied');
});

it('reads the version of a secret that is asked for', async () => {
  const { secret } = awsLookups(
    await accountThat((body) =>
      JSON.parse(body).VersionStage === 'AWSPREVIOUS'
        ? { SecretString: 'old' }
        : { __type: 'ResourceNotFoundException' },
    ),
  );
  expect([await secret('db', { versionStage: 'AWSPREVIOUS' }), await secret('db', {})]).toEqual(['old', undefined]);
});

it.each([
  ['', ['a', 'b']],
  ['<item><availabilityZone>b</availabilityZone></item>', ['b']],
])('lists the zones that have a default subnet, if any has', async (subnets, expected) => {
  const zone = (name: string, type = 'availability-zone') =>
    `<item><zoneName>${name}</zoneName><zoneType>${type}</zoneType></item>`;
  const zones = `<availabilityZoneInfo>${zone('b')}${zone('a')}${zone('a-lax', 'local-zone')}</availabilityZoneInfo>`;
  const aws = await accountThat(
    (body) => `<Response>${body.includes('DescribeSubnets') ? `<subnetSet>${subnets}</subnetSet>` : zones}</Response>`,
  );
  expect(await awsLookups(aws).availabilityZones()).toEqual(expected);
});

it("finds a CloudFormation stack's export on any page", async () => {
  const second = '<Exports><member><Name>vpc</Name><Value>vpc-1</Value></member></Exports>';
  const aws = await accountThat(
    (body) =>
      `<ListExportsResponse><ListExportsResult>${body.includes('NextToken') ? second : '<NextToken>2</NextToken>'}</ListExportsResult></ListExportsResponse>`,
  );
  expect([await cloudFormationExport(aws, 'vpc'), await cloudFormationExport(aws, 'gone')]).toEqual([
    'vpc-1',
    undefined,
  ]);
});
