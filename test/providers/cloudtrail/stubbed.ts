export const stubbed: Record<string, string[]> = {
  'AWS::CloudTrail::Trail': ['InsightSelectors'],
};
