import { type HttpRequest, headerOf } from '../../localstack/protocol/http.ts';
import { bytesOf, type Item, itemsWritten, sum } from '../traces.ts';
import { Gauge } from './gauge.ts';

/** Measures the ledger's writes as they pass the proxy, so that items which are later replaced count too. */
export class LedgerGauges {
  private readonly item = new Gauge('DynamoDB item', 'bytes', 400 * 1024);
  private readonly items = new Gauge('DynamoDB transaction, items', '', 100);
  private readonly transaction = new Gauge('DynamoDB transaction, size', 'bytes', 4 * 2 ** 20);
  readonly all: Gauge[] = [this.item, this.items, this.transaction];

  watch(request: HttpRequest): void {
    const operation = /^DynamoDB_\d+\.(PutItem|TransactWriteItems)$/.exec(headerOf(request, 'x-amz-target'))?.[1];
    if (!operation) return;
    const items = itemsWritten(request);
    const nameOf = (item: Item | undefined): string => `${item?.pk?.S} ${item?.sk?.S}`;
    for (const item of items) this.item.see(bytesOf(item), nameOf(item));
    if (operation === 'PutItem') return;
    this.items.see(items.length, nameOf(items.at(-1)));
    this.transaction.see(sum(items.map(bytesOf)), nameOf(items.at(-1)));
  }
}
