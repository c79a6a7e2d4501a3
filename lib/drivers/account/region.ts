import { ec2Client } from '../../aws/clients.ts';
import { allPages } from '../../aws/paging.ts';
import { type Aws, lazyClient } from '../../aws/session.ts';
import type { Properties } from '../../model/json.ts';
import { asProperties } from '../../model/values.ts';
import { accountWide, entry, type Kind } from '../shared/kind.ts';

export const analyzerClient = lazyClient(async () => (await import('@aws-sdk/client-accessanalyzer')).AccessAnalyzer);
export const configClient = lazyClient(async () => (await import('@aws-sdk/client-config-service')).ConfigService);
export const guardDutyClient = lazyClient(async () => (await import('@aws-sdk/client-guardduty')).GuardDuty);

async function encryptsNewVolumes(aws: Aws): Promise<boolean | undefined> {
  return (await (await ec2Client(aws)).getEbsEncryptionByDefault({})).EbsEncryptionByDefault;
}

async function analyzers(aws: Aws): Promise<Properties[]> {
  const client = await analyzerClient(aws);
  const found = await allPages(
    (nextToken?: string) => client.listAnalyzers({ nextToken }),
    (page) => [page.analyzers, page.nextToken],
  );
  return found.map(({ type, status }) => ({ Type: type, Status: status }));
}

/** The customer's own, which is the one that these calls give when they name none. Empty if there is none. */
async function configRecorder(aws: Aws): Promise<Properties> {
  const config = await configClient(aws);
  const [recorder] = (await config.describeConfigurationRecorders({})).ConfigurationRecorders ?? [];
  if (!recorder) return {};
  const [status] = (await config.describeConfigurationRecorderStatus({})).ConfigurationRecordersStatus ?? [];
  if (!status) throw new Error('AWS Config gave no status for its recorder');
  return asProperties({ Recording: status.recording, RoleArn: recorder.roleARN, Group: recorder.recordingGroup });
}

/** A region has one at most. Empty if there is none. A feature's own options are named `FEATURE/OPTION`. */
async function detector(aws: Aws): Promise<Properties> {
  const guardDuty = await guardDutyClient(aws);
  const [DetectorId] = (await guardDuty.listDetectors({})).DetectorIds ?? [];
  if (!DetectorId) return {};
  const { Status, Features = [] } = await guardDuty.getDetector({ DetectorId });
  const statuses = Features.flatMap(({ Name, Status, AdditionalConfiguration = [] }) => [
    [Name, Status],
    ...AdditionalConfiguration.map((option) => [`${Name}/${option.Name}`, option.Status]),
  ]);
  return { Status, Features: Object.fromEntries(statuses) };
}

/** What an account sets in each region apart. Security Hub files these under the account, once for each region. */
export const regionKind: Kind = {
  type: 'AWS::::Region',
  isSetting: true,
  actions: [
    'access-analyzer:ListAnalyzers',
    'config:DescribeConfigurationRecorders',
    'config:DescribeConfigurationRecorderStatus',
    'ec2:GetEbsEncryptionByDefault',
    'guardduty:GetDetector',
    'guardduty:ListDetectors',
  ],
  createdBy: [],
  list: async ({ region }) => [entry(region, { live: {} })],
  facts: {
    Analyzers: accountWide(analyzers),
    ConfigRecorder: accountWide(configRecorder),
    Detector: accountWide(detector),
    EncryptsNewVolumes: accountWide(encryptsNewVolumes),
  },
};
