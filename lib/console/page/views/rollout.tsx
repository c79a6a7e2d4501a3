import type { VNode } from 'preact';
import type { RolloutSummary, StepState } from '../../api-rollout.ts';
import { absolute, count, number } from '../format.ts';
import { Address, AwaitsDecision, Badge, Bar, Card, Empty, Facts, Heading, Loaded, Notice } from '../parts/basics.tsx';
import { Step } from '../parts/differences.tsx';
import { FailureCards } from '../parts/failure.tsx';
import { Pager } from '../parts/lists.tsx';
import type { Query } from '../route.ts';
import { useView } from '../use-view.ts';

export const Progress = ({
  progress: { done, failed, total },
}: {
  progress: NonNullable<RolloutSummary['progress']>;
}): VNode => (
  <div class="progress">
    <Bar parts={{ done, failed, pending: total - done - failed }} />
    <small>
      {number(done)} of {count(total, 'step')} done{failed > 0 && `, ${number(failed)} failed`}
    </small>
  </div>
);

/** The word whose colour a state takes, where that is not its own. */
const COLOURED_AS: Partial<Record<StepState, string>> = { unfinished: 'incomplete', 'held-up': 'incomplete' };

const State = ({ state }: { state: StepState }): VNode => (
  <Badge word={COLOURED_AS[state] ?? state}>{state.replace('-', ' ')}</Badge>
);

const Messages = ({ lines }: { lines: string[] }): VNode => <pre>{lines.join('\n')}</pre>;

export function RolloutView({ id, query }: { id: string; query: Query }): VNode {
  return (
    <Loaded polled={useView('rollout', { ...query, id })}>
      {({
        stack,
        source,
        status,
        reason,
        actor,
        startedAt,
        summary,
        progress,
        alert,
        failure,
        errors,
        warnings,
        steps,
      }) => (
        <>
          <Heading
            above={
              <>
                <Address address={stack} /> / rollout
              </>
            }
            title={source}
            badges={<Badge word={status} />}
          />
          {alert && <AwaitsDecision alert={alert} />}
          {failure && <FailureCards failure={failure} />}
          {errors.length > 0 && (
            <Notice tone="bad" title={count(errors.length, 'error')}>
              <Messages lines={errors} />
            </Notice>
          )}
          {warnings.length > 0 && (
            <Notice tone="warn" title={count(warnings.length, 'warning')}>
              <Messages lines={warnings} />
            </Notice>
          )}
          <Card title="Rollout">
            <Facts
              facts={{
                Progress: progress && <Progress progress={progress} />,
                Plan: summary,
                Reason: !alert && reason,
                'Requested by': actor ?? 'Not known',
                Started: absolute(startedAt),
                Id: <code>{id}</code>,
              }}
            />
          </Card>
          <Card title="Steps">
            <ul class="rows">
              {steps.items.map((step) => (
                <Step
                  key={`${step.action} ${step.address} ${step.notes}`}
                  step={step}
                  isPlan
                  reason={step.reason}
                  state={<State state={step.state} />}
                />
              ))}
            </ul>
            {steps.total === 0 && <Empty title={summary ? 'There was nothing to change' : 'It has no plan'} />}
            <Pager page={steps} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
