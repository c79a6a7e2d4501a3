import { DAY_MS, isDay, parseDuration } from '../model/duration.ts';

export interface Flag {
  flags: string;
  help: string;
  /** `read` gives undefined for text that is not of the form. `words` are all that it takes, if they can be listed. */
  parse?: { form: string; words?: string[]; read(text: string, earlier: unknown): unknown };
  fallback?: unknown;
}

const DURATION = {
  form: '90s, 15m, 2h or 7d. It can last at most a year',
  read(text: string): number | undefined {
    const ms = parseDuration(text);
    return ms !== undefined && ms <= 366 * DAY_MS ? ms : undefined;
  },
};
export const WHOLE_NUMBER = {
  form: 'a whole number above 0',
  read: (text: string) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined),
};
export const SHARE = {
  form: 'a number from 0.01 to 1000',
  read: (text: string) => (Number(text) >= 0.01 && Number(text) <= 1000 ? Number(text) : undefined),
};
export const DAY = { form: 'a day such as 2027-03-01', read: (text: string) => (isDay(text) ? text : undefined) };
export const EMAIL = {
  form: 'an e-mail address',
  read: (text: string) => (/^[^\s@]+@[^\s@]+$/.test(text) ? text : undefined),
};
export const PARAMETER = {
  form: 'KEY=VALUE',
  read(text: string, earlier: unknown): object | undefined {
    const cut = text.indexOf('=');
    return cut > 0 ? { ...(earlier as object), [text.slice(0, cut)]: text.slice(cut + 1) } : undefined;
  },
};

export const oneOf = (...words: string[]): Flag['parse'] => ({
  form: `one of ${words.join(', ')}`,
  words,
  read: (text) => words.find((word) => word === text),
});
export const DRIFT_ACTION = oneOf('heal', 'ask', 'report', 'ignore');

export const repeatable = (flags: string, help: string): Flag => ({
  flags,
  help: `${help} (repeatable)`,
  parse: { form: 'some text', read: (text, earlier = []) => (text ? [...(earlier as string[]), text] : undefined) },
});
export const lasting = (help: string): Flag => ({ flags: '--for <duration>', help, parse: DURATION });

export const ONLY: Flag = {
  flags: '--only <numbers>',
  help: 'only these of its numbered differences; the rest is asked about again',
  parse: {
    form: 'numbers from 1, such as 2 or 1,3',
    read(text, earlier = []) {
      const numbers = text.split(',').map((one) => WHOLE_NUMBER.read(one.trim()));
      return numbers.includes(undefined) ? undefined : [...(earlier as number[]), ...numbers];
    },
  },
};

export const GLOBAL: Flag[] = [
  { flags: '--json', help: 'print one JSON document, and nothing else, on standard output' },
  { flags: '--profile <name>', help: 'the AWS profile' },
  { flags: '--region <name>', help: 'the AWS region' },
];

export const BUNDLE: Flag[] = [
  { flags: '--env <name>', help: 'the environment, if setpoint.yaml lists several' },
  { flags: '--name <name>', help: "the stack's name, in place of the bundle's own" },
  { flags: '-p, --parameter <key=value>', help: 'a template parameter (repeatable)', parse: PARAMETER },
];
export const YES: Flag = { flags: '-y, --yes', help: 'approve the plan that is printed, without asking' };
export const PORT: Flag = {
  flags: '--port <number>',
  help: 'which of several clouds',
  parse: WHOLE_NUMBER,
  fallback: 4566,
};
export const PROPS: Flag = { flags: '--props <file>', help: "the construct's props, as JSON" };

export const REPORT: Flag[] = [
  { flags: '--format <name>', help: "html, json, csv, sarif or asff (default: by the file's extension, else html)" },
  { flags: '--out <file>', help: 'write the report to this file' },
];

export const IMPORT: Flag[] = [
  { flags: '--name <name>', help: "the stack's name" },
  { flags: '--out <dir>', help: 'the folder to write the bundle to' },
  { flags: '--env <name>', help: 'its environment (default: default)' },
  { flags: '--drift <action>', help: 'what to do about drift: heal, ask, report or ignore', parse: DRIFT_ACTION },
  repeatable('--deployer <arn-pattern>', 'a user or role whose changes are never reverted'),
];
