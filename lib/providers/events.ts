import type { ResourceRef } from '../model/address.ts';
import { callOf, type TrailEvent, trailEventIn } from '../model/cloudtrail.ts';
import { own } from '../model/json.ts';
import { nativeProvider, nativeProviders } from './index.ts';
import { EVERYTHING, type Touched } from './provider.ts';

/** The resources that a CloudTrail event says to look at. None for reads, failed calls and other services. */
export function affectedResources(eventOrEnvelope: unknown): ResourceRef[] {
  const event = trailEventIn(eventOrEnvelope);
  if (!event || event.errorCode || event.readOnly === true) return [];
  return nativeProviders.flatMap(({ type, events }) =>
    events?.source === event.eventSource && own(events.calls, callOf(event))
      ? [...new Set(events.idsIn(event))].map((id) => ({ type, id }))
      : [],
  );
}

/** The properties of a resource of this type that the event can have changed. */
export function touchedBy(event: TrailEvent, type: string): Touched {
  const touched = own(nativeProvider(type)?.events?.calls, callOf(event)) ?? EVERYTHING;
  return typeof touched === 'function' ? touched(event) : touched;
}
