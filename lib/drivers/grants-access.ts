import { type Change, propertyOf } from '../model/change.ts';
import type { Access, AccessOf } from '../model/holds.ts';
import { isObject, type Json, parseIfJson } from '../model/json.ts';
import { isPolicyDocument } from '../model/policy-document.ts';
import { ruleAt } from '../model/rules.ts';
import { ABOUT_ACCESS } from './grants-nothing.ts';
import { providerOf, rulesOfHost } from './index.ts';

// What a hold without paths leaves guarded. What surely grants access goes by the rules. What only may is asked about, since
// to heal it could undo an emergency fix, and to hold it could hide a hole.

/** Types that exist to grant or deny access. */
const TYPES =
  /^AWS::(IAM::|EC2::(SecurityGroup|(Subnet)?NetworkAcl)|KMS::Alias|Lambda::Url)|(Bucket|Queue|Topic|Inline|Resource)Policy$|(Permission|Grant|Authorizer)$/;

const ALSO_GRANTING =
  `PolicyStatements StreamPolicy IamInstanceProfile MapPublicIpOnLaunch DBSecurityGroups BlockPublicPolicy
  BearerTokenAuthenticationEnabled ServiceLinkedRoleARN Subscription ReplicationConfiguration SqsManagedSseEnabled
  EncryptionConfiguration`.split(/\s+/);

/** They can send data or traffic to someone else, or lift a protection. */
const DOUBTFUL =
  `Targets Endpoint Routes GatewayId Listeners MetadataOptions VPCs WebsiteConfiguration NotificationConfiguration
  DestinationConfig EndpointConfiguration RedriveAllowPolicy AbacStatus`.split(/\s+/);

const WORDS =
  /Role|Principal|Public|Auth|SecurityGroup|Acl|ACL|KmsKey|KMSKey|Encrypt|Password|Permission|Grant|Access(?!Log)|Cidr|Ingress|Egress|Internet|Credential|Share|Trust/;

/** Their keys are the user's own words. */
const FREE_FORM = /^(Tags|Environment|Variables|StageVariables)$/;

function anyInside(value: Json | undefined, test: (object: Record<string, Json | undefined>) => boolean): boolean {
  const parsed = parseIfJson(value);
  if (Array.isArray(parsed)) return parsed.some((member) => anyInside(member, test));
  return isObject(parsed) && (test(parsed) || Object.values(parsed).some((member) => anyInside(member, test)));
}

/** The top-level properties of a type that surely grant access. */
export const grantingProperties = (type: string): string[] =>
  Object.keys(rulesOfHost(type).properties).filter((name) => !name.includes('.') && surelyGrants(type, name));

const surelyGrants = (type: string, property: string): boolean =>
  ABOUT_ACCESS.includes(property) ||
  ALSO_GRANTING.includes(property) ||
  ruleAt(rulesOfHost(type), property).attached !== undefined;

export const isAboutAccess = (type: string): boolean => TYPES.test(type);

export const accessIn =
  (type: string): AccessOf =>
  (change: Change): Access => {
    const { path, desired = null, actual = null, missing, extra = [] } = change;
    const property = propertyOf(change);
    // Nothing is known of another resource that has taken the name.
    if (isAboutAccess(type) || surelyGrants(type, property) || property === providerOf(type)?.incarnation)
      return 'grants';
    if (FREE_FORM.test(property)) return 'none';
    if (anyInside([desired, actual], isPolicyDocument)) return 'grants';
    const differing = missing ? [...missing, ...extra] : [desired, actual];
    const hasWord = (keys: string[]): boolean => keys.some((key) => WORDS.test(key));
    const isDoubtful =
      DOUBTFUL.includes(property) || hasWord(path) || anyInside(differing, (it) => hasWord(Object.keys(it)));
    return isDoubtful ? 'may grant' : 'none';
  };
