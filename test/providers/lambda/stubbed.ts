export const stubbed: Record<string, string[]> = {
  'AWS::Lambda::Function': ['FailureReason', 'RuntimeManagementConfig'],
  'AWS::Lambda::EventSourceMapping': [
    'AmazonManagedKafkaEventSourceConfig',
    'DocumentDBEventSourceConfig',
    'KmsKeyArn',
    'LoggingConfig',
    'MetricsConfig',
    'ProvisionedPollerConfig',
    'Queues',
    'SelfManagedEventSource',
    'SelfManagedKafkaEventSourceConfig',
    'SourceAccessConfigurations',
    'StartingPositionTimestamp',
    'Topics',
    'TumblingWindowInSeconds',
  ],
};
