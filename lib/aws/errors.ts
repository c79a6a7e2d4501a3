import type { DeserializeMiddleware, HandlerExecutionContext, InitializeMiddleware } from '@smithy/types';
import { asList } from '../model/json.ts';

/** The work cannot go on yet, and nothing is wrong: try the same thing again later. */
export class NotYet extends Error {
  override name = 'NotYet';
}

/** Another account's role cannot be assumed. Its own name keeps a provider from taking it for its service's answer. */
export class NoAccess extends Error {
  override name = 'NoAccess';
  readonly call = 'STS AssumeRole';

  constructor(
    message: string,
    readonly isRefusal: boolean,
  ) {
    super(message);
  }
}

/** A failed call to AWS. It keeps the SDK error's `name`, which is AWS's error code. */
export interface CallError extends Error {
  call: string;
  code?: string;
  /** An attempt got no answer, or a server's error, so the call may have taken effect all the same. */
  isInDoubt?: boolean;
  $metadata?: { httpStatusCode?: number };
}

export const isCallError = (error: unknown): error is CallError => error instanceof Error && 'call' in error;

/** Such as `SQS GetQueueAttributes`. */
export const callIn = ({ clientName, commandName }: HandlerExecutionContext): string =>
  `${clientName?.replace(/Client$/, '')} ${commandName?.replace(/Command$/, '')}`;

const callsInDoubt = new WeakSet<HandlerExecutionContext>();

/** The SDK reports only its last attempt. A repeated create is refused for the very resource that the first one made. */
export const noteTheDoubt: DeserializeMiddleware<object, object> = (next, context) => async (args) => {
  try {
    const answer = await next(args);
    if ((answer.response as { statusCode: number }).statusCode >= 500) callsInDoubt.add(context);
    return answer;
  } catch (error) {
    callsInDoubt.add(context);
    throw error;
  }
};

/** SDK errors do not say which call they came from. */
export const nameTheCall: InitializeMiddleware<object, object> = (next, context) => async (args) => {
  try {
    return await next(args);
  } catch (error) {
    if (!(error instanceof Error) || isCallError(error)) throw error;
    const call = callIn(context);
    const cause = [error.name === 'Error' ? '' : error.name, error.message || (error as CallError).code];
    const message = `${call} failed: ${cause.filter(Boolean).join(': ')}`;
    // Some errors, such as an aborted signal's, have a read-only message.
    throw Object.defineProperties(error, {
      call: { value: call },
      message: { value: message },
      isInDoubt: { value: callsInDoubt.has(context) },
    });
  }
};

export const hasCode = (error: unknown, codes: string | string[]): boolean =>
  error instanceof Error && asList(codes).includes(error.name);

export const isDenied = (error: unknown): boolean =>
  isCallError(error) &&
  (/AccessDenied|Unauthorized|AuthorizationError/.test(error.name) || error.$metadata?.httpStatusCode === 403) &&
  !isThrottled(error);

const THROTTLING_CODES = /Throttl|TooManyRequests|RequestLimitExceeded|ThroughputExceeded|SlowDown/;

/** For a failure of which only the message is left, such as the reason that an observation is unknown. */
export const tellsOfThrottling = (message: string): boolean =>
  THROTTLING_CODES.test(message) || /rate exceeded/i.test(message);

const isThrottled = (error: Error): boolean =>
  THROTTLING_CODES.test(error.name) ||
  // This code is also that of a quota, which no wait helps with.
  (error.name === 'LimitExceededException' && /rate exceeded/i.test(error.message));

export const isUnreachable = (error: unknown): boolean =>
  isCallError(error) &&
  (/^(Timeout|Abort)Error$/.test(error.name) ||
    /^E(CONN|HOST|NET|NOTFOUND|AI_AGAIN|PIPE|TIMEDOUT)/.test(error.code ?? ''));

/** Whether a write that failed like this may have been made. */
export const mayHaveWorked = (error: unknown): boolean =>
  isUnreachable(error) ||
  (isCallError(error) && (error.isInDoubt === true || (error.$metadata?.httpStatusCode ?? 0) >= 500));

/** Whether the same call may well work later. */
export const isPassing = (error: unknown): boolean =>
  error instanceof NotYet ||
  (error instanceof NoAccess && !error.isRefusal) ||
  mayHaveWorked(error) ||
  (isCallError(error) && isThrottled(error));

/** The call's result, or undefined if it fails with one of these codes. Any other failure is thrown. */
export async function tolerate<T>(codes: string | string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, codes)) return undefined;
    throw error;
  }
}

/** Turns the failures that only mean "not yet", by code or by a test, into `NotYet`. */
export async function notYetOn<T>(when: string | string[] | ((error: Error) => boolean), call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    throw (typeof when === 'function' ? when(error) : hasCode(error, when)) ? new NotYet(error.message) : error;
  }
}
