import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codify, type SourceOptions } from '../../lib/codify/entry/codify.ts';
import { writeEdited } from '../../lib/codify/entry/files.ts';
import type { Ledger, Subject } from '../../lib/codify/entry/subject.ts';
import { compare } from '../../lib/drivers/compare.ts';
import type { Properties } from '../../lib/model/json.ts';
import type { ResourceRecord } from '../../lib/model/resource-record.ts';
import { type Files, folderWith } from '../support/cli.ts';

export const QUEUE = 'AWS::SQS::Queue';

/** A record of `shop/prod/It`, whose drift is how `live` differs from `declared`. */
export function recordOf(type: string, declared: Properties, live: Properties, rest: object = {}): ResourceRecord {
  const { changes } = compare(type, declared, live, { baseline: { properties: {}, reads: '' } });
  return {
    ...{ stack: 'shop/prod', logicalId: 'It', type, id: 'it', status: 'drifted', index: [], operation: {} },
    scope: { partition: 'aws', account: '111122223333', region: 'eu-west-1' },
    declared: { properties: declared, secret: [], sequence: 1, dependsOn: [], deletionPolicy: 'Delete' },
    observed: { properties: live },
    drift: { changes },
    ...rest,
  };
}

export interface Circumstances extends Partial<SourceOptions>, Omit<Subject, 'record'> {
  /** CloudFormation deploys the stack. */
  isFollowed?: boolean;
  others?: ResourceRecord[];
  /** The changes of each alert that has been accepted, oldest first. */
  accepted?: object[][];
}

export function codifyIn(folder: string, record: ResourceRecord, given: Circumstances = {}) {
  const { isFollowed, others = [], accepted = [], shown, findings, source = '.', ...options } = given;
  const ledger = {
    stack: async () => ({ follows: isFollowed ? { id: 'arn:stack', name: 'shop' } : undefined }),
    resources: async () => [record, ...others],
    history: async () => accepted.map((_, at) => ({ kind: 'accepted', alert: `a${at}` })),
    alert: async (id: string) => ({ changes: accepted[Number(id.slice(1))] }),
  } as unknown as Ledger;
  return codify(ledger, [{ record, shown, findings }], { ...options, source: join(folder, source) });
}

/** Writes the edits, and gives each file that has changed, and each manual step as one line. */
export async function written(files: Files | string, record: ResourceRecord, given?: Circumstances) {
  const folder = folderWith(typeof files === 'string' ? { 'template.yaml': files } : files);
  const result = await codifyIn(folder, record, given);
  await writeEdited(result.sourceDir, result.files);
  const again = await codifyIn(folder, record, given);
  if (again.files.length > 0 || again.manual.length !== result.manual.length) {
    throw new Error(
      `A second run is no no-op: ${JSON.stringify([again.files.map(({ patch }) => patch), again.manual])}`,
    );
  }
  const changed = Object.fromEntries(result.files.map(({ path }) => [path, readFileSync(join(folder, path), 'utf8')]));
  return { changed, manual: result.manual.map(({ where, why }) => `${where} ${why}`), notes: result.notes };
}
