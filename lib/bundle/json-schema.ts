import * as z from 'zod/mini';
import { own } from '../model/json.ts';
import { manifestSchema, mayBeBlank } from './manifest.ts';
import { jsonForms } from './shared/fields.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What an editor shows for each key. `*` stands for a list's item, or a name of the user's. */
const DESCRIPTIONS: Record<string, string> = {
  name: "The stack's name, without its environment. By default, the folder's.",
  template: "The path of a CloudFormation template, or of a cdk.out. By default, the folder's one template.",
  mode: 'manage, the default, creates, updates and destroys. guard only heals properties.',
  environments: 'Each is a stack of its own. With several, commands need --env.',
  'environments.*.account': "The stack's AWS account. By default, the control plane's.",
  'environments.*.region': "The stack's region. By default, the control plane's.",
  'environments.*.parameters': "Values for the template's parameters. -p KEY=VALUE wins over these.",
  drift: 'What is done when a resource no longer matches the bundle.',
  'drift.default': 'The action where no rule matches. By default heal, or ask in guard mode.',
  'drift.rules': 'The first rule that matches decides. In each key, * matches any text.',
  'drift.rules.*.type': 'A resource type, such as AWS::IAM::*.',
  'drift.rules.*.resource': 'A logical id.',
  'drift.rules.*.paths': 'The properties that the rule is about.',
  'drift.rules.*.tags': 'Tags that the resource must declare. Live tags do not count.',
  'drift.rules.*.actor': 'The ARN of the user or role that made the change.',
  'drift.rules.*.action': 'heal puts it back, ask opens an alert, report only records it, and ignore does nothing.',
  'drift.limits': 'Brakes: past these, Setpoint asks instead of healing.',
  'drift.undeclared':
    'The same for an undeclared setting that leaves its baseline. By default ask, or report or ignore where that is the default.',
  'drift.grace': "How long after a deployer's change Terraform's state may take to arrive. By default 15m.",
  'drift.limits.resource': 'Heals of one resource in 10 minutes. By default 3.',
  'drift.limits.stack': 'Heals in the whole stack in 10 minutes. By default 25.',
  deployers: 'ARNs of users and roles, with * for any text. In guard mode their changes are never reverted.',
  alerts: 'How long an alert waits for a decision.',
  'alerts.remind': 'The wait before a reminder. By default 4h.',
  'alerts.expire': 'The wait in all. By default 3d.',
  sweep: 'The time between sweeps. By default 1h.',
  absent: 'Resources that must not exist. Not in guard mode.',
  'absent.*.type': 'A resource type.',
  'absent.*.id': 'A physical id.',
  renamed: 'NewId: OldId keeps a resource, or a whole module, under a new logical id.',
  ids: 'LogicalId: physical-id names a resource that exists already.',
  secretProperties: 'LogicalId: [Property] keeps the declared and the live value out of the ledger and all output.',
  withheld:
    'LogicalId: [Property] has a secret value that the template leaves out. Guard mode holds it to its baseline.',
  unset: 'LogicalId: [Property] is known not to be set. In guard mode, a value that it has on the first day is drift.',
  asFound: 'LogicalId: [Property] is not declared. Guard mode holds it to its baseline, and not to its default.',
  ignoreChanges:
    "What Terraform's ignore_changes comes to, as rules that come before drift.rules. An import writes this.",
  'ignoreChanges.*.resource': 'A logical id.',
  'ignoreChanges.*.paths': 'The properties that the rule is about.',
  'ignoreChanges.*.action': 'ignore, or ask for a list or a policy under ignore_changes = all.',
  terraformCode: 'What "import terraform --source" has read of each block, for the next import.',
  'terraformCode.*.sets': 'The attributes that the block sets.',
  'terraformCode.*.ignores': 'The paths of its ignore_changes. The empty one stands for all.',
  skipped: 'What an import has left out. It is listed as not checked.',
  'skipped.*.address': 'What the import knew it by.',
  'skipped.*.type': 'Its type.',
  'skipped.*.properties': 'The properties, where only a part of the resource is left out.',
  'skipped.*.reason': 'Why it is left out.',
  compliance: 'The rules that plans and sweeps check.',
  'compliance.packs': 'Built-in sets of controls.',
  'compliance.rules': "Rules of your own, or a pack's control to enforce.",
  'compliance.rules.*.id': "A name for the rule, or the id of a pack's control.",
  'compliance.rules.*.type': 'A resource type, or a pattern such as AWS::S3::*.',
  'compliance.rules.*.require': 'A CEL expression that must hold, such as has(tags.Owner).',
  'compliance.rules.*.severity': 'By default medium.',
  'compliance.rules.*.description': 'What a finding says.',
  'compliance.rules.*.enforce': 'Refuses a bundle that breaks the rule.',
  'compliance.exceptions': 'Each excuses a resource from a rule for a time.',
  'compliance.exceptions.*.rule': "A rule's id.",
  'compliance.exceptions.*.resource': 'A logical id, a name or a physical id, with * for any text.',
  'compliance.exceptions.*.until': 'The last day, such as 2027-03-01.',
  'compliance.exceptions.*.reason': 'Why, for reports.',
  deployed: 'What CloudFormation reported. "setpoint guard cloudformation" writes this.',
};

/** The manifest's schema for editors. `validate` checks more: references, rules, and what depends on the mode. */
export function manifestJsonSchema(): JsonSchema {
  const { $schema, ...derived } = z.toJSONSchema(manifestSchema, {
    target: 'draft-7',
    io: 'input',
    metadata: jsonForms,
  });
  return { $schema, title: 'setpoint.yaml', ...asWritten(derived, []) };
}

/** Setpoint reads each scalar as text, but an editor sees `7` as a number, and a key with nothing after it as null. */
function asWritten(schema: JsonSchema, path: string[]): JsonSchema {
  const within = (child: unknown, ...step: string[]): JsonSchema => asWritten(child as JsonSchema, [...path, ...step]);
  const { type, properties, items, additionalProperties, anyOf } = schema;
  const isText = [type].flat().includes('string') && !schema.enum;
  const isEnvironment = path.length === 2 && path[0] === 'environments';
  const description = own(DESCRIPTIONS, path.join('.'));
  return {
    ...(description && { description }),
    ...schema,
    ...(isText && { type: ['string', 'number', 'boolean'] }),
    ...((mayBeBlank(path) || isEnvironment) && { type: [type, 'null'] }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, within(child, key)])),
    }),
    ...(items && { items: within(items, '*') }),
    ...(additionalProperties && { additionalProperties: within(additionalProperties, '*') }),
    ...(anyOf && { anyOf: anyOf.map((option) => within(option)) }),
  } as JsonSchema;
}
