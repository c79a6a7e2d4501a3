import type * as z from 'zod';
import { count } from '../model/describe.ts';
import { UserError } from '../model/errors.ts';

// Why an operation refuses its input, in the words of the person who gave it.

/** The fields whose names in a request are not what people call them. */
const LABELS = new Map([
  ['forMs', 'duration'],
  ['only', 'choice of changes'],
  ['paths', 'list of paths'],
  ['deployers', 'list of deployers'],
  ['healedAt', 'time of the heal'],
  ['drift', 'action for drift'],
  ['url', 'URL'],
]);

const KINDS = new Map([
  ['string', 'text'],
  ['number', 'a number'],
  ['int', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
]);

const UNITS = new Map([
  ['string', 'character'],
  ['array', 'item'],
]);

/** For a check that has no words of its own. */
function reasonFor(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'it is missing';
  switch (issue.code) {
    case 'invalid_type':
      return `it must be ${KINDS.get(issue.expected) ?? 'an object'}`;
    case 'invalid_value':
      return `it must be one of ${issue.values.join(', ')}`;
    case 'too_big': {
      const unit = UNITS.get(issue.origin);
      if (unit) return `it can have at most ${count(Number(issue.maximum), unit)}`;
      return `it must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}`;
    }
    case 'too_small': {
      const [unit, least] = [UNITS.get(issue.origin), Number(issue.minimum)];
      if (unit) return least === 1 ? 'it is empty' : `it needs at least ${count(least, unit)}`;
      return `it must be ${issue.inclusive ? 'at least' : 'above'} ${least}`;
    }
    case 'unrecognized_keys':
      return `this version of Setpoint does not know ${issue.keys.map((key) => JSON.stringify(key)).join(' or ')}`;
    default:
      return 'it does not have a form that Setpoint takes';
  }
}

function sentenceFor({ path, message }: z.core.$ZodIssue): string {
  const field = path.findLast((step) => typeof step === 'string') ?? 'request';
  const label = LABELS.get(field) ?? field.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const last = path.at(-1);
  const subject = typeof last === 'number' ? `Item ${last + 1} of the ${label}` : `The ${label}`;
  return `${subject} cannot be used: ${message.replace(/\.$/, '')}.`;
}

/** A check's own message must fit after "The duration cannot be used:", as "it can last at most a year" does. */
export function parseInput<Input>(shape: z.ZodType<Input>, given: unknown): Input {
  const parsed = shape.safeParse(given, { error: reasonFor });
  if (parsed.success) return parsed.data;
  throw new UserError([...new Set(parsed.error.issues.map(sentenceFor))].slice(0, 5).join(' '));
}
