import { wire } from '../lib/control-plane/wiring.ts';
import type { SweepRequest } from '../lib/engine/engine.ts';
import type { Shard, StackShard } from '../lib/engine/sweep/shard.ts';
import { sweepStackShard } from '../lib/engine/sweep/stack-shard.ts';
import { type Beginning, beginSweep, endSweep } from '../lib/engine/sweep/sweep.ts';

type Task =
  | { step: 'begin'; state: Beginning }
  | { step: 'shard'; shard: StackShard }
  | { step: 'end'; request: SweepRequest; shards: Shard[] };

const { engine } = wire(process.env);

export function handler(task: Task): Promise<unknown> {
  if (task.step === 'begin') return beginSweep(engine, task.state);
  return task.step === 'shard' ? sweepStackShard(engine, task.shard) : endSweep(engine, task.request, task.shards);
}
