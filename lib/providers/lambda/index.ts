import type { Provider } from '../provider.ts';
import { eventSourceMapping } from './event-source-mapping.ts';
import { lambdaFunction } from './function.ts';
import { permission } from './permission.ts';

export const providers: Provider[] = [eventSourceMapping, lambdaFunction, permission];
