import type { Provider } from '../provider.ts';
import { subscription } from './subscription.ts';
import { topic } from './topic.ts';
import { topicInlinePolicy, topicPolicy } from './topic-policy.ts';

export const providers: Provider[] = [topic, topicPolicy, topicInlinePolicy, subscription];
