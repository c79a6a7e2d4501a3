export const stubbed: Record<string, string[]> = {
  'AWS::S3::Bucket': [
    'AbacStatus',
    'IntelligentTieringConfigurations',
    'InventoryConfigurations',
    'MetricsConfigurations',
  ],
};
