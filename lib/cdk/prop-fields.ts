import * as z from 'zod';

// CloudFormation would take `{{` for the start of a reference, and so would the stored limits.
export const text: z.ZodString = z
  .string()
  .min(1, 'must not be empty')
  .refine((value) => !value.includes('{{'), 'must not contain "{{"');

export const stackPattern: z.ZodString = text.superRefine((pattern, context) => {
  if (!/[/*]/.test(pattern))
    context.addIssue(`"${pattern}" matches no stack, since each is NAME/ENVIRONMENT: use "${pattern}/*"`);
});
