import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { bytesOf, type Execution, executionsIn, type Item, itemsWritten, sum } from '../../scripts/traces.ts';
import { type Meter, UNIT_PRICES } from './prices.ts';
import type { Site } from './site.ts';
import { callsBy, type Seen } from './traffic.ts';

export type Usage = Record<Meter, number>;

export const METERS = Object.keys(UNIT_PRICES) as Meter[];

export const priceOf = (usage: Usage): number => sum(METERS.map((meter) => usage[meter] * UNIT_PRICES[meter]));

/** A queue feeds these. Receiving and deleting a message does not pass the proxy, nor does a rule's sending it. */
const FED_BY_QUEUES = ['setpoint-reconcile', 'setpoint-notify', 'setpoint-webhook'];
const REQUESTS_FOR_A_MESSAGE = 3;

const unitsOf = (bytes: number, unitBytes: number): number => Math.max(1, Math.ceil(bytes / unitBytes));

type Wire = Pick<Seen, 'request' | 'answer'>;

/** The ledger's reads are all consistent. A query is rounded up as a whole, and a batch for each key. */
export function readUnitsOf({ request, answer }: Wire): number {
  if (!/Get|Query/.test(request.name)) return 0;
  const { Item, Items = [Item], Responses } = JSON.parse(String(answer));
  if (!Responses) return unitsOf(sum(Items.map(bytesOf)), 4096);
  const asked = Object.values<{ Keys: Item[] }>(JSON.parse(String(request.http.body)).RequestItems);
  const found = Object.values<Item[]>(Responses).flat();
  return sum(asked.map(({ Keys }) => Keys.length)) + sum(found.map((item) => unitsOf(bytesOf(item), 4096) - 1));
}

export function writeUnitsOf({ request }: Wire): number {
  if (/Get|Query/.test(request.name)) return 0;
  const units = sum(itemsWritten(request.http).map((item) => unitsOf(bytesOf(item), 1024)));
  return request.name === 'TransactWriteItems' ? 2 * units : units;
}

/** AWS counts each state that is entered, and the start and the end. */
const transitionsOf = ({ events }: Execution): number =>
  events.filter(({ type }) => type?.endsWith('StateEntered')).length + 2;

async function logBytesOf(site: Site, name: string, startTime: number): Promise<number> {
  const logs = new CloudWatchLogs(site.stagehand);
  const { events = [] } = await logs.filterLogEvents({ logGroupName: await site.logGroupOf(name), startTime });
  return sum(events.map(({ message = '' }) => Buffer.byteLength(message)));
}

/** What these functions, and the state machines, use of AWS during some work. */
export async function usageOf(site: Site, shortNames: string[], work: () => Promise<unknown>): Promise<Usage> {
  const functions = shortNames.map((name) => `setpoint-${name}`);
  const since = Date.now();
  const seen = await site.traffic.during(() => work().then(() => site.traffic.lull(500)));
  const calls = callsBy(seen, ...functions);
  const to = (...services: string[]): Seen[] => calls.filter(({ request }) => services.includes(request.service));
  const invocationsOf = async (names: string[]) =>
    (await Promise.all(names.map((name) => site.invocations(name, since)))).flat();
  const invocations = await invocationsOf(functions);
  const fromQueues = await invocationsOf(functions.filter((name) => FED_BY_QUEUES.includes(name)));
  const reads = to('s3').filter(({ request }) => /^(Get|Head)/.test(request.name));
  return {
    'Step Functions transitions': sum((await executionsIn(site.stagehand, since)).map(transitionsOf)),
    'Lambda GB-seconds': sum(invocations.map(({ billedMs, memoryMb }) => (billedMs / 1000) * (memoryMb / 1024))),
    'Lambda requests': invocations.length,
    'DynamoDB read units': sum(to('dynamodb').map(readUnitsOf)),
    'DynamoDB write units': sum(to('dynamodb').map(writeUnitsOf)),
    // Reading a watched queue is billed as well.
    'SQS requests': to('sqs').length + REQUESTS_FOR_A_MESSAGE * fromQueues.length,
    'S3 writes and listings': to('s3').length - reads.length,
    'S3 reads': reads.length,
    'KMS requests': to('kms').length + to('s3').filter(({ request }) => /Object$/.test(request.name)).length,
    'SNS and EventBridge messages': to('sns', 'events').filter(({ request }) => /^P/.test(request.name)).length,
    'Kilobytes of logs': sum(await Promise.all(functions.map((name) => logBytesOf(site, name, since)))) / 1000,
  };
}
