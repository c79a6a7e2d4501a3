import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { asText } from '../../model/values.ts';
import type { EventTable, Touched } from '../shared/provider.ts';

/** The texts at these fields of a request or its response. Newer calls wrap both in an object named after the call. */
export function fieldsIn(event: TrailEvent, ...fields: string[]): string[] {
  const request = ['requestParameters', `requestParameters.${event.eventName}Request`];
  const response = ['responseElements', `responseElements.${event.eventName}Response`];
  return textsAt(event, ...[...request, ...response].flatMap((root) => fields.map((field) => `${root}.${field}`)));
}

/** A type's events, its tag calls included. Those can name resources of many types, which their prefixes tell apart. */
export function ec2Events(idPrefix: string, idsIn: EventTable['idsIn'], calls: EventTable['calls']): EventTable {
  const isOfType = (id: string): boolean => id.startsWith(`${idPrefix}-`);
  return {
    source: 'ec2.amazonaws.com',
    calls: { ...calls, CreateTags: ['Tags'], DeleteTags: ['Tags'] },
    idsIn: (event) =>
      /^(Create|Delete)Tags$/.test(event.eventName)
        ? fieldsIn(event, 'resourcesSet.items.resourceId').filter(isOfType)
        : idsIn(event),
  };
}

/** For a call that sets any one of several properties: those whose pattern matches a field of its request. */
export const touchedIfSent =
  (patterns: Record<string, RegExp>) =>
  ({ requestParameters }: TrailEvent): Touched => {
    if (!requestParameters) return Object.keys(patterns);
    // The older form of such a call has a field `attribute`, whose value is the name.
    const fields = [
      ...(JSON.stringify(requestParameters).match(/\w+(?=":)/g) ?? []),
      asText(requestParameters.attribute),
    ];
    return Object.entries(patterns).flatMap(([name, pattern]) =>
      fields.some((field) => pattern.test(field)) ? [name] : [],
    );
  };
