import { asInput } from '../../aws/inputs.ts';
import { type Block, hinted, type Whole, when } from '../../catalog/terraform.ts';
import { asList, type JsonObject, orNone, valueAt } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { membersOf } from '../../model/update.ts';
import { ANY_CASE, asProperties, asText, objectsOf, scalarText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import type { At, Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { actionRules, keepingClientSecret, terraformActions } from './actions.ts';
import {
  allListeners,
  arnsIn,
  balancerNameIn,
  ELB,
  type Elb,
  LISTENER,
  LOAD_BALANCER,
  listenerOf,
  listenersOn,
  loadBalancerOf,
  MOVES_TRAFFIC,
  rulesOn,
  tags,
} from './api.ts';
import { type Attributes, attributesFacet, attributesFrom, RESETS, resetsFor, withDefaultsDue } from './attributes.ts';
import { DEPLOYED_GROUPS, DEPLOYMENT_READS, deployedGroups, withComparableActions } from './blue-green.ts';
import { claimOf, undeclaredParts } from './parts.ts';

const ATTRIBUTES: Attributes = {
  of: 'Listener',
  get: (elb, ListenerArn) => elb.describeListenerAttributes({ ListenerArn }),
  set: (elb, ListenerArn, Attributes) => elb.modifyListenerAttributes({ ListenerArn, Attributes }),
  movesWith: ['Protocol'],
};

const DEFAULTS: JsonObject = { 'routing.http.response.server.enabled': 'true', 'tcp.idle_timeout.seconds': '350' };

/** Terraform names each header's attribute after its key. A state has them all, also where the protocol has none. */
function terraformAttributes(block: Block): Block[] {
  const protocol = asText(block.protocol).toUpperCase();
  if (!protocol.startsWith('HTTP')) {
    const applies = ['TCP', 'TCP_UDP', 'GENEVE', ''].includes(protocol) && block.tcp_idle_timeout_seconds;
    return applies ? tagList(attributesFrom(block, { 'tcp.idle_timeout.seconds': 'tcp_idle_timeout_seconds' })) : [];
  }
  const keys = Object.keys(block).flatMap((name) => {
    const parts = /^routing_http_(request|response)_(.+)_(header_name|header_value|enabled)$/.exec(name);
    return parts ? [[['routing.http', ...parts.slice(1)].join('.'), name]] : [];
  });
  return tagList(attributesFrom(block, Object.fromEntries(keys)));
}

const TERRAFORM: Whole = {
  type: LISTENER,
  id: 'arn',
  fields: {
    AlpnPolicy: hinted(
      ({ alpn_policy }) => alpn_policy,
      (policies) => ({ alpn_policy: asList(policies)[0] }),
    ),
    Certificates: when('certificate_arn', { CertificateArn: 'certificate_arn' }),
    DefaultActions: terraformActions('default_action'),
    ListenerAttributes: terraformAttributes,
    // The provider makes one up for a gateway's listener.
    Protocol: ({ protocol }) => (protocol === 'GENEVE' ? undefined : protocol),
  },
};

const EXTRA_CERTIFICATE = "a listener's extra certificates are left as they are, and not compared";

async function describe(elb: Elb, at: At): Promise<object | undefined> {
  const { Listeners: [found] = [] } = await elb.describeListeners({ ListenerArns: [at.id] });
  if (!found) return undefined;
  const rules = await rulesOn(elb, at.id);
  return {
    ...found,
    AlpnPolicy: orNone(found.AlpnPolicy ?? []),
    Rules: rules.filter(({ IsDefault }) => !IsDefault),
    [DEPLOYED_GROUPS]: await deployedGroups(elb, at, {
      property: 'DefaultActions',
      actions: asProperties(found).DefaultActions,
      names: [at.id, rules.find(({ IsDefault }) => IsDefault)?.RuleArn],
    }),
    ...resetsFor(ATTRIBUTES, at, DEFAULTS),
  };
}

/** The call keeps what it is not given. A protocol without TLS sheds the TLS settings, and refuses to be given any. */
function modify(elb: Elb, { id, values, target }: Writing): Promise<unknown> {
  const { Port, Protocol, DefaultActions, ...tls } = values;
  return elb.modifyListener(
    asInput({
      ...{ ListenerArn: id, Port, Protocol, DefaultActions: keepingClientSecret(DefaultActions) },
      ...(/^(HTTPS|TLS)$/i.test(asText(target.Protocol)) && tls),
    }),
  );
}

export const listener: Provider = table<Elb>({
  ...ELB,
  type: LISTENER,
  goneOn: ['ListenerNotFoundException', 'LoadBalancerNotFoundException'],
  whenDeleted: { ask: 'a new one opens its port to traffic, and has none of its rules and extra certificates' },
  lifecycleProperties: ['Rules'],
  extras: [DEPLOYED_GROUPS, RESETS],
  adjust: (sides) => withComparableActions('DefaultActions', withDefaultsDue(ATTRIBUTES, sides)),
  events: { idsIn: arnsIn('listener', listenerOf) },
  links: ({ id, desired: { LoadBalancerArn, Port } }) => [
    {
      type: LOAD_BALANCER,
      id: id ? loadBalancerOf(id) : scalarText(LoadBalancerArn),
      claim: claimOf('Listeners', { arn: { ListenerArn: id }, place: Port ? { Port } : {} }),
    },
  ],
  terraform: {
    aws_lb_listener: TERRAFORM,
    aws_alb_listener: TERRAFORM,
    aws_lb_listener_certificate: EXTRA_CERTIFICATE,
    aws_alb_listener_certificate: EXTRA_CERTIFICATE,
  },

  reads: ['DescribeListeners', 'DescribeRules', ...DEPLOYMENT_READS],
  describe,
  facets: [
    { properties: { LoadBalancerArn: {} } },
    {
      properties: {
        ...actionRules('DefaultActions'),
        Port: { harm: () => MOVES_TRAFFIC },
        Protocol: { ...ANY_CASE, harm: () => MOVES_TRAFFIC },
        AlpnPolicy: { default: ['None'], movesWith: ['Protocol'] },
        // This is the default certificate alone. Reads and writes both leave the extra ones aside.
        Certificates: { default: [], harm: () => 'the certificate that it puts back may have expired' },
        MutualAuthentication: {
          default: { Mode: 'off' },
          movesWith: ['Protocol'],
          harm: (_desired, actual) =>
            valueAt(actual, ['Mode']) === 'verify' ? 'it changes which clients are let in' : undefined,
        },
        'MutualAuthentication.IgnoreClientCertificateExpiry': { default: false },
        SslPolicy: { default: 'ELBSecurityPolicy-2016-08', movesWith: ['Protocol'] },
      },
      calls: ['ModifyListener'],
      actions: ['ModifyListener', 'cognito-idp:DescribeUserPoolClient'],
      write: modify,
    },
    attributesFacet(ATTRIBUTES),
    {
      properties: { Rules: undeclaredParts('RuleArn') },
      calls: ['CreateRule', 'DeleteRule'],
      actions: [],
      async write(elb, update) {
        for (const { RuleArn } of objectsOf(membersOf(update, 'Rules').extra)) {
          await elb.deleteRule({ RuleArn: asText(RuleArn) });
        }
      },
    },
    tags,
  ],

  async find(elb, { desired }) {
    const listeners = await listenersOn(elb, asText(desired.LoadBalancerArn));
    return listeners.find(({ Port }) => Number(Port ?? 0) === Number(desired.Port ?? 0))?.ListenerArn;
  },
  create: {
    calls: ['CreateListener'],
    async run(elb, { desired }) {
      const { ListenerAttributes: _, ...settings } = desired;
      const { Listeners } = await elb.createListener(asInput({ ...settings, Tags: initialTagList(desired) }));
      return String(Listeners?.[0]?.ListenerArn);
    },
  },
  delete: {
    calls: ['DeleteListener'],
    actions: ['DeleteListener', 'DeleteRule'],
    run: (elb, { id }) => elb.deleteListener({ ListenerArn: id }),
  },
  list: {
    actions: ['DescribeLoadBalancers'],
    run: async (elb) =>
      (await allListeners(elb)).map(({ ListenerArn: arn, Port = 'all' }) =>
        entry(arn, { name: `${balancerNameIn(arn)}:${Port}` }),
      ),
  },
});
