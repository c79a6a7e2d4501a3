import type { Provider } from '../provider.ts';
import { table } from './table.ts';

export const providers: Provider[] = [table];
