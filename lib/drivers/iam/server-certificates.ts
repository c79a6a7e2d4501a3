import type { IAM, ServerCertificateMetadata } from '@aws-sdk/client-iam';
import { tolerate } from '../../aws/errors.ts';
import { asProperties } from '../../model/values.ts';
import { entry, type Kind, type Listed } from '../shared/kind.ts';
import { iamClient, listed, NO_SUCH_ENTITY, nameKey } from './api.ts';

const certificatesIn = (iam: IAM): Promise<ServerCertificateMetadata[]> =>
  listed(
    (paging) => iam.listServerCertificates(paging),
    (page) => page.ServerCertificateMetadataList,
  );

/** Cloud Control drives this type, but does not say when one expires. Neither the certificate nor its key is read. */
export const serverCertificateKind: Kind = {
  type: 'AWS::IAM::ServerCertificate',
  global: true,
  actions: ['iam:ListServerCertificates', 'iam:ListServerCertificateTags'],
  createdBy: ['UploadServerCertificate'],
  async list(aws) {
    const iam = await iamClient(aws);
    const found: Listed[] = [];
    for (const { ServerCertificateName, Arn, Path, UploadDate } of await certificatesIn(iam)) {
      const tags = listed(
        (paging) => iam.listServerCertificateTags({ ServerCertificateName, ...paging }),
        (page) => page.Tags,
      );
      const Tags = await tolerate(NO_SUCH_ENTITY, tags);
      const live = asProperties({ ServerCertificateName, Arn, Path, Tags });
      if (Tags) found.push(entry(ServerCertificateName, { name: ServerCertificateName, created: UploadDate, live }));
    }
    return found;
  },
  facts: {
    async Expiration(aws) {
      const all = await certificatesIn(await iamClient(aws));
      return ({ id }) =>
        all.find((one) => nameKey(one.ServerCertificateName) === nameKey(id))?.Expiration?.toISOString();
    },
  },
};
