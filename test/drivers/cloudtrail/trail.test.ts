import { CloudTrail, type UpdateTrailRequest } from '@aws-sdk/client-cloudtrail';
import { KMS } from '@aws-sdk/client-kms';
import { describe, expect, it } from 'vitest';
import { NotYet } from '../../../lib/aws/errors.ts';
import { trail } from '../../../lib/drivers/cloudtrail/trail.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { ACCOUNT, as, awsAs, controls, REGION, uniqueName } from '../../support/aws.ts';
import type { Stub } from '../../support/stub.ts';
import { type HandChange, ONLY_COMPARED, providerContract } from '../contract.ts';
import { edited, json, operationOf, refusal } from '../json-stubs.ts';
import { awsThrough, converged, created, differing } from '../lifecycle.ts';

const LOGS = {
  CloudWatchLogsLogGroupArn: `arn:aws:logs:${REGION}:${ACCOUNT}:log-group:audit:*`,
  CloudWatchLogsRoleArn: `arn:aws:iam::${ACCOUNT}:role/audit`,
};
const DATA_EVENTS = { Name: 'Objects', FieldSelectors: [{ Field: 'eventCategory', Equals: ['Data'] }] };

const aTrail = () => ({ TrailName: uniqueName('audit'), S3BucketName: 'audit-logs', IsLogging: true });
const arnOf = (name: string) => `arn:aws:cloudtrail:${REGION}:${ACCOUNT}:trail/${name}`;

/** The emulator has no insights, and leaves out a topic's ARN. */
function trailStub(): Stub {
  const insights = new Map<string, unknown[]>();
  return (request, passOn) => {
    const { Name, TrailName, InsightSelectors } = JSON.parse(request.body || '{}');
    switch (operationOf(request)) {
      case 'PutInsightSelectors':
        insights.set(
          TrailName,
          InsightSelectors.map((one: object) => ({ EventCategories: ['Management'], ...one })),
        );
        return json({});
      case 'GetInsightSelectors':
        return json({ InsightSelectors: insights.get(TrailName) });
      case 'GetTrail':
        return edited(passOn, ({ Trail }) => {
          Trail.HasInsightSelectors = Boolean(insights.get(Name)?.length);
          // A topic is given by its name or its ARN.
          Trail.SnsTopicARN = Trail.SnsTopicName?.replace(/^(?!arn:|$)/, `arn:aws:sns:${REGION}:${ACCOUNT}:`);
        });
      default:
        return undefined;
    }
  };
}

const call = (
  differs: HandChange['differs'],
  make: (trails: CloudTrail, name: string) => Promise<unknown>,
): HandChange => ({
  differs,
  change: (hand, name) => make(new CloudTrail(hand), name),
});

const setting = (values: Partial<UpdateTrailRequest>) =>
  call(
    Object.keys(values).map((name) => name.replace('Kms', 'KMS')),
    (trails, Name) => trails.updateTrail({ ...values, Name }),
  );

const writeOnly = call('EventSelectors', (trails, TrailName) =>
  trails.putEventSelectors({ TrailName, EventSelectors: [{ ReadWriteType: 'WriteOnly' }] }),
);

const dataOnly = call('AdvancedEventSelectors', (trails, TrailName) =>
  trails.putEventSelectors({ TrailName, AdvancedEventSelectors: [DATA_EVENTS] }),
);

providerContract(trail, {
  stub: trailStub(),
  examples: [
    {
      title: 'with basic selectors',
      desired: () => ({
        ...aTrail(),
        ...LOGS,
        EnableLogFileValidation: true,
        EventSelectors: [{ DataResources: [{ Type: 'AWS::S3::Object', Values: ['arn:aws:s3'] }] }],
        IncludeGlobalServiceEvents: true,
        InsightSelectors: [{ InsightType: 'ApiCallRateInsight' }],
        IsMultiRegionTrail: true,
        IsOrganizationTrail: false,
        KMSKeyId: '11111111-2222-3333-4444-555555555555',
        S3KeyPrefix: 'prod',
        SnsTopicName: 'delivered',
        Tags: [{ Key: 'team', Value: 'security' }],
      }),
      changes: [
        setting({ CloudWatchLogsLogGroupArn: '', CloudWatchLogsRoleArn: '' }),
        setting({ EnableLogFileValidation: false }),
        setting({ IncludeGlobalServiceEvents: false, IsMultiRegionTrail: false }),
        setting({ IsOrganizationTrail: true }),
        setting({ KmsKeyId: '' }),
        setting({ RecursiveLogging: false }),
        setting({ S3BucketName: 'elsewhere' }),
        setting({ S3KeyPrefix: '' }),
        setting({ SnsTopicName: 'elsewhere' }),
        call('IsLogging', (trails, name) => trails.stopLogging({ Name: arnOf(name) })),
        call('Tags', (trails, name) => trails.removeTags({ ResourceId: arnOf(name), TagsList: [{ Key: 'team' }] })),
        writeOnly,
        { ...dataOnly, differs: ['EventSelectors', 'AdvancedEventSelectors'], asks: true },
        {
          ...call('InsightSelectors', (trails, TrailName) =>
            trails.putInsightSelectors({ TrailName, InsightSelectors: [] }),
          ),
          stubbed: true,
        },
      ],
    },
    {
      title: 'with advanced selectors',
      desired: () => ({ ...aTrail(), SnsTopicName: 'delivered', AdvancedEventSelectors: [DATA_EVENTS] }),
      changes: [
        { ...writeOnly, differs: 'AdvancedEventSelectors', also: ['EventSelectors'] },
        {
          ...call('AggregationConfigurations', (trails, TrailName) =>
            trails.putEventConfiguration({
              TrailName,
              AggregationConfigurations: [{ EventCategory: 'Data', Templates: ['API_ACTIVITY'] }],
            }),
          ),
          ...ONLY_COMPARED,
        },
      ],
    },
    {
      title: 'with the empty selectors that the CDK writes',
      desired: () => ({ ...aTrail(), SnsTopicName: 'delivered', EventSelectors: [] }),
      changes: [writeOnly, { ...dataOnly, asks: true }],
    },
  ],
});

describe('writing a trail', () => {
  const trails = () => new CloudTrail(as('alice'));

  it('sets its selectors before it starts logging', async () => {
    const caller = uniqueName('setpoint');
    await created(trail, awsAs(caller), { ...aTrail(), AdvancedEventSelectors: [DATA_EVENTS] });
    const writes = await controls().calls({ caller, write: true });
    expect(writes.map(({ operation }) => operation)).toEqual(['CreateTrail', 'PutEventSelectors', 'StartLogging']);
  });

  it('clears what a bundle drops', async () => {
    const [aws, desired] = [await awsThrough(trailStub()), aTrail()];
    const previous = {
      ...desired,
      ...LOGS,
      AdvancedEventSelectors: [DATA_EVENTS],
      InsightSelectors: [{ InsightType: 'ApiErrorRateInsight' }],
      S3KeyPrefix: 'old',
      SnsTopicName: 'old',
    };
    const id = await created(trail, aws, previous);
    const live = await converged(trail, aws, { id, desired, previous });
    expect(Object.keys(previous).filter((name) => name in live)).toEqual(Object.keys(desired));
    expect(live.EventSelectors).toMatchObject([{ ReadWriteType: 'All', IncludeManagementEvents: true }]);
  });

  it('sends the log group along with a changed role', async () => {
    const sent: object[] = [];
    const desired = { ...aTrail(), ...LOGS };
    const Name = await created(trail, awsAs('setpoint'), desired);
    await trails().updateTrail({ Name, ...LOGS, CloudWatchLogsRoleArn: `${LOGS.CloudWatchLogsRoleArn}-other` });
    const aws = await awsThrough(
      (request) => void (operationOf(request) === 'UpdateTrail' && sent.push(JSON.parse(request.body))),
    );
    await converged(trail, aws, { id: Name, desired });
    expect(sent).toEqual([{ Name, ...LOGS }]);
  });

  it("waits for a new role's policy, but not for a bucket that does not exist", async () => {
    const create = async (code: string, message: string) =>
      trail.create?.(await awsThrough(() => refusal(code, message)), aTrail(), 'token').catch((error) => error);
    expect(await create('InvalidCloudWatchLogsLogGroupArnException', 'Access denied.')).toBeInstanceOf(NotYet);
    expect(await create('S3BucketDoesNotExistException', 'No bucket')).toMatchObject({
      name: 'S3BucketDoesNotExistException',
    });
  });

  it('takes a key for its declared alias only while the alias leads to it', async () => {
    const [aws, kms, AliasName] = [awsAs('setpoint'), new KMS(as('alice')), `alias/${uniqueName('audit')}`];
    const aKey = async () => (await kms.createKey({})).KeyMetadata?.Arn as string;
    const [declared, other] = [await aKey(), await aKey()];
    await kms.createAlias({ AliasName, TargetKeyId: declared });
    const id = await created(trail, aws, { ...aTrail(), KMSKeyId: declared });
    const desired = { KMSKeyId: AliasName };
    const differences = async () => differing(trail, desired, (await trail.read(aws, { id, desired })) as Properties);
    expect(await differences()).toEqual([]);
    await trails().updateTrail({ Name: id, KmsKeyId: other });
    expect(await differences()).toEqual(['KMSKeyId']);
  });
});
