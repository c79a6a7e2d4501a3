import { isObject, own, parseIfJson } from '../../model/json.ts';
import { list, mapEntries, type Scalar, scalar } from '../syntax/node.ts';
import { type Context, fail, lookUp } from './context.ts';
import { USE_GUARD } from './support.ts';
import { described, fromJson, isText, LATER, OPEN, sketched, sketchOf, unknown, type Value } from './value.ts';

const REFERENCE = /\{\{resolve:([^{}]*)\}\}/g;

const part = (whole: Scalar, text: string): Scalar => ({ ...scalar(whole, text), secret: whole.secret });

/** `written` is a name or an ARN, perhaps with `:version` after it. */
export function ssmValue(written: Scalar, decrypt: boolean, context: Context): Value {
  const [, name, version] = /^(arn:(?:[^:]*:){4}[^:]+|[^:]+)(?::([^:]*))?$/.exec(written.text) ?? [];
  if (!name) return fail(context, written, `${described(written)} is not the name of an SSM parameter`);
  return lookUp(
    context,
    'the SSM parameter',
    written,
    {
      key: `ssm ${decrypt} ${written.text}`,
      ask: (lookups) => lookups.ssmParameter(name, { version: version || undefined, decrypt }),
    },
    decrypt || written.secret,
  );
}

function secretValue(written: Scalar, context: Context): Value {
  const fields = written.text.split(':');
  const id = fields.splice(0, written.text.startsWith('arn:') ? 7 : 1).join(':');
  const [kind, jsonKey, versionStage, versionId, extra] = fields.map((field) => field || undefined);
  if (!id || (kind && kind !== 'SecretString') || extra) {
    return fail(
      context,
      written,
      'write {{resolve:secretsmanager:secret-id:SecretString:json-key:version-stage:version-id}}',
    );
  }
  const name = part(written, id);
  const key = `secret ${id} ${versionStage} ${versionId}`;
  const secret = lookUp(
    context,
    'the secret',
    name,
    { key, ask: (lookups) => lookups.secret(id, { versionStage, versionId }) },
    true,
  );
  if (jsonKey === undefined || secret.kind !== 'scalar') return secret;
  const document = parseIfJson(secret.text);
  const value = isObject(document) ? own(document, jsonKey) : undefined;
  if (value !== undefined) return fromJson(written, typeof value === 'string' ? value : JSON.stringify(value), true);
  return fail(context, written, `the secret ${described(name)} has no JSON key ${described(part(written, jsonKey))}`);
}

function referenced(reference: Scalar, context: Context): Value {
  const [service = ''] = reference.text.split(':', 1);
  const written = part(reference, reference.text.slice(service.length + 1));
  if (reference.text.includes(LATER) && context.run.mode === 'manage') {
    const why =
      'Setpoint reads a dynamic reference before it creates anything, so one cannot name a resource of the same stack';
    return fail(context, reference, `${why}; move that resource to another stack, or ${USE_GUARD}`);
  }
  // CloudFormation does not say what it read, and only a numbered version of a plain parameter is sure to be the same now.
  const mayHaveChanged = context.run.deployed && !(service === 'ssm' && /:\d+$/.test(written.text));
  if (mayHaveChanged || reference.text.includes(LATER) || reference.text.includes(OPEN)) {
    return { ...unknown(reference, reference.text.includes(LATER) ? LATER : OPEN), secret: service !== 'ssm' };
  }
  if (service === 'ssm' || service === 'ssm-secure') return ssmValue(written, service === 'ssm-secure', context);
  if (service === 'secretsmanager') return secretValue(written, context);
  const name = described(part(reference, service));
  return fail(context, reference, `a dynamic reference reads ssm, ssm-secure or secretsmanager, not ${name}`);
}

/** Fills in each `{{resolve:...}}`. It comes after the functions, which can build one from parts. */
export function withDynamicReferences(value: Value, context: Context): Value {
  if (value.kind === 'list')
    return list(
      value,
      value.items.map((item) => withDynamicReferences(item, context)),
    );
  if (value.kind === 'mapping') return mapEntries(value, (member) => withDynamicReferences(member, context));
  if (value.kind === 'nothing' || !sketchOf(value).includes('{{resolve:')) return value;
  let { secret } = value;
  const text = sketchOf(value).replace(REFERENCE, (_, inside) => {
    const found = referenced({ ...scalar(value, inside), secret: value.secret }, context);
    if (!isText(found)) return OPEN;
    context.budget.spend(value, 1, sketchOf(found).length);
    secret ||= found.secret;
    return sketchOf(found);
  });
  return sketched(value, text, secret);
}
