export const stubbed: Record<string, string[]> = {
  'AWS::ECR::Repository': ['ImageTagMutabilityExclusionFilters'],
};
