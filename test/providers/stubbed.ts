/** By type, the properties that are tested only against a stub, because the emulator drops them or lacks their calls. */
export const stubbed: Record<string, string[]> = Object.assign(
  {},
  ...Object.values(import.meta.glob('./*/stubbed.ts', { eager: true, import: 'stubbed' })),
);
