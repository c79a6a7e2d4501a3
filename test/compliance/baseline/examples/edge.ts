import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const config = (DistributionConfig: Properties) => ({ DistributionConfig });
const BUCKET = { Id: 'assets', DomainName: 'assets.s3.amazonaws.com', S3OriginConfig: {} };
const custom = (OriginProtocolPolicy: string, more: Properties = {}, DomainName = 'api.example.com') => ({
  Id: 'api',
  DomainName,
  CustomOriginConfig: { OriginProtocolPolicy, ...more },
});
const origins = (...Origins: Properties[]) => config({ Origins });
const viewers = (ViewerProtocolPolicy: string, more: Properties = {}) =>
  config({ DefaultCacheBehavior: { ViewerProtocolPolicy }, ...more });
const certificate = (more: Properties = {}) =>
  config({ ViewerCertificate: { AcmCertificateArn: 'arn', SslSupportMethod: 'sni-only', ...more } });
const DEFAULT_CERTIFICATE = config({
  ViewerCertificate: { CloudFrontDefaultCertificate: true, SslSupportMethod: 'vip', MinimumProtocolVersion: 'TLSv1' },
});
const FOR_TENANTS: Examples['alike'] = [['it is for tenants', config({ ConnectionMode: 'tenant-only' })]];
const FUNCTION_URL = custom('https-only', {}, 'abc.lambda-url.eu-west-1.on.aws');

export const examples: Record<string, Examples> = {
  'CloudFront.1': {
    pass: [config({ Origins: [BUCKET], DefaultRootObject: 'index.html' })],
    fail: [['DefaultRootObject is not set', config({ Origins: [BUCKET], DefaultRootObject: '' })]],
    alike: [['it has a custom origin', origins(BUCKET, custom('https-only'))]],
  },
  'CloudFront.3': {
    pass: [viewers('https-only')],
    fail: [
      ['is allow-all', viewers('allow-all')],
      [
        '[/old/*]',
        viewers('https-only', { CacheBehaviors: [{ PathPattern: '/old/*', ViewerProtocolPolicy: 'allow-all' }] }),
      ],
    ],
    alike: [['it takes HTTP only to redirect', viewers('redirect-to-https', { Origins: [custom('http-only')] })]],
  },
  'CloudFront.4': {
    pass: [config({ OriginGroups: { Quantity: 1, Items: [{ Id: 'both' }] } })],
    fail: [['no origin group', config({ Origins: [BUCKET, custom('https-only')], OriginGroups: { Quantity: 0 } })]],
    alike: [['its count may be text', config({ OriginGroups: { Quantity: '1', Items: [{ Id: 'both' }] } })]],
  },
  'CloudFront.5': {
    pass: [config({ Logging: { Bucket: 'logs.s3.amazonaws.com' } })],
    fail: [['Bucket is not set', config({ Logging: { Bucket: '', Prefix: '', IncludeCookies: false } })]],
    alike: FOR_TENANTS,
  },
  'CloudFront.6': {
    pass: [config({ WebACLId: 'arn:aws:wafv2:us-east-1:111122223333:global/webacl/site/1' })],
    fail: [['WebACLId is not set', config({ WebACLId: '' })]],
    alike: [['WAF Classic has a bare id', config({ WebACLId: '473e64fd-f30b-4765-81a0-62ad96dd167a' })]],
  },
  'CloudFront.7': {
    pass: [certificate()],
    fail: [["CloudFront's own", DEFAULT_CERTIFICATE]],
    alike: [['it is in IAM', config({ ViewerCertificate: { IamCertificateId: 'ASCA1' } })], ...FOR_TENANTS],
  },
  'CloudFront.8': {
    pass: [certificate()],
    fail: [
      ['by SNI', certificate({ SslSupportMethod: 'vip' })],
      ['by SNI', DEFAULT_CERTIFICATE],
    ],
    alike: FOR_TENANTS,
  },
  'CloudFront.9': {
    pass: [viewers('allow-all', { Origins: [BUCKET, custom('https-only')] })],
    fail: [
      [
        'Origins[api].CustomOriginConfig.OriginProtocolPolicy is http-only',
        viewers('https-only', { Origins: [custom('http-only')] }),
      ],
      ['is match-viewer', viewers('allow-all', { Origins: [custom('match-viewer')] })],
    ],
    alike: [
      ['it matches viewers who must use HTTPS', viewers('redirect-to-https', { Origins: [custom('match-viewer')] })],
    ],
  },
  'CloudFront.10': {
    pass: [origins(custom('https-only', { OriginSSLProtocols: ['TLSv1', 'TLSv1.2'] }))],
    fail: [
      ['allows SSLv3', origins(custom('https-only', { OriginSSLProtocols: ['SSLv3', 'TLSv1.2'] }))],
      ['allows SSLv3', origins(custom('https-only'))],
    ],
    alike: [['a bucket has no such setting', origins(BUCKET)]],
  },
  'CloudFront.13': {
    pass: [origins({ ...BUCKET, OriginAccessControlId: 'E1' })],
    fail: [
      [
        'Origins[assets]',
        origins({ ...BUCKET, S3OriginConfig: { OriginAccessIdentity: 'origin-access-identity/cloudfront/E1' } }),
      ],
    ],
    alike: [
      [
        'a website bucket is a custom origin',
        origins(custom('http-only', {}, 'site.s3-website-eu-west-1.amazonaws.com')),
      ],
    ],
  },
  'CloudFront.15': {
    pass: [certificate({ MinimumProtocolVersion: 'TLSv1.3_2025' })],
    fail: [['is TLSv1.2_2021', certificate({ MinimumProtocolVersion: 'TLSv1.2_2021' })]],
    alike: [
      ["CloudFront's own certificate leaves no choice", DEFAULT_CERTIFICATE],
      ['it is for old clients', certificate({ SslSupportMethod: 'vip', MinimumProtocolVersion: 'TLSv1' })],
    ],
  },
  'CloudFront.16': {
    pass: [origins({ ...FUNCTION_URL, OriginAccessControlId: 'E1' })],
    fail: [['OriginAccessControlId is not set', origins(FUNCTION_URL)]],
    alike: [['it is only named like one', origins(custom('https-only', {}, 'lambda-url.example.com'))]],
  },
  'Route53.2': {
    pass: [{ QueryLoggingConfig: { CloudWatchLogsLogGroupArn: 'arn:aws:logs:::log-group:dns' } }],
    fail: [['QueryLoggingConfig is not set', { VPCs: [] }]],
    alike: [['it is private', { VPCs: [{ VPCId: 'vpc-1', VPCRegion: 'eu-west-1' }] }]],
  },
};
