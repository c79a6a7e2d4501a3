import type { Control } from './control.ts';
import { atLeast } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const STREAM: Subject = { type: 'AWS::Kinesis::Stream', defaults: { RetentionPeriodHours: 24 } };

export const streamControls: Control[] = [
  setting({
    id: 'Kinesis.1',
    title: 'Streams are encrypted at rest',
    severity: 'medium',
    explanation: 'A stream stores every record for a day or more.',
    fix: "Give it a StreamEncryption. With AWS's own key, callers in other accounts lose their access.",
    of: STREAM,
    requires: { 'StreamEncryption.EncryptionType': 'KMS' },
    fault: 'it is not encrypted',
    edit: { StreamEncryption: { EncryptionType: 'KMS', KeyId: 'alias/aws/kinesis' } },
  }),
  setting({
    id: 'Kinesis.3',
    title: 'Streams keep their records for a week',
    severity: 'medium',
    explanation: 'A consumer that is down for longer than the retention loses records for good.',
    fix: 'Set RetentionPeriodHours to 168 or more. Hours past 24 are billed.',
    of: STREAM,
    requires: { RetentionPeriodHours: atLeast(168) },
  }),
];
