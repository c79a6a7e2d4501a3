import { wire } from '../lib/control-plane/wiring.ts';
import { collectUploads } from '../lib/engine/rollout/inbox.ts';

const { engine } = wire(process.env);

export const handler = (): Promise<void> => collectUploads(engine);
