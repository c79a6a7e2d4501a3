import * as z from 'zod';
import type { ApiRequest } from '../protocol/request.ts';
import type { Caller } from './callers.ts';

/** A call as a watcher sees it: whole, where the log keeps only a part, and only of the latest. */
export interface Exchange {
  request: ApiRequest;
  caller: Caller;
  status: number;
  /** The answer's body, unless something in front of the proxy gave it. */
  answer?: Buffer;
}

export type Watcher = (exchange: Exchange) => void;

/** Marks the copy of a call that something in front of the proxy has answered, with this status. It is only watched. */
export const ANSWERED_HEADER = 'x-setpoint-answered';

export interface Call {
  sequence: number;
  /** When it arrived, in ISO 8601 with milliseconds. */
  time: string;
  /** The signing name: `s3`, `events`, `logs`, `monitoring`, `states`. */
  service: string;
  /** The API's name for it, which is not always CloudTrail's. */
  operation: string;
  /** An ARN. */
  caller: string;
  /** Whether it asks for a change, to a resource or to data. */
  write: boolean;
  /** Whether it concerns items, objects, messages or invocations. Writes that do not are the ones that raise events. */
  data: boolean;
  /** 0 while it is unanswered. */
  status: number;
  /** A fault has failed it. */
  struck?: true;
  /** The path and the start of the body, decoded. */
  text: string;
}

export const filterSchema = z
  .strictObject({
    /** Only what came after this sequence number. */
    since: z.number(),
    /** Part of the caller's ARN. */
    caller: z.string(),
    service: z.string(),
    operation: z.string(),
    write: z.boolean(),
    data: z.boolean(),
    /** Part of the call's text, or of its event. */
    mentions: z.string(),
  })
  .partial();

export type Filter = z.infer<typeof filterSchema>;

/** Each question puts a whole log through this, so it allocates nothing. */
export const matches = (filter: Filter, call: Call, eventText = ''): boolean =>
  call.sequence > (filter.since ?? 0) &&
  (filter.write === undefined || filter.write === call.write) &&
  (filter.data === undefined || filter.data === call.data) &&
  (filter.service === undefined || filter.service === call.service) &&
  (filter.operation === undefined || filter.operation === call.operation) &&
  (filter.caller === undefined || call.caller.includes(filter.caller)) &&
  (filter.mentions === undefined || call.text.includes(filter.mentions) || eventText.includes(filter.mentions));

/** Appends to a log that forgets its oldest tenth when it is full. */
export function remember<T>(log: T[], entry: T, limit: number): void {
  if (log.length >= limit) log.splice(0, limit / 10);
  log.push(entry);
}
