import type { Provider } from '../provider.ts';
import { alias } from './alias.ts';
import { key } from './key.ts';

export const providers: Provider[] = [key, alias];
