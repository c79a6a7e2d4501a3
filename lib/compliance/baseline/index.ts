import { accountControls } from './account.ts';
import { apiControls } from './apis.ts';
import { bucketAccessControls } from './bucket-access.ts';
import { bucketControls } from './buckets.ts';
import { cacheControls } from './caches.ts';
import { containerControls } from './containers.ts';
import type { Control } from './control.ts';
import { databaseControls } from './databases.ts';
import { distributionControls } from './distributions.ts';
import { fileSystemControls } from './file-systems.ts';
import { functionControls } from './functions.ts';
import { hostedZoneControls } from './hosted-zones.ts';
import { identityControls } from './identities.ts';
import { instanceControls } from './instances.ts';
import { keyControls } from './keys.ts';
import { kubernetesControls } from './kubernetes.ts';
import { loadBalancerControls } from './load-balancers.ts';
import { loggingControls } from './logging.ts';
import { messagingControls } from './messaging.ts';
import { networkControls } from './network.ts';
import { regionControls } from './region.ts';
import { repositoryControls } from './repositories.ts';
import { scalingControls } from './scaling.ts';
import { searchDomainControls } from './search-domains.ts';
import { secretControls } from './secrets.ts';
import { stateMachineControls } from './state-machines.ts';
import { streamControls } from './streams.ts';
import { tableControls } from './tables.ts';
import { warehouseControls } from './warehouses.ts';

/** The controls of the `baseline` pack, in the order of their Security Hub ids. */
export const baseline: readonly Control[] = [
  ...accountControls,
  ...apiControls,
  ...bucketAccessControls,
  ...bucketControls,
  ...cacheControls,
  ...containerControls,
  ...databaseControls,
  ...distributionControls,
  ...fileSystemControls,
  ...functionControls,
  ...hostedZoneControls,
  ...identityControls,
  ...instanceControls,
  ...keyControls,
  ...kubernetesControls,
  ...loadBalancerControls,
  ...loggingControls,
  ...messagingControls,
  ...networkControls,
  ...regionControls,
  ...repositoryControls,
  ...scalingControls,
  ...searchDomainControls,
  ...secretControls,
  ...stateMachineControls,
  ...streamControls,
  ...tableControls,
  ...warehouseControls,
].sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
