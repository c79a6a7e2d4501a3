export type { SetpointProps } from './props.ts';
export { Setpoint } from './setpoint.ts';
