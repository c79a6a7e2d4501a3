import { READER_GROUPS } from '../../catalog/reader-roles.ts';
import { serviceOf } from '../../catalog/services.ts';
import type { Settings } from '../../cdk/props.ts';
import { readableTypes } from '../../drivers/reading.ts';
import type { SettingChanges } from '../../install/changes.ts';
import { describeRoute } from '../../install/notice-routes.ts';
import { type Access, CONDITIONAL } from '../../install/permissions.ts';
import type { Attachment } from '../../install/policy-holders.ts';
import { printable } from '../../model/describe.ts';
import type { Level, Limits } from '../../model/limits.ts';
import { KINDS_OF_PEOPLE } from '../../model/teams.ts';
import { columns, indent, paint } from '../output.ts';

const WIDTH = 100;

function wrapped(words: string[]): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

function accessLines({ functions, actions }: Access): string[] {
  const services = [...new Set(actions.map((action) => action.split(':')[0] ?? ''))];
  const rows = services.flatMap((service) => {
    const verbs = actions
      .filter((action) => action.startsWith(`${service}:`))
      .map((action) => action.slice(service.length + 1));
    return wrapped(verbs).map((line, index) => [index === 0 ? service : '', line]);
  });
  return ['', paint('bold', `${functions.join(', ')}:`), ...indent(columns(rows))];
}

export const permissionLines = (account: string, permissions: Access[]): string[] => [
  `Setpoint's functions get these permissions on every resource in account ${account}:`,
  ...permissions.flatMap(accessLines),
  '',
  `${CONDITIONAL} Only under a condition, such as through the service that needs it. --dry-run --json has the policies.`,
];

const LEVELS: Record<Level, string[]> = {
  'read-only': [
    'Read-only. It reports drift and findings, and can change none of your resources.',
    '--heal-only lets it put drift back, and --read-write also lets it deploy.',
  ],
  'heal-only': ['Heal-only. It can change resources that exist, IAM included, and can neither create nor delete one.'],
  'read-write': ['Read-write. It can create, change and delete resources, IAM included.'],
};

const APPROVALS: Record<Limits['approval'], string> = {
  destructive: 'Only rollouts that destroy or replace wait. A deployer can widen access with no approver.',
  widening: 'Rollouts that destroy, replace or may widen access wait for an approver.',
  all: 'Every rollout waits for an approver.',
};

function peopleLines({ administrators, teams }: Limits): string[] {
  const ofTeams = Object.entries(teams).flatMap(([name, team]) => [
    `The team ${name}, for the stacks ${team.stacks.join(', ')}:`,
    ...indent(KINDS_OF_PEOPLE.flatMap((kind) => team[kind].map((who) => `${kind.slice(0, -1)} ${who}`))),
  ]);
  return [
    "The administrators, who may do everything: the account's root user",
    ...indent(administrators.map((who) => `and ${who}`)),
    ...ofTeams,
    'Nobody else may deploy or decide, whatever their own policies allow.',
  ];
}

function readingLines(genericWrites: string[]): string[] {
  const types = readableTypes(genericWrites);
  const more = types.length - readableTypes().length;
  return [
    `The settings of ${types.length.toLocaleString('en-US')} resource types, in ${new Set(types.map(serviceOf)).size} services. It hears of changes to them through CloudTrail.`,
    `Most are read through ${READER_GROUPS.length} read-only roles, whose permissions are not listed above. They reach no data and no secret.`,
    ...(more > 0
      ? [`With genericWrites it also reads ${more} of its services' types whose settings come with a secret or data.`]
      : []),
  ];
}

/** What the install allows, in plain words. */
export function limitLines({ limits, genericWrites }: Settings): string[] {
  const { level, approval, secrets, terraformStates, noticeRoutes = {} } = limits;
  const topics = {
    Level: LEVELS[level],
    Reads: readingLines(genericWrites),
    People: peopleLines(limits),
    Approval: [APPROVALS[approval]],
    Secrets: [
      secrets.length > 0
        ? `Bundles may look up the secrets and SecureStrings that match ${secrets.join(', ')}.`
        : 'Bundles may look up no secret or SecureString.',
    ],
    Terraform: terraformStates.length > 0 ? [`It may read the states that match ${terraformStates.join(', ')}.`] : [],
    Notices: Object.entries(noticeRoutes).map(
      ([name, route]) => `The route ${name} sends ${describeRoute(name, route)}.`,
    ),
  };
  return columns(
    Object.entries(topics).flatMap(([topic, lines]) => lines.map((line, at) => [at ? '' : topic, printable(line)])),
    (_, column) => (column === 0 ? 'bold' : undefined),
  );
}

export function changeLines({ wider, stricter }: SettingChanges): string[] {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', heading, ...indent(lines.map(printable))] : [];
  if (wider.length + stricter.length === 0) return ['', 'The limits that are in force stay as they are.'];
  return [
    ...section(paint('yellow', 'This WIDENS what is in force:'), wider),
    ...section('This becomes stricter:', stricter),
  ];
}

/** The control plane cannot deploy a member, and does not know its props. */
export function memberLines({ members, limits: { level } }: Settings): string[] {
  if (!members.accounts && !members.organization) return [];
  const prop = level === 'heal-only' ? 'healOnly: true' : 'readOnly: false';
  return [
    'Deploy SetpointMember again in each member. It is read-only and reads no secret unless its own props say otherwise.',
    'Until then, resources there can be unknown if Setpoint reads their type in a new way.',
    ...(level === 'read-only' ? [] : [`Give it ${prop} wherever Setpoint is to heal, or healing stops there.`]),
  ];
}

export function attachmentLines(attachments: Attachment[]): string[] {
  const section = (heading: string, isStuck: boolean): string[] => {
    const lines = attachments
      .filter(({ obstacle }) => Boolean(obstacle) === isStuck)
      .map(({ policy, to, name, obstacle }) =>
        printable(`${policy.split('/').at(-1)} on the ${to} ${name}${obstacle ? `: ${obstacle}` : ''}`),
      );
    return lines.length > 0 ? [heading, ...indent(lines)] : [];
  };
  return [
    ...section("These of Setpoint's policies will be detached:", false),
    ...section('These cannot be detached, so they stay until you remove them:', true),
  ];
}
