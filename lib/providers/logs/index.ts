import type { Provider } from '../provider.ts';
import { logGroup } from './log-group.ts';

export const providers: Provider[] = [logGroup];
