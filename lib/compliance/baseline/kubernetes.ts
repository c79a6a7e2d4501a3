import { asText } from '../../model/values.ts';
import type { Control } from './control.ts';
import { some } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const CLUSTER: Subject = {
  type: 'AWS::EKS::Cluster',
  defaults: { 'ResourcesVpcConfig.EndpointPublicAccess': true },
  inherited: [{ paths: ['Version'], from: 'EKS, on the day that it is created' }],
};

/** Of Kubernetes 1. It is the guide's figure as of November 2026. */
const OLDEST_SUPPORTED = 34;

export const kubernetesControls: Control[] = [
  setting({
    id: 'EKS.1',
    title: 'Kubernetes endpoints are not public',
    severity: 'high',
    explanation: 'A leaked token, or a flaw in the API server, can then be used from anywhere.',
    fix: 'Turn EndpointPrivateAccess on and EndpointPublicAccess off. Then kubectl needs a way into the VPC.',
    of: CLUSTER,
    requires: { 'ResourcesVpcConfig.EndpointPublicAccess': false },
    edit: { ResourcesVpcConfig: { EndpointPrivateAccess: true, EndpointPublicAccess: false } },
  }),
  setting({
    id: 'EKS.2',
    title: 'Kubernetes versions are in standard support',
    severity: 'high',
    explanation: 'An older version gets fewer patches, costs more, and in the end is upgraded by force.',
    fix: `Upgrade to 1.${OLDEST_SUPPORTED} or later, one minor version at a time.`,
    of: CLUSTER,
    requires: {
      Version: {
        holds: (version) => Number(asText(version).split('.')[1]) >= OLDEST_SUPPORTED,
        fault: (version) => `${asText(version)} is past standard support`,
      },
    },
  }),
  setting({
    id: 'EKS.8',
    title: 'Kubernetes clusters keep an audit log',
    severity: 'medium',
    explanation: 'CloudTrail does not see what is done inside the cluster.',
    fix: 'Add the Type audit to Logging.ClusterLogging.EnabledTypes.',
    of: CLUSTER,
    requires: { 'Logging.ClusterLogging.EnabledTypes': some({ Type: 'audit' }) },
    fault: 'its audit log is off',
  }),
];
