import type { Provider } from '../provider.ts';
import { repository } from './repository.ts';

export const providers: Provider[] = [repository];
