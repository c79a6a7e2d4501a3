import type { Volume } from '@aws-sdk/client-ec2';
import { asProperties } from '../../model/values.ts';
import { entry, type Kind } from '../shared/kind.ts';
import { volumes } from './lookups.ts';
import { liveTags, nameTagIn } from './tags.ts';

/** A disk that is deleted with its instance is a part of that instance. */
const isOfAnInstance = ({ Attachments = [] }: Volume): boolean =>
  Attachments.some(({ DeleteOnTermination }) => DeleteOnTermination);

/** Cloud Control would take a call for each volume, and an account can have thousands. */
export const volumeKind: Kind = {
  type: 'AWS::EC2::Volume',
  actions: ['ec2:DescribeVolumes'],
  createdBy: ['CreateVolume'],
  list: async (aws) =>
    (await volumes.all(aws)).map((volume) => {
      const { VolumeId, Encrypted, CreateTime: created, Tags } = volume;
      const live = asProperties({ VolumeId, Encrypted, Tags: liveTags(Tags) });
      return entry(VolumeId, { name: nameTagIn(Tags), created, isDefault: isOfAnInstance(volume), live });
    }),
  facts: {
    async IsAttached(aws, items) {
      const found = await volumes.byIds(
        aws,
        items.map(({ id }) => id),
      );
      return ({ id }) => found.get(id)?.State === 'in-use';
    },
  },
};
