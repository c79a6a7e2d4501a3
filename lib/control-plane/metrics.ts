import type { Metric } from '../engine/engine.ts';

export const METRIC_NAMESPACE = 'Setpoint';

/** The value of every metric's one dimension, `service`. */
export const SERVICE = 'setpoint';

export type PublishedMetric = Metric | 'TrailLogging';
