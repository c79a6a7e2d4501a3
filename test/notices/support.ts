import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Alert } from '../../lib/model/alert.ts';
import type { Severity } from '../../lib/model/compliance.ts';
import { DEFAULT_LIMITS } from '../../lib/model/limits.ts';
import type { Notice } from '../../lib/model/notice.ts';
import { type RankedNotice, ranked } from '../../lib/notices/routing.ts';

export const SCOPE = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
export const ALICE = 'arn:aws:iam::111122223333:user/alice';

const [stack, time] = ['shop/prod', '2027-01-05T09:30:00.000Z'];

export const aNotice = (logicalId: string, rest: Partial<Notice> = {}): RankedNotice =>
  ranked(
    {
      id: `${logicalId}-1`,
      time,
      kind: 'healed',
      stack,
      address: `${stack}/${logicalId}`,
      actor: ALICE,
      message: '',
      changes: [{ path: ['VisibilityTimeout'], desired: 60, actual: 5 }],
      ...rest,
    },
    DEFAULT_LIMITS,
  );

export function anAlert(logicalId: string, rest: Partial<Alert> = {}): RankedNotice {
  const alert: Alert = {
    kind: 'drift',
    stack,
    address: `${stack}/${logicalId}`,
    reason: 'drift rule 1 says ask',
    effect: 'Puts back what is declared.',
    fingerprint: 'f',
    authors: [{ actor: ALICE, sourceIp: '203.0.113.7', call: 'PutParameter', time }],
    changes: [{ path: ['Value'], desired: 'declared', actual: 'by hand' }],
    resource: { stack, logicalId, scope: SCOPE },
    episode: `e${logicalId}`,
    revision: 1,
    openedAt: time,
    askedAt: time,
    expiresAt: '2027-01-08T09:30:00.000Z',
    ...rest,
  };
  const { address, reason: message, changes } = alert;
  return aNotice(logicalId, { kind: 'asked', stack: alert.stack, address, message, changes, alert });
}

/** One resource that has newly broken these rules. */
export function aFinding(logicalId: string, rules: Record<string, Severity>, rest: Partial<Notice> = {}): RankedNotice {
  const findings = Object.entries(rules).map(([rule, severity]) => {
    return { findingId: `${logicalId}-${rule}`, rule, severity, type: 'AWS::S3::Bucket', id: logicalId.toLowerCase() };
  });
  const message = findings.map(({ rule, severity }) => `${rule} (${severity}): it is open`).join('; ');
  return aNotice(logicalId, { kind: 'flagged', actor: null, changes: undefined, message, findings, ...rest });
}

export const many = <T>(length: number, make: (name: string) => T) =>
  Array.from({ length }, (_, at) => make(`R${at}x`));

/** An HTTP server on loopback. */
export async function serve(answer: (body: string, response: ServerResponse, request: IncomingMessage) => unknown) {
  const server = createServer(async (request, response) => answer(await text(request), response, request));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}
