export const stubbed: Record<string, string[]> = { 'AWS::SSM::Parameter': ['Policies'] };
