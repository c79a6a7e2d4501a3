import type { Control } from './control.ts';
import { each, like, noneOf, oneOf, type Pattern, SET, UNSET, unlike } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const DISTRIBUTION: Subject = { type: 'AWS::CloudFront::Distribution' };

/** All of a distribution's settings lie in this one property. */
const config = (pattern: Pattern): Pattern =>
  Array.isArray(pattern)
    ? pattern.map(config)
    : Object.fromEntries(Object.entries(pattern).map(([path, test]) => [`DistributionConfig.${path}`, test]));

const IS_A_BUCKET = { CustomOriginConfig: UNSET, VpcOriginConfig: UNSET };

/** A multi-tenant distribution leaves certificates to its tenants, and cannot have the older kind of logs. */
const SINGLE_TENANT = config({ ConnectionMode: noneOf('tenant-only') });

const withOwnCertificate = (more = {}): Pattern =>
  config(['AcmCertificateArn', 'IamCertificateId'].map((name) => ({ [`ViewerCertificate.${name}`]: SET, ...more })));

const ENCRYPTED = oneOf('redirect-to-https', 'https-only');

const VIEWERS_USE_TLS = {
  'DefaultCacheBehavior.ViewerProtocolPolicy': ENCRYPTED,
  CacheBehaviors: each({ ViewerProtocolPolicy: ENCRYPTED }),
};

const originsWithout = (...policies: string[]): { Origins: ReturnType<typeof each> } => ({
  Origins: each({ 'CustomOriginConfig.OriginProtocolPolicy': noneOf(...policies) }),
});

export const distributionControls: Control[] = [
  setting({
    id: 'CloudFront.1',
    title: 'Distributions of buckets have a default root object',
    severity: 'high',
    explanation: 'Without one, a request for the root can return a list of all that is in the bucket.',
    fix: 'Set DefaultRootObject, such as index.html.',
    of: DISTRIBUTION,
    when: config({ Origins: [SET, each(IS_A_BUCKET)] }),
    requires: config({ DefaultRootObject: SET }),
  }),
  setting({
    id: 'CloudFront.3',
    title: 'Distributions make viewers use HTTPS',
    severity: 'medium',
    explanation: 'Anyone on the way can read and change traffic that is not encrypted.',
    fix: 'Set ViewerProtocolPolicy to redirect-to-https or https-only in every cache behaviour.',
    of: DISTRIBUTION,
    requires: config(VIEWERS_USE_TLS),
  }),
  setting({
    id: 'CloudFront.4',
    title: 'Distributions have an origin to fail over to',
    severity: 'low',
    explanation: 'With an origin group, CloudFront asks a second origin when the first one fails.',
    fix: 'Add a group of two origins to OriginGroups, and point the cache behaviours at it.',
    of: DISTRIBUTION,
    requires: config({ 'OriginGroups.Items': SET }),
    fault: 'it has no origin group',
  }),
  setting({
    id: 'CloudFront.5',
    title: 'Distributions log their requests',
    severity: 'medium',
    explanation: 'The origin never sees the requests that the cache answers.',
    fix: 'Give Logging a Bucket. As in Security Hub, the newer log deliveries do not count.',
    of: DISTRIBUTION,
    when: SINGLE_TENANT,
    requires: config({ 'Logging.Bucket': SET }),
  }),
  setting({
    id: 'CloudFront.6',
    title: 'Distributions are behind a web ACL',
    severity: 'medium',
    explanation: 'A web ACL stops floods and common attacks before they reach the origin.',
    fix: 'Set WebACLId to the ARN of a web ACL in us-east-1.',
    of: DISTRIBUTION,
    requires: config({ WebACLId: SET }),
  }),
  setting({
    id: 'CloudFront.7',
    title: 'Distributions have a certificate of their own',
    severity: 'low',
    explanation: "CloudFront's own certificate covers only its own domain, and always allows TLS 1.0.",
    fix: 'Give Aliases, and an AcmCertificateArn for them in ViewerCertificate.',
    of: DISTRIBUTION,
    when: SINGLE_TENANT,
    requires: withOwnCertificate(),
    fault: "it uses CloudFront's own certificate",
  }),
  setting({
    id: 'CloudFront.8',
    title: 'Distributions serve their certificate by SNI',
    severity: 'low',
    explanation: 'Dedicated addresses cost much, and serve only clients that are too old to be safe.',
    fix: 'Give ViewerCertificate a certificate of your own, and set SslSupportMethod to sni-only.',
    of: DISTRIBUTION,
    when: SINGLE_TENANT,
    requires: withOwnCertificate({ 'ViewerCertificate.SslSupportMethod': 'sni-only' }),
    fault: 'it serves no certificate of its own by SNI',
  }),
  setting({
    id: 'CloudFront.9',
    title: 'Distributions reach custom origins over HTTPS',
    severity: 'medium',
    explanation: 'Otherwise the traffic crosses the internet in the clear from CloudFront on.',
    fix: 'Let the origin serve TLS, then set its OriginProtocolPolicy to https-only.',
    of: DISTRIBUTION,
    requires: config([
      originsWithout('http-only', 'match-viewer'),
      { ...originsWithout('http-only'), ...VIEWERS_USE_TLS },
    ]),
  }),
  setting({
    id: 'CloudFront.10',
    title: 'Distributions do not offer SSL 3 to their origins',
    severity: 'medium',
    explanation: 'SSL 3 is broken, and a template that names no protocols allows it.',
    fix: 'Set OriginSSLProtocols to TLSv1.2 in each CustomOriginConfig.',
    of: {
      ...DISTRIBUTION,
      defaults: { 'DistributionConfig.Origins.CustomOriginConfig.OriginSSLProtocols': ['SSLv3', 'TLSv1'] },
    },
    requires: config({
      Origins: each(
        { 'CustomOriginConfig.OriginSSLProtocols': { ...unlike(/SSLv3/), fault: () => 'allows SSLv3' } },
        { CustomOriginConfig: SET },
      ),
    }),
  }),
  setting({
    id: 'CloudFront.13',
    title: 'Distributions sign their requests to buckets',
    severity: 'medium',
    explanation: 'With origin access control, the bucket can be closed to all but this distribution.',
    fix: "Give each bucket origin an OriginAccessControlId, and allow the distribution in the bucket's policy.",
    of: DISTRIBUTION,
    requires: config({ Origins: each({ OriginAccessControlId: SET }, IS_A_BUCKET) }),
  }),
  setting({
    id: 'CloudFront.15',
    title: 'Distributions use a recommended TLS policy',
    severity: 'medium',
    explanation: 'Older policies agree to weak protocols or ciphers.',
    fix: 'Set MinimumProtocolVersion to TLSv1.2_2025 or TLSv1.3_2025. Very old clients then fail.',
    of: DISTRIBUTION,
    when: withOwnCertificate({ 'ViewerCertificate.SslSupportMethod': noneOf('vip') }),
    requires: config({ 'ViewerCertificate.MinimumProtocolVersion': oneOf('TLSv1.2_2025', 'TLSv1.3_2025') }),
  }),
  setting({
    id: 'CloudFront.16',
    title: 'Distributions sign their requests to function URLs',
    severity: 'medium',
    explanation: 'Otherwise the URL must be public, and anyone can call it past the distribution.',
    fix: "Give the origin an OriginAccessControlId, and set the URL's AuthType to AWS_IAM.",
    of: DISTRIBUTION,
    requires: config({
      Origins: each({ OriginAccessControlId: SET }, { DomainName: like(/\.lambda-url\.[a-z0-9-]+\.on\.aws$/i) }),
    }),
  }),
];
