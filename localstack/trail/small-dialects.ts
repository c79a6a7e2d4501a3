import { fieldsOf } from '../protocol/text-formats.ts';
import { type Dialect, usual } from './dialect.ts';

const SECOND_VERSIONS = /^(UpdateFunction(Code|Configuration)|(Add|Remove)Permission|(Tag|Untag)Resource)$/;

export const lambda: Partial<Dialect> = {
  // Operations from before 2019 carry their API's date.
  eventName: ({ name, operation }) => {
    const date = /^\/(201[0-8]-\d\d-\d\d)\//.exec(operation?.http.requestUri ?? '')?.[1] ?? '';
    return `${name}${date.replaceAll('-', '')}${SECOND_VERSIONS.test(name) ? 'v2' : ''}`;
  },
};

export const iam: Partial<Dialect> = {
  errorCode: ({ code }) => (/^(AccessDenied|Validation)|Exception$/.test(code) ? code : `${code}Exception`),
};

export const secretsmanager: Partial<Dialect> = {
  parameters: (request) => {
    const { secretString: _, ...parameters } = usual.parameters(request);
    return parameters;
  },
  response: (request, reply) => {
    const response = usual.response(request, reply);
    if (request.name === 'DeleteSecret') return response;
    return { arn: response.aRN };
  },
};

export const cloudformation: Partial<Dialect> = {
  parameters: (request) => {
    const { templateBody: _, parameters, ...rest } = usual.parameters(request);
    if (!Array.isArray(parameters)) return rest;
    return { ...rest, parameters: parameters.map(({ parameterKey }) => ({ parameterKey })) };
  },
};

export const kms: Partial<Dialect> = {
  resources: ({ requestParameters, responseElements, awsRegion, recipientAccountId: accountId }) => {
    const { keyId, targetKeyId, aliasName } = { ...requestParameters, ...fieldsOf(responseElements?.keyMetadata) };
    return [aliasName, keyId ?? targetKeyId]
      .filter((id) => typeof id === 'string')
      .map((id) => {
        const resource = id.startsWith('alias/') ? id : `key/${id}`;
        const ARN = id.startsWith('arn:') ? id : `arn:aws:kms:${awsRegion}:${accountId}:${resource}`;
        return { accountId, type: 'AWS::KMS::Key', ARN };
      });
  },
};
