import type { Stub, StubAnswer } from '../../support/stub.ts';

export const refusal = (status: number, code: string, message = code): StubAnswer => ({
  status,
  body: `<Error><Code>${code}</Code><Message>${message}</Message></Error>`,
});

/** The calls that the emulator lacks. S3 returns each of these documents as it was put. */
export function newerCalls(): Stub {
  const abac = new Map<string, string>();
  return ({ method, url: { pathname, searchParams: query }, body }) => {
    if (query.has('abac')) {
      if (method === 'PUT') abac.set(pathname, body);
      return { body: abac.get(pathname) ?? '<AbacStatus><Status>Disabled</Status></AbacStatus>' };
    }
    const tagsAreClosed = query.has('tagging') && method !== 'GET' && abac.get(pathname)?.includes('Enabled');
    return tagsAreClosed ? refusal(400, 'BadRequest') : undefined;
  };
}
