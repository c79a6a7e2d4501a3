export const stubbed: Record<string, string[]> = {};
