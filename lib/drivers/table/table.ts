import { notYetOn, tolerate } from '../../aws/errors.ts';
import type { Aws, ClientSource } from '../../aws/session.ts';
import { CREATED_AT, instantIn } from '../../catalog/creation-time.ts';
import { fullIdentifier, refOf } from '../../catalog/identifier.ts';
import { rulesOf } from '../../catalog/rules/index.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { type Properties, withValueAt } from '../../model/json.ts';
import type { Update } from '../../model/update.ts';
import { asProperties } from '../../model/values.ts';
import type { Kind, Listed } from '../shared/kind.ts';
import { writingOnly } from '../shared/only-compared.ts';
import type { Actions, EventTable, Provider, Subject } from '../shared/provider.ts';
import { declares, readEach } from '../shared/reads.ts';
import { propertiesIn } from './answers.ts';
import { actionsOf, eventsOf, listingOf, rulesIn } from './derived.ts';
import { type At, type Calls, type Facet, namesIn } from './facet.ts';

type Derived = 'properties' | 'unknownDefaults' | 'events' | 'actions' | 'listing' | 'settlesInMs';
type Verbs = 'read' | 'find' | 'create' | 'update' | 'delete';

/** A type as a table of SDK calls. Its rules, its events and its IAM actions all follow from the rows. */
export interface Table<Api> extends Omit<Provider, Derived | Verbs>, Partial<Pick<Provider, 'settlesInMs'>> {
  /** Its IAM prefix, which unless `events.source` says otherwise is CloudTrail's name for it too. */
  service: string;
  client: ClientSource<Api>;
  /** The rows give every default at every depth, so they stand alone. Otherwise they correct the catalog's rules. */
  knowsEveryDefault?: true;
  /** The error codes that mean that it does not exist. */
  goneOn: string | string[];
  /** The errors by which a write means "try again later". */
  busyOn?: Parameters<typeof notYetOn>[0];
  /**
   * The service's answer, or undefined if it does not exist. Properties and attributes are taken from it by name, in any
   * case and at any depth, so only those that the service calls something else need to be added.
   */
  describe(api: Api, at: At): Promise<object | undefined>;
  /** The same for many at once, by id. One that is left out is then described by itself. */
  describeMany?(api: Api, subjects: At[], aws: Aws): Promise<Map<string | undefined, object | undefined>>;
  /** Its answers are already spelled as a template would, and are kept whole, with whatever the schema lacks. */
  verbatim?: true;
  /** The IAM actions behind `describe` and `find`. */
  reads: string[];
  /** The member of the answer that says when it was created, which then tells it from a later one of its name. */
  createdIn?: string;
  /** Members of the answers to keep although the schema lacks them, such as a mark for `adjust`. */
  extras?: string[];
  /** They are written in this order. */
  facets: Facet<Api>[];
  /** Each row needs those before it, so settings are taken away first, and in the reverse order. */
  removesFirst?: true;
  /** Left out by a part that hears of changes through its `links`. `calls` here adds to the rows', or narrows them. */
  events?: Pick<EventTable, 'idsIn'> & Partial<EventTable>;
  conditions?: Actions['conditions'];
  onSettings?: Actions['onSettings'];
  find(api: Api, at: Omit<At, 'id'>, token?: string): Promise<string | undefined>;
  /** Without `run` the type is only guarded, and the calls are only listened for. */
  create: Calls & { run?(api: Api, at: Omit<At, 'id'>, token: string): Promise<string> };
  delete: Calls & { run?(api: Api, at: At): Promise<unknown> };
  /** `actions` are those beyond the reads. `createdBy` is the calls of `create`, unless it is given. */
  list?: Partial<Omit<Kind, 'type' | 'list'>> & { run(api: Api, aws: Aws): Promise<Listed[]> };
}

/** To go back to a baseline takes away what has been set since, just as a bundle that no longer declares it does. */
const previousOf = ({ changes, previous }: Update): Properties | undefined =>
  changes
    .filter(({ undeclared }) => undeclared)
    .reduce((before, { path, actual }) => withValueAt(before ?? {}, path, actual), previous);

/** The provider for a table. An id is Cloud Control's identifier, unless the table has its own `identify`. */
export function table<Api>(given: Table<Api>): Provider {
  // What the provider does not take as it is given: how to reach the service, how to read, and what it can do.
  const { service, client, conditions, onSettings, goneOn, busyOn = [], knowsEveryDefault, ...rest } = given;
  const { describe, describeMany, reads, verbatim, createdIn, extras = [], ...others } = rest;
  const { facets, removesFirst, events, find, create, delete: remove, list, ...asGiven } = others;
  const identify = given.identify ?? ((id, desired) => fullIdentifier(rulesOf(provider).schema, id, desired));
  const at = (aws: Aws, subject: Subject): At => ({ ...subject, id: identify(subject.id, subject.desired), aws });

  /** The answer's properties, with those of the rows that are needed. */
  async function completed(api: Api, about: At, answer: object | undefined): Promise<Properties | undefined> {
    if (!answer) return undefined;
    const rules = rulesOf(provider);
    const taken = (names: string[], found: object): Properties =>
      verbatim ? asProperties(found) : propertiesIn(rules, names, found);
    const attributes = [...rules.schema.attributes.map((path) => path.replace(/\..*/, '')), ...extras];
    const described = facets.filter((facet) => !facet.read).flatMap(namesIn);
    const live = taken([...attributes, ...described], answer);
    const isNeeded = (facet: Facet<Api>): boolean =>
      Object.values(facet.properties).some(({ guarded }) => guarded) || declares(about, ...namesIn(facet));
    const more = facets.filter(isNeeded).map(async (facet) => {
      const found = facet.read && (await tolerate(facet.unsetOn ?? [], facet.read(api, { ...about, live })));
      return taken([...namesIn(facet), ...attributes], found ?? {});
    });
    const created = createdIn && instantIn(propertiesIn(rules, [createdIn], answer)[createdIn]);
    return Object.assign({ ...live }, ...(await Promise.all(more)), created && { [CREATED_AT]: created });
  }

  const read = async (api: Api, about: At): Promise<Properties | undefined> =>
    completed(api, about, await describe(api, about));

  async function readMany(aws: Aws, subjects: Subject[]): Promise<Map<string, Properties>> {
    const api = await client(aws);
    const all = subjects.map((subject) => at(aws, subject));
    const answers = await describeMany?.(api, all, aws);
    return readEach(subjects, (subject) => {
      const about = at(aws, subject);
      return tolerate(goneOn, completed(api, about, answers?.get(about.id)));
    });
  }

  const writable = facets.filter((facet) => facet.write);
  const isWritable = (name: string): boolean => writable.some((facet) => name in facet.properties);

  async function write(api: Api, about: At, update: Update): Promise<void> {
    const removals = removesFirst ? writable.filter((facet) => facet.removes?.(update.target)).reverse() : [];
    for (const facet of new Set([...removals, ...writable])) {
      const changed = namesIn(facet).filter((name) => update.changed.has(name));
      const values = Object.fromEntries(changed.map((name) => [name, update.target[name]]));
      if (changed.length > 0) await facet.write?.(api, { ...about, ...update, previous: previousOf(update), values });
    }
  }

  const [make, destroy] = [create.run, remove.run];
  const provider: Provider = {
    settlesInMs: 10 * SECOND_MS,
    ref: (id, live) => refOf(rulesOf(provider).schema, id, live),
    ...(createdIn && { incarnation: CREATED_AT, createdAt: CREATED_AT }),
    ...asGiven,
    ...(!knowsEveryDefault && { unknownDefaults: true }),
    properties: rulesIn(facets),
    events: eventsOf(given),
    actions: actionsOf(given),
    identify,
    listing: listingOf(given),
    read: async (aws, subject) => tolerate(goneOn, read(await client(aws), at(aws, subject))),
    ...(describeMany && { readMany }),
    find: async (aws, desired, token) => tolerate(goneOn, find(await client(aws), { aws, desired }, token)),
    update: async (aws, id, update) =>
      notYetOn(busyOn, write(await client(aws), at(aws, { id, desired: update.desired }), update)),
    ...(make && {
      create: async (aws, desired, token) => notYetOn(busyOn, make(await client(aws), { aws, desired }, token)),
    }),
    ...(destroy && {
      async delete(aws, subject) {
        await notYetOn(busyOn, tolerate(goneOn, destroy(await client(aws), at(aws, subject))));
      },
    }),
  };
  return writingOnly(provider, isWritable);
}
