// List prices in US dollars, in us-east-1 and before any free tier, as of December 2026.

const MILLION = 1_000_000;

/** For each thing that is counted. */
export const UNIT_PRICES = {
  'Step Functions transitions': 0.025 / 1000,
  'Lambda GB-seconds': 0.0000133334,
  'Lambda requests': 0.2 / MILLION,
  'DynamoDB read units': 0.125 / MILLION,
  'DynamoDB write units': 0.625 / MILLION,
  /** The price of a FIFO queue's, which is the higher. */
  'SQS requests': 0.5 / MILLION,
  'S3 writes and listings': 0.005 / 1000,
  'S3 reads': 0.0004 / 1000,
  'KMS requests': 0.03 / 10_000,
  'SNS and EventBridge messages': 1 / MILLION,
  'Kilobytes of logs': 0.5 / MILLION,
};

export type Meter = keyof typeof UNIT_PRICES;

/** For a month of each resource that costs money by being there. */
export const STANDING_PRICES: Record<string, number> = {
  'AWS::KMS::Key': 1,
  'AWS::CloudWatch::Alarm': 0.1,
  'AWS::CloudWatch::Dashboard': 3,
  // Five long polls of 20 s at all times.
  'AWS::Lambda::EventSourceMapping': 5 * 3 * 60 * 24 * 30 * UNIT_PRICES['SQS requests'],
};

export const CUSTOM_METRIC_PRICE = 0.3;

export const CONFIG_PRICES = { item: 0.003, evaluation: 0.001 };

export const HCP_TERRAFORM_PRICE = 0.47;
