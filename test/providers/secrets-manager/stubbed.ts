/** The properties that are tested only against a stub, because the emulator lacks or drops them. */
export const stubbed: Record<string, string[]> = {
  'AWS::SecretsManager::Secret': ['ReplicaRegions', 'Type'],
};
