import { hasCode } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { type Aws, lazyClient } from '../../aws/session.ts';
import { entry, type Kind, type Listed } from '../shared/kind.ts';
import { listIdentifiers } from './resources.ts';

// The Cloud Control types that the baseline pack judges.

const elastiCacheClient = lazyClient(async () => (await import('@aws-sdk/client-elasticache')).ElastiCache);
const openSearchClient = lazyClient(async () => (await import('@aws-sdk/client-opensearch')).OpenSearch);

/** A region that lacks the type has no resource of it. */
async function listed(aws: Aws, type: string): Promise<Listed[]> {
  try {
    return (await listIdentifiers(aws, type)).map((id) => entry(id));
  } catch (error) {
    if (error instanceof Error && hasCode(error.cause, 'TypeNotFoundException')) return [];
    throw error;
  }
}

const kind = (type: string, list = (aws: Aws): Promise<Listed[]> => listed(aws, type)): Kind => ({
  type,
  actions: ['cloudformation:ListResources'],
  createdBy: [],
  list,
});

const CAPACITY_PROVIDER = 'AWS::ECS::CapacityProvider';
const FARGATE = ['FARGATE', 'FARGATE_SPOT'];

const capacityProviderKind = kind(CAPACITY_PROVIDER, async (aws) =>
  (await listed(aws, CAPACITY_PROVIDER)).filter(({ id }) => !FARGATE.includes(id)),
);

const CACHE_CLUSTER = 'AWS::ElastiCache::CacheCluster';

/** Each node of a replication group is a cache cluster too, and Cloud Control does not say which are. */
async function membersOfGroups(aws: Aws): Promise<Set<string | undefined>> {
  const elastiCache = await elastiCacheClient(aws);
  const groups = await allPages(
    (Marker?: string) => elastiCache.describeReplicationGroups({ Marker }),
    (page) => [page.ReplicationGroups, page.Marker],
  );
  return new Set(groups.flatMap(({ MemberClusters = [] }) => MemberClusters));
}

const cacheClusterKind: Kind = {
  ...kind(CACHE_CLUSTER),
  actions: ['cloudformation:ListResources', 'elasticache:DescribeReplicationGroups'],
  async list(aws) {
    const clusters = await listed(aws, CACHE_CLUSTER);
    const members = clusters.length > 0 ? await membersOfGroups(aws) : new Set();
    return clusters.map(({ id }) => entry(id, { isDefault: members.has(id) }));
  },
  facts: {
    async IsInGroup(aws) {
      const members = await membersOfGroups(aws);
      return ({ id }) => members.has(id);
    },
  },
};

/** Cloud Control reads a domain, but cannot list them. */
const searchDomainKind: Kind = {
  type: 'AWS::OpenSearchService::Domain',
  actions: ['es:ListDomainNames'],
  createdBy: [],
  async list(aws) {
    const { DomainNames = [] } = await (await openSearchClient(aws)).listDomainNames({});
    return DomainNames.map(({ DomainName }) => entry(DomainName));
  },
};

export const cloudControlKinds: readonly Kind[] = [
  kind('AWS::ApiGateway::DomainName'),
  kind('AWS::AutoScaling::LaunchConfiguration'),
  kind('AWS::EC2::TransitGateway'),
  capacityProviderKind,
  kind('AWS::EFS::AccessPoint'),
  kind('AWS::EFS::FileSystem'),
  kind('AWS::EKS::Cluster'),
  cacheClusterKind,
  kind('AWS::ElastiCache::ReplicationGroup'),
  kind('AWS::ElasticLoadBalancing::LoadBalancer'),
  kind('AWS::Kinesis::Stream'),
  searchDomainKind,
  kind('AWS::RDS::DBProxy'),
  kind('AWS::RDS::EventSubscription'),
  kind('AWS::Redshift::Cluster'),
];
