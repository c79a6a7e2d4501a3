/** The properties that are tested only against a stub, because the emulator lacks a call that they need. */
export const stubbed: Record<string, string[]> = {
  'AWS::DynamoDB::Table': ['ProvisionedThroughput', 'WarmThroughput'],
};
