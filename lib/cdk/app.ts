import { App, CfnOutput, Stack } from 'aws-cdk-lib';
import type { SetpointProps } from './props.ts';
import { Setpoint } from './setpoint.ts';

/** The control plane in a stack of its own. */
export function createApp({ outdir, props }: { outdir?: string; props?: SetpointProps } = {}): App {
  const app = new App({ outdir, analyticsReporting: false });
  const stack = new Stack(app, 'Setpoint', { description: 'The Setpoint control plane' });
  const setpoint = new Setpoint(stack, 'Setpoint', props);
  const { viewer, approver, deployer } = setpoint.policies;
  new CfnOutput(stack, 'Bucket', { value: setpoint.bucket.bucketName });
  new CfnOutput(stack, 'ControlUrl', { value: setpoint.decisionsUrl });
  new CfnOutput(stack, 'Notices', { value: setpoint.notices.topicArn });
  for (const [name, policies] of Object.entries({ Viewer: viewer, Approver: approver, Deployer: deployer })) {
    new CfnOutput(stack, `${name}Policy`, {
      value: policies.map(({ managedPolicyArn }) => managedPolicyArn).join(','),
    });
  }
  return app;
}
