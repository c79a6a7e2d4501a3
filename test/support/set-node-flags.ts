import { setFlagsFromString } from 'node:v8';
import { NODE_FLAGS } from '../../localstack/node-flags.ts';

// For a process whose command line someone else writes.
for (const flag of NODE_FLAGS) setFlagsFromString(flag);
