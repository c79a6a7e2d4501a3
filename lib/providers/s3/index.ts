import type { Provider } from '../provider.ts';
import { bucket } from './bucket.ts';
import { bucketPolicy } from './bucket-policy.ts';

export const providers: Provider[] = [bucket, bucketPolicy];
