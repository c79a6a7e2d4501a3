/** The properties that are tested only against a stub, because the emulator drops them. */
export const stubbed: Record<string, string[]> = {
  'AWS::ECR::Repository': ['ImageTagMutabilityExclusionFilters'],
};
