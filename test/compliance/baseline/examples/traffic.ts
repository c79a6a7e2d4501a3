import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const CLASSIC = 'AWS::ElasticLoadBalancing::LoadBalancer';
const V2_STAGE = 'AWS::ApiGatewayV2::Stage';
const NETWORK: Examples['alike'] = [['a network load balancer has no such setting', { Type: 'network' }]];

const attribute = (Key: string, Value: string) => ({
  LoadBalancerAttributes: [
    { Key: 'idle_timeout.timeout_seconds', Value: '60' },
    { Key, Value },
  ],
});
const redirect = (Protocol?: string) => ({
  Protocol: 'HTTP',
  DefaultActions: [{ Type: 'redirect', RedirectConfig: { Protocol, StatusCode: 'HTTP_301' } }],
});
const listener = (Protocol: string, SSLCertificateId?: string) => ({ Listeners: [{ Protocol, SSLCertificateId }] });
const ACM = 'arn:aws:acm:eu-west-1:111122223333:certificate/1';
const methods = (...MethodSettings: Properties[]) => ({ CacheClusterEnabled: true, MethodSettings });
const ALL = { ResourcePath: '/*', HttpMethod: '*' };
const PETS = { ResourcePath: '/~1pets', HttpMethod: 'GET' };
const v2 = (ProtocolType: string, LoggingLevel?: string) => ({
  type: V2_STAGE,
  DefaultRouteSettings: { LoggingLevel },
  facts: { ProtocolType },
});

export const examples: Record<string, Examples> = {
  'ELB.1': {
    pass: [redirect('HTTPS')],
    fail: [
      ['no redirect', { Protocol: 'HTTP', DefaultActions: [{ Type: 'forward' }] }],
      ['no redirect', redirect()],
    ],
    alike: [['it is HTTPS already', { Protocol: 'HTTPS', DefaultActions: [{ Type: 'forward' }] }]],
  },
  'ELB.2': {
    pass: [listener('HTTPS', ACM)],
    fail: [['SSLCertificateId', listener('ssl', 'arn:aws:iam::111122223333:server-certificate/acm')]],
    alike: [['it has no TLS to need one', listener('HTTP')]],
  },
  'ELB.3': {
    pass: [listener('HTTPS', ACM)],
    fail: [['Protocol is TCP', listener('TCP')]],
    alike: [
      ['only the way to the instances is plain', { Listeners: [{ Protocol: 'https', InstanceProtocol: 'HTTP' }] }],
    ],
  },
  'ELB.4': {
    pass: [attribute('routing.http.drop_invalid_header_fields.enabled', 'true')],
    fail: [
      ['drop_invalid_header_fields.enabled] is off', {}],
      ['is off', attribute('routing.http.drop_invalid_header_fields.enabled', 'false')],
    ],
    alike: NETWORK,
  },
  'ELB.5': {
    pass: [attribute('access_logs.s3.enabled', 'true'), { type: CLASSIC, AccessLoggingPolicy: { Enabled: true } }],
    fail: [
      ['is off', attribute('connection_logs.s3.enabled', 'true')],
      ['is off', { type: CLASSIC }],
    ],
    alike: NETWORK,
  },
  'ELB.6': {
    pass: [attribute('deletion_protection.enabled', 'true')],
    fail: [['is off', { Type: 'gateway' }]],
    alike: [
      ['YAML makes it a switch', { LoadBalancerAttributes: [{ Key: 'deletion_protection.enabled', Value: true }] }],
    ],
  },
  'ELB.7': {
    pass: [{ ConnectionDrainingPolicy: { Enabled: true, Timeout: 300 } }],
    fail: [['is off', { ConnectionDrainingPolicy: { Enabled: false, Timeout: 300 } }]],
    alike: [['it needs no timeout', { ConnectionDrainingPolicy: { Enabled: 'true' } }]],
  },
  'ELB.9': {
    pass: [{ CrossZone: true }],
    fail: [['CrossZone is off', {}]],
    alike: [['a switch may be text', { CrossZone: 'true' }]],
  },
  'ELB.10': {
    pass: [{ Subnets: ['a', 'b'] }],
    fail: [['one zone', { Subnets: ['a'], AvailabilityZones: ['eu-west-1a'] }]],
    alike: [['it names zones and no subnets', { AvailabilityZones: ['eu-west-1a', 'eu-west-1b'] }]],
  },
  'ELB.12': {
    pass: [attribute('routing.http.desync_mitigation_mode', 'strictest')],
    fail: [['is monitor', attribute('routing.http.desync_mitigation_mode', 'monitor')]],
    alike: [['it is defensive by default', {}], ...NETWORK],
  },
  'ELB.13': {
    pass: [{ Subnets: ['a', 'b'] }],
    fail: [['one zone', { Type: 'network', Subnets: ['a'], SubnetMappings: [{ SubnetId: 'a' }] }]],
    alike: [['it has mappings and no subnets', { SubnetMappings: [{ SubnetId: 'a' }, { SubnetId: 'b' }] }]],
  },
  'ELB.17': {
    pass: [{ Protocol: 'TLS', SslPolicy: 'ELBSecurityPolicy-TLS13-1-3-2021-06' }],
    fail: [
      ['is ELBSecurityPolicy-2016-08', { Protocol: 'HTTPS' }],
      ['1-2-2021-06', { Protocol: 'HTTPS', SslPolicy: 'ELBSecurityPolicy-TLS13-1-2-2021-06' }],
    ],
    alike: [['it has no TLS to need one', { Protocol: 'HTTP' }]],
  },
  'ELB.18': {
    pass: [{ Protocol: 'HTTPS' }, { Protocol: 'TLS' }],
    fail: [
      ['Protocol is TCP', { Protocol: 'TCP', Port: 443 }],
      ['Protocol is HTTP', redirect('HTTPS')],
    ],
    alike: [["a gateway's listener has no protocol", {}]],
  },
  'ELB.21': {
    pass: [{ Protocol: 'HTTP', HealthCheckProtocol: 'HTTPS' }],
    fail: [['is HTTP', { Protocol: 'HTTPS', HealthCheckProtocol: 'HTTP' }]],
    alike: [['its target is a function', { TargetType: 'lambda' }]],
    unknown: [{ Protocol: 'HTTPS' }],
  },
  'ELB.22': {
    pass: [{ Protocol: 'TLS' }],
    fail: [['Protocol is HTTP', { Protocol: 'HTTP' }]],
    alike: [
      ['its target is a load balancer', { TargetType: 'alb', Protocol: 'TCP' }],
      ["it is a gateway's", { Protocol: 'GENEVE' }],
    ],
  },
  'APIGateway.1': {
    pass: [methods({ ...ALL, LoggingLevel: 'ERROR' }), v2('WEBSOCKET', 'INFO')],
    fail: [
      ['not on', {}],
      ['not on', methods({ ...PETS, LoggingLevel: 'INFO' })],
      ['not on', methods({ ...ALL, LoggingLevel: 'INFO' }, { ...PETS, LoggingLevel: 'OFF' })],
      ['not on', v2('WEBSOCKET')],
    ],
    alike: [
      ['an HTTP API has no such log', v2('HTTP')],
      ['one method sets something else', methods({ ...ALL, LoggingLevel: 'INFO' }, { ...PETS, MetricsEnabled: true })],
    ],
  },
  'APIGateway.3': {
    pass: [{ TracingEnabled: true }],
    fail: [['is off', methods({ ...ALL, DataTraceEnabled: true })]],
    alike: [['a switch may be text', { TracingEnabled: 'true' }]],
  },
  'APIGateway.4': {
    pass: [{ facts: { WebAclArn: 'arn:aws:wafv2:eu-west-1:111122223333:regional/webacl/api/1' } }],
    fail: [['no web ACL', { facts: { WebAclArn: '' } }]],
    alike: [['WAF Classic counts', { facts: { WebAclArn: 'arn:aws:waf-regional:eu-west-1:111122223333:webacl/1' } }]],
  },
  'APIGateway.5': {
    pass: [methods({ ...ALL, CachingEnabled: true, CacheDataEncrypted: true })],
    fail: [['CacheDataEncrypted is off', methods({ ...PETS, CachingEnabled: true })]],
    alike: [
      ['the method does not cache', methods({ ...ALL, CachingEnabled: false, CacheDataEncrypted: false })],
      ['the stage has no cache', { MethodSettings: [{ ...ALL, CachingEnabled: true }] }],
    ],
  },
  'APIGateway.8': {
    pass: [{ RouteKey: 'GET /pets', AuthorizationType: 'JWT' }],
    fail: [
      ['is NONE', { RouteKey: 'ANY /{proxy+}' }],
      ['is NONE', { RouteKey: '$connect', ApiKeyRequired: true }],
    ],
    alike: [['a message comes over a connection that was let in', { RouteKey: 'sendMessage' }]],
  },
  'APIGateway.9': {
    pass: [{ AccessLogSettings: { DestinationArn: 'arn:aws:logs:::log-group:api', Format: '$context.requestId' } }],
    fail: [['is not set', { AccessLogSettings: {} }]],
    alike: [
      [
        'the execution log is another',
        { AccessLogSettings: { DestinationArn: 'arn' }, DefaultRouteSettings: { LoggingLevel: 'OFF' } },
      ],
    ],
  },
  'APIGateway.10': {
    pass: [{ ConnectionType: 'VPC_LINK', TlsConfig: { ServerNameToVerify: 'api.example.com' } }],
    fail: [['is not set', { ConnectionType: 'VPC_LINK' }]],
    alike: [
      ['it is not private', { IntegrationType: 'AWS_PROXY' }],
      ["a WebSocket API's says so in its URI", { ConnectionType: 'VPC_LINK', IntegrationUri: 'https://example.com' }],
    ],
  },
  'APIGateway.11': {
    pass: [{ SecurityPolicy: 'SecurityPolicy_TLS13_1_3_2025_09' }],
    fail: [['is TLS_1_2', { SecurityPolicy: 'TLS_1_2' }]],
    alike: [['one with TLS 1.2 is recommended', { SecurityPolicy: 'SecurityPolicy_TLS12_PFS_2025_EDGE' }]],
  },
};
