import type { Control } from './control.ts';
import { each, hasAtLeast, like, noneOf, oneOf, SET, some } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const DESYNC_MODE = 'LoadBalancerAttributes[routing.http.desync_mitigation_mode]';

const BALANCER: Subject = {
  type: 'AWS::ElasticLoadBalancingV2::LoadBalancer',
  defaults: { [DESYNC_MODE]: 'defensive' },
};
const CLASSIC: Subject = { type: 'AWS::ElasticLoadBalancing::LoadBalancer' };
const LISTENER: Subject = { type: 'AWS::ElasticLoadBalancingV2::Listener' };
const TARGET_GROUP: Subject = {
  type: 'AWS::ElasticLoadBalancingV2::TargetGroup',
  inherited: [{ paths: ['HealthCheckProtocol'], when: { Protocol: 'HTTPS' }, from: 'its load balancer' }],
};

const APPLICATION = { Type: 'application' };
const NOT_OF_A_GATEWAY = { Protocol: noneOf('GENEVE', '') };

const tls13 = (policy: string): string => `ELBSecurityPolicy-TLS13-${policy}`;

/** The first still lets in clients that have only TLS 1.2. */
const RECOMMENDED_POLICY = oneOf(
  tls13('1-2-Res-PQ-2025-09'),
  ...['1-2-PQ-2025-09', '1-2-FIPS-PQ-2025-09', '1-2-Res-FIPS-PQ-2025-09', '1-2-RFC9151-FIPS-2023-07'].map(tls13),
  ...['1-2-RFC9151-INTEROP1-FIPS-2023-07', '1-2-RFC9151-INTEROP2-FIPS-2023-07', '1-3-RFC9151-FIPS-2023-07'].map(tls13),
  ...['1-3-2021-06', '1-3-FIPS-2023-04', '1-3-PQ-2025-09', '1-3-FIPS-PQ-2025-09'].map(tls13),
);

export const loadBalancerControls: Control[] = [
  setting({
    id: 'ELB.1',
    title: 'HTTP listeners redirect to HTTPS',
    severity: 'medium',
    explanation: 'A listener that serves plain HTTP lets anyone on the way read and change the traffic.',
    fix: 'Make its default action a redirect to HTTPS, and serve the traffic from an HTTPS listener.',
    of: LISTENER,
    when: { Protocol: 'HTTP' },
    requires: { DefaultActions: some({ Type: 'redirect', 'RedirectConfig.Protocol': 'HTTPS' }) },
    fault: 'its default action is no redirect to HTTPS',
  }),
  setting({
    id: 'ELB.2',
    title: 'Classic load balancers use certificates from ACM',
    severity: 'medium',
    explanation: 'A certificate that was uploaded to IAM is not renewed, and one day it expires.',
    fix: 'Give each HTTPS and SSL listener a certificate from Certificate Manager.',
    of: CLASSIC,
    requires: { Listeners: each({ SSLCertificateId: like(/^arn:[^:]+:acm:/) }, { Protocol: oneOf('HTTPS', 'SSL') }) },
  }),
  setting({
    id: 'ELB.3',
    title: 'Classic load balancers listen only over TLS',
    severity: 'medium',
    explanation: 'Anyone on the way can read and change traffic that is not encrypted.',
    fix: "Set each listener's Protocol to HTTPS or SSL, with a certificate.",
    of: CLASSIC,
    when: { Listeners: SET },
    requires: { Listeners: each({ Protocol: oneOf('HTTPS', 'SSL') }) },
  }),
  setting({
    id: 'ELB.4',
    title: 'Application load balancers drop invalid headers',
    severity: 'medium',
    explanation: 'A malformed header can smuggle a second request past the load balancer.',
    fix: 'Set routing.http.drop_invalid_header_fields.enabled to true. That drops headers with an underscore too.',
    of: BALANCER,
    when: APPLICATION,
    requires: { 'LoadBalancerAttributes[routing.http.drop_invalid_header_fields.enabled]': true },
  }),
  setting({
    id: 'ELB.5',
    title: 'Application and classic load balancers log their requests',
    severity: 'medium',
    explanation: 'The access log is the only record of the requests that never reached a target.',
    fix: 'Turn access logs on, with a bucket whose policy lets Elastic Load Balancing write to it.',
    of: BALANCER,
    when: APPLICATION,
    requires: { 'LoadBalancerAttributes[access_logs.s3.enabled]': true },
    also: [{ of: CLASSIC, requires: { 'AccessLoggingPolicy.Enabled': true } }],
    edit: false,
  }),
  setting({
    id: 'ELB.6',
    title: 'Load balancers are protected from deletion',
    severity: 'medium',
    explanation: 'A new load balancer has another DNS name, so a mistaken delete is a long outage.',
    fix: 'Set deletion_protection.enabled to true.',
    of: BALANCER,
    requires: { 'LoadBalancerAttributes[deletion_protection.enabled]': true },
  }),
  setting({
    id: 'ELB.7',
    title: 'Classic load balancers drain connections',
    severity: 'low',
    explanation: 'Otherwise the requests under way fail whenever an instance is taken out.',
    fix: 'Set Enabled to true in ConnectionDrainingPolicy.',
    of: CLASSIC,
    requires: { 'ConnectionDrainingPolicy.Enabled': true },
  }),
  setting({
    id: 'ELB.9',
    title: 'Classic load balancers balance across zones',
    severity: 'medium',
    explanation: 'Otherwise a zone with few instances gets as much traffic as one with many.',
    fix: 'Set CrossZone to true.',
    of: CLASSIC,
    requires: { CrossZone: true },
  }),
  setting({
    id: 'ELB.10',
    title: 'Classic load balancers span several zones',
    severity: 'medium',
    explanation: 'A load balancer in one zone is down for as long as that zone is.',
    fix: 'Add a subnet in a second Availability Zone.',
    of: CLASSIC,
    requires: [{ Subnets: hasAtLeast(2) }, { AvailabilityZones: hasAtLeast(2) }],
    fault: 'it is in only one zone',
  }),
  setting({
    id: 'ELB.12',
    title: 'Application load balancers stop ambiguous requests',
    severity: 'medium',
    explanation: 'In monitor mode, a request that the target reads otherwise can smuggle in a second one.',
    fix: 'Set routing.http.desync_mitigation_mode to defensive or strictest.',
    of: BALANCER,
    when: APPLICATION,
    requires: { [DESYNC_MODE]: oneOf('defensive', 'strictest') },
  }),
  setting({
    id: 'ELB.13',
    title: 'Load balancers span several zones',
    severity: 'medium',
    explanation: 'A load balancer in one zone is down for as long as that zone is.',
    fix: 'Add a subnet in a second Availability Zone.',
    of: BALANCER,
    requires: [{ Subnets: hasAtLeast(2) }, { SubnetMappings: hasAtLeast(2) }],
    fault: 'it is in only one zone',
  }),
  setting({
    id: 'ELB.17',
    title: 'Listeners use a recommended TLS policy',
    severity: 'medium',
    explanation: 'Older policies, the default among them, agree to weak protocols or ciphers.',
    fix: `Set SslPolicy to ${tls13('1-2-Res-PQ-2025-09')}, or another that the guide lists. Very old clients then fail.`,
    of: LISTENER,
    when: { Protocol: oneOf('HTTPS', 'TLS') },
    requires: { SslPolicy: RECOMMENDED_POLICY },
  }),
  setting({
    id: 'ELB.18',
    title: 'Listeners use HTTPS or TLS',
    severity: 'medium',
    explanation: 'Anyone on the way can read and change traffic that is not encrypted.',
    fix: 'Set Protocol to HTTPS or TLS, with a certificate. One that only redirects needs an exception.',
    of: LISTENER,
    when: NOT_OF_A_GATEWAY,
    requires: { Protocol: oneOf('HTTPS', 'TLS') },
    edit: false,
  }),
  setting({
    id: 'ELB.21',
    title: 'Target groups check health over HTTPS',
    severity: 'medium',
    explanation: 'Whoever can change a plain health check decides where the traffic goes.',
    fix: 'Let the targets serve TLS, then set HealthCheckProtocol to HTTPS.',
    of: TARGET_GROUP,
    when: { ...NOT_OF_A_GATEWAY, TargetType: noneOf('lambda') },
    requires: { HealthCheckProtocol: 'HTTPS' },
    edit: false,
  }),
  setting({
    id: 'ELB.22',
    title: 'Target groups reach their targets over TLS',
    severity: 'medium',
    explanation: 'Otherwise the traffic is in the clear from the load balancer on.',
    fix: 'Let the targets serve TLS, and move them to a new group whose Protocol is HTTPS, TLS or QUIC.',
    of: TARGET_GROUP,
    when: { ...NOT_OF_A_GATEWAY, TargetType: noneOf('lambda', 'alb') },
    requires: { Protocol: oneOf('HTTPS', 'TLS', 'QUIC') },
  }),
];
