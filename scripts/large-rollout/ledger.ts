import type { AttributeValue, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { type HttpRequest, headerOf } from '../../localstack/protocol/http.ts';
import { Gauge } from './gauge.ts';

type Item = Record<string, AttributeValue>;

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** Names and values count. The ledger's attributes are flat, and in a request the binary ones are in Base64. */
const bytesOf = (item: Item = {}): number =>
  sum(
    Object.entries(item).map(
      ([name, { S, N, B }]) => Buffer.byteLength(name + (S ?? N ?? '')) + Buffer.byteLength(String(B ?? ''), 'base64'),
    ),
  );

/** Measures the ledger's writes as they pass the proxy, so that items which are later replaced count too. */
export class LedgerGauges {
  private readonly item = new Gauge('DynamoDB item', 'bytes', 400 * 1024);
  private readonly items = new Gauge('DynamoDB transaction, items', '', 100);
  private readonly transaction = new Gauge('DynamoDB transaction, size', 'bytes', 4 * 2 ** 20);
  readonly all: Gauge[] = [this.item, this.items, this.transaction];

  watch(request: HttpRequest): void {
    const operation = /^DynamoDB_\d+\.(PutItem|TransactWriteItems)$/.exec(headerOf(request, 'x-amz-target'))?.[1];
    if (!operation) return;
    const input = JSON.parse(request.body.toString());
    const writes: TransactWriteItem[] = input.TransactItems ?? [{ Put: input }];
    const items = writes.map(({ Put, Delete }) => Put?.Item ?? Delete?.Key);
    const nameOf = (item: Item | undefined): string => `${item?.pk?.S} ${item?.sk?.S}`;
    for (const item of items) this.item.see(bytesOf(item), nameOf(item));
    if (operation === 'PutItem') return;
    this.items.see(items.length, nameOf(items.at(-1)));
    this.transaction.see(sum(items.map(bytesOf)), nameOf(items.at(-1)));
  }
}
