import type { Evaluation } from '../../model/compliance.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, asTexts, objectOf, objectsOf } from '../../model/values.ts';
import { type Control, control, fail, PASS, SKIP } from './control.ts';
import { actionsOf, coversResource, principalsOf, statementsOf, type Test, testsOf } from './statements.ts';

const BUCKET = ['AWS::S3::Bucket'];

const isFalse = ({ operator, key, values }: Test, wanted: string): boolean =>
  key === wanted && /^Bool(IfExists)?$/.test(operator) && values.some((value) => value.toLowerCase() === 'false');

/** Any other test would let some plain requests through. AWS itself advises sparing its own services. */
function deniesPlainHttp(statement: JsonObject): boolean {
  const tests = testsOf(statement).filter((test) => !isFalse(test, 'aws:principalisawsservice'));
  return (
    principalsOf(statement, 'AWS').includes('*') &&
    actionsOf(statement).some((action) => action === '*' || action === 's3:*') &&
    tests.length > 0 &&
    tests.every((test) => isFalse(test, 'aws:securetransport'))
  );
}

const coversAllObjects = ({ Resource }: JsonObject, bucketArn: string): boolean =>
  coversResource({ Resource: asTexts(Resource).filter((pattern) => pattern.endsWith('*')) }, `${bucketArn}/`);

const failIfUnlogged = (logging: Json | undefined): Evaluation =>
  Object.keys(objectOf(logging)).length > 0 ? PASS : fail('server access logging is off');

export const bucketControls: Control[] = [
  control({
    id: 'CloudTrail.7',
    title: "A trail's bucket logs access",
    severity: 'low',
    explanation: 'Its access logs show who has read or removed the record of the account.',
    fix: 'Give LoggingConfiguration another bucket to log to.',
    types: BUCKET,
    reads: ['LoggingConfiguration'],
    liveOnly: true,
    check: ({ properties, facts }) => (facts.HoldsTrailLogs ? failIfUnlogged(properties.LoggingConfiguration) : SKIP),
  }),
  control({
    id: 'S3.5',
    title: 'Buckets refuse requests without TLS',
    severity: 'medium',
    explanation: 'S3 also answers plain HTTP, where objects can be read or changed on the way.',
    fix: 'In the bucket policy, deny s3:* to everyone on the bucket and its objects when aws:SecureTransport is false.',
    types: BUCKET,
    reads: ['Arn', 'Policy'],
    liveOnly: true,
    check({ id, properties }) {
      const arn = asText(properties.Arn) || `arn:aws:s3:::${id}`;
      const denials = statementsOf(properties.Policy, 'Deny').filter(deniesPlainHttp);
      if (denials.length === 0) return fail('no statement of a bucket policy denies all requests without TLS');
      if (!denials.some((one) => coversResource(one, arn))) return fail('the denial leaves out the bucket itself');
      return denials.some((one) => coversAllObjects(one, arn)) ? PASS : fail('the denial does not cover every object');
    },
  }),
  control({
    id: 'S3.9',
    title: 'Buckets log access',
    severity: 'medium',
    explanation: 'Without access logs, nobody can say afterwards who read or changed an object.',
    fix: 'Give LoggingConfiguration a bucket to log to. That bucket itself needs an exception.',
    types: BUCKET,
    reads: ['LoggingConfiguration'],
    check: ({ properties }) => failIfUnlogged(properties.LoggingConfiguration),
  }),
  control({
    id: 'S3.13',
    title: 'Buckets have a lifecycle rule',
    severity: 'low',
    explanation: 'Without one, objects, old versions and broken uploads are kept and paid for without end.',
    fix: 'Add a rule to LifecycleConfiguration. One that only aborts incomplete uploads deletes no object.',
    types: BUCKET,
    reads: ['LifecycleConfiguration'],
    check({ properties }) {
      const rules = objectsOf(objectOf(properties.LifecycleConfiguration).Rules);
      if (rules.some(({ Status }) => Status === 'Enabled')) return PASS;
      if (rules.length > 0) return fail('all of its lifecycle rules are disabled');
      const rule = { Status: 'Enabled', AbortIncompleteMultipartUpload: { DaysAfterInitiation: 7 } };
      return fail('it has no lifecycle rule', { LifecycleConfiguration: { Rules: [rule] } });
    },
  }),
  control({
    id: 'S3.20',
    title: 'Buckets need MFA to delete a version',
    severity: 'low',
    explanation: 'With it, stolen credentials are not enough to destroy old versions or to switch versioning off.',
    fix: 'As the root user, switch on versioning with MFA delete. A bucket with a lifecycle rule cannot have it, and is skipped.',
    types: BUCKET,
    reads: ['LifecycleConfiguration'],
    liveOnly: true,
    check({ properties, facts }) {
      if (objectsOf(objectOf(properties.LifecycleConfiguration).Rules).length > 0) return SKIP;
      return facts.HasMfaDelete ? PASS : fail('MFA delete is off');
    },
  }),
];
