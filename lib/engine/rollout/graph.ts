import pLimit from 'p-limit';

export type Progress = 'done' | 'pending' | 'failed';

export interface Task {
  key: string;
  /** Keys that name no task are taken as done. */
  after: readonly string[];
  /** The logical ids of all the resources whose failure stops it, where `after` does not give just those. */
  needs?: readonly string[];
  run(): Promise<Progress>;
}

/**
 * Runs each task once those that it comes after are done, several at a time. A failure stops only what depends on it,
 * which ends as `blocked`. So do tasks that wait for each other in a circle.
 */
export async function runGraph(tasks: readonly Task[], atOnce: number): Promise<Map<string, Progress | 'blocked'>> {
  const limit = pLimit(atOnce);
  const results = new Map<string, Progress | 'blocked'>(tasks.map(({ key }) => [key, 'blocked']));
  const waitingFor = new Map(tasks.map((task) => [task, new Set(task.after.filter((key) => results.has(key)))]));
  const followers = new Map<string, Task[]>(tasks.map(({ key }) => [key, []]));
  for (const [task, keys] of waitingFor) for (const key of keys) followers.get(key)?.push(task);

  async function start(task: Task): Promise<void> {
    const progress = await limit(() => task.run());
    results.set(task.key, progress);
    if (progress !== 'done') return;
    const ready = (followers.get(task.key) ?? []).filter((follower) => {
      const keys = waitingFor.get(follower);
      return keys?.delete(task.key) && keys.size === 0;
    });
    await allEnded(ready.map(start));
  }

  await allEnded(tasks.filter((task) => waitingFor.get(task)?.size === 0).map(start));
  return results;
}

/** Unlike `Promise.all`, it lets the others finish first: a Lambda that has returned is frozen mid-write. */
async function allEnded(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === 'rejected') throw result.reason;
}
