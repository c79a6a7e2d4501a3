import { wire } from '../lib/control-plane/wiring.ts';
import type { SweepRequest } from '../lib/engine/engine.ts';
import type { Shard, StackShard } from '../lib/engine/sweep/shard.ts';
import { sweepStackShard } from '../lib/engine/sweep/stack-shard.ts';
import { abandonSweep } from '../lib/engine/sweep/start.ts';
import { type Beginning, beginSweep, endSweep } from '../lib/engine/sweep/sweep.ts';

type Task =
  | { step: 'begin'; state: Beginning }
  | { step: 'shard'; shard: StackShard }
  | { step: 'end'; request: SweepRequest; shards: Shard[] }
  | { step: 'fail'; request: SweepRequest; error: string };

const { engine } = wire(process.env);

export function handler(task: Task): Promise<unknown> {
  if (task.step === 'begin') return beginSweep(engine, task.state);
  if (task.step === 'fail') return abandonSweep(engine, task.request, `it failed with ${task.error}`);
  return task.step === 'shard' ? sweepStackShard(engine, task.shard) : endSweep(engine, task.request, task.shards);
}
