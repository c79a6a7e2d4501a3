export { Setpoint, type SetpointProps } from './setpoint.ts';
