export const stubbed: Record<string, string[]> = {
  'AWS::Logs::LogGroup': [
    'BearerTokenAuthenticationEnabled',
    'DataProtectionPolicy',
    'DeletionProtectionEnabled',
    'FieldIndexPolicies',
    'KmsKeyId',
  ],
};
