import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fieldsIn } from '../../lib/catalog/rules/by-name.ts';
import { publishedRules } from '../../lib/catalog/rules/index.ts';
import { publishedTypes, schemaOf } from '../../lib/catalog/schemas.ts';
import { described } from '../../lib/drivers/cloud-control/described.ts';
import { patchFor } from '../../lib/drivers/cloud-control/patch.ts';
import { firstClassProvider, firstClassProviders, rulesOf } from '../../lib/drivers/index.ts';
import { type Baseline, baselineAfter, type Move } from '../../lib/model/baseline.ts';
import { hasNewKeys } from '../../lib/model/baseline-lists.ts';
import { propertyOf } from '../../lib/model/change.ts';
import { diff } from '../../lib/model/diff.ts';
import { type Json, type Properties, withoutNulls } from '../../lib/model/json.ts';
import type { TypeRules } from '../../lib/model/rules.ts';
import type { Schema, Shape } from '../../lib/model/schema.ts';
import { updateFor } from '../../lib/model/update.ts';
import { LIMITS } from './properties-limits.ts';
import { fields, type Limits } from './properties-values.ts';

/** A resource that has been guarded since it was read as `first`. */
function guarded(rules: TypeRules, desired: Properties, first: Properties) {
  const drift = (live: Properties, baseline?: Baseline, declared = desired) =>
    diff(rules, { desired: declared, live }, { baseline }).changes;
  const baseline = baselineAfter(rules, { desired, live: first }, undefined, { drift: drift(first) });
  return {
    baseline,
    changes: (live: Properties, from = baseline, declared = desired) =>
      drift(live, from, declared).filter(({ undeclared }) => undeclared),
    update: (live: Properties, from = baseline, declared = desired) =>
      updateFor(rules, { desired: declared, live }, { baseline: from }),
    moved: (live: Properties, move: Partial<Move>, declared = desired) =>
      baselineAfter(rules, { desired: declared, live }, baseline, { drift: drift(live, undefined, declared), ...move }),
  };
}

function ofType(name: string, desired: Properties, first: Properties) {
  const type = `AWS::${name}`;
  const resource = guarded(publishedRules(type), desired, first);
  return {
    ...resource,
    paths: (...read: Parameters<typeof resource.changes>) =>
      resource.changes(...read).map(({ path }) => path.join('.')),
    patch: (live: Properties) => patchFor(described(type, schemaOf(type)), resource.update(live), live),
  };
}

/** A value with every member that its shape has, down to some depth. */
function filled(schema: Schema, shape: Shape, seed: number, depth = 0): Json {
  if (shape.kind === 'list') return [filled(schema, shape.of, seed, depth)];
  if (shape.kind === 'map') return { key: filled(schema, shape.of, seed, depth) };
  if (shape.kind !== 'object')
    return { string: `w${seed}`, number: seed, boolean: seed > 1, json: { a: seed } }[shape.kind];
  const members = depth < 2 ? Object.entries(fieldsIn(schema, shape) ?? {}) : [];
  return Object.fromEntries(members.map(([name, inner]) => [name, filled(schema, inner, seed, depth + 1)]));
}

it('is quiet against the read that it came from, as the ledger stores it, for every type', () => {
  const types = [...publishedTypes()].filter((type) => schemaOf(type).verbs.includes('read'));
  const loud = types.flatMap((type) => {
    const rules = publishedRules(type);
    const shapes = Object.entries(rules.schema.properties);
    const live = Object.fromEntries(shapes.map(([name, shape]) => [name, filled(rules.schema, shape, 2)]));
    const { baseline, changes } = guarded(rules, {}, live);
    return changes(live, JSON.parse(JSON.stringify(baseline))).map(({ path }) => `${type} ${path.join('.')}`);
  });
  expect([types.length > 1000, loud]).toEqual([true, []]);
}, 60_000);

const RUNS = { seed: 1, numRuns: 15, endOnFailure: true };

const inConfig = (paths: string) => paths.split(/\s+/).map((path) => `DistributionConfig.${path}`);

/** A template can use older spellings, and leave out what every read has. A distribution never changes its mode. */
const AS_READ: Record<string, Limits> = {
  'AWS::CloudFront::Distribution': {
    never: inConfig('CNAMEs ConnectionMode CustomOrigin S3Origin TenantConfig'),
    always: inConfig(`Logging Logging.IncludeCookies OriginGroups PriceClass Restrictions ViewerCertificate
      ViewerCertificate.CloudFrontDefaultCertificate DefaultCacheBehavior.GrpcConfig DefaultCacheBehavior.GrpcConfig.Enabled`),
  },
  'AWS::ECS::Service': {
    always: ['MaximumPercent', 'MinimumHealthyPercent'].map((name) => `DeploymentConfiguration.${name}`),
  },
};

describe.each(firstClassProviders.map((provider) => [provider.type, rulesOf(provider)]))('%s', (type, rules) => {
  const handled = Object.entries(rules.schema.properties).filter(
    // AWS gives these with the same keys every time, so they have tests of their own below.
    ([name]) => name in rules.properties && !rules.properties[name].settingKey,
  );
  const read = fields({ ...rules, ...LIMITS[type], ...AS_READ[type] }, Object.fromEntries(handled)).map(
    ({ value }) => value as Properties,
  );

  /** Two reads of one resource, of which the first has some of its properties declared. */
  function holds(
    test: (resource: ReturnType<typeof guarded>, live: Properties, first: Properties, pick: number) => void,
  ) {
    const property = fc.property(read, read, fc.nat(), (first, later, pick) => {
      const desired = Object.fromEntries(Object.entries(first).filter((_, at) => (at + pick) % 3 === 0));
      test(guarded(rules, desired, first), { ...later, ...desired }, first, pick);
    });
    fc.assert(property, RUNS);
  }

  it('is quiet against the read that it came from, and once it has been written back', () =>
    holds(({ changes, update }, live, first) => {
      expect(changes(first)).toEqual([]);
      const written = changes(live).map(propertyOf);
      const left = changes(withoutNulls(update(live).target)).filter((change) => written.includes(propertyOf(change)));
      expect(left).toEqual([]);
    }));

  it('moves for one property alone, and absorbs no open drift', () =>
    holds(({ changes, moved }, live, _first, pick) => {
      const open = changes(live);
      if (open.length === 0) return;
      const property = propertyOf(open[pick % open.length]);
      const others = (properties: Properties) => ({ ...properties, [property]: undefined });
      const still = moved(live, { open });
      expect(changes(live, still)).toEqual(open);

      const accepted = moved(live, { taken: open.filter((change) => propertyOf(change) === property) });
      expect(others(accepted.properties)).toEqual(others(still.properties));
      expect(changes(live, accepted).map(propertyOf)).not.toContain(property);

      const deployed = moved(live, { edited: [property], open });
      expect(changes(live, deployed).map(propertyOf)).toContain(property);
    }));
});

describe('a setting that AWS starts to report', () => {
  const { paths } = ofType('AppSync::GraphQLApi', {}, {});

  it('is quiet while it is off, zero or empty', () => {
    expect(
      paths({ XrayEnabled: false, QueryDepthLimit: 0, OwnerContact: '', IntrospectionConfig: 'DISABLED' }),
    ).toEqual([]);
  });

  it('is drift with any other value', () => {
    expect(paths({ XrayEnabled: true, QueryDepthLimit: 1 }).sort()).toEqual(['QueryDepthLimit', 'XrayEnabled']);
  });

  it.each<[string, Properties]>([
    ['AutoScaling::ScheduledAction', { DesiredCapacity: 0 }],
    ['Lambda::EventInvokeConfig', { MaximumRetryAttempts: 0 }],
    ['Cognito::UserPool', { MfaConfiguration: 'OFF' }],
    ['Scheduler::Schedule', { State: 'DISABLED' }],
    ['CloudWatch::CompositeAlarm', { ActionsEnabled: false }],
    ['CloudTrail::EventDataStore', { IngestionEnabled: false }],
    ['RolesAnywhere::TrustAnchor', { Enabled: false }],
  ])('is drift in a %s with %j, which stops or opens something', (type, live) => {
    expect(ofType(type, {}, {}).paths(live)).toEqual(Object.keys(live));
  });

  it('is drift if a switch that was on by default shows as off, but not in a block that is new', () => {
    const converting = (DataFormatConversionConfiguration?: Properties) => ({
      ExtendedS3DestinationConfiguration: { Prefix: 'logs/', DataFormatConversionConfiguration },
    });
    const stream = (first?: Properties) => ofType('KinesisFirehose::DeliveryStream', {}, converting(first));
    const setUp = { SchemaConfiguration: { TableName: 'logs' } };
    expect(stream(setUp).paths(converting({ ...setUp, Enabled: false }))).toEqual([
      expect.stringMatching(/\.Enabled$/),
    ]);
    expect(stream().paths(converting({ Enabled: false }))).toEqual([]);
  });

  it('does not excuse a setting that goes to zero or off', () => {
    const api = ofType('AppSync::GraphQLApi', {}, { QueryDepthLimit: 5, IntrospectionConfig: 'ENABLED' });
    expect(api.paths({ QueryDepthLimit: 0, IntrospectionConfig: 'DISABLED' })).toHaveLength(2);
  });
});

describe('a list in which AWS gives every key', () => {
  const NAME = 'ElasticLoadBalancingV2::LoadBalancer';
  const attributes = (values: Record<string, number>) => ({
    LoadBalancerAttributes: Object.entries(values).map(([Key, value]) => ({ Key, Value: String(value) })),
  });
  const { baseline, changes, moved } = ofType(NAME, attributes({ ours: 1 }), attributes({ ours: 1, other: 1 }));

  it('takes a new key in quietly, and watches it from then on', () => {
    const live = attributes({ ours: 1, other: 1, added: 1 });
    const next = moved(live, {});
    const lacksKeys = ({ properties }: Baseline) => hasNewKeys(publishedRules(`AWS::${NAME}`), properties, live);
    expect([changes(live), lacksKeys(baseline), lacksKeys(next)]).toEqual([[], true, false]);
    expect(changes(attributes({ ours: 1, other: 1, added: 2 }), next)).toMatchObject([{ extra: [{ Key: 'added' }] }]);
  });

  it('keeps open drift through a deployment of another key, and never writes the old declaration back', () => {
    const open = changes(attributes({ ours: 1, other: 2 }));
    const [declared, live] = [attributes({ ours: 5 }), attributes({ ours: 5, other: 2 })];
    const next = moved(live, { edited: ['LoadBalancerAttributes'], open }, declared);
    expect(changes(live, next, declared)).toMatchObject([{ missing: [{ Key: 'other', Value: '1' }] }]);
  });
});

it('forgets the drift in a list that a deployment has written anew', () => {
  const stages = (Name: string, more = {}) => ({ Stages: [{ Name, Actions: [{ Name: 'a', ...more }] }] });
  const pipeline = ofType('CodePipeline::Pipeline', stages('old'), stages('old', { RunOrder: 1 }));
  const open = pipeline.changes(stages('old', { RunOrder: 2 }));
  const live = stages('new', { RunOrder: 1 });
  const next = pipeline.moved(live, { edited: ['Stages'], open }, stages('new'));
  expect([open.length, pipeline.changes(live, next, stages('new'))]).toEqual([1, []]);
});

it('holds a guarded setting to its baseline where AWS picks the default', () => {
  const rules = rulesOf(firstClassProvider('AWS::RDS::DBInstance'));
  const instance = (PubliclyAccessible: boolean) => ({ DBSubnetGroupName: 'default', PubliclyAccessible });
  expect(guarded(rules, {}, instance(false)).changes(instance(true))).toMatchObject([{ path: ['PubliclyAccessible'] }]);
});

describe('a setting with two spellings', () => {
  const job = (NumberOfWorkers: number) => ({
    ...{ WorkerType: 'G.1X', NumberOfWorkers },
    ...{ MaxCapacity: NumberOfWorkers, AllocatedCapacity: NumberOfWorkers },
  });

  it('is reported once, and written back without the stale spelling', () => {
    const { paths, patch } = ofType('Glue::Job', {}, job(2));
    expect(paths(job(50))).toEqual(['NumberOfWorkers']);
    expect(patch(job(50))).toEqual([
      { op: 'add', path: '/NumberOfWorkers', value: 2 },
      { op: 'remove', path: '/MaxCapacity' },
      { op: 'remove', path: '/AllocatedCapacity' },
    ]);
  });

  it('is watched in its second spelling where a read has no other', () => {
    expect(ofType('Glue::Job', {}, { MaxCapacity: 1 }).paths({ MaxCapacity: 9 })).toEqual(['MaxCapacity']);
  });
});

describe('a value that a service moves', () => {
  const platform = (version: string) => ({
    PlatformArn: `arn:aws:elasticbeanstalk:us-east-1::platform/Node.js 20/${version}`,
  });
  const stream = (StreamMode: string, ShardCount: number) => ({ StreamModeDetails: { StreamMode }, ShardCount });
  const nodes = (DesiredSize: number) => ({ ScalingConfig: { MinSize: 1, MaxSize: 9, DesiredSize } });
  const replicated = (ReplicationOverwriteProtection: string) => ({
    FileSystemProtection: { ReplicationOverwriteProtection },
  });

  it.each<[string, Properties, Properties, Properties, Properties]>([
    ['Kinesis::Stream', {}, stream('ON_DEMAND', 4), stream('ON_DEMAND', 8), stream('PROVISIONED', 4)],
    ['EKS::Nodegroup', {}, nodes(2), nodes(9), nodes(0)],
    [
      'Neptune::DBCluster',
      {},
      { EngineVersion: '1.3.1.0' },
      { EngineVersion: '1.3.2.0' },
      { EngineVersion: '1.4.0.0' },
    ],
    [
      'ElasticBeanstalk::Environment',
      { SolutionStackName: 'a' },
      platform('6.1.0'),
      platform('6.2.0'),
      platform('6.0.0'),
    ],
    ['EFS::FileSystem', {}, replicated('ENABLED'), replicated('REPLICATING'), replicated('DISABLED')],
    ['NetworkManager::GlobalNetwork', {}, { CreatedAt: '1' }, { CreatedAt: '2' }, { Description: 'a' }],
  ])('is quiet in a %s, where a person’s change is not', (type, desired, first, byService, byHand) => {
    const { paths } = ofType(type, desired, { ...desired, ...first });
    expect([byService, byHand].map((live) => paths({ ...desired, ...live }).length)).toEqual([0, 1]);
  });

  it('follows the deployment of what it is worked out from', () => {
    const { moved, paths } = ofType(
      'EKS::Nodegroup',
      { Version: '1.31' },
      { Version: '1.31', ReleaseVersion: '1.31.0-1' },
    );
    const [declared, live] = [{ Version: '1.32' }, { Version: '1.32', ReleaseVersion: '1.32.0-1' }];
    expect(paths(live, moved(live, { edited: ['Labels'] }, declared), declared)).toEqual(['ReleaseVersion']);
    expect(paths(live, moved(live, { edited: ['Version'] }, declared), declared)).toEqual([]);
  });
});

describe('writing back beside a secret', () => {
  it('sends the declared value that no read gives', () => {
    const read = (more: object) => ({ LdapServerMetadata: { ServiceAccountUsername: 'a', ...more } });
    const { patch } = ofType('AmazonMQ::Broker', read({ ServiceAccountPassword: 'hunter2' }), read({ RoleName: 'cn' }));
    expect(patch(read({ RoleName: 'x' }))).toEqual([
      { op: 'add', path: '/LdapServerMetadata/RoleName', value: 'cn' },
      { op: 'add', path: '/LdapServerMetadata/ServiceAccountPassword', value: 'hunter2' },
    ]);
  });

  const stackSet = (ParameterValue: string, more = {}) => ({
    Parameters: [{ ParameterKey: 'Password', ParameterValue }, ...Object.values<Json>(more)],
  });
  const stranger = [{ ParameterKey: 'Debug', ParameterValue: 'yes' }];

  it('never sends a mask', () => {
    const { patch } = ofType('CloudFormation::StackSet', {}, stackSet('****'));
    expect(() => patch(stackSet('****', stranger))).toThrow('AWS masks Parameters.ParameterValue');
  });

  it('puts the declared value in the place of a mask, in a list too', () => {
    const providers = (ClientSecret: string, AuthTTL?: number) => ({
      Integrations: [{ ClientId: 'a', ClientSecret, ...(AuthTTL && { AuthTTL }) }],
    });
    const member = {
      ClientId: { kind: 'string' },
      ClientSecret: { kind: 'string' },
      AuthTTL: { kind: 'number' },
    } as const;
    const schema: Schema = {
      ...{ attributes: [], createOnly: [], identifier: [], definitions: { Member: member } },
      properties: { Integrations: { kind: 'list', of: { kind: 'object', definition: 'Member' } } },
    };
    const rules: TypeRules = { schema, properties: { Integrations: {} }, unknownDefaults: true };
    const { update } = guarded(rules, providers('hunter2'), providers('****', 5));
    expect(update(providers('****', 9)).target).toEqual(providers('hunter2', 5));
  });
});
