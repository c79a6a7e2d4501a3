import type { Parameter, ParameterMetadata, ParameterType, PutParameterRequest, SSM } from '@aws-sdk/client-ssm';
import { ssmClient } from '../../aws/clients.ts';
import { NotYet } from '../../aws/errors.ts';
import { allPages, inChunks } from '../../aws/paging.ts';
import { firstOf } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { asList, type Json, type Properties, parseIfJson, stableText } from '../../model/json.ts';
import type { PropertyRules } from '../../model/rules.ts';
import { tagList, tagsOf } from '../../model/tags.ts';
import type { Update } from '../../model/update.ts';
import { asProperties, asText, optionalText } from '../../model/values.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider, type Subject } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';

const TYPE = 'AWS::SSM::Parameter';

/** What only DescribeParameters gives. Its rate limit is a fraction of GetParameter's. */
const DESCRIBED = ['AllowedPattern', 'Description', 'Policies', 'Tier'];

/** What PutParameter writes over an existing parameter. */
const settings: PropertyRules = {
  AllowedPattern: { unreadWhenAbsent: true },
  DataType: { default: 'text' },
  Description: { unreadWhenAbsent: true },
  Policies: {
    unreadWhenAbsent: true,
    shape: { kind: 'json' },
    canonical: (value) => (Array.isArray(value) ? policiesIn(value) : value),
  },
  Tier: {
    filled: true,
    unreadWhenAbsent: true,
    // It reads back as whichever tier SSM chose. An account can make that choice its default.
    readsAs: (declared) => declared === 'Intelligent-Tiering',
    movesWith: ['Policies', 'Value'],
    createOnly: (desired, actual) => desired === 'Standard' && actual === 'Advanced',
  },
  Type: {
    harm: (_desired, actual) =>
      actual === 'SecureString' ? 'it overwrites an encrypted value with plain text' : undefined,
  },
  Value: { unreadWhenAbsent: true },
};

/** SSM's way to say that there are none. */
const NO_POLICIES = '[{}]';

const policiesIn = (value: Json | undefined): Json[] =>
  asList(parseIfJson(value || undefined)).filter((policy) => stableText(policy) !== '{}');

/** A parameter's name, from its name or its ARN. One in a hierarchy starts with a slash, which both may lack. */
function nameIn(id: string): string {
  const name = id.trim().replace(/^arn:[\w-]+:ssm:[^:]*:\d*:parameter\//, '');
  return name.includes('/') && !name.startsWith('/') ? `/${name}` : name;
}

/** `/mode` and `mode` are one parameter. */
const nameKey = (id: string): string => nameIn(id).replace(/^\//, '');

function namesIn(event: TrailEvent): string[] {
  // The tag calls serve documents, patch baselines and more.
  const isTagged = textsAt(event, 'requestParameters.resourceType').includes('Parameter');
  const paths = isTagged ? ['requestParameters.resourceId'] : ['requestParameters.name', 'requestParameters.names'];
  return textsAt(event, ...paths).map(nameIn);
}

const tagged = (id: string): { ResourceType: 'Parameter'; ResourceId: string } => ({
  ResourceType: 'Parameter',
  ResourceId: nameIn(id),
});

const getParameter = async (ssm: SSM, id: string): Promise<Parameter | undefined> =>
  (await ssm.getParameter({ Name: nameIn(id), WithDecryption: false })).Parameter;

/** Without names, every parameter. */
function describe(ssm: SSM, names?: string[]): Promise<ParameterMetadata[]> {
  const ParameterFilters = names && [{ Key: 'Name', Option: 'Equals', Values: names }];
  return allPages(
    (NextToken?: string) => ssm.describeParameters({ ParameterFilters, MaxResults: 50, NextToken }),
    (page) => [page.Parameters, page.NextToken],
  );
}

/** What is not set is given as empty: left out, it would mean that it was not read. */
function settingsIn(metadata: ParameterMetadata): Properties {
  const policies = (metadata.Policies ?? []).map(({ PolicyText }) => parseIfJson(PolicyText));
  return {
    AllowedPattern: metadata.AllowedPattern ?? '',
    Description: metadata.Description ?? '',
    Policies: policies.length > 0 ? JSON.stringify(policies) : '',
    Tier: metadata.Tier,
  };
}

/** Undefined while the listing, which lags, is not of the version that was read. */
function stateOf(subject: Subject, parameter: Parameter, listing: ParameterMetadata[]): object | undefined {
  const { ARN: Arn, DataType, Name, Type, Version } = parameter;
  const metadata = listing.find((listed) => listed.Name === Name && listed.Version === Version);
  if (declares(subject, ...DESCRIBED) && !metadata) return undefined;
  // A SecureString is never decrypted, and its ciphertext is not kept either.
  const Value = Type === 'SecureString' ? undefined : parameter.Value;
  return { ...(metadata && settingsIn(metadata)), Arn, DataType, Name, Type, Value, Version };
}

async function describeMany(ssm: SSM, subjects: Subject[]): Promise<Map<string, object | undefined>> {
  const parameters = new Map<string, Parameter>();
  for (const Names of inChunks([...new Set(subjects.map(({ id }) => nameIn(id)))], 10)) {
    const { Parameters = [] } = await ssm.getParameters({ Names, WithDecryption: false });
    for (const parameter of Parameters) parameters.set(nameKey(parameter.Name ?? ''), parameter);
  }
  const toDescribe = subjects
    .filter((subject) => declares(subject, ...DESCRIBED))
    .flatMap(({ id }) => parameters.get(nameKey(id))?.Name ?? []);
  const listing: ParameterMetadata[] = [];
  for (const names of inChunks([...new Set(toDescribe)], 50)) listing.push(...(await describe(ssm, names)));
  const states = subjects.map((subject) => {
    const parameter = parameters.get(nameKey(subject.id));
    return [subject.id, parameter && stateOf(subject, parameter, listing)] as const;
  });
  return new Map(states);
}

function requestFor(Name: string, settings: Properties): PutParameterRequest {
  const policies = policiesIn(settings.Policies);
  return {
    Name,
    AllowedPattern: asText(settings.AllowedPattern),
    DataType: optionalText(settings.DataType),
    Description: asText(settings.Description),
    Policies: policies.length > 0 ? asText(policies) : undefined,
    Tier: optionalText(settings.Tier),
    Type: asText(settings.Type) as ParameterType,
    Value: asText(settings.Value),
  };
}

/** Every setting is sent again, so the ones that nobody declared must be known first. */
async function overwrite(ssm: SSM, Name: string, { changed, desired, target }: Update): Promise<void> {
  if (target.Type === 'SecureString') {
    throw new UserError(`${Name} is a SecureString, whose settings SSM changes only with its value: edit it by hand`);
  }
  const [metadata] = await describe(ssm, [asText(target.Name)]);
  if (!metadata) throw new NotYet(`SSM does not list ${Name} yet`);
  // An advanced parameter cannot go back to the standard tier.
  const Tier = metadata.Tier === 'Advanced' ? 'Advanced' : desired.Tier;
  const request = requestFor(Name, { ...settingsIn(metadata), ...target, Tier });
  // Policies alone are kept when left out.
  const Policies = changed.has('Policies') ? (request.Policies ?? NO_POLICIES) : undefined;
  await ssm.putParameter({ ...request, Policies, Overwrite: true });
}

export const parameter: Provider = table<SSM>({
  type: TYPE,
  service: 'ssm',
  client: ssmClient,
  goneOn: 'ParameterNotFound',
  busyOn: 'TooManyUpdates',
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: 30 * SECOND_MS,
  // The limit of 1,011 characters counts the rest of the ARN too.
  name: { property: 'Name', maxLength: 900 },
  whenDeleted: { recreate: true, warning: 'its earlier versions are gone' },
  knownByName: true,
  indexKey: nameKey,
  revision: { attribute: 'Version', inEvent: ['responseElements', 'version'] },
  // Whoever read it, a SecureString's value must not end up in a change.
  adjust: ({ desired, live: { Value, ...rest } }) => ({
    desired,
    live: rest.Type === 'SecureString' || Value === undefined ? rest : { ...rest, Value },
  }),
  events: {
    idsIn: namesIn,
    calls: {
      PutParameter: ({ responseElements }) =>
        Number(responseElements?.version) > 1 ? Object.keys(settings) : EVERYTHING,
    },
  },
  stubbed: ['Policies'],
  // An existing parameter has readers, and its value can be an image, a script or a list of who is let in.
  harmless: {
    always: anyValueOf('Description'),
    whenNew: anyValueOf('Name', 'Type', 'Value', 'DataType', 'Tier', 'AllowedPattern'),
  },
  terraform: {
    aws_ssm_parameter: {
      type: TYPE,
      id: 'name',
      fields: { Value: firstOf('insecure_value', 'value') },
      lacks: 'Policies',
      standIns: { Value: ['value'] },
    },
  },

  reads: ['DescribeParameters', 'GetParameter', 'GetParameters'],
  async describe(ssm, at) {
    const parameter = await getParameter(ssm, at.id);
    if (!parameter?.Name) return undefined;
    const state = stateOf(at, parameter, declares(at, ...DESCRIBED) ? await describe(ssm, [parameter.Name]) : []);
    if (!state) throw new NotYet(`SSM does not yet list version ${parameter.Version} of ${parameter.Name}`);
    return state;
  },
  describeMany,
  facets: [
    { properties: { Name: { filled: true, canonical: (name) => nameKey(asText(name)) } } },
    {
      properties: settings,
      // With the data type `aws:ec2:image`, SSM looks the image up in the caller's name.
      actions: ['PutParameter', 'ec2:DescribeImages'],
      write: (ssm, at) => overwrite(ssm, nameIn(at.id), at),
    },
    {
      ...tagsFacet<SSM>({
        calls: ['AddTagsToResource', 'RemoveTagsFromResource'],
        set: (ssm, { id }, tags) => ssm.addTagsToResource({ ...tagged(id), Tags: tagList(tags) }),
        remove: (ssm, { id }, TagKeys) => ssm.removeTagsFromResource({ ...tagged(id), TagKeys }),
      }),
      reads: ['ListTagsForResource'],
      // A parameter's tags are a map.
      read: async (ssm, { live }) => ({
        Tags: tagsOf(asProperties(await ssm.listTagsForResource(tagged(asText(live.Name)))).TagList),
      }),
    },
  ],

  find: async (ssm, { desired }) => (await getParameter(ssm, asText(desired.Name)))?.Name,
  create: {
    calls: ['PutParameter'],
    async run(ssm, { desired }) {
      const Name = nameIn(asText(desired.Name));
      await ssm.putParameter({ ...requestFor(Name, desired), Tags: initialTagList(desired) });
      return Name;
    },
  },
  delete: {
    calls: ['DeleteParameter', 'DeleteParameters'],
    actions: ['DeleteParameter'],
    run: (ssm, { id }) => ssm.deleteParameter({ Name: nameIn(id) }),
  },
  list: {
    isCreation: ({ responseElements }) => (responseElements?.version ?? 1) === 1,
    run: async (ssm) => (await describe(ssm)).map(({ Name = '' }) => entry(nameIn(Name), { name: Name })),
  },
});
