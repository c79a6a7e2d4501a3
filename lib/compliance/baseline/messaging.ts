import { isOn } from '../../providers/shared/values.ts';
import { type Control, control, fail, PASS } from './control.ts';

export const messagingControls: Control[] = [
  control({
    id: 'SQS.1',
    title: 'Queues are encrypted at rest',
    severity: 'medium',
    explanation: 'Messages in a queue without encryption are stored as they were sent.',
    fix: 'Set SqsManagedSseEnabled to true, or give a KmsMasterKeyId.',
    types: ['AWS::SQS::Queue'],
    reads: ['SqsManagedSseEnabled', 'KmsMasterKeyId'],
    check: ({ properties }) =>
      isOn(properties.SqsManagedSseEnabled) || properties.KmsMasterKeyId
        ? PASS
        : fail('the queue is not encrypted', { SqsManagedSseEnabled: true }),
  }),
];
