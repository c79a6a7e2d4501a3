import * as z from 'zod';
import { accountId, boundaryArn, matching, parseProps, type SetpointProps, services } from './props.ts';

/** Give `permissionsBoundary`, `genericEvents` and `genericWrites` the values that the control plane has. */
export interface SetpointMemberProps
  extends Pick<SetpointProps, 'permissionsBoundary' | 'genericEvents' | 'genericWrites'> {
  /** Where the `Setpoint` construct is deployed. */
  readonly controlPlane: { readonly account: string; readonly region: string };
  /**
   * Gives the control plane no permission to change anything in this account.
   * @default false
   */
  readonly readOnly?: boolean;
  /**
   * The one region whose copy of this construct creates the account's roles.
   * @default the region of IAM's events: us-east-1, outside China and GovCloud
   */
  readonly roleRegion?: string;
}

const region = matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'a region such as eu-west-1');

const schema = z.strictObject({
  controlPlane: z.object({ account: accountId, region }, 'must give the account and region of the control plane'),
  readOnly: z.boolean().default(false),
  roleRegion: region.optional(),
  permissionsBoundary: boundaryArn.optional(),
  genericEvents: services.default([]),
  genericWrites: services.default([]),
});

export type MemberSettings = z.infer<typeof schema>;

export const memberSettingsOf = (props: unknown): MemberSettings =>
  parseProps('SetpointMember', schema, props, () => schema);
