import * as z from 'zod/mini';
import { type ComplianceSettings, PACKS, SEVERITIES } from '../model/compliance.ts';
import { isDay } from '../model/duration.ts';
import { didYouMean } from '../model/suggest.ts';
import { expects, jsonForms, listOf, name, oneOf, section, text } from './shared/fields.ts';
import { quoted } from './shared/problems.ts';

/** The settings are part of the stack's record, which is read for every event. */
const MAX_BYTES = 64 * 1024;
export const MAX_RULES = 100;

const words = (what: string) => text(what, (value) => value.trim());

const pack = z.enum(PACKS, {
  error: ({ input }) =>
    typeof input === 'string'
      ? `has no pack ${quoted(input)}${didYouMean(input, PACKS) || `; there is ${PACKS.join(', ')}`}`
      : "must hold packs' names",
});

const trueOrFalse = z.union(
  [z.boolean(), z.stringbool({ truthy: ['true'], falsy: ['false'] })],
  expects('true or false'),
);
jsonForms.add(trueOrFalse, { enum: [true, false, 'true', 'false'] });

/** With only `id` and `enforce`, it is about a pack's control. */
const rule = section({
  id: name,
  type: z.optional(text('a resource type, or a pattern such as "AWS::S3::*"')),
  require: z.optional(words('a CEL expression, as text')),
  severity: z.optional(oneOf(...SEVERITIES)),
  description: z.optional(words('text')),
  enforce: z.optional(trueOrFalse),
});

const exception = section({
  rule: text("a rule's id"),
  resource: text('a logical id, a name or a physical id'),
  until: text('a day such as 2027-03-01', isDay, { format: 'date' }),
  reason: words('the reason for the exception'),
});

/** The manifest's `compliance`, and the installer's. `checkCompliance` checks what it means. */
export const complianceSection = z
  .partial(
    section({
      packs: listOf(pack),
      rules: listOf(rule).check(z.maxLength(MAX_RULES, `has more than ${MAX_RULES} rules, which is the limit`)),
      exceptions: listOf(exception),
    }),
  )
  .check(
    z.refine(
      (written) => Buffer.byteLength(JSON.stringify(written)) <= MAX_BYTES,
      `takes more than ${MAX_BYTES / 1024} KiB, which is the limit`,
    ),
  );

export type ComplianceSection = z.output<typeof complianceSection>;

type Locate = (list: 'rules' | 'exceptions', index: number) => { where?: string };

/** Nothing at all for a section that says nothing. */
export function complianceOf(
  written: ComplianceSection | undefined,
  locate: Locate = () => ({}),
): { compliance?: ComplianceSettings } {
  const { packs = [], rules = [], exceptions = [] } = written ?? {};
  if (packs.length + rules.length + exceptions.length === 0) return {};
  const custom = rules.flatMap(({ type, require, severity = 'medium', enforce, ...rest }, index) =>
    type && require ? { ...rest, type, require, severity, ...(enforce && { enforce }), ...locate('rules', index) } : [],
  );
  const enforced = rules.flatMap(({ id, require, enforce }) => (enforce && !require ? { id } : []));
  return {
    compliance: {
      packs: [...new Set(packs)],
      rules: custom,
      exceptions: exceptions.map((entry, index) => ({ ...entry, ...locate('exceptions', index) })),
      ...(enforced.length > 0 && { enforced }),
    },
  };
}
