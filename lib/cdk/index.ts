export { SetpointMember } from './member.ts';
export type { SetpointMemberProps } from './member-props.ts';
export { memberTemplate } from './member-template.ts';
export type { SetpointProps, TeamProps } from './props.ts';
export type { NoticeRouteProps, TeamNoticesProps } from './route-props.ts';
export { Setpoint } from './setpoint.ts';
