import type { VNode } from 'preact';
import type { FailedStep } from '../../api-rollout.ts';
import { linkTo } from '../route.ts';
import { Card, Notice } from './basics.tsx';
import { Step } from './differences.tsx';

/** On a resource's page: why a rollout has failed at it, and what that rollout's bundle wanted. */
export const FailedStepCard = ({ failed: { rollout, reason, step } }: { failed: FailedStep }): VNode => (
  <>
    <Notice
      tone="bad"
      title="A rollout has failed at this resource"
      action={
        <a class="button" href={linkTo('rollouts', rollout)}>
          See what to do next
        </a>
      }
    >
      {reason}
    </Notice>
    {step && (
      <Card title="What its bundle wanted">
        <ul class="rows">
          <Step step={{ ...step, hasRecord: false, needsApproval: undefined }} isPlan isOpen />
        </ul>
      </Card>
    )}
  </>
);
