import { describe, expect, it } from 'vitest';
import { firstClassProvider } from '../../lib/drivers/index.ts';
import { alertFor } from '../../lib/engine/alerts.ts';
import { CHECKS } from '../../lib/engine/resource/checks.ts';
import { planStack } from '../../lib/engine/rollout/plan.ts';
import { OWN_STACK } from '../../lib/model/address.ts';
import { describeAlert } from '../../lib/model/describe.ts';
import { HOUR_MS } from '../../lib/model/duration.ts';
import { DEFAULT_LIMITS } from '../../lib/model/limits.ts';
import { planFingerprint, workOf } from '../../lib/model/plan.ts';
import { aRecord } from '../support/records.ts';

// Whole plans under the default `approval`, over a ledger and an account that are given as values.

const stack = 'shop/prod';
const scope = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
const [ROLE, QUEUE, POLICY] = ['AWS::IAM::Role', 'AWS::SQS::Queue', 'AWS::IAM::RolePolicy'];
const ADMIN = { ManagedPolicyArns: ['arn:aws:iam::aws:policy/AdministratorAccess'] };

const settingsWith = ({ drift = {}, ...rest } = {}) => ({
  mode: 'guard',
  drift: { default: 'ask', rules: [], limits: { resource: 3, stack: 25 }, ...drift },
  deployers: [],
  alerts: { remindAfterMs: HOUR_MS, expireAfterMs: HOUR_MS },
  sweepEveryMs: HOUR_MS,
  ...rest,
});
const HEALS = { drift: { default: 'heal' } };
const MANAGES = { mode: 'manage', ...HEALS };

/** One resource, `It`: as the ledger has it (`was`), as it is (`live`), and as the bundle declares it (`now`). */
async function planOf({ type = ROLE, was, live, now, before, settings = before, ...more }) {
  const declared = { properties: was, deletionPolicy: more.deletionPolicy ?? 'Delete' };
  const records = was ? [aRecord({ stack, scope, logicalId: 'It', type, id: 'it', declared })] : [];
  const reader = {
    limits: { ...DEFAULT_LIMITS, level: 'read-write', ...more.limits },
    scope,
    clock: { now: () => 0 },
    awsFor: () => ({ scope }),
    providerFor: async (name) => ({ ...firstClassProvider(name), readMany: undefined, read: async () => live }),
    checks: { ...CHECKS, siblings: async () => ({ claims: [], secret: [] }) },
    ledger: {
      resources: async () => records,
      // The lock makes a record for a new stack, with the settings of the bundle that is being planned.
      stack: async () => ({ stack, scope, sequence: before ? 1 : 0, settings: settingsWith(before ?? settings) }),
      owners: async () => [],
    },
  };
  const resource = {
    ...{ logicalId: 'It', type, where: 'template.yaml:1', dependsOn: [], secretProperties: [], resolve: () => now },
    ...{ deletionPolicy: 'Delete', updateReplacePolicy: 'Delete', physicalId: 'it', ...more.resource },
  };
  const definition = { stack, scope, settings: settingsWith(settings), absent: [], skipped: [], assets: [] };
  const whole = { ...definition, resources: now ? [resource] : [], ...more.definition };
  return (await planStack(reader as never, whole as never)).plan;
}

const reasons = async (story) => workOf(await planOf(story)).flatMap(({ needsApproval }) => needsApproval ?? []);
const unchanged = { was: {}, live: {}, now: {}, before: {} };
const aPolicy = { RoleName: 'worker', PolicyName: 'extra', PolicyDocument: { Statement: [{ Effect: 'Allow' }] } };

describe('a bundle waits when it', () => {
  it.each([
    ['declares a grant that was made by hand', { ...unchanged, live: ADMIN, now: ADMIN, before: MANAGES }, 'who may'],
    ['does so in guard mode', { ...unchanged, live: ADMIN, now: ADMIN }, 'who may'],
    [
      'declares a grant that is only reported',
      { ...unchanged, now: ADMIN, before: { drift: { default: 'report' } } },
      'who may',
    ],
    ['stops declaring a boundary', { ...unchanged, was: { PermissionsBoundary: 'a' } }, 'caps'],
    ['adopts under a default that heals', { live: {}, now: {}, settings: HEALS }, 'heal an existing resource'],
    [
      'adopts under a rule that heals a part',
      { live: {}, now: {}, settings: { drift: { rules: [{ paths: ['Policies'], action: 'heal' }] } } },
      'heal an existing resource',
    ],
    ['adopts with a grant that is not there', { live: {}, now: ADMIN }, 'not known to have'],
    [
      'hides that by ignoring it',
      { live: {}, now: ADMIN, settings: { drift: { default: 'ignore' } } },
      'not known to have',
    ],
    [
      'adopts with code that cannot be compared',
      { type: 'AWS::Lambda::Function', live: {}, now: { Code: { S3Bucket: 'a', S3Key: 'b' } } },
      'not known to have',
    ],
    ["adopts a policy that is its role's drift", { type: POLICY, live: aPolicy, now: aPolicy }, 'no longer be drift'],
    ['points an address at another resource', { ...unchanged, resource: { physicalId: 'other' } }, 'stops guarding'],
    ['drops a guarded resource', { ...unchanged, now: undefined }, 'stops guarding'],
    [
      'drops a retained one',
      { ...unchanged, now: undefined, before: MANAGES, deletionPolicy: 'Retain' },
      'stops guarding',
    ],
    ['drops one that was deleted by hand', { was: {}, before: MANAGES }, 'lets the deletion'],
    [
      'renames a resource to one that a rule ignores',
      {
        ...unchanged,
        before: { drift: { rules: [{ resource: 'Scratch*', action: 'ignore' }] } },
        resource: { logicalId: 'ScratchIt', renamedFrom: 'It' },
      },
      'other drift rules',
    ],
    ['begins to heal', { ...unchanged, settings: HEALS }, 'which drift is healed'],
    ['stops healing', { ...unchanged, before: HEALS, settings: {} }, 'which drift is healed'],
    ['stops asking', { ...unchanged, settings: { drift: { default: 'report' } } }, 'which drift is healed'],
    ['adds a rule', { ...unchanged, settings: { drift: { rules: [{ action: 'ignore' }] } } }, 'which drift is healed'],
    ['lowers a limit', { ...unchanged, settings: { drift: { limits: { resource: 1, stack: 25 } } } }, 'stop sooner'],
    ['names a deployer', { ...unchanged, settings: { deployers: ['*'] } }, 'never reverted'],
    ['changes the mode', { ...unchanged, before: MANAGES, settings: HEALS }, 'create and destroy'],
    ['sweeps less often', { ...unchanged, settings: { sweepEveryMs: 2 * HOUR_MS } }, 'later'],
    ['has alerts expire sooner', { ...unchanged, settings: { alerts: { expireAfterMs: 1000 } } }, 'expire sooner'],
    [
      'is the first of a CloudFormation stack that is to be healed',
      { live: {}, now: {}, settings: HEALS, definition: { isDeployed: true } },
      'heal this stack unasked',
    ],
  ])('%s', async (_, story, why) => {
    expect(await reasons(story)).toEqual([expect.stringContaining(why)]);
    expect(await reasons({ ...story, limits: { approval: 'destructive' } })).toEqual([]);
  });
});

describe.each(['destructive', 'widening', 'all'])('under the approval mode %s, a plan shows', (approval) => {
  const exceptions = (where: string) => [{ rule: 'S3.8', resource: 'It', until: '2030-01-01', reason: 'old', where }];
  const compliance = { packs: ['baseline'], rules: [], exceptions: exceptions('setpoint.yaml:4') };
  const shown = async (settings: object, before = {}) =>
    workOf(await planOf({ ...unchanged, before, settings, limits: { approval } })).flatMap(({ changes }) =>
      changes.map(({ path }) => path.join('.')),
    );

  it.each([
    [{ drift: { rules: [{ action: 'ignore' }] } }, ['drift.rules']],
    [{ drift: { undeclared: 'report' } }, ['drift.undeclared']],
    [{ deployers: ['*'], sweepEveryMs: 1000 }, ['deployers', 'sweep']],
    [{ compliance }, ['compliance.packs', 'compliance.exceptions']],
  ])('a change to %j', async (settings, paths) => {
    expect(await shown(settings)).toEqual(paths);
  });

  it("neither the installer's rules nor a rule that has moved in its file", async () => {
    const moved = { compliance: { ...compliance, exceptions: exceptions('setpoint.yaml:9') } };
    expect(await shown({ ...moved, drift: { rules: [{ action: 'ask', mandatory: true }] } }, { compliance })).toEqual(
      [],
    );
  });
});

describe('it goes through when it', () => {
  const deployed = { definition: { isDeployed: true } };
  it.each([
    ['is the same again', { was: ADMIN, live: ADMIN, now: ADMIN, before: HEALS }],
    ['watches a resource as it is', { live: ADMIN, now: ADMIN }],
    [
      'adopts under a rule that asks',
      { live: {}, now: {}, settings: { drift: { default: 'heal', rules: [{ action: 'ask' }] } } },
    ],
    ['catches up with a timeout', { ...unchanged, type: QUEUE, live: { DelaySeconds: 5 }, now: { DelaySeconds: 5 } }],
    ['only renames', { ...unchanged, resource: { logicalId: 'Worker', renamedFrom: 'It' } }],
    [
      'asks where it reported, and sweeps sooner',
      { ...unchanged, before: { drift: { default: 'report' } }, settings: { sweepEveryMs: 1 } },
    ],
    [
      'has a new rule of the installer',
      { ...unchanged, settings: { drift: { rules: [{ action: 'ask', mandatory: true }] } } },
    ],
    ['is the first of a CloudFormation stack that is asked about', { live: {}, now: ADMIN, ...deployed }],
    ['follows a deployment that grants', { ...unchanged, live: ADMIN, now: ADMIN, before: HEALS, ...deployed }],
    ['follows one that adds a role', { live: ADMIN, now: ADMIN, before: HEALS, ...deployed }],
    ["is Setpoint's own", { live: {}, now: {}, settings: HEALS, definition: { isDeployed: true, stack: OWN_STACK } }],
  ])('%s', async (_, story) => {
    expect(await reasons(story)).toEqual([]);
  });
});

describe('an approver', () => {
  const alertOf = (steps) =>
    alertFor(
      { kind: 'plan', fingerprint: 'f', address: stack, reason: '', authors: [], changes: [], steps } as never,
      undefined,
      settingsWith() as never,
      0,
    );

  it('sees what is declared although nothing is written, unless it is secret', async () => {
    const story = { ...unchanged, live: ADMIN, now: ADMIN };
    const shown = async (given) => describeAlert(alertOf(workOf(await planOf(given)))).join('\n');

    expect(await shown(story)).toMatch(/declared, and not written now: ManagedPolicyArns: .*AdministratorAccess/);
    const secret = await planOf({ ...story, resource: { secretProperties: ['ManagedPolicyArns'] } });
    expect(workOf(secret)).toHaveLength(1);
    expect(JSON.stringify(secret)).not.toContain('AdministratorAccess');
  });

  it('is not told that a value is left unwritten when it is written over drift', async () => {
    const [was, live, now] = ['a', 'b', 'c'].map((name) => ({ KmsMasterKeyId: `alias/${name}` }));
    const [step] = workOf(await planOf({ type: QUEUE, was, live, now, before: MANAGES }));
    expect([step.changes.length, step.declares]).toEqual([1, undefined]);
  });

  it('approves the same work under any `approval`', async () => {
    const story = { ...unchanged, now: ADMIN, before: MANAGES };
    const plans = [await planOf(story), await planOf({ ...story, limits: { approval: 'destructive' } })];

    expect(plans.map(({ steps }) => Boolean(steps[0].needsApproval))).toEqual([true, false]);
    expect(planFingerprint(plans[0], 'bundle')).toBe(planFingerprint(plans[1], 'bundle'));
  });

  it('gets an alert that fits in the ledger, however long the steps', () => {
    const step = { address: stack, action: 'add', changes: [{ path: ['Code'], desired: 'x'.repeat(15_000) }] };
    const alert = alertOf(Array(200).fill(step));

    expect(JSON.stringify(alert).length).toBeLessThan(400_000);
    expect(alert.effect).toContain(`only its first ${alert.steps.length} steps`);
  });

  it('is shown every step that needs approval, however many come before it', () => {
    const steps = Array.from({ length: 50 }, (_, at) => {
      return { address: `${stack}/R${at}`, action: 'add', changes: [], needsApproval: at < 40 ? 'it may' : undefined };
    });

    expect(describeAlert(alertOf(steps)).join('\n')).toMatch(/R39: it may\n +and 10 more/);
  });
});
