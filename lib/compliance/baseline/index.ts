import { accountControls } from './account.ts';
import { bucketAccessControls } from './bucket-access.ts';
import { bucketControls } from './buckets.ts';
import type { Control } from './control.ts';
import { functionControls } from './functions.ts';
import { identityControls } from './identities.ts';
import { keyControls } from './keys.ts';
import { loggingControls } from './logging.ts';
import { messagingControls } from './messaging.ts';
import { networkControls } from './network.ts';
import { regionControls } from './region.ts';
import { repositoryControls } from './repositories.ts';
import { secretControls } from './secrets.ts';
import { tableControls } from './tables.ts';

/** The controls of the `baseline` pack, in the order of their Security Hub ids. */
export const baseline: readonly Control[] = [
  ...accountControls,
  ...bucketAccessControls,
  ...bucketControls,
  ...functionControls,
  ...identityControls,
  ...keyControls,
  ...loggingControls,
  ...messagingControls,
  ...networkControls,
  ...regionControls,
  ...repositoryControls,
  ...secretControls,
  ...tableControls,
].sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
