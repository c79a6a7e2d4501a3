import type { Control } from './control.ts';
import { each, like, noneOf, oneOf, SET, some } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const STAGE: Subject = { type: 'AWS::ApiGateway::Stage', facts: ['WebAclArn'] };
const V2_STAGE: Subject = { type: 'AWS::ApiGatewayV2::Stage', facts: ['ProtocolType'] };

const LOGGING = oneOf('ERROR', 'INFO');

export const apiControls: Control[] = [
  setting({
    id: 'APIGateway.1',
    title: 'REST and WebSocket stages log what they execute',
    severity: 'medium',
    explanation: 'The execution log is what shows why an authorizer or an integration failed.',
    fix: "Set LoggingLevel to ERROR or INFO for all methods or routes. The account needs API Gateway's log role.",
    of: STAGE,
    requires: {
      MethodSettings: [
        some({ ResourcePath: like(/^\/?\*$/), HttpMethod: '*', LoggingLevel: LOGGING }),
        each({ LoggingLevel: noneOf('OFF') }),
      ],
    },
    also: [
      {
        of: V2_STAGE,
        when: { ProtocolType: 'WEBSOCKET' },
        requires: { 'DefaultRouteSettings.LoggingLevel': LOGGING },
      },
    ],
    fault: 'execution logging is not on for all of it',
    edit: false,
  }),
  setting({
    id: 'APIGateway.3',
    title: 'REST stages are traced with X-Ray',
    severity: 'low',
    explanation: 'A trace shows which service behind the API is slow or failing.',
    fix: 'Set TracingEnabled to true.',
    of: STAGE,
    requires: { TracingEnabled: true },
  }),
  setting({
    id: 'APIGateway.4',
    title: 'REST stages are behind a web ACL',
    severity: 'medium',
    explanation: 'A web ACL stops floods and common attacks before they reach your code.',
    fix: 'Add an AWS::WAFv2::WebACLAssociation for the stage.',
    of: STAGE,
    requires: { WebAclArn: SET },
    fault: 'it has no web ACL',
    liveOnly: true,
  }),
  setting({
    id: 'APIGateway.5',
    title: 'REST stages encrypt their cache',
    severity: 'medium',
    explanation: 'The cache holds whole responses, with whatever private data is in them.',
    fix: 'Set CacheDataEncrypted to true in each of the MethodSettings that caches.',
    of: STAGE,
    when: { CacheClusterEnabled: true },
    requires: { MethodSettings: each({ CacheDataEncrypted: true }, { CachingEnabled: true }) },
  }),
  setting({
    id: 'APIGateway.8',
    title: 'Routes ask who is calling',
    severity: 'medium',
    explanation: 'Anyone who knows the address can call a route that has no authorization.',
    fix: 'Set AuthorizationType to AWS_IAM, or to JWT or CUSTOM with an AuthorizerId.',
    of: { type: 'AWS::ApiGatewayV2::Route' },
    // Of a WebSocket API's routes, only $connect can have any.
    when: { RouteKey: like(/^(\$connect$|\$default$|[A-Z]+ \/)/) },
    requires: { AuthorizationType: noneOf('NONE') },
  }),
  setting({
    id: 'APIGateway.9',
    title: 'HTTP and WebSocket stages log their requests',
    severity: 'medium',
    explanation: 'The access log is the record of who called what.',
    fix: 'Give AccessLogSettings a DestinationArn and a Format.',
    of: V2_STAGE,
    requires: { 'AccessLogSettings.DestinationArn': SET },
  }),
  setting({
    id: 'APIGateway.10',
    title: 'Private integrations use TLS',
    severity: 'medium',
    explanation: 'A VPC link is private, but it encrypts nothing by itself.',
    fix: 'Let the backend serve TLS, and give TlsConfig its ServerNameToVerify.',
    of: { type: 'AWS::ApiGatewayV2::Integration' },
    when: { ConnectionType: 'VPC_LINK' },
    requires: [{ 'TlsConfig.ServerNameToVerify': SET }, { IntegrationUri: like(/^https:/i) }],
  }),
  setting({
    id: 'APIGateway.11',
    title: 'Domain names use a recommended TLS policy',
    severity: 'medium',
    explanation: 'Older policies, the default among them, agree to weak protocols or ciphers.',
    fix: 'Set SecurityPolicy to one that the guide lists, and give an EndpointAccessMode.',
    of: { type: 'AWS::ApiGateway::DomainName' },
    requires: {
      SecurityPolicy: oneOf(
        'SecurityPolicy_TLS13_1_2_PFS_PQ_2025_09',
        'SecurityPolicy_TLS13_1_3_2025_09',
        'SecurityPolicy_TLS13_1_3_FIPS_2025_09',
        'SecurityPolicy_TLS13_2025_EDGE',
        'SecurityPolicy_TLS12_PFS_2025_EDGE',
      ),
    },
    edit: false,
  }),
];
