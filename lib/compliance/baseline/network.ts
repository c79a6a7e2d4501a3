import { INGRESS, type Rule, ruleOf } from '../../drivers/ec2/rule.ts';
import type { Evaluation } from '../../model/compliance.ts';
import { asList, type Json, type JsonObject } from '../../model/json.ts';
import { asText, asTexts, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { type Control, control, fail, failOn, PASS, SKIP } from './control.ts';

const GROUP = ['AWS::EC2::SecurityGroup'];

const ALL_IPV4 = '0.0.0.0/0';
const ALL_IPV6 = '::/0';
const WORLD = [ALL_IPV4, ALL_IPV6];
const ALL_PROTOCOLS = '-1';

const WEB_PORTS = [80, 443];
const ADMIN_PORTS = [22, 3389];
const RISKY_PORTS = [
  20, 21, 22, 23, 25, 110, 135, 143, 445, 1433, 1434, 3000, 3306, 3389, 4333, 5000, 5432, 5500, 5601, 8080, 8088, 8888,
  9200, 9300,
];

const opensEveryPort = ({ protocol, from }: Rule): boolean => protocol === ALL_PROTOCOLS || from < 0;

const opensAnyOf =
  (ports: number[]) =>
  (rule: Rule): boolean =>
    opensEveryPort(rule) || ports.some((port) => rule.from <= port && port <= rule.to);

function describe(rule: Rule): string {
  const { protocol, from, to, peer } = rule;
  if (protocol === ALL_PROTOCOLS) return `all traffic is allowed from ${peer}`;
  if (opensEveryPort(rule)) return `every ${protocol} port is open to ${peer}`;
  return `${protocol} ${from === to ? `port ${from} is` : `ports ${from}-${to} are`} open to ${peer}`;
}

/** ICMP and the like have no ports, so these controls say nothing about them. */
function failIfOpen(ingress: Json | undefined, peers: string[], isForbidden: (rule: Rule) => boolean): Evaluation {
  const open = asList(ingress)
    .map((member) => ruleOf(INGRESS, member))
    .filter(({ protocol, peer }) => ['tcp', 'udp', ALL_PROTOCOLS].includes(protocol) && peers.includes(peer));
  return failOn(open.filter(isForbidden).map(describe));
}

const adminPortsControl = (id: string, family: string, peer: string): Control =>
  control({
    id,
    title: `SSH and RDP are not open to all of ${family}`,
    severity: 'high',
    explanation: 'A login port that the whole internet can reach is tried with stolen and guessed passwords all day.',
    fix: `Replace ${peer} with your own ranges for ports 22 and 3389, or close them and use Session Manager.`,
    types: GROUP,
    reads: ['SecurityGroupIngress'],
    check: ({ properties }) => failIfOpen(properties.SecurityGroupIngress, [peer], opensAnyOf(ADMIN_PORTS)),
  });

/** A network ACL obeys the entry with the lowest number among those that match. */
function decidingEntry(entries: JsonObject[], peer: string, port: number): JsonObject | undefined {
  const matches = ({ CidrBlock, Ipv6CidrBlock, Protocol, PortRange }: JsonObject): boolean => {
    const { From = 0, To = 65_535 } = objectOf(PortRange);
    const hasPort = Protocol === ALL_PROTOCOLS || (Protocol === '6' && Number(From) <= port && port <= Number(To));
    return hasPort && (CidrBlock === peer || Ipv6CidrBlock === peer);
  };
  return entries.filter(matches).sort((a, b) => Number(a.RuleNumber) - Number(b.RuleNumber))[0];
}

const PUBLIC_ADDRESSES = ['MapPublicIpOnLaunch', 'AssignIpv6AddressOnCreation'];

export const networkControls: Control[] = [
  control({
    id: 'EC2.2',
    title: 'Default security groups allow nothing',
    severity: 'high',
    explanation: 'Whatever is launched without a group gets this one, and with it access that nobody chose.',
    fix: 'Move what uses the default group to groups of its own, then revoke all its inbound and outbound rules.',
    types: GROUP,
    reads: ['GroupName', 'SecurityGroupEgress', 'SecurityGroupIngress'],
    liveOnly: true,
    check({ properties }) {
      if (properties.GroupName !== 'default') return SKIP;
      const rules = { inbound: properties.SecurityGroupIngress, outbound: properties.SecurityGroupEgress };
      const open = Object.entries(rules).flatMap(([direction, list]) => (asList(list).length > 0 ? direction : []));
      return open.length === 0 ? PASS : fail(`the default group has ${open.join(' and ')} rules`);
    },
  }),
  control({
    id: 'EC2.6',
    title: 'VPCs log rejected traffic',
    severity: 'medium',
    explanation: 'Flow logs are the only record of who tried to reach what inside a network.',
    fix: 'Add an AWS::EC2::FlowLog for the VPC, with TrafficType REJECT or ALL.',
    types: ['AWS::EC2::VPC'],
    reads: [],
    liveOnly: true,
    check({ facts }) {
      const logged = asTexts(facts.LoggedTraffic);
      if (logged.includes('REJECT') || logged.includes('ALL')) return PASS;
      return fail(logged.length > 0 ? 'its flow logs record only accepted traffic' : 'it has no active flow log');
    },
  }),
  control({
    id: 'EC2.15',
    title: 'Subnets give no public address unasked',
    severity: 'medium',
    explanation: 'Every instance launched in such a subnet gets an address on the internet, needed or not.',
    fix: 'Set MapPublicIpOnLaunch and AssignIpv6AddressOnCreation to false, and ask for an address where one is needed.',
    types: ['AWS::EC2::Subnet'],
    reads: PUBLIC_ADDRESSES,
    check({ properties }) {
      const on = PUBLIC_ADDRESSES.filter((name) => isOn(properties[name]));
      const off = Object.fromEntries(on.map((name) => [name, false]));
      return on.length > 0 ? fail('it gives each new instance a public address', off) : PASS;
    },
  }),
  control({
    id: 'EC2.18',
    title: 'Only web ports are open to the world',
    severity: 'high',
    explanation: 'Each port that any address can reach is one more service that must withstand the whole internet.',
    fix: 'Allow 0.0.0.0/0 and ::/0 only on TCP ports 80 and 443. Give other rules a narrower range or a group.',
    types: GROUP,
    reads: ['SecurityGroupIngress'],
    check: ({ properties }) =>
      failIfOpen(
        properties.SecurityGroupIngress,
        WORLD,
        ({ protocol, from, to }) => protocol !== 'tcp' || from !== to || !WEB_PORTS.includes(from),
      ),
  }),
  control({
    id: 'EC2.19',
    title: 'High-risk ports are not open to the world',
    severity: 'critical',
    explanation: 'Databases, remote logins, file shares and development servers are what attackers scan for first.',
    fix: `Replace 0.0.0.0/0 and ::/0 with a narrower range or a group on ports ${RISKY_PORTS.join(', ')}.`,
    types: GROUP,
    reads: ['SecurityGroupIngress'],
    check: ({ properties }) => failIfOpen(properties.SecurityGroupIngress, WORLD, opensAnyOf(RISKY_PORTS)),
  }),
  control({
    id: 'EC2.21',
    title: 'Network ACLs keep the world from SSH and RDP',
    severity: 'medium',
    explanation: 'The ACL is what still protects a subnet when a security group is opened by mistake.',
    fix: 'Narrow the entry, or deny TCP ports 22 and 3389 in entries with lower numbers.',
    types: ['AWS::EC2::NetworkAcl'],
    reads: [],
    liveOnly: true,
    check({ facts }) {
      const entries = objectsOf(facts.InboundEntries);
      const faults = WORLD.flatMap((peer) =>
        ADMIN_PORTS.flatMap((port) => {
          const { RuleAction, RuleNumber } = decidingEntry(entries, peer, port) ?? {};
          return RuleAction === 'allow' ? `entry ${asText(RuleNumber)} allows port ${port} from ${peer}` : [];
        }),
      );
      return failOn(faults);
    },
  }),
  adminPortsControl('EC2.53', 'IPv4', ALL_IPV4),
  adminPortsControl('EC2.54', 'IPv6', ALL_IPV6),
];
