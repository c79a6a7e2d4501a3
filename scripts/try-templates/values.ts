import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { itemsOf, member, type Node, textOf } from '../../lib/bundle/syntax/node.ts';
import { matchesGlob } from '../../lib/model/drift-policy.ts';
import { UserError } from '../../lib/model/errors.ts';
import { own } from '../../lib/model/json.ts';
import type { Template } from './templates.ts';

const parameters = z.record(z.string(), z.string()).default({});

const valuesSchema = z.strictObject({
  /** A template that is applied first. `{Name}` in a value stands for its output of that name. */
  given: z.string().optional(),
  /** For required parameters, by their name or else by their type. */
  parameters,
  /** By a pattern of the template's path. `needs` leaves it out. */
  templates: z.record(z.string(), z.strictObject({ parameters, needs: z.string().optional() })).default({}),
});

export type Values = z.infer<typeof valuesSchema>;

export function readValues(file: string | undefined): Values {
  const { data, error } = valuesSchema.safeParse(file ? parse(readFileSync(file, 'utf8'), { schema: 'failsafe' }) : {});
  if (error) throw new UserError(`${file}: ${z.prettifyError(error)}`);
  return { ...data, given: file && data.given && resolve(dirname(file), data.given) };
}

const entriesFor = ({ templates }: Values, { name }: Template): Values['templates'][string][] =>
  Object.entries(templates).flatMap(([pattern, entry]) => (matchesGlob(pattern, name) ? [entry] : []));

export const prerequisiteOf = (values: Values, template: Template): string | undefined =>
  entriesFor(values, template).find(({ needs }) => needs)?.needs;

function madeUp(name: string, declaration: Node): string {
  const text = (key: string): string | undefined => textOf(itemsOf(member(declaration, key))[0]);
  const plain = `{stack}${name.toLowerCase()}`;
  return text('AllowedValues') ?? (text('Type')?.includes('Number') ? (text('MinValue') ?? '1') : plain);
}

/** A template's `-p` options. `known` holds what each `{name}` in a value stands for. */
export function parameterOptions(values: Values, template: Template, known: Record<string, string>): string[] {
  const required = [...template.required].map(([name, declaration]) => {
    const type = textOf(member(declaration, 'Type')) ?? '';
    return [name, own(values.parameters, name) ?? own(values.parameters, type) ?? madeUp(name, declaration)];
  });
  const specific = entriesFor(values, template).flatMap((entry) => Object.entries(entry.parameters));
  return Object.entries<string>(Object.fromEntries([...required, ...specific])).flatMap(([name, value]) => [
    '-p',
    `${name}=${value.replace(/\{(\w+)\}/g, (whole, key) => own(known, key) ?? whole)}`,
  ]);
}
