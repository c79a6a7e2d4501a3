import { Aws } from 'aws-cdk-lib';
import { AccountPrincipal, type IPrincipal, type IRole, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { readerRoleArn } from '../catalog/reader-roles.ts';
import { MEMBER_BUS, OWN_PARAMETERS, QUEUES, RULES, WEBHOOK_PARAMETER } from '../model/control-plane.ts';
import { type Access, memberRoleArn } from '../model/members.ts';
import * as names from './names.ts';
import type { Members, Settings } from './props.ts';
import { allow, deny, looking } from './statements.ts';

// What IAM says of other accounts and regions.

const { accessOf, FUNCTIONS, HOME, MACHINES, nameOf } = names;

const anywhere = (service: string, resource: string): string => names.arnOf(service, resource, '*');

/** The way of members' events, at both its ends. The rule on the bus is spared with the control plane's others. */
export const sparingForwarding = (): PolicyStatement =>
  deny({
    notActions: looking('events'),
    resources: [`rule/${RULES.forward}*`, `event-bus/${MEMBER_BUS}`].map((part) => anywhere('events', part)),
  });

/** Another region, or a member account, can have a control plane of its own. These are its parts with fixed names. */
export function sparingOtherControlPlanes(ownRegion?: string): PolicyStatement[] {
  const conditions = ownRegion ? { StringNotEquals: { 'aws:RequestedRegion': ownRegion } } : undefined;
  return [
    deny({
      notActions: looking('lambda', 'states', 'sqs', 'events', 'ssm', 'sns', 'cloudtrail'),
      resources: [
        ...FUNCTIONS.map((name) => anywhere('lambda', `function:${nameOf(name)}*`)),
        ...MACHINES.map((name) => anywhere('states', `stateMachine:${nameOf(name)}`)),
        ...Object.values(QUEUES).map((queue) => anywhere('sqs', queue)),
        ...[`${RULES.changes}*`, RULES.tick, `${MEMBER_BUS}/*`].map((rule) => anywhere('events', `rule/${rule}`)),
        anywhere('ssm', `parameter${OWN_PARAMETERS}*`),
        anywhere('cloudtrail', `trail/${names.TRAIL}`),
        anywhere('sns', `${names.TOPIC}*`),
      ],
      conditions,
    }),
    deny({
      actions: ['*'],
      resources: [
        anywhere('ssm', `parameter${WEBHOOK_PARAMETER}*`),
        anywhere('states', 'execution:setpoint-approval:*'),
      ],
      conditions,
    }),
  ];
}

/** So that no bundle can widen a member's roles, or remove them. */
export const sparingMember = (): PolicyStatement[] => [
  deny({
    notActions: looking('iam', 'cloudformation'),
    resources: [...['role', 'policy'].map((kind) => names.arnOf('iam', `${kind}${names.IAM_PATH}*`, '')), Aws.STACK_ID],
  }),
  deny({ actions: ['ssm:GetParametersByPath'] }),
  sparingForwarding(),
  ...sparingOtherControlPlanes(),
];

/** The conditions that pick out members, one for each way in which the installer has named them. */
export const amongMembers = ({ accounts, organization }: Members, side: 'Principal' | 'Resource'): object[] => [
  ...(accounts ? [{ [`aws:${side}Account`]: accounts }] : []),
  ...(organization ? [{ [`aws:${side}OrgID`]: organization }] : []),
];

/** Whom a role trusts. By path, since a trust policy that names a role stops working when that role is made again. */
export const functionsOf = (account: string, access: Access): IPrincipal =>
  new AccountPrincipal(account).withConditions({
    ArnLike: { 'aws:PrincipalArn': `arn:${Aws.PARTITION}:iam::${account}:role${names.ROLE_PATHS[access]}*` },
  });

/** An account tells the functions apart by the names of their sessions, so each may use only its own. */
export function grantAssumedRoles(roles: Record<names.FunctionName, IRole>, { members, limits }: Settings): void {
  for (const name of names.VISITORS) {
    const grant = (resources: string[], among: object = {}): void => {
      const conditions = { StringEquals: { ...among, 'sts:RoleSessionName': nameOf(name) } };
      roles[name].addToPrincipalPolicy(allow(['sts:AssumeRole'], resources, conditions));
    };
    grant([readerRoleArn(HOME, HOME.account, '*')]);
    for (const among of amongMembers(members, 'Resource')) {
      grant([memberRoleArn(HOME, '*', accessOf(name, limits)), readerRoleArn(HOME, '*', '*')], among);
    }
  }
}
