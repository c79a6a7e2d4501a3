import type { Provider } from '../provider.ts';
import { role } from './role.ts';

export const providers: Provider[] = [role];
