import type { APIGateway } from '@aws-sdk/client-api-gateway';
import type { Json } from '../../model/json.ts';
import { asText } from '../../model/values.ts';
import type { Provider } from '../shared/provider.ts';
import { table } from '../table/table.ts';
import { REST } from './api.ts';
import { replace } from './patch.ts';

// A region has one such setting, and every stack with an API tends to declare it. So each declaration keeps an id of its
// own, as in CloudFormation, and hears of the one setting through a link.

const TYPE = 'AWS::ApiGateway::Account';

const THE_SETTING = 'account';

const idFor = (token: string): string => `${THE_SETTING}-${token}`;

const setRole = (gateway: APIGateway, role: Json | undefined): Promise<unknown> =>
  gateway.updateAccount({ patchOperations: [replace('/cloudwatchRoleArn', role)] });

export const gatewayAccount: Provider = table<APIGateway>({
  ...REST,
  type: TYPE,
  // A role that IAM has not spread yet.
  busyOn: ({ message }) => /role ARN does not have required permissions|could not successfully write/i.test(message),
  whenDeleted: { recreate: true },
  links: () => [{ type: TYPE, id: THE_SETTING }],
  events: { idsIn: () => [THE_SETTING] },
  terraform: { aws_api_gateway_account: { type: TYPE, fields: { CloudWatchRoleArn: 'cloudwatch_role_arn' } } },

  describe: async (gateway, { id }) => ({ ...(await gateway.getAccount({})), Id: id }),
  facets: [
    {
      properties: {
        CloudWatchRoleArn: {
          // Every stack with an API tends to set it.
          volatile: true,
          harm: (_desired, actual) =>
            actual ? 'every API in the region logs through this role, and another stack may have set it' : undefined,
        },
      },
      calls: ['UpdateAccount'],
      actions: ['PATCH', 'iam:PassRole'],
      write: (gateway, { target }) => setRole(gateway, target.CloudWatchRoleArn),
    },
  ],

  async find(gateway, { desired }, token) {
    const isSet =
      token && asText((await gateway.getAccount({})).cloudwatchRoleArn) === asText(desired.CloudWatchRoleArn);
    return isSet ? idFor(token) : undefined;
  },
  create: {
    async run(gateway, { desired }, token) {
      if (desired.CloudWatchRoleArn) await setRole(gateway, desired.CloudWatchRoleArn);
      return idFor(token);
    },
  },
  // Other stacks' APIs may log through the role.
  delete: {},
});
