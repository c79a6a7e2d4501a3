import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { deny } from './statements.ts';

/** IAM's side of the installer's permissions boundary. It holds whatever the engine does. */
export const keepingBoundary = (boundaryArn: string): PolicyStatement[] => [
  // Taking a policy away stays allowed: that is the heal for a grant that nobody declared.
  deny({
    actions: [
      ...['Role', 'User'].flatMap((kind) => [
        `iam:Create${kind}`,
        `iam:Put${kind}PermissionsBoundary`,
        `iam:Put${kind}Policy`,
        `iam:Attach${kind}Policy`,
      ]),
      'iam:UpdateAssumeRolePolicy',
      'iam:UpdateRole',
    ],
    conditions: { StringNotEquals: { 'iam:PermissionsBoundary': boundaryArn } },
  }),
  // A group cannot have a boundary.
  deny({
    actions: ['iam:Delete*PermissionsBoundary', 'iam:PutGroupPolicy', 'iam:AttachGroupPolicy', 'iam:AddUserToGroup'],
  }),
  deny({
    actions: ['iam:CreatePolicy*', 'iam:DeletePolicy*', 'iam:SetDefaultPolicyVersion'],
    resources: [boundaryArn],
  }),
];
