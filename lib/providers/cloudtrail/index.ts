import type { Provider } from '../provider.ts';
import { trail } from './trail.ts';

export const providers: Provider[] = [trail];
