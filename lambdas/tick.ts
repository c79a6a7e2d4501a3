import { wire } from '../lib/control-plane/wiring.ts';
import { tick } from '../lib/engine/tick.ts';

const { engine } = wire(process.env);

export const handler = (): Promise<void> => tick(engine);
