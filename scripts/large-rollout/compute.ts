import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { Lambda, paginateListFunctions } from '@aws-sdk/client-lambda';
import {
  type HistoryEvent,
  paginateGetExecutionHistory,
  paginateListExecutions,
  paginateListStateMachines,
  SFN,
} from '@aws-sdk/client-sfn';
import { FUNCTION_TIMEOUT_MS } from '../../lib/engine/lease.ts';
import { Gauge } from './gauge.ts';

export interface Connection {
  endpoint: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
}

async function all<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/** Paged by time, since the emulator stops at 10,000 lines and gives no token. */
async function reportsIn(logs: CloudWatchLogs, logGroupName: string | undefined): Promise<string[]> {
  const reports = new Set<string>();
  for (let startTime: number | undefined; ; ) {
    const known = reports.size;
    const { events = [] } = await logs.filterLogEvents({ logGroupName, filterPattern: 'REPORT', startTime });
    for (const { message = '' } of events) reports.add(message);
    if (reports.size === known) return [...reports];
    startTime = events.at(-1)?.timestamp;
  }
}

/** Time and memory of each function that ran, from the REPORT lines of its log, against what it is deployed with. */
export async function functionGauges(connection: Connection): Promise<Gauge[]> {
  const functions = await all(paginateListFunctions({ client: new Lambda(connection) }, {}), (page) => page.Functions);
  const client = new CloudWatchLogs(connection);
  const gauges: Gauge[] = [];
  for (const { FunctionName: name, Timeout = 0, MemorySize = 0, LoggingConfig } of functions) {
    const reports = await reportsIn(client, LoggingConfig?.LogGroup);
    if (reports.length === 0) continue;
    const time = new Gauge(`${name}, invocation`, 'ms', Timeout * 1000);
    const memory = new Gauge(`${name}, memory`, 'MB', MemorySize);
    for (const message of reports) {
      time.see(Math.ceil(Number(/\tDuration: ([\d.]+)/.exec(message)?.[1])), `longest of ${reports.length}`);
      memory.see(Number(/Max Memory Used: (\d+)/.exec(message)?.[1]));
    }
    gauges.push(time, memory);
  }
  if (gauges.length === 0) throw new Error("no function's log holds a REPORT line");
  return gauges;
}

/** The emulator records three events for a Lambda task where AWS records five, so each of its events counts twice. */
const EVENTS_ON_AWS = 2;

export async function executionGauges(connection: Connection): Promise<Gauge[]> {
  const config = { client: new SFN(connection), pageSize: 1000 };
  const history = new Gauge('Step Functions history', 'events', 25_000);
  const payload = new Gauge('Step Functions state', 'bytes', 256 * 1024);
  const applying = new Gauge('setpoint-rollout, applying', 'ms', FUNCTION_TIMEOUT_MS);
  const machines = await all(paginateListStateMachines(config, {}), (page) => page.stateMachines);
  for (const { stateMachineArn, name } of machines) {
    const executions = await all(paginateListExecutions(config, { stateMachineArn }), (page) => page.executions);
    for (const { executionArn } of executions) {
      const events = await all(paginateGetExecutionHistory(config, { executionArn }), (page) => page.events);
      for (const ms of timesIn('Apply', events)) applying.see(ms, 'a turn that holds leases');
      history.see(events.length * EVENTS_ON_AWS, name);
      for (const { input = '', output = '' } of events.flatMap(Object.values))
        payload.see(Math.max(Buffer.byteLength(input), Buffer.byteLength(output)), name);
    }
  }
  return [applying, history, payload];
}

/** How long each visit to a state took, with any retries. */
function timesIn(state: string, events: HistoryEvent[]): number[] {
  const times = (details: 'stateEnteredEventDetails' | 'stateExitedEventDetails'): number[] =>
    events.filter((event) => event[details]?.name === state).map(({ timestamp }) => Number(timestamp));
  const exits = times('stateExitedEventDetails');
  return times('stateEnteredEventDetails').map((entered, visit) => (exits[visit] ?? Infinity) - entered);
}
