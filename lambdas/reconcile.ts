import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { wire } from '../lib/control-plane/wiring.ts';
import { handlePrompts } from '../lib/engine/reconcile/prompts.ts';

const { engine, queue } = wire(process.env);

export const handler = ({ Records }: SQSEvent): Promise<SQSBatchResponse> =>
  queue.receive(Records, (prompts) => handlePrompts(engine, prompts));
