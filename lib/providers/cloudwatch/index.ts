import type { Provider } from '../provider.ts';
import { alarm } from './alarm.ts';

export const providers: Provider[] = [alarm];
