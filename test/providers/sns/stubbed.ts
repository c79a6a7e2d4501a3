/** The properties that are tested only against a stub, because the emulator lacks or refuses them. */
export const stubbed: Record<string, string[]> = {
  'AWS::SNS::Topic': ['DataProtectionPolicy'],
  'AWS::SNS::Subscription': ['ReplayPolicy'],
};
