import { XMLBuilder, XMLParser } from 'fast-xml-parser';
import type { Stub, StubAnswer } from '../../support/stub.ts';

// What the emulator lacks, as EC2's API reference describes it.

export type Form = Record<string, string>;
// biome-ignore lint/suspicious/noExplicitAny: parsed XML
type Xml = Record<string, any>;

/** Answers one action: with a body, an error's code, or undefined to pass it on. `real` is the emulator's answer. */
export type Action = (
  form: Form,
  real: () => Promise<Xml>,
) => Xml | string | undefined | Promise<Xml | string | undefined>;

const parser = new XMLParser({ ignoreDeclaration: true, parseTagValue: false, isArray: (name) => name === 'item' });
const builder = new XMLBuilder();
const lowerFirst = (name: string) => name.charAt(0).toLowerCase() + name.slice(1);
const items = (set: Xml | undefined): Xml[] => set?.item ?? [];
const OK = { return: true };

export const ec2Stub =
  (actions: Record<string, Action>): Stub =>
  async ({ body }, passOn) => {
    const form = Object.fromEntries(new URLSearchParams(body));
    const name = form.Action as string;
    let passed: StubAnswer | undefined;
    const answer = await actions[name]?.(form, async () => {
      passed = await passOn();
      return parser.parse(String(passed.body))[`${name}Response`] ?? {};
    });
    if (!answer || (passed && passed.status !== 200)) return passed;
    if (typeof answer !== 'string') return { body: builder.build({ [`${name}Response`]: answer }) };
    return {
      status: 400,
      body: builder.build({ Response: { Errors: { Error: { Code: answer, Message: 'refused' } } } }),
    };
  };

/** Lays stored fields over each item of the emulator's answer. */
function overlay(itemsIn: (answer: Xml) => Xml[], idField: string) {
  const stored = new Map<string | undefined, Xml>();
  const describe: Action = async (_form, real) => {
    const answer = await real();
    for (const item of itemsIn(answer)) Object.assign(item, stored.get(item[idField]));
    return answer;
  };
  function set(id: string | undefined, fields: Xml) {
    stored.set(id, { ...stored.get(id), ...fields });
    return OK;
  }
  return { describe, set, get: (id: string | undefined) => stored.get(id) ?? {} };
}

export function subnetActions(): Record<string, Action> {
  const subnets = overlay((answer) => items(answer.subnetSet), 'subnetId');
  const ranges = (id?: string) => items(subnets.get(id).ipv6CidrBlockAssociationSet);
  return {
    DescribeSubnets: subnets.describe,
    DescribeNetworkAcls: (form) => {
      const association = { networkAclAssociationId: 'aclassoc-1', subnetId: form['Filter.1.Value.1'] };
      return { networkAclSet: { item: [{ networkAclId: 'acl-1', associationSet: { item: [association] } }] } };
    },
    ModifySubnetAttribute({ Action, Version, SubnetId, ...attributes }) {
      const [[name = '', value] = [], ...more] = Object.entries(attributes);
      if (more.length > 0) return 'InvalidParameterCombination';
      if (name === 'DisableLniAtDeviceIndex.Value') return subnets.set(SubnetId, { enableLniAtDeviceIndex: undefined });
      if (name.startsWith('AssignIpv6') && value === 'true' && ranges(SubnetId).length === 0)
        return 'InvalidParameterValue';
      const isLacking = /^(AssignIpv6|EnableDns64|EnableLni)/.test(name);
      return isLacking ? subnets.set(SubnetId, { [lowerFirst(name.replace('.Value', ''))]: value }) : undefined;
    },
    AssociateSubnetCidrBlock({ SubnetId, Ipv6CidrBlock }) {
      if (ranges(SubnetId).length > 0) return 'InvalidCIDRBlock.LimitExceeded';
      const block = {
        associationId: `assoc/${SubnetId}`,
        ipv6CidrBlock: Ipv6CidrBlock,
        ipv6CidrBlockState: { state: 'associated' },
      };
      return subnets.set(SubnetId, { ipv6CidrBlockAssociationSet: { item: [block] } });
    },
    DisassociateSubnetCidrBlock({ AssociationId }) {
      const id = AssociationId?.split('/')[1];
      if (subnets.get(id).assignIpv6AddressOnCreation === 'true') return 'InvalidCidrBlock.InUse';
      return subnets.set(id, { ipv6CidrBlockAssociationSet: undefined });
    },
  };
}

/** Routes of every kind, after those that AWS keeps in each table. */
export function routeActions(keptByAws: Xml[] = []): Record<string, Action> {
  const tables = overlay((answer) => items(answer.routeTableSet), 'routeTableId');
  function write({ Action, Version, RouteTableId, ...fields }: Form) {
    const named = Object.entries(fields).map(([name, id]) => [
      name === 'VpcEndpointId' ? 'gatewayId' : lowerFirst(name),
      id,
    ]);
    const [key, destination] = named.find(([name]) => name?.startsWith('destination')) as [string, string];
    if (Action !== 'DeleteRoute' && named.length !== 2) return 'InvalidParameterCombination';
    const routes = items(tables.get(RouteTableId).routeSet ?? { item: keptByAws });
    const others = routes.filter((route) => route[key] !== destination);
    if (Action !== 'CreateRoute' && others.length === routes.length) return 'InvalidRoute.NotFound';
    const route = {
      ...Object.fromEntries(named),
      ...(fields.InstanceId && { networkInterfaceId: 'eni-9' }),
      origin: 'CreateRoute',
    };
    return tables.set(RouteTableId, { routeSet: { item: Action === 'DeleteRoute' ? others : [...others, route] } });
  }
  return { DescribeRouteTables: tables.describe, CreateRoute: write, ReplaceRoute: write, DeleteRoute: write };
}
