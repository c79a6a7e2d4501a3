import { matchesGlob } from '../../lib/model/drift-policy.ts';
import { asList } from '../../lib/model/json.ts';

// As much of IAM's evaluation as Setpoint's policies use. The local cloud enforces none of it.

type Texts = string | string[];

export interface Statement {
  Effect: 'Allow' | 'Deny';
  Action?: Texts;
  NotAction?: Texts;
  Resource?: Texts;
  NotResource?: Texts;
  Condition?: Record<string, Record<string, Texts>>;
}

export interface Request {
  action: string;
  resource: string;
  context: Record<string, Texts>;
}

const isLike = (patterns: Texts | undefined, text: string) => asList(patterns).some((one) => matchesGlob(one, text));

function holds(operator: string, wanted: Texts, given: Texts | undefined): boolean {
  const [values, plain] = [asList(given), operator.replace('ForAllValues:', '')];
  if (plain !== operator) return values.every((value) => holds(plain, wanted, value));
  if (plain === 'StringNotEquals') return !holds('StringEquals', wanted, given);
  if (['StringEquals', 'Bool'].includes(plain)) return values.some((value) => asList(wanted).includes(value));
  if (['StringLike', 'ArnLike'].includes(plain)) return values.some((value) => isLike(wanted, value));
  throw new Error(`the operator ${operator} is not known here`);
}

export function concerns({ Action, NotAction }: Statement, action: string) {
  const actions = asList(Action ?? NotAction).map((one) => one.toLowerCase());
  return isLike(actions, action.toLowerCase()) === (Action !== undefined);
}

function applies(statement: Statement, { action, resource, context }: Request) {
  const { Resource, NotResource, Condition = {} } = statement;
  return (
    concerns(statement, action) &&
    isLike(Resource ?? NotResource, resource) === (Resource !== undefined) &&
    Object.entries(Condition).every(([operator, tests]) =>
      Object.entries(tests).every(([key, wanted]) => holds(operator, wanted, context[key])),
    )
  );
}

export function decide(statements: Statement[], request: Request) {
  const effects = statements.filter((statement) => applies(statement, request)).map(({ Effect }) => Effect);
  return effects.includes('Deny') ? 'denied' : effects.includes('Allow') ? 'allowed' : 'not allowed';
}
