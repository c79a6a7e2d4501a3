import { VISIBILITY_TIMEOUT } from './estate.ts';
import { millisecondsOf } from './figures.ts';
import type { Site } from './site.ts';

let changes = 0;

/** Each time to another value, as people would. */
export const changeByHand = ({ sqs }: Site, QueueUrl: string): Promise<unknown> =>
  sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: String(100 + (changes++ % 10_000)) } });

export async function requireHealed({ sqs }: Site, QueueUrl: string): Promise<void> {
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['VisibilityTimeout'] });
  if (Number(Attributes?.VisibilityTimeout) !== VISIBILITY_TIMEOUT) throw new Error(`${QueueUrl} was not healed`);
}

/** From sending a change until a read, made as soon as the function's write is answered, shows it undone. */
export async function timeHeal(site: Site, queue: string, healer: string): Promise<{ ms: number; writtenAt: number }> {
  const written = site.traffic.next(healer, 'SetQueueAttributes');
  const ms = await millisecondsOf(async () => {
    await Promise.all([changeByHand(site, queue), written]);
    await requireHealed(site, queue);
  });
  return { ms, writtenAt: (await written).at };
}
