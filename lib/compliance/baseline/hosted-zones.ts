import type { Control } from './control.ts';
import { SET, UNSET } from './pattern.ts';
import { setting } from './setting.ts';

export const hostedZoneControls: Control[] = [
  setting({
    id: 'Route53.2',
    title: 'Public zones log their queries',
    severity: 'medium',
    explanation: 'The log shows which names are asked for, and who is probing for more.',
    fix: 'Give QueryLoggingConfig a log group in us-east-1 that Route 53 may write to.',
    of: { type: 'AWS::Route53::HostedZone' },
    when: { VPCs: UNSET },
    requires: { QueryLoggingConfig: SET },
  }),
];
