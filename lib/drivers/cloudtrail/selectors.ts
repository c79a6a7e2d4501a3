import type { AdvancedEventSelector, CloudTrail, EventSelector, InsightSelector } from '@aws-sdk/client-cloudtrail';
import { asList, type Json, orNone, type Properties, valueAt } from '../../model/json.ts';
import type { PropertyRules, Sides } from '../../model/rules.ts';
import type { Update } from '../../model/update.ts';
import { asText, asTexts } from '../../model/values.ts';

/** What a trail logs unless it is told otherwise. */
const ALL_MANAGEMENT_EVENTS: Json = [{ ReadWriteType: 'All', IncludeManagementEvents: true }];

type Access = 'ReadOnly' | 'WriteOnly';

const textsIn = (value: Json, member: string): string[] => asTexts(valueAt(value, [member]));

const fieldsOf = (selector: Json): Json[] => asList(valueAt(selector, ['FieldSelectors']));

const allows = (selector: Json, access: Access): boolean =>
  textsIn(selector, 'ReadWriteType').every((type) => type === 'All' || type === access);

const basicCovers = (selector: Json, access: Access): boolean =>
  !textsIn(selector, 'IncludeManagementEvents').includes('false') &&
  allows(selector, access) &&
  textsIn(selector, 'ExcludeManagementEventSources').length === 0;

const isTest = (field: Json, name: string, value: string): boolean =>
  asText(valueAt(field, ['Field'])) === name && textsIn(field, 'Equals').includes(value);

const isManagement = (field: Json): boolean => isTest(field, 'eventCategory', 'Management');

const advancedCovers = (selector: Json, access: Access): boolean =>
  fieldsOf(selector).every((field) => isManagement(field) || isTest(field, 'readOnly', String(access === 'ReadOnly')));

const missesManagementEvents =
  (covers: typeof basicCovers) =>
  (selectors: Json): boolean =>
    (['ReadOnly', 'WriteOnly'] as const).some((access) => !asList(selectors).some((one) => covers(one, access)));

export const selectsAllManagementEvents = ({ EventSelectors = [], AdvancedEventSelectors = [] }: Properties): boolean =>
  !missesManagementEvents(basicCovers)(EventSelectors) ||
  !missesManagementEvents(advancedCovers)(AdvancedEventSelectors);

const OBJECTS = 'AWS::S3::Object';

/** The start of every bucket's ARN. */
const isAnyBucket = (prefix: string): boolean => /^arn:aws[\w-]*:s3:{0,3}$/.test(prefix);

const basicCoversObjects = (selector: Json, access: Access): boolean =>
  allows(selector, access) &&
  asList(valueAt(selector, ['DataResources'])).some(
    (resource) => textsIn(resource, 'Type').includes(OBJECTS) && textsIn(resource, 'Values').some(isAnyBucket),
  );

const NARROWING = ['EndsWith', 'NotEndsWith', 'NotEquals', 'NotStartsWith'];

/** Any other field, or an exclusion, leaves some events out. */
function advancedCoversObjects(selector: Json, access: Access): boolean {
  const isOnObjects = (field: Json): boolean => isTest(field, 'resources.type', OBJECTS);
  const leavesNoneOut = (field: Json): boolean =>
    NARROWING.every((operator) => textsIn(field, operator).length === 0) &&
    (isOnObjects(field) ||
      isTest(field, 'eventCategory', 'Data') ||
      isTest(field, 'readOnly', String(access === 'ReadOnly')) ||
      (textsIn(field, 'Field').includes('resources.ARN') && textsIn(field, 'StartsWith').some(isAnyBucket)));
  return fieldsOf(selector).some(isOnObjects) && fieldsOf(selector).every(leavesNoneOut);
}

/** Whether a trail logs this kind of access to the objects of all buckets, also those that are made later. */
export const selectsAllObjects =
  (access: Access) =>
  ({ EventSelectors, AdvancedEventSelectors }: Properties): boolean =>
    asList(EventSelectors).some((selector) => basicCoversObjects(selector, access)) ||
    asList(AdvancedEventSelectors).some((selector) => advancedCoversObjects(selector, access));

const STOPS_LOGGING = 'going back to the default selector stops the logging of events other than management events';

// Undeclared selectors are guarded only where they log less than the default. Any other change is held to the baseline.
export const selectorRules: PropertyRules = {
  EventSelectors: {
    default: ALL_MANAGEMENT_EVENTS,
    guarded: missesManagementEvents(basicCovers),
    movesWith: ['AdvancedEventSelectors'],
    harm: (desired, actual) =>
      desired === ALL_MANAGEMENT_EVENTS && asList(actual).some((one) => textsIn(one, 'DataResources').length > 0)
        ? STOPS_LOGGING
        : undefined,
  },
  'EventSelectors.IncludeManagementEvents': { default: true },
  'EventSelectors.ReadWriteType': { default: 'All' },
  AdvancedEventSelectors: {
    guarded: missesManagementEvents(advancedCovers),
    movesWith: ['EventSelectors'],
    harm: (desired, actual) =>
      desired === undefined && asList(actual).some((one) => !fieldsOf(one).some(isManagement))
        ? STOPS_LOGGING
        : undefined,
  },
  InsightSelectors: {},
  'InsightSelectors.EventCategories': { default: ['Management'] },
};

const given = (selectors: Json | undefined): Json[] | undefined => orNone(asList(selectors));

/** A trail has basic selectors or advanced ones, never both and never none. The CDK writes `[]` for "not given". */
export function withOneKindOfSelector({ desired, live }: Sides): Sides {
  const [basic, advanced] = [desired.EventSelectors, desired.AdvancedEventSelectors].map(given);
  const displaced = basic && given(live.AdvancedEventSelectors) ? [] : undefined;
  return {
    desired: { ...desired, EventSelectors: basic, AdvancedEventSelectors: advanced },
    live: { ...live, EventSelectors: advanced ? undefined : (given(live.EventSelectors) ?? displaced) },
  };
}

export async function writeSelectors(
  cloudTrail: CloudTrail,
  TrailName: string,
  { changed, target }: Update,
): Promise<void> {
  const InsightSelectors = asList(target.InsightSelectors) as InsightSelector[];

  async function putInsights(): Promise<void> {
    if (changed.has('InsightSelectors')) await cloudTrail.putInsightSelectors({ TrailName, InsightSelectors });
  }

  async function putEvents(): Promise<void> {
    if (changed.has('AdvancedEventSelectors') && given(target.AdvancedEventSelectors)) {
      const AdvancedEventSelectors = asList(target.AdvancedEventSelectors) as unknown as AdvancedEventSelector[];
      await cloudTrail.putEventSelectors({ TrailName, AdvancedEventSelectors });
    } else if (changed.has('AdvancedEventSelectors') || changed.has('EventSelectors')) {
      const EventSelectors = asList(given(target.EventSelectors) ?? ALL_MANAGEMENT_EVENTS) as EventSelector[];
      await cloudTrail.putEventSelectors({ TrailName, EventSelectors });
    }
  }

  // Insights need the events that they analyse, so they come after those and go before them.
  for (const step of InsightSelectors.length > 0 ? [putEvents, putInsights] : [putInsights, putEvents]) await step();
}
