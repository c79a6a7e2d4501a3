import { RDS } from '@aws-sdk/client-rds';
import type { Properties } from '../../../lib/model/json.ts';
import { ACCOUNT, REGION } from '../../support/aws.ts';
import type { Stub } from '../../support/stub.ts';
import type { Hand, HandChange } from '../contract.ts';

export const arnOf = (kind: string, name: string) => `arn:aws:rds:${REGION}:${ACCOUNT}:${kind}:${name}`;

export const roleArn = (name: string) => `arn:aws:iam::${ACCOUNT}:role/${name}`;

export const KEY = `arn:aws:kms:${REGION}:${ACCOUNT}:key/11111111-2222-3333-4444-555555555555`;

export const TAGS = [{ Key: 'team', Value: 'shop' }];

export const untagged = (kind: string): HandChange => ({
  differs: 'Tags',
  change: (hand, id) => new RDS(hand).removeTagsFromResource({ ResourceName: arnOf(kind, id), TagKeys: ['team'] }),
});

/** One hand change for each value. `names` has the parameters that are not called as their properties are. */
export const changesThrough =
  (modify: (hand: Hand, id: string, input: object) => Promise<unknown>, names: Record<string, string>) =>
  (values: Properties, more: Partial<HandChange> = {}): HandChange[] =>
    Object.entries(values).map(([differs, value]) => ({
      differs,
      change: (hand, id) => modify(hand, id, { [names[differs] ?? differs]: value }),
      ...more,
    }));

/** Answers one action with this result, where the emulator has none to give. */
export const answering =
  (action: string, result: () => string): Stub =>
  ({ body }) =>
    new URLSearchParams(body).get('Action') === action
      ? { body: `<${action}Response><${action}Result>${result()}</${action}Result></${action}Response>` }
      : undefined;

/** One reason for several names. */
export const because = (reason: string, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, reason]));
