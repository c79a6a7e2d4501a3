import { Logger } from '@aws-lambda-powertools/logger';

import type { Aws } from '../aws/session.ts';
import type { Engine } from '../engine/engine.ts';
import { systemClock } from '../model/clock.ts';
import { DESCRIPTION_VARIABLE, type Description } from './description.ts';
import { readerOf } from './reader.ts';
import { WorkQueue } from './work-queue.ts';
import { stepFunctions } from './workflows.ts';

/** Hands the engine the real clock, ledger and providers. Each function does this once, as it starts. */
export function wire(environment: NodeJS.ProcessEnv): { engine: Engine; queue: WorkQueue } {
  const description: Description = JSON.parse(environment[DESCRIPTION_VARIABLE] ?? '');
  const { partition, account, region } = description;
  const aws: Aws = { partition, account, region, clock: systemClock };
  const queue = new WorkQueue(aws, description.queueUrl);
  const logger = new Logger({ serviceName: 'setpoint' });

  const engine: Engine = {
    ...readerOf(aws, description),
    workflows: stepFunctions(aws, description.stateMachines),
    recheck: (keys) => queue.recheck(keys),
    sendNotices: async () => {},
    measure: () => {},
    ownRoles: description.ownRoles,
    warn: (message) => logger.warn(message),
  };
  return { engine, queue };
}
