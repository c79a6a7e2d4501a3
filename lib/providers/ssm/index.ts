import type { Provider } from '../provider.ts';
import { parameter } from './parameter.ts';

export const providers: Provider[] = [parameter];
