import { wire } from '../lib/control-plane/wiring.ts';
import type { SweepRequest } from '../lib/engine/engine.ts';
import { endSweep, type Shard, shardsOf, sweepShard } from '../lib/engine/sweep.ts';
import type { SweepTally } from '../lib/model/records.ts';

type Task =
  | { step: 'split'; request: SweepRequest }
  | { step: 'shard'; shard: Shard }
  | { step: 'end'; request: SweepRequest; tallies: SweepTally[] };

const { engine } = wire(process.env);

export function handler(task: Task): Promise<unknown> {
  if (task.step === 'split') return shardsOf(engine, task.request);
  return task.step === 'shard' ? sweepShard(engine, task.shard) : endSweep(engine, task.request, task.tallies);
}
