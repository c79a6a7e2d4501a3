import { constant, type Fields, is, type Whole } from '../../catalog/terraform.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { digestOf, type Json, type Properties } from '../../model/json.ts';
import type { PropertyRules } from '../../model/rules.ts';
import { ANY_CASE, asText } from '../../model/values.ts';
import type { Provider, Subject } from '../shared/provider.ts';
import { statementClaim } from './attachments.ts';
import { functionNameOf, qualified, qualifiedNameOf } from './names.ts';
import { addStatement, grantOf, isPlainGrant, readStatements, removeStatement, sidOf } from './statements.ts';

const TYPE = 'AWS::Lambda::Permission';

const terms: PropertyRules = {
  Action: ANY_CASE,
  EventSourceToken: {},
  FunctionUrlAuthType: {},
  InvokedViaFunctionUrl: { canonical: (flag) => (asText(flag) === 'false' ? '' : flag) },
  Principal: { canonical: (principal) => asText(principal).replace(/^arn:[\w-]+:iam::(\d{12}):root$/, '$1') },
  PrincipalOrgID: {},
  SourceAccount: {},
  SourceArn: {},
};

/** The same for two grants that say the same. */
const meaningOf = (grant: Properties): string =>
  digestOf(
    Object.entries(terms).map(([name, { canonical = (value: Json): Json => value }]) =>
      asText(canonical(grant[name] ?? '')),
    ),
  );

/** It follows from the grant, so a create that is repeated makes no twin. */
const sidFor = (desired: Properties): string =>
  `setpoint-${digestOf([qualifiedNameOf(desired.FunctionName), meaningOf(desired)]).slice(0, 24)}`;

const sidIn = (id: string): string => id.slice(id.indexOf('|') + 1);

/** The id is `function|statement`, as in Cloud Control. CloudFormation and Terraform give the statement's id alone. */
const functionOf = ({ id, desired, previous }: Subject): string =>
  id.includes('|') ? id.slice(0, id.indexOf('|')) : asText(previous?.FunctionName ?? desired.FunctionName);

/** The provider adds these statements by itself to a function with a public URL. */
const urlPermission = (sid: string, fields: Fields): Whole => ({
  type: TYPE,
  when: is('authorization_type', 'NONE'),
  place: 'function_arn',
  id: (url) => `${qualified(url)}|${sid}`,
  fields: { FunctionName: qualified, Principal: constant('*'), ...fields },
  only: true,
});

export const permission: Provider = {
  type: TYPE,
  properties: {
    ...terms,
    FunctionName: { canonical: qualifiedNameOf },
    // Only reads have it: a policy that is written whole can turn the statement into a denial.
    Effect: { shape: { kind: 'string' }, default: 'Allow', guarded: true, createOnly: true },
  },
  actions: { read: ['lambda:GetPolicy'], write: ['lambda:AddPermission', 'lambda:RemovePermission'] },
  settlesInMs: 10 * SECOND_MS,
  whenDeleted: { recreate: true },
  indexKey: qualifiedNameOf,
  ref: sidIn,
  terraform: {
    aws_lambda_permission: {
      type: TYPE,
      place: 'function_name',
      id: (permission) => `${qualified(permission)}|${permission.statement_id}`,
      fields: { FunctionName: qualified },
    },
    aws_lambda_function_url: [
      urlPermission('FunctionURLAllowPublicAccess', {
        Action: constant('lambda:InvokeFunctionUrl'),
        FunctionUrlAuthType: 'authorization_type',
      }),
      urlPermission('FunctionURLAllowInvokeAction', {
        Action: constant('lambda:InvokeFunction'),
        InvokedViaFunctionUrl: constant(true),
      }),
    ],
  },

  links(subject) {
    const host = qualifiedNameOf(functionOf(subject));
    return [
      { type: 'AWS::Lambda::Function', id: functionNameOf(host), claim: statementClaim(host, sidIn(subject.id)) },
    ];
  },

  async read(aws, subject) {
    const [FunctionName, Id] = [functionOf(subject), sidIn(subject.id)];
    const statement = (await readStatements(aws, FunctionName)).find((candidate) => sidOf(candidate) === Id);
    return (
      statement && {
        Id,
        FunctionName,
        ...grantOf(statement),
        ...(statement.Effect !== 'Allow' && { Effect: statement.Effect }),
      }
    );
  },

  async find(aws, desired) {
    const FunctionName = asText(desired.FunctionName);
    const statements = await readStatements(aws, FunctionName);
    const found =
      statements.find((statement) => sidOf(statement) === sidFor(desired)) ??
      statements.find((one) => sidOf(one) && isPlainGrant(one) && meaningOf(grantOf(one)) === meaningOf(desired));
    return found && `${FunctionName}|${sidOf(found)}`;
  },

  async create(aws, desired) {
    const [FunctionName, sid] = [asText(desired.FunctionName), sidFor(desired)];
    // Lambda answers a statement id that is taken as it answers a busy function, so it is looked for first.
    const isThere = (await readStatements(aws, FunctionName)).some((statement) => sidOf(statement) === sid);
    if (!isThere) await addStatement(aws, FunctionName, sid, desired);
    return `${FunctionName}|${sid}`;
  },

  // Every change needs a new statement.
  update: async () => {},

  delete: (aws, subject) => removeStatement(aws, functionOf(subject), sidIn(subject.id)),
};
