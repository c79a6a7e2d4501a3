import { hostTypeOf } from '../drivers/part.ts';
import { digestOf } from '../model/json.ts';
import { asText } from '../model/values.ts';
import { type Draft, keyOf } from './draft.ts';

const MAX_LENGTH = 200;

const NOUNS: Record<string, string> = {
  EventSourceMapping: 'Mapping',
  ManagedPolicy: 'Policy',
  ResourcePolicy: 'SecretPolicy',
  SecurityGroupEgress: 'Egress',
  SecurityGroupIngress: 'Ingress',
  SubnetRouteTableAssociation: 'Association',
  VPC: 'Vpc',
  VPCGatewayAttachment: 'GatewayAttachment',
};

export const pascalCase = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .split(/[^A-Za-z0-9]+/)
    .map((word) => word.charAt(0).toUpperCase() + word.slice(1))
    .join('');

/** Such as `JobsQueue`, `PrivateSubnet0` or `LogsVersioningPart`. */
function readableId({ type, properties, label: { words, index } }: Draft): string {
  const host = hostTypeOf(type);
  const kind = host ? asText(properties.Property).replace(/Configurations?$/, '') : (type.split('::').at(-1) ?? '');
  const [name, noun] = [pascalCase(words).slice(0, MAX_LENGTH), NOUNS[kind] ?? kind];
  const repeatsNoun = new RegExp(`(^${noun}(?![a-z]))|${noun}$`).test(name);
  return `${name}${repeatsNoun ? '' : noun}${host ? 'Part' : ''}${index ?? ''}`;
}

/** Names the drafts that have no logical id yet. Those that would share one each get a suffix of their own. */
export function giveLogicalIds(drafts: Draft[], reserved: Iterable<string> = []): void {
  const nameless = drafts.filter(({ logicalId }) => !logicalId).map((draft) => ({ draft, wanted: readableId(draft) }));
  const uses = new Map<string | undefined, number>();
  for (const name of [
    ...reserved,
    ...drafts.map(({ logicalId }) => logicalId),
    ...nameless.map(({ wanted }) => wanted),
  ])
    uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const { draft, wanted } of nameless) {
    const suffix = digestOf(keyOf(draft)).slice(0, 6).toUpperCase();
    draft.logicalId = uses.get(wanted) === 1 ? wanted : `${wanted}${suffix}`;
  }
}
