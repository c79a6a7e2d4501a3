import type { Control } from './control.ts';
import { oneOf } from './pattern.ts';
import { setting } from './setting.ts';

export const stateMachineControls: Control[] = [
  setting({
    id: 'StepFunctions.1',
    title: 'State machines log their executions',
    severity: 'medium',
    explanation: "An execution's history is gone after 90 days, and an express one has none.",
    fix: 'Give LoggingConfiguration a Level and a log group, and let its role deliver logs.',
    of: { type: 'AWS::StepFunctions::StateMachine' },
    requires: { 'LoggingConfiguration.Level': oneOf('ERROR', 'FATAL', 'ALL') },
    edit: false,
  }),
];
