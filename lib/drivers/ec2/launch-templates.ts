import { ec2Client } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { asProperties } from '../../model/values.ts';
import { entry, type Kind } from '../shared/kind.ts';
import { liveTags } from './tags.ts';

const GONE = ['InvalidLaunchTemplateId.NotFound', 'InvalidLaunchTemplateId.NotFoundException'];

export const launchTemplateKind: Kind = {
  type: 'AWS::EC2::LaunchTemplate',
  actions: ['ec2:DescribeLaunchTemplates', 'ec2:DescribeLaunchTemplateVersions'],
  createdBy: ['CreateLaunchTemplate'],
  async list(aws) {
    const ec2 = await ec2Client(aws);
    const templates = await allPages(
      (NextToken?: string) => ec2.describeLaunchTemplates({ MaxResults: 200, NextToken }),
      (page) => [page.LaunchTemplates, page.NextToken],
    );
    return templates.map(({ LaunchTemplateId, LaunchTemplateName, CreateTime: created, Operator, Tags }) => {
      const live = asProperties({ LaunchTemplateId, LaunchTemplateName, Tags: liveTags(Tags) });
      return entry(LaunchTemplateId, { name: LaunchTemplateName, created, isDefault: Operator?.Managed, live });
    });
  },
  facts: {
    /** What controls look at in its default version. The user data, which can hold secrets, is not kept. */
    async LaunchTemplateData(aws) {
      const ec2 = await ec2Client(aws);
      return async ({ id: LaunchTemplateId }) => {
        const call = ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: ['$Default'] });
        const [version] = (await tolerate(GONE, call))?.LaunchTemplateVersions ?? [];
        const { BlockDeviceMappings, MetadataOptions, NetworkInterfaces } = version?.LaunchTemplateData ?? {};
        return version && asProperties({ BlockDeviceMappings, MetadataOptions, NetworkInterfaces });
      };
    },
  },
};
