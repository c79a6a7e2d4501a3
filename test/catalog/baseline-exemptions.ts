import { schemaOf } from '../../lib/catalog/schemas.ts';
import { providerOf, rulesOf } from '../../lib/drivers/index.ts';
import { stableText } from '../../lib/model/json.ts';
import { holdsAny } from '../../lib/model/paths.ts';
import { ruleAt } from '../../lib/model/rules.ts';
import { type Edit, isMarked, type Recording } from './second-reads.ts';

// Where the baseline does not hold to its rule, and why. A pattern is tried on `Service::Type Dotted.Path kind`.

type Exemptions = Record<string, RegExp | ((recording: Recording, edit: Edit) => boolean)>;

export const exemptionOf = (exemptions: Exemptions, recording: Recording, edit: Edit): string | undefined =>
  Object.entries(exemptions).find(([, test]) =>
    test instanceof RegExp ? test.test(`${recording.type.slice(5)} ${edit.path} ${edit.kind}`) : test(recording, edit),
  )?.[0];

const defaultAt = ({ type }: Recording, { path }: Edit) => {
  const rule = ruleAt(rulesOf(providerOf(type)), path);
  return rule.whenAbsent ?? rule.default;
};

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'));

const isUnder = (paths: string[], { path }: Edit) => paths.some((above) => `${path}.`.startsWith(`${above}.`));

export const NOT_QUIET: Exemptions = {
  'its default is known, and is not blank': (recording, edit) =>
    edit.kind === 'reported blank' && defaultAt(recording, edit) !== undefined,
  'that switch is on unless it is set': ({ type }, { path, value }) =>
    value === false && (path === 'Enabled' || schemaOf(type).onByDefault?.includes(path) === true),
  'a zero there stops work': (_, { path, value }) =>
    value === 0 && /(Throttling\w+|CompressionSize|(Desired|Max)Capacity|Weight|Percentage\w*)$/.test(path),
  'an empty login profile is a password': /^IAM::User LoginProfile /,
  'the SDK drops members that it does not know':
    /^(Lambda::Alias (ProvisionedConcurrency|Routing)Config|StepFunctions::StateMachine EncryptionConfiguration)\..* new to the schema/,
};

export const NOT_FOUND: Exemptions = {
  'tags are anyone’s': / (\w+\.)*(\w*Tags|TagSpecifications)\b/,
  'create-only': ({ type }, edit) =>
    isUnder(schemaOf(type).createOnly, edit) || !schemaOf(type).verbs.includes('update'),
  'write-only': ({ type }, { path }) => isMarked(type, 'writeOnly', path),
  'its driver knows that it cannot be changed, or read':
    /TargetControlPort|SourceNatIpv6Prefix|^RDS::DBInstance (AutomaticBackupReplication\w+|DBClusterSnapshotIdentifier|DBSecurityGroups|SourceDBClusterIdentifier) /,
  'it was off, empty or at its default, and is now left out': (recording, edit) =>
    edit.kind === 'removed' &&
    (/^(false|0|\[\]|\{\}|"(|false|0|disabled?|off|none|inactive)")$/i.test(stableText(edit.value)) ||
      String(defaultAt(recording, edit)) === String(edit.value)),
  'a declared value in the same property had drifted before the first read': ({ drift }, edit) =>
    isUnder(
      drift.map((path) => path.split('.')[0]),
      edit,
    ),
  'a new key in a list that AWS fills': /(Attributes|Features(\.AdditionalConfiguration)?) added$/,
  'a second spelling, changed without the first': anyOf(
    /ContinuousDeploymentPolicyConfig\.(Type|SingleWeightPolicyConfig)/,
    /UnusedAccountValidityDays|^Glue::Job AllocatedCapacity|^StepFunctions::StateMachine DefinitionString removed/,
    /^EC2::NetworkInterface \w+Count |^ElasticLoadBalancing::LoadBalancer AvailabilityZones/,
    /ListenerRule (Actions\.TargetGroupArn|Conditions\.Values) /,
  ),
  'a second spelling of what is declared, changed without it': ({ declared }, { path }) =>
    (/^Subnet(s|Mappings)\b/.test(path) && 'SubnetMappings' in declared !== 'Subnets' in declared) ||
    (/^DefaultActions\.ForwardConfig\.TargetGroups/.test(path) &&
      holdsAny(declared, ['DefaultActions', 'TargetGroupArn'])),
  'a service moves it': anyOf(
    /^ECS::Service PlatformVersion (changed|newly set)/,
    /ActiveEncryptionCertificate|SnapshottingClusterId|LoadBalancer Instances|TargetGroup Targets/,
    /^RDS::DBInstance AvailabilityZone |Workgroup\.Endpoint\.VpcEndpoints/,
  ),
  'it follows the size of a gp2 volume': ({ live }, { path }) => path === 'Iops' && live.VolumeType === 'gp2',
  'it is the cluster’s setting': ({ type, live }) => type === 'AWS::RDS::DBInstance' && 'DBClusterIdentifier' in live,
  'it has no effect beside the other settings': anyOf(
    /^ApiGateway::(Method Integration\.(Uri|IntegrationHttpMethod)|Stage CacheClusterSize) newly set/,
    /DefaultCacheBehavior\.\w+TTL newly set|PolicyDocument\.Version /,
  ),
  'only some reads give it': ({ type }, { kind, path }) =>
    kind === 'removed' && ruleAt(rulesOf(providerOf(type)), path).unreadWhenAbsent === true,
  'it is set to its default': (recording, edit) =>
    edit.kind === 'newly set' && defaultAt(recording, edit) === edit.value,
  'one of two equal members is gone': /PreferredAvailabilityZones removed/,
  'a guarded property has no baseline': /^ApiGateway::Stage CanarySetting\.DeploymentId/,
  'newer than the catalog': ({ type }, { path }) => !(path.split('.')[0] in schemaOf(type).properties),
};
