import { at, type Block, blocks, constant, type Fields, itself, texts, when } from '../../catalog/terraform.ts';
import type { Json } from '../../model/json.ts';
import { NOT_SHOWN } from './origin-headers.ts';

// The members of `aws_cloudfront_distribution` that a template calls something else.

const counted = (Items: Json[]): Block => ({ Quantity: Items.length, Items });

const BEHAVIOR: Fields = {
  LambdaFunctionAssociations: blocks('lambda_function_association', { LambdaFunctionARN: 'lambda_arn' }),
};

export const CONFIG_IN_STATE = itself({
  CacheBehaviors: blocks('ordered_cache_behavior', BEHAVIOR),
  DefaultCacheBehavior: blocks('default_cache_behavior', BEHAVIOR),
  IPV6Enabled: 'is_ipv6_enabled',
  Logging: 'logging_config',
  WebACLId: 'web_acl_id',
  OriginGroups: when('origin_group', (distribution) =>
    counted(
      blocks('origin_group', {
        Id: 'origin_id',
        FailoverCriteria: { StatusCodes: (group) => counted(texts(group, 'failover_criteria.status_codes')) },
        Members: (group) => counted(blocks('member')(group)),
      })(distribution),
    ),
  ),
  Origins: blocks('origin', {
    Id: 'origin_id',
    OriginCustomHeaders: blocks('custom_header', { HeaderName: 'name', HeaderValue: constant(NOT_SHOWN) }),
    OriginShield: when('origin_shield.enabled', 'origin_shield'),
  }),
  // Terraform asks for a protocol version even where the default certificate has no use for one.
  ViewerCertificate: (distribution) =>
    at(distribution, 'viewer_certificate.cloudfront_default_certificate')
      ? { CloudFrontDefaultCertificate: true }
      : at(distribution, 'viewer_certificate'),
});
