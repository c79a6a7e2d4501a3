import { expect, it } from 'vitest';
import { baseline } from '../../../lib/compliance/baseline/index.ts';

/** The controls that the Security Hub guide lists for the CIS AWS Foundations Benchmark v5.0.0, by service. */
const CIS_5 = {
  Account: [1],
  CloudTrail: [1, 2, 4, 7],
  Config: [1],
  EC2: [2, 6, 7, 8, 21, 53, 54],
  EFS: [1, 8],
  IAM: [2, 3, 4, 5, 6, 9, 15, 16, 18, 22, 26, 27, 28],
  KMS: [4],
  RDS: [2, 3, 5, 13, 15],
  S3: [1, 5, 8, 20, 22, 23],
};

it('has every automated control of CIS v5.0.0', () => {
  const ids = Object.entries(CIS_5).flatMap(([service, numbers]) => numbers.map((number) => `${service}.${number}`));
  expect(ids.filter((id) => !baseline.some((control) => control.id === id))).toEqual([]);
});
