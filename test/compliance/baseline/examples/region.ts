import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const known = (facts: Properties) => ({ facts });

const ROLE = 'arn:aws:iam::111122223333:role/aws-service-role/config.amazonaws.com/AWSServiceRoleForConfig';
const recorder = (changes: Properties = {}) =>
  known({ ConfigRecorder: { Recording: true, RoleArn: ROLE, Group: { allSupported: true }, ...changes } });
const excluding = (...resourceTypes: string[]) =>
  recorder({ Group: { allSupported: false, resourceTypes: [], exclusionByResourceTypes: { resourceTypes } } });

const detector = (Features: Properties, Status = 'ENABLED') => known({ Detector: { Status, Features } });

function protection(feature: string): Examples {
  const parent = feature.replace(/\/.*/, '');
  const [on, off] = ['ENABLED', 'DISABLED'];
  return {
    pass: [detector({ [parent]: on, [feature]: on })],
    fail: [
      ['is off', detector({ [parent]: on, [feature]: off })],
      ['is off', detector({ [feature]: on, [parent]: off })],
    ],
    alike: [
      ['the region does not have the feature', detector({ CLOUD_TRAIL: on })],
      ['GuardDuty.1 tells that there is no detector', known({ Detector: {} })],
      ['GuardDuty.1 tells that it is suspended', detector({ [parent]: off }, off)],
    ],
  };
}

const eks = protection('RUNTIME_MONITORING/EKS_ADDON_MANAGEMENT');
const analyzers = (...all: [Type: string, Status: string][]) =>
  known({ Analyzers: all.map(([Type, Status]) => ({ Type, Status })) });

export const examples: Record<string, Examples> = {
  'Config.1': {
    pass: [recorder(), recorder({ Group: undefined })],
    fail: [
      ['no recorder', known({ ConfigRecorder: {} })],
      ['stopped', recorder({ Recording: false })],
      ['service-linked', recorder({ RoleArn: 'arn:aws:iam::111122223333:role/AWSServiceRoleForConfig' })],
      ['leaves out AWS::S3::Bucket', excluding('AWS::S3::Bucket')],
      ['leaves out AWS::EC2::Instance', recorder({ Group: { resourceTypes: ['AWS::S3::Bucket'] } })],
    ],
    alike: [['IAM is recorded in another region', excluding('AWS::IAM::Role', 'AWS::EC2::NetworkInterface')]],
  },
  'EC2.7': {
    pass: [known({ EncryptsNewVolumes: true })],
    fail: [['is off', known({ EncryptsNewVolumes: false })]],
    alike: [['nothing else is set up in the region', known({ EncryptsNewVolumes: true, Detector: {}, Analyzers: [] })]],
  },
  'GuardDuty.1': {
    pass: [detector({ S3_DATA_EVENTS: 'ENABLED' })],
    fail: [
      ['no detector', known({ Detector: {} })],
      ['suspended', detector({ S3_DATA_EVENTS: 'ENABLED' }, 'DISABLED')],
    ],
    alike: [['only a protection is off', detector({ S3_DATA_EVENTS: 'DISABLED' })]],
  },
  'GuardDuty.5': protection('EKS_AUDIT_LOGS'),
  'GuardDuty.6': protection('LAMBDA_NETWORK_LOGS'),
  'GuardDuty.7': {
    ...eks,
    alike: [
      ...eks.alike,
      [
        'it is on under its earlier name',
        detector({
          RUNTIME_MONITORING: 'DISABLED',
          EKS_RUNTIME_MONITORING: 'ENABLED',
          'EKS_RUNTIME_MONITORING/EKS_ADDON_MANAGEMENT': 'ENABLED',
        }),
      ],
    ],
  },
  'GuardDuty.8': protection('EBS_MALWARE_PROTECTION'),
  'GuardDuty.9': protection('RDS_LOGIN_EVENTS'),
  'GuardDuty.10': protection('S3_DATA_EVENTS'),
  'GuardDuty.11': protection('RUNTIME_MONITORING'),
  'GuardDuty.12': protection('RUNTIME_MONITORING/ECS_FARGATE_AGENT_MANAGEMENT'),
  'GuardDuty.13': protection('RUNTIME_MONITORING/EC2_AGENT_MANAGEMENT'),
  'IAM.28': {
    pass: [analyzers(['ACCOUNT', 'ACTIVE'])],
    fail: [
      ['no analyzer', analyzers()],
      ['no analyzer', analyzers(['ACCOUNT_UNUSED_ACCESS', 'ACTIVE'])],
      ['no active analyzer', analyzers(['ORGANIZATION', 'DISABLED'])],
    ],
    alike: [
      ["one has failed, and the organization's works", analyzers(['ACCOUNT', 'FAILED'], ['ORGANIZATION', 'ACTIVE'])],
    ],
  },
};
