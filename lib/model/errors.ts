/** An error that the user can act on. It is shown as its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
