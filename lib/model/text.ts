/** SQS refuses a whole message for one of these. */
export const sendable = (text: string): string => text.replace(/[\p{Cs}\p{Noncharacter_Code_Point}]/gu, '\ufffd');

export const clip = (text: string, length: number): string =>
  sendable(text.length > length ? `${text.slice(0, length - 1)}…` : text);

export const lengthOf = (lines: string[]): number => lines.reduce((sum, line) => sum + line.length + 1, 0);
