import type { Provider } from '../provider.ts';
import { securityGroup } from './security-group.ts';

export const providers: Provider[] = [securityGroup];
