import { OWN_PARAMETERS } from '../../lib/model/control-plane.ts';
import type { Need } from './needs.ts';
import type { OwnResources } from './own-resources.ts';
import type { HolderOf, Role } from './record.ts';

// Whose policy each command's calls are put to.

/** By the least kind of person whom docs/install.md allows it. */
export const COMMANDS = {
  viewer: [
    'status',
    'show',
    'explain',
    'outputs',
    'history',
    'watch',
    'alerts',
    'holds',
    'codify',
    'report',
    'console',
    'completion',
  ],
  approver: [
    'approve',
    'reject',
    'accept',
    'snooze',
    'undo',
    'hold',
    'release',
    'pause',
    'resume',
    'sweep',
    'refresh',
    'unmanaged',
  ],
  planner: ['plan', 'import-terraform', 'import-live'],
  deployer: ['apply', 'rollback', 'destroy', 'forget', 'guard-cloudformation', 'guard-terraform'],
};

/** No policy for people is meant to cover these: they call nothing, or go by the rights of whoever runs them. */
export const WITHOUT_A_POLICY = [
  ...['init', 'validate', 'graph', 'schema', 'local-up', 'local-down', 'local-env'],
  ...['check', 'scan', 'install', 'uninstall', 'doctor', 'redrive'],
];

/** These decide only for someone who is an approver too, and work without it. */
const MAY_DECIDE = ['console', 'apply', 'rollback', 'destroy', 'guard-cloudformation', 'guard-terraform'];

/** These also read the account's resources, with rights that the user has from elsewhere. */
const READ_RESOURCES = ['console', 'import-terraform', 'import-live'];

const PREFIX = 'setpoint ';

export const isCommand = (holder: string) => holder.startsWith(PREFIX);

/** The command line names its command in each call's user agent. */
export const commandOf: HolderOf = (_, { http: { headers } }) => {
  const [, command] = /\bapp\/setpoint-([a-z-]+)/.exec(String(headers['user-agent'])) ?? [];
  return command && !WITHOUT_A_POLICY.includes(command) ? PREFIX + command : undefined;
};

const isDecision = ({ resource }: Need) => resource.endsWith(':function:setpoint-decisions');

/** Whether it uses the control plane, and does more than look at a resource's settings. */
function isOnControlPlane({ action, resource, keyOf }: Need, { stores }: OwnResources) {
  const isOnData = /^kms:|Object|Item$|:(Query|Scan|ListBucket|ListBucketVersions)$/.test(action);
  return (
    (isOnData && stores.some((store) => `${keyOf ?? resource}/`.startsWith(`${store}/`))) ||
    action === 'lambda:InvokeFunction' ||
    resource.includes(`:parameter${OWN_PARAMETERS}`)
  );
}

export const peopleFor =
  (own: OwnResources) =>
  (holder: string): Role[] => {
    const command = holder.slice(PREFIX.length);
    const [kind] = Object.entries(COMMANDS).find(([, commands]) => commands.includes(command)) ?? [];
    if (!kind) throw new Error(`add ${command} to test/privilege/commands.ts`);
    const as = (who: string, isFor: Role['isFor']): Role => ({
      name: `${holder} (as ${who})`,
      ...own.asPerson(who),
      isFor,
    });
    const isCovered = (need: Need) => !READ_RESOURCES.includes(command) || isOnControlPlane(need, own);
    if (!MAY_DECIDE.includes(command)) return [as(kind, isCovered)];
    return [as(kind, (need) => isCovered(need) && !isDecision(need)), as('approver', isDecision)];
  };
