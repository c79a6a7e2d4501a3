import { expect, it } from 'vitest';
import { gatewayAccount } from '../../../lib/drivers/api-gateway/account.ts';
import { uniqueName } from '../../support/aws.ts';
import { providerContract } from '../contract.ts';
import { deployed } from '../lifecycle.ts';
import { importedInSync, patching, ROLE } from './support.ts';

const byHand = patching((gateway, _id, patchOperations) => gateway.updateAccount({ patchOperations }));

providerContract(gatewayAccount, {
  alwaysDeclared: { CloudWatchRoleArn: 'every stack with an API tends to set it' },
  examples: [
    {
      desired: () => ({ CloudWatchRoleArn: uniqueName(ROLE) }),
      changes: [
        byHand('CloudWatchRoleArn', 'replace /cloudwatchRoleArn', { how: 'by clearing it' }),
        byHand('CloudWatchRoleArn', `replace /cloudwatchRoleArn ${ROLE}`, { how: "to another stack's", asks: true }),
      ],
    },
  ],
});

it('is imported from Terraform', async () => {
  await deployed(gatewayAccount, { CloudWatchRoleArn: ROLE });
  const attributes = { id: 'api-gateway-account', cloudwatch_role_arn: ROLE };
  const desired = await importedInSync(gatewayAccount, attributes.id, [['aws_api_gateway_account', attributes]]);
  expect(desired).toEqual({ CloudWatchRoleArn: ROLE });
});
