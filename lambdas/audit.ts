import { wire } from '../lib/control-plane/wiring.ts';
import { sweepAccountShard } from '../lib/engine/sweep/account-shard.ts';
import type { AccountShard } from '../lib/engine/sweep/shard.ts';

const { engine } = wire(process.env);

export const handler = (shard: AccountShard): Promise<AccountShard> => sweepAccountShard(engine, shard);
