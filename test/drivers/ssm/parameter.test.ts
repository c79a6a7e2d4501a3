import { type PutParameterRequest, SSM } from '@aws-sdk/client-ssm';
import { parameter } from '../../../lib/drivers/ssm/parameter.ts';
import { uniqueName } from '../../support/aws.ts';
import { type HandChange, providerContract } from '../contract.ts';
import { parameterPolicies } from './stubs.ts';

const reminderAfter = (After: string) =>
  JSON.stringify([{ Type: 'NoChangeNotification', Version: '1.0', Attributes: { After, Unit: 'Days' } }]);

const setting = (differs: keyof PutParameterRequest, value: string): HandChange => ({
  differs,
  how: `set to "${value}"`,
  change: (hand, _id, { Tags: _, ...declared }) =>
    new SSM(hand).putParameter({ ...declared, [differs]: value, Overwrite: true } as PutParameterRequest),
});

providerContract(parameter, {
  stub: parameterPolicies(),
  examples: [
    {
      title: 'a parameter that declares everything',
      desired: () => ({
        Name: `/${uniqueName('shop')}/image`,
        Type: 'String',
        Value: 'ami-12345678',
        DataType: 'text',
        Description: 'What the workers boot',
        AllowedPattern: '^ami-.*$',
        Tier: 'Advanced',
        Policies: reminderAfter('20'),
        Tags: { team: 'shop' },
      }),
      changes: [
        setting('Value', 'ami-87654321'),
        setting('Type', 'StringList'),
        { ...setting('Type', 'SecureString'), asks: true },
        setting('DataType', 'aws:ec2:image'),
        setting('Description', ''),
        setting('AllowedPattern', ''),
        { ...setting('Policies', reminderAfter('5')), how: 'edited', stubbed: true },
        { ...setting('Policies', '[{}]'), how: 'removed', stubbed: true },
        {
          differs: 'Tags',
          change: (hand, ResourceId) =>
            new SSM(hand).removeTagsFromResource({ ResourceType: 'Parameter', ResourceId, TagKeys: ['team'] }),
        },
      ],
    },
    {
      title: 'a parameter outside any hierarchy, whose value looks like JSON',
      desired: () => ({ Name: uniqueName('limits'), Type: 'String', Value: '{ "rate": 1.10 }\n' }),
      changes: [setting('Value', '{"rate":1.1}'), { ...setting('Tier', 'Advanced'), undeclared: true, replaces: true }],
    },
  ],
});
