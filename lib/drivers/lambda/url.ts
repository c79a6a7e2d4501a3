import type { FunctionUrlConfig, Lambda } from '@aws-sdk/client-lambda';
import { asInput } from '../../aws/inputs.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import type { Properties } from '../../model/json.ts';
import { ANY_CASE, asText, objectOf } from '../../model/values.ts';
import { isoTime } from '../shared/creation-time.ts';
import { entry } from '../shared/kind.ts';
import type { Link, Provider, Subject } from '../shared/provider.ts';
import { unlessFound } from '../shared/repeats.ts';
import { table } from '../table/table.ts';
import { GONE, inEveryFunction, isEarly, lambdaClient } from './api.ts';
import { URLS, urlsOf } from './attachments.ts';
import { functionNameOf, placeOf, qualified, qualifiedNameOf } from './names.ts';
import { sentAmong } from './requests.ts';

/** An id is `function` or `function:alias`. AWS gives the ARN of either, and Terraform has a slash for the colon. */
const idIn = (id: string): string =>
  qualifiedNameOf(id)
    .replace('/', ':')
    .replace(/:(\$LATEST)?$/, '');

const declaredId = ({ TargetFunctionArn: target, Qualifier }: Properties): string =>
  idIn(Qualifier ? `${functionNameOf(target)}:${asText(Qualifier)}` : asText(target));

/** The alias can be given by itself, or at the end of the function's ARN. */
const withQualifier = (url: Properties): Properties =>
  typeof url.TargetFunctionArn === 'string' && typeof (url.Qualifier ?? '') === 'string'
    ? { ...url, Qualifier: placeOf(declaredId(url)).Qualifier ?? '' }
    : url;

function idsIn(event: TrailEvent): string[] {
  const [Qualifier] = textsAt(event, 'requestParameters.qualifier');
  const names = textsAt(event, 'requestParameters.functionName');
  return names.map((TargetFunctionArn) => declaredId({ TargetFunctionArn, Qualifier }));
}

function onItsFunction({ id, desired }: Subject): Link[] {
  const { FunctionName, Qualifier = '' } = placeOf(idIn(id) || declaredId(desired));
  return [{ type: 'AWS::Lambda::Function', id: FunctionName, claim: { property: URLS, member: { Qualifier } } }];
}

const createdAt = ({ CreationTime = '' }: Pick<FunctionUrlConfig, 'CreationTime'>): string | undefined =>
  isoTime(Date.parse(CreationTime));

export const functionUrl: Provider = table<Lambda>({
  type: 'AWS::Lambda::Url',
  service: 'lambda',
  client: lambdaClient,
  goneOn: GONE,
  busyOn: isEarly,
  knowsEveryDefault: true,
  whenDeleted: { ask: 'a new URL has another address' },
  incarnation: 'FunctionUrl',
  createdAt: 'CreatedAt',
  extras: ['CreatedAt'],
  identify: idIn,
  indexKey: idIn,
  ref: (_id, live) => asText(live.FunctionArn),
  links: onItsFunction,
  adjust: ({ desired, live }) => ({ desired: withQualifier(desired), live: withQualifier(live) }),
  events: {
    versioned: true,
    idsIn,
    calls: { UpdateFunctionUrlConfig: sentAmong(['AuthType', 'Cors', 'InvokeMode']) },
  },
  harmless: { always: { AuthType: ['AWS_IAM'], InvokeMode: 'any value' } },
  terraform: {
    aws_lambda_function_url: {
      type: 'AWS::Lambda::Url',
      place: 'function_arn',
      id: (url) => idIn(qualified(url)),
      fields: { AuthType: 'authorization_type', TargetFunctionArn: 'function_name' },
    },
  },

  reads: ['GetFunctionUrlConfig'],
  async describe(lambda, { id }) {
    const { FunctionName, Qualifier } = placeOf(id);
    const found = await lambda.getFunctionUrlConfig({ FunctionName, Qualifier });
    return { ...found, TargetFunctionArn: FunctionName, Qualifier, CreatedAt: createdAt(found) };
  },
  facets: [
    { properties: { TargetFunctionArn: { canonical: functionNameOf }, Qualifier: {} } },
    {
      properties: {
        AuthType: {
          default: 'AWS_IAM',
          guarded: true,
          harm: (desired) => (desired === 'NONE' ? 'the URL would no longer ask who is calling' : undefined),
        },
        Cors: {},
        'Cors.AllowHeaders': ANY_CASE,
        'Cors.ExposeHeaders': ANY_CASE,
        'Cors.MaxAge': { default: 0 },
        InvokeMode: { default: 'BUFFERED' },
      },
      calls: ['UpdateFunctionUrlConfig'],
      // What is not sent stays, so it takes an empty `Cors` to clear it.
      write: (lambda, { id, values }) =>
        lambda.updateFunctionUrlConfig(
          asInput({ ...placeOf(id), ...values, ...('Cors' in values && { Cors: objectOf(values.Cors) }) }),
        ),
    },
  ],

  find: async (lambda, { desired }) =>
    (await lambda.getFunctionUrlConfig(placeOf(declaredId(desired)))) && declaredId(desired),
  create: {
    calls: ['CreateFunctionUrlConfig'],
    async run(lambda, { aws, desired }) {
      const [id, { AuthType, Cors, InvokeMode }] = [declaredId(desired), desired];
      const created = lambda.createFunctionUrlConfig(asInput({ ...placeOf(id), AuthType, Cors, InvokeMode }));
      await unlessFound('ResourceConflictException', created, () => functionUrl.find(aws, desired));
      return id;
    },
  },
  delete: { calls: ['DeleteFunctionUrlConfig'], run: (lambda, { id }) => lambda.deleteFunctionUrlConfig(placeOf(id)) },
  list: {
    actions: ['ListFunctions', 'ListFunctionUrlConfigs'],
    async run(lambda) {
      const urls = await inEveryFunction(lambda, (name) => urlsOf(lambda, name));
      return urls.map(({ FunctionArn }) => idIn(asText(FunctionArn))).map((id) => entry(id, { name: id }));
    },
  },
});
