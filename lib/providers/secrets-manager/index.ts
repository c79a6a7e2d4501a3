import type { Provider } from '../provider.ts';
import { resourcePolicy } from './resource-policy.ts';
import { secret } from './secret.ts';

export const providers: Provider[] = [secret, resourcePolicy];
