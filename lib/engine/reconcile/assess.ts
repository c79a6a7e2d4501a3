import type { Alert } from '../../model/alert.ts';
import { type Sighting, type Trace, trace } from '../../model/attribution.ts';
import type { ResourceRecord } from '../../model/records.ts';
import { mayBeLagging, newsIn, type Response, respond, type Situation } from '../../model/response.ts';
import type { Reader } from '../engine.ts';
import { type Inspection, inspect, type Known } from './inspect.ts';

/** An inspection, with who made the drift and what to do about it. */
export interface Assessment extends Inspection {
  traces: Trace[];
  alert?: Alert;
  response: Response;
  /** Why it is too early to believe the difference: a rollout is under way, or the read may be lagging. */
  wait?: string;
}

export async function assess(
  reader: Reader,
  record: ResourceRecord,
  sightings: Sighting[],
  known?: Known,
): Promise<Assessment> {
  const inspection = await inspect(reader, record, known);
  const { driver, changes, context } = inspection;
  const stored = record.alert ? await reader.ledger.alert(record.alert) : undefined;
  const alert = stored?.end ? undefined : stored;
  const news = newsIn(sightings, record.lastWrite);
  const traces = trace(changes, record.traces ?? [], news);
  const atRest = { ...inspection, traces, alert, response: { rulings: [], heal: [] } };
  if (!context || changes.length === 0) return atRest;
  if (context.stack.lock) return { ...atRest, wait: 'a rollout is under way' };

  const { whenDeleted, incarnation, unwritable, settlesInMs } = driver.provider;
  const askOnDeletion = 'ask' in whenDeleted ? whenDeleted.ask : undefined;
  const situation: Situation = {
    settings: context.stack.settings,
    resource: record,
    record,
    alert,
    changes,
    traces,
    incarnation,
    unwritable,
    askBeforeRecreating: record.removing ? 'a rollout was deleting it' : askOnDeletion,
    inherited: record.inherited ?? [],
    declined: record.declined ?? [],
    hasNews: news.length > 0,
    settlesInMs,
    now: reader.clock.now(),
  };
  if (mayBeLagging(situation)) return { ...atRest, wait: 'the read may be lagging behind our own write' };
  return { ...atRest, response: respond(situation) };
}
