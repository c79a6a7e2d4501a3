import type { Aws } from '../aws/session.ts';
import type { Cloud, Reader } from '../engine/engine.ts';
import { nativeProvider } from '../providers/index.ts';
import { BundleStore } from '../store/bundle-store.ts';
import { DynamoTable } from '../store/dynamo-table.ts';
import { Ledger } from '../store/ledger.ts';
import { Vault } from '../store/vault.ts';
import type { Description } from './description.ts';

export function cloudOf(aws: Aws, genericWrites: readonly string[]): Cloud {
  const { partition, account, region, clock } = aws;
  return {
    clock,
    scope: { partition, account, region },
    awsFor(scope) {
      if (scope.account === account && scope.region === region) return aws;
      throw new Error(`there is no access to account ${scope.account} in ${scope.region}`);
    },
    async providerFor(type) {
      const native = nativeProvider(type);
      if (native) return native;
      const { genericProvider } = await import('../providers/generic/index.ts');
      return genericProvider(type, aws, { writableServices: genericWrites });
    },
  };
}

const READ_ONLY = 'Setpoint is installed read-only';

const readOnly = (cloud: Cloud): Cloud => ({
  ...cloud,
  providerFor: async (type, scope) => ({ ...(await cloud.providerFor(type, scope)), unwritable: READ_ONLY }),
});

export function readerOf(aws: Aws, description: Description): Reader {
  const cloud = cloudOf(aws, description.genericWrites);
  return {
    ...(description.limits.readOnly ? readOnly(cloud) : cloud),
    ledger: new Ledger(new DynamoTable(aws, description.ledger), aws.clock),
    vault: new Vault(new DynamoTable(aws, description.vault)),
    limits: description.limits,
    bundles: new BundleStore(aws, description.bucket),
  };
}
