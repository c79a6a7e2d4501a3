import type { Control } from './control.ts';
import { atLeast, oneOf, SET } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const DOMAIN: Subject = {
  type: 'AWS::OpenSearchService::Domain',
  defaults: { 'ClusterConfig.InstanceCount': 1 },
  inherited: [
    {
      paths: ['ClusterConfig.DedicatedMasterCount'],
      when: { 'ClusterConfig.DedicatedMasterEnabled': true },
      from: 'OpenSearch Service',
    },
  ],
};

// A change to either kind of encryption in a template can replace the domain, so neither has an edit.

export const searchDomainControls: Control[] = [
  setting({
    id: 'Opensearch.1',
    title: 'Search domains are encrypted at rest',
    severity: 'medium',
    explanation: 'The indexes, their logs and their snapshots hold copies of your documents.',
    fix: 'Turn on EncryptionAtRestOptions. CloudFormation may replace the domain for that, so see its change set.',
    of: DOMAIN,
    requires: { 'EncryptionAtRestOptions.Enabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.2',
    title: 'Search domains are in a VPC',
    severity: 'critical',
    explanation: 'Outside a VPC, only its access policy stands between the domain and the internet.',
    fix: 'Make a new domain with VPCOptions, and move the data to it.',
    of: DOMAIN,
    requires: { 'VPCOptions.SubnetIds': SET },
    fault: 'it has a public endpoint',
  }),
  setting({
    id: 'Opensearch.3',
    title: 'Search domains encrypt the traffic between their nodes',
    severity: 'medium',
    explanation: 'Otherwise documents are in the clear as soon as they have entered the cluster.',
    fix: 'Turn on NodeToNodeEncryptionOptions. CloudFormation may replace the domain for that, so see its change set.',
    of: DOMAIN,
    requires: { 'NodeToNodeEncryptionOptions.Enabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.4',
    title: 'Search domains send their error log to CloudWatch',
    severity: 'medium',
    explanation: 'There is no other way to read it.',
    fix: 'Enable ES_APPLICATION_LOGS in LogPublishingOptions, with a log group that the service may write to.',
    of: DOMAIN,
    requires: { 'LogPublishingOptions.ES_APPLICATION_LOGS.Enabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.5',
    title: 'Search domains keep an audit log',
    severity: 'medium',
    explanation: 'CloudTrail does not see who signs in, searches or changes an index.',
    fix: 'Turn on fine-grained access control, then enable AUDIT_LOGS in LogPublishingOptions.',
    of: DOMAIN,
    requires: { 'LogPublishingOptions.AUDIT_LOGS.Enabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.6',
    title: 'Search domains have three data nodes, across zones',
    severity: 'medium',
    explanation: 'With fewer, the loss of one node or zone can stop the domain.',
    fix: 'Set InstanceCount to 3 or more, and turn on ZoneAwarenessEnabled with a subnet for each zone.',
    of: DOMAIN,
    requires: { 'ClusterConfig.InstanceCount': atLeast(3), 'ClusterConfig.ZoneAwarenessEnabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.7',
    title: 'Search domains have fine-grained access control',
    severity: 'high',
    explanation: 'An access policy alone cannot keep a caller from an index that a request names in its body.',
    fix: 'Turn on AdvancedSecurityOptions, with a master user. It needs HTTPS and both kinds of encryption.',
    of: DOMAIN,
    requires: { 'AdvancedSecurityOptions.Enabled': true },
    edit: false,
  }),
  setting({
    id: 'Opensearch.8',
    title: 'Search domains require HTTPS with the latest TLS policy',
    severity: 'medium',
    explanation: 'Otherwise a client may connect in the clear, or with a weak cipher.',
    fix: 'In DomainEndpointOptions, set EnforceHTTPS to true and TLSSecurityPolicy to Policy-Min-TLS-1-2-PFS-2023-10.',
    of: DOMAIN,
    requires: {
      'DomainEndpointOptions.EnforceHTTPS': true,
      'DomainEndpointOptions.TLSSecurityPolicy': oneOf(
        'Policy-Min-TLS-1-2-PFS-2023-10',
        'Policy-Min-TLS-1-2-RFC9151-FIPS-2024-08',
      ),
    },
  }),
  setting({
    id: 'Opensearch.10',
    title: 'Search domains have the latest service software',
    severity: 'medium',
    explanation: 'The updates carry security patches, and AWS installs only some of them unasked.',
    fix: 'Start the update at a quiet time, or turn on AutoSoftwareUpdateEnabled.',
    of: DOMAIN,
    requires: { 'ServiceSoftwareOptions.UpdateAvailable': false },
    fault: 'a software update is waiting',
    edit: false,
    liveOnly: true,
  }),
  setting({
    id: 'Opensearch.11',
    title: 'Search domains have three dedicated master nodes',
    severity: 'low',
    explanation: 'Data nodes that also run the cluster can lose it under load.',
    fix: 'Turn on DedicatedMasterEnabled, with a DedicatedMasterType and a DedicatedMasterCount of 3 or 5.',
    of: DOMAIN,
    requires: { 'ClusterConfig.DedicatedMasterEnabled': true, 'ClusterConfig.DedicatedMasterCount': atLeast(3) },
    fault: 'it has fewer than three dedicated master nodes',
    edit: false,
  }),
];
