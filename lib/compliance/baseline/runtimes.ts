// From the Lambda guide, as of December 2026. A runtime that is in neither list is newer than they are.

/** The day on which each supported runtime is due to be deprecated. */
export const SUPPORTED_UNTIL: Record<string, string> = {
  dotnet10: '2028-11-14',
  'java8.al2': '2027-06-30',
  'java8.al2023': '2029-06-30',
  java11: '2027-06-30',
  'java11.al2023': '2029-06-30',
  java17: '2027-06-30',
  'java17.al2023': '2029-06-30',
  java21: '2029-06-30',
  java25: '2029-06-30',
  'nodejs22.x': '2027-05-30',
  'nodejs24.x': '2028-04-30',
  'nodejs26.x': '2029-04-30',
  'provided.al2023': '2029-06-30',
  'python3.11': '2027-06-30',
  'python3.12': '2028-10-31',
  'python3.13': '2029-06-30',
  'python3.14': '2029-06-30',
  'python3.15': '2029-06-30',
  'ruby3.3': '2027-03-31',
  'ruby3.4': '2028-03-31',
  'ruby4.0': '2029-03-31',
};

export const DEPRECATED = [
  ...['dotnetcore1.0', 'dotnetcore2.0', 'dotnetcore2.1', 'dotnetcore3.1', 'dotnet6', 'dotnet8'],
  ...['go1.x', 'java8', 'provided', 'provided.al2'],
  ...['nodejs', 'nodejs4.3', 'nodejs4.3-edge', 'nodejs6.10', 'nodejs8.10'],
  ...['nodejs10.x', 'nodejs12.x', 'nodejs14.x', 'nodejs16.x', 'nodejs18.x', 'nodejs20.x'],
  ...['python2.7', 'python3.6', 'python3.7', 'python3.8', 'python3.9', 'python3.10'],
  ...['ruby2.5', 'ruby2.7', 'ruby3.2'],
];
