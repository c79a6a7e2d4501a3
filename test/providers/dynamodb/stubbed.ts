export const stubbed: Record<string, string[]> = {
  'AWS::DynamoDB::Table': ['ProvisionedThroughput', 'WarmThroughput'],
};
