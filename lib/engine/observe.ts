import pLimit from 'p-limit';
import { isDenied } from '../aws/errors.ts';
import type { Aws } from '../aws/session.ts';
import { messageOf } from '../model/errors.ts';
import type { Observation } from '../model/observation.ts';
import type { Provider, Subject } from '../providers/provider.ts';

const READS_AT_ONCE = 16;

/** Below this many, listing a whole account costs more than reading each. */
const BULK_READ_FROM = 5;

export async function observe(provider: Provider, aws: Aws, subject: Subject): Promise<Observation> {
  try {
    const live = await provider.read(aws, subject);
    return live ? { kind: 'present', live } : { kind: 'absent' };
  } catch (error) {
    return { kind: 'unknown', reason: messageOf(error), ...(isDenied(error) && { denied: true }) };
  }
}

/** Observations in the order of `subjects`. A bulk read is never trusted on absence: listings lag. */
export async function observeMany(provider: Provider, aws: Aws, subjects: Subject[]): Promise<Observation[]> {
  const bulk = subjects.length >= BULK_READ_FROM ? provider.readMany?.(aws, subjects) : undefined;
  // If it fails, the single reads either succeed or give each resource its own reason.
  const listed = await bulk?.catch(() => undefined);
  return pLimit(READS_AT_ONCE).map(subjects, (subject): Observation | Promise<Observation> => {
    const live = listed?.get(subject.id);
    return live ? { kind: 'present', live } : observe(provider, aws, subject);
  });
}
