// What the control plane leaves behind in a local cloud, by which its use of AWS is measured.
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import type { AttributeValue, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import {
  type HistoryEvent,
  paginateGetExecutionHistory,
  paginateListExecutions,
  paginateListStateMachines,
  SFN,
} from '@aws-sdk/client-sfn';
import { DEFAULT_REGION, endpointOf } from '../localstack/environment.ts';
import type { HttpRequest } from '../localstack/protocol/http.ts';

export interface Connection {
  endpoint: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
}

export const connectionAs = (user: string, port: number): Connection => ({
  endpoint: endpointOf(port),
  region: DEFAULT_REGION,
  credentials: { accessKeyId: user, secretAccessKey: 'unused' },
});

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

export async function all<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/** A function's REPORT line. */
export interface Invocation {
  endedAt: number;
  ms: number;
  /** 0 unless it started cold. */
  initMs: number;
  billedMs: number;
  memoryMb: number;
  peakMb: number;
}

function invocationOf(line: string, endedAt: number): Invocation {
  const field = (name: string): number => Number(new RegExp(`\t${name}: ([\\d.]+)`).exec(line)?.[1] ?? 0);
  return {
    endedAt,
    ms: field('Duration'),
    initMs: field('Init Duration'),
    billedMs: field('Billed Duration'),
    memoryMb: field('Memory Size'),
    peakMb: field('Max Memory Used'),
  };
}

/** Oldest first. Paged by time, since the emulator stops at 10,000 lines and gives no token. */
export async function invocationsIn(
  connection: Connection,
  logGroupName: string | undefined,
  since?: number,
): Promise<Invocation[]> {
  const logs = new CloudWatchLogs(connection);
  const reports = new Map<string, Invocation>();
  for (let startTime = since; ; ) {
    const known = reports.size;
    const { events = [] } = await logs.filterLogEvents({ logGroupName, filterPattern: 'REPORT', startTime });
    for (const { message = '', timestamp = 0 } of events) reports.set(message, invocationOf(message, timestamp));
    if (reports.size === known) return [...reports.values()];
    startTime = events.at(-1)?.timestamp;
  }
}

export interface Execution {
  machine?: string;
  events: HistoryEvent[];
}

export async function executionsIn(connection: Connection, since = 0): Promise<Execution[]> {
  const config = { client: new SFN(connection), pageSize: 1000 };
  const found: Execution[] = [];
  const machines = await all(paginateListStateMachines(config, {}), (page) => page.stateMachines);
  for (const { stateMachineArn, name } of machines) {
    const executions = await all(paginateListExecutions(config, { stateMachineArn }), (page) => page.executions);
    for (const { executionArn } of executions.filter(({ startDate }) => Number(startDate) >= since)) {
      const events = await all(paginateGetExecutionHistory(config, { executionArn }), (page) => page.events);
      found.push({ machine: name, events });
    }
  }
  return found;
}

export type Item = Record<string, AttributeValue>;

/** Names and values count. The ledger's attributes are flat, and on the wire the binary ones are in Base64. */
export const bytesOf = (item: Item = {}): number =>
  sum(
    Object.entries(item).map(
      ([name, { S, N, B }]) => Buffer.byteLength(name + (S ?? N ?? '')) + Buffer.byteLength(String(B ?? ''), 'base64'),
    ),
  );

/** The items of a write to DynamoDB. Of one that is deleted, only the key. */
export function itemsWritten({ body }: HttpRequest): (Item | undefined)[] {
  const input = JSON.parse(body.toString());
  const writes: TransactWriteItem[] = input.TransactItems ?? [{ Put: input, Delete: input }];
  return writes.map(({ Put, Delete }) => Put?.Item ?? Delete?.Key);
}
