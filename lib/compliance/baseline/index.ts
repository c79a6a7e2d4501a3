import type { Rule } from '../rule.ts';
import { messagingControls } from './messaging.ts';

export const baseline: readonly Rule[] = [...messagingControls];
