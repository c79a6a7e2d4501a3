export const stubbed: Record<string, string[]> = {
  'AWS::CloudWatch::Alarm': [
    'ActionConfiguration',
    'EvaluateLowSampleCountPercentile',
    'EvaluationCriteria',
    'EvaluationInterval',
    'EvaluationWindow',
    'Metrics',
    'ThresholdMetricId',
    'WarmUpConfiguration',
  ],
};
