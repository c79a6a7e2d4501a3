import type { JsonObject } from '../../model/json.ts';
import { asText, asTexts, objectOf, objectsOf } from '../../model/values.ts';
import { type Control, control, fail, failOn, PASS, SKIP } from './control.ts';

const IN_REGION = { types: ['AWS::::Region'], reads: [], liveOnly: true } satisfies Partial<Control>;

/** What Security Hub needs recorded in every region for CIS v5. IAM's types are recorded in one region only. */
const MUST_BE_RECORDED = [
  'AWS::EC2::Instance',
  'AWS::EC2::NetworkAcl',
  'AWS::EC2::SecurityGroup',
  'AWS::EC2::VPC',
  'AWS::EFS::FileSystem',
  'AWS::RDS::DBCluster',
  'AWS::RDS::DBInstance',
  'AWS::S3::Bucket',
];

/** A recorder that names no types records them all. */
function isRecorded(type: string, { resourceTypes, exclusionByResourceTypes }: JsonObject): boolean {
  const [included, excluded] = [asTexts(resourceTypes), asTexts(objectOf(exclusionByResourceTypes).resourceTypes)];
  return included.length > 0 ? included.includes(type) : !excluded.includes(type);
}

interface Protection extends Pick<Control, 'id' | 'severity' | 'explanation'> {
  name: string;
  /** GuardDuty's names for it, of which one must be on. An option counts only while its feature is on. */
  features: string[];
}

const protection = ({ name, features, ...wording }: Protection): Control =>
  control({
    ...wording,
    title: `GuardDuty has ${name} on`,
    fix: `Switch on ${name} in GuardDuty, which charges for it. In an organization, GuardDuty's administrator does that.`,
    ...IN_REGION,
    check({ facts }) {
      const detector = objectOf(facts.Detector);
      const statuses = objectOf(detector.Features);
      const parentOf = (feature: string): string => feature.replace(/\/.*/, '');
      // Without a detector GuardDuty.1 says it all, and a detector does not list a feature that its region lacks.
      if (detector.Status !== 'ENABLED' || !features.some((feature) => parentOf(feature) in statuses)) return SKIP;
      const isOn = (feature: string): boolean => statuses[feature] === 'ENABLED';
      return features.some((feature) => isOn(feature) && isOn(parentOf(feature))) ? PASS : fail(`${name} is off`);
    },
  });

const PROTECTIONS: Protection[] = [
  {
    id: 'GuardDuty.5',
    severity: 'high',
    name: 'EKS Audit Log Monitoring',
    features: ['EKS_AUDIT_LOGS'],
    explanation: "Misuse of a cluster's own API shows in no other log that GuardDuty reads.",
  },
  {
    id: 'GuardDuty.6',
    severity: 'high',
    name: 'Lambda Protection',
    features: ['LAMBDA_NETWORK_LOGS'],
    explanation: 'It notices a function that talks to a miner or to a known attacker.',
  },
  {
    id: 'GuardDuty.7',
    severity: 'high',
    name: 'Runtime Monitoring with a managed agent for EKS',
    features: ['RUNTIME_MONITORING/EKS_ADDON_MANAGEMENT', 'EKS_RUNTIME_MONITORING/EKS_ADDON_MANAGEMENT'],
    explanation: 'Without the agent, GuardDuty does not see what runs inside the pods.',
  },
  {
    id: 'GuardDuty.8',
    severity: 'high',
    name: 'Malware Protection for EC2',
    features: ['EBS_MALWARE_PROTECTION'],
    explanation: 'It scans the volumes of an instance that behaves suspiciously.',
  },
  {
    id: 'GuardDuty.9',
    severity: 'high',
    name: 'RDS Protection',
    features: ['RDS_LOGIN_EVENTS'],
    explanation: "It notices attempts to guess a database's password, and logins from unusual places.",
  },
  {
    id: 'GuardDuty.10',
    severity: 'high',
    name: 'S3 Protection',
    features: ['S3_DATA_EVENTS'],
    explanation: 'It notices objects being copied out or destroyed in an unusual way.',
  },
  {
    id: 'GuardDuty.11',
    severity: 'high',
    name: 'Runtime Monitoring',
    features: ['RUNTIME_MONITORING'],
    explanation: 'It watches the processes, files and connections inside instances and containers.',
  },
  {
    id: 'GuardDuty.12',
    severity: 'medium',
    name: 'Runtime Monitoring with a managed agent for Fargate',
    features: ['RUNTIME_MONITORING/ECS_FARGATE_AGENT_MANAGEMENT'],
    explanation: 'Only GuardDuty itself can put its agent into a Fargate task.',
  },
  {
    id: 'GuardDuty.13',
    severity: 'medium',
    name: 'Runtime Monitoring with a managed agent for EC2',
    features: ['RUNTIME_MONITORING/EC2_AGENT_MANAGEMENT'],
    explanation: 'Where the agent is installed by hand, a new instance goes unwatched.',
  },
];

export const regionControls: Control[] = [
  control({
    id: 'Config.1',
    title: 'AWS Config records the region',
    severity: 'critical',
    explanation:
      "It keeps the history of each resource's settings, which auditors ask for and Security Hub depends on.",
    fix: 'Start a recorder for all resource types, with the service-linked role AWSServiceRoleForConfig.',
    ...IN_REGION,
    check({ facts }) {
      const { Recording, RoleArn, Group } = objectOf(facts.ConfigRecorder);
      if (Recording === undefined) return fail('AWS Config has no recorder');
      const isServiceLinked = asText(RoleArn).endsWith('/config.amazonaws.com/AWSServiceRoleForConfig');
      const missed = MUST_BE_RECORDED.filter((type) => !isRecorded(type, objectOf(Group)));
      return failOn([
        ...(Recording ? [] : ['the recorder is stopped']),
        ...(isServiceLinked ? [] : ['the recorder does not use the service-linked role']),
        ...(missed.length > 0 ? [`the recorder leaves out ${missed.join(', ')}`] : []),
      ]);
    },
  }),
  control({
    id: 'EC2.7',
    title: 'New EBS volumes are encrypted by default',
    severity: 'medium',
    explanation: 'A volume that was made without encryption cannot be encrypted in place, nor can its snapshots.',
    fix: "Switch on EBS encryption by default in the region. Snapshots under AWS's own key cannot be shared with other accounts.",
    ...IN_REGION,
    check: ({ facts }) => (facts.EncryptsNewVolumes ? PASS : fail('EBS encryption by default is off')),
  }),
  control({
    id: 'GuardDuty.1',
    title: 'GuardDuty is on',
    severity: 'high',
    explanation:
      'It reads the logs of the account for signs of stolen credentials and of machines that were taken over.',
    fix: 'Enable GuardDuty in the region. It charges by the amount that it reads.',
    ...IN_REGION,
    check({ facts }) {
      const { Status } = objectOf(facts.Detector);
      return Status === 'ENABLED' ? PASS : fail(Status ? 'GuardDuty is suspended' : 'GuardDuty has no detector');
    },
  }),
  ...PROTECTIONS.map(protection),
  control({
    id: 'IAM.28',
    title: 'Access Analyzer looks for external access',
    severity: 'high',
    explanation: 'It tells which buckets, keys, queues and roles can be reached from outside the account.',
    fix: "Create an analyzer of external access in the region, which is free. A member that relies on its organization's needs an exception.",
    ...IN_REGION,
    check({ facts }) {
      const external = objectsOf(facts.Analyzers).filter(({ Type }) => Type === 'ACCOUNT' || Type === 'ORGANIZATION');
      if (external.some(({ Status }) => Status === 'ACTIVE')) return PASS;
      return fail(`there is no ${external.length > 0 ? 'active ' : ''}analyzer of external access`);
    },
  }),
];
