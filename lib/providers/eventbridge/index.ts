import type { Provider } from '../provider.ts';
import { rule } from './rule.ts';

export const providers: Provider[] = [rule];
