// biome-ignore-all lint/suspicious/noExplicitAny: a definition is whatever JSON the CDK has written
import { describe, expect, it } from 'vitest';
import { handlersOf } from '../../lib/catalog/schemas.ts';
import { FUNCTIONS, WRITERS } from '../../lib/cdk/names.ts';
import { asList } from '../../lib/model/json.ts';
import { refusalsOf } from '../privilege/record.ts';
import { actionsOf, detailsOf } from '../privilege/reference.ts';
import { concerns, decide, type Statement } from './iam.ts';
import { arn, type Deployed, installationWith } from './installation.ts';

// What no recorded call can show: what AWS does in a role's name, and what a role could do but never does.

const installed = installationWith({ readOnly: false, permissionsBoundary: arn('iam', 'policy/boundary', '') });

const statementsOn = (role: Deployed): Statement[] =>
  ['IAM::Policy', 'IAM::ManagedPolicy']
    .flatMap((type) => installed.policiesOn(role, type))
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement);

const tasksIn = ({ States = {} }: any): any[] =>
  Object.entries<any>(States).flatMap(([name, state]) => [
    ...(state.Type === 'Task' ? [{ name, ...state }] : []),
    ...asList(state.ItemProcessor ?? state.Iterator ?? state.Branches).flatMap(tasksIn),
  ]);

function needsOf({ name, Resource, Parameters }: any) {
  const on = (resource: string, ...actions: string[]) =>
    actions.map((action) => ({ action, resource, context: {}, call: `the task "${name}"` }));
  if (Resource.includes(':function:')) return on(Resource, 'lambda:InvokeFunction');
  if (Resource.includes(':::lambda:invoke')) return on(Parameters.FunctionName, 'lambda:InvokeFunction');
  if (!Resource.includes(':::states:startExecution.sync')) throw new Error(`what ${Resource} needs is not known here`);
  const execution = `${Parameters.StateMachineArn.replace(':stateMachine:', ':execution:')}:1`;
  const rule = arn('events', 'rule/StepFunctionsGetEventsForStepFunctionsExecutionRule');
  return [
    ...on(Parameters.StateMachineArn, 'states:StartExecution'),
    ...on(execution, 'states:DescribeExecution', 'states:StopExecution'),
    ...on(rule, 'events:PutRule', 'events:PutTargets', 'events:DescribeRule'),
  ];
}

/** As the Step Functions guide lists them. */
const TO_LOG = [
  ...['Create', 'Get', 'Update', 'Delete'].map((verb) => `${verb}LogDelivery`),
  ...['ListLogDeliveries', 'PutResourcePolicy', 'DescribeResourcePolicies', 'DescribeLogGroups'],
].map((action) => ({ action: `logs:${action}`, resource: '*', context: {}, call: 'its logging' }));

describe.each(installed.all('StepFunctions::StateMachine'))('the state machine $id', ({ id, Properties }) => {
  const statements = statementsOn(installed.resources.find((one) => one.arn === Properties.RoleArn) as Deployed);
  const needs = [...tasksIn(JSON.parse(Properties.DefinitionString)).flatMap(needsOf), ...TO_LOG];

  it('logs its failures, without the data that holds task tokens', () => {
    expect(Properties.LoggingConfiguration).toMatchObject({ Level: 'ERROR', IncludeExecutionData: false });
  });

  it('may run each of its tasks, and needs each of its statements', async () => {
    expect(await refusalsOf({ name: id, statements }, needs)).toEqual([]);
    expect(statements.length).toBeGreaterThan(0);
    for (const statement of statements) {
      const others = statements.filter((other) => other !== statement);
      expect(await refusalsOf({ name: id, statements: others }, needs)).not.toEqual([]);
    }
  });
});

it('each function may poll the queue that feeds it', () => {
  const mappings = installed.all('Lambda::EventSourceMapping');
  expect(mappings.length).toBeGreaterThan(0);
  for (const { Properties } of mappings) {
    for (const action of ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes']) {
      const who = Properties.FunctionName.replace('setpoint-', '');
      expect(installed.may(who, action, Properties.EventSourceArn), `${who} ${action}`).toBe(true);
    }
  }
});

describe("by AWS's own reference", () => {
  const all = [...FUNCTIONS, 'viewer', 'approver', 'planner', 'deployer'].flatMap((who) => installed.statementsOf(who));
  const named = [...new Set(all.flatMap(({ Action }) => asList(Action)))].filter((action) => !action.includes('*'));

  it('every action that a policy names exists', async () => {
    const found = await Promise.all(named.map(detailsOf));
    // The reference lags behind the registry here.
    const newer = 'route53:UpdateHostedZoneTier';
    expect(handlersOf('AWS::Route53::HostedZone').update).toContain(newer);
    expect(named.filter((action, index) => !found[index] && action !== newer)).toEqual([]);
  });

  it('only the functions that heal or roll out may write to anything outside the control plane', async () => {
    const services = new Set(named.map((action) => action.split(':')[0] as string));
    const known = (await Promise.all([...services].map(actionsOf))).flat();
    const writes = known.filter(({ accessLevel }) => !['Read', 'List'].includes(accessLevel));
    const candidates = writes.map(({ action }) => action);
    const wide = (who: string) => {
      const allowed = installed.statementsOf(who).filter(({ Effect }) => Effect === 'Allow');
      // Conditions are left out of account, so that none can hide a grant.
      const outside = allowed.filter(({ Resource }) => Resource === undefined || !asList(Resource).every(isOwn));
      return candidates.filter((action) => outside.some((statement) => concerns(statement, action)));
    };
    const isOwn = (resource: string) => /setpoint|:event-bus\/default$/i.test(resource) || resource === key;
    const key = installed.one('KMS::Key').arn;

    for (const who of [...FUNCTIONS, 'viewer', 'approver', 'planner', 'deployer']) {
      // The reference counts these as writes. The last two need a token, and the tokens are Setpoint's own.
      const changes = wide(who).filter(
        (action) => !['kms:Decrypt', 'states:SendTaskSuccess', 'states:SendTaskHeartbeat'].includes(action),
      );
      if (WRITERS.some((writer) => writer === who)) expect(changes.length).toBeGreaterThan(100);
      else expect(changes, who).toEqual([]);
    }
  });

  it("no writer may do anything but look at the control plane's roles and policies", async () => {
    const changes = (await actionsOf('iam')).filter(({ name }) => !/^(Get|List)/.test(name));
    const own = ['IAM::Role', 'IAM::ManagedPolicy'].flatMap(installed.all);
    expect(own.length).toBeGreaterThan(FUNCTIONS.length);
    for (const who of WRITERS) {
      const statements = installed.statementsOf(who);
      for (const { action } of changes) {
        const concerned = statements.filter((one) => concerns(one, action)).map((one) => ({ ...one, Action: action }));
        const open = own.filter(
          ({ arn: resource }) => decide(concerned, { action, resource, context: {} }) !== 'denied',
        );
        expect(open.map(({ id }) => `${who} ${action} ${id}`)).toEqual([]);
      }
    }
  });

  // A key that an action lacks makes `StringNotEquals` true, and would deny that action for every role.
  it('the boundary is asked about only for actions that have it as a condition key', async () => {
    const asked = all.filter(({ Condition }) => JSON.stringify(Condition ?? {}).includes('iam:PermissionsBoundary'));
    const actions = [...new Set(asked.flatMap(({ Action }) => asList(Action)))];
    expect(actions).toContain('iam:CreateRole');
    for (const action of actions) {
      const { conditionKeys = [], resourceTypes = [] } = (await detailsOf(action)) ?? {};
      const keys = [...conditionKeys, ...resourceTypes.flatMap((type) => type.conditionKeys)];
      expect(keys, action).toContain('iam:PermissionsBoundary');
    }
  });
});
