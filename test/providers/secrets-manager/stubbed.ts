export const stubbed: Record<string, string[]> = {
  'AWS::SecretsManager::Secret': ['ReplicaRegions', 'Type'],
};
