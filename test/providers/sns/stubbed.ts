export const stubbed: Record<string, string[]> = {
  'AWS::SNS::Topic': ['DataProtectionPolicy'],
  'AWS::SNS::Subscription': ['ReplayPolicy'],
};
