import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Ajv } from 'ajv';
import { installEmulator } from '../../../localstack/python.ts';

// ASFF is published as Security Hub's API model. The emulator's botocore holds a copy.
const { models } = await installEmulator();
const { shapes } = JSON.parse(
  gunzipSync(readFileSync(join(models, 'securityhub/2018-10-26/service-2.json.gz'))).toString(),
);

export const RESOURCE_TYPES = [...Object.keys(shapes.ResourceDetails.members), 'AwsAccount'];

/** The model gives most length limits only in a member's documentation. */
function documentedLength(documentation = '') {
  const limit = documentation.match(/Length Constraints:[^<]*?(\d+)[^\d<]*</)?.[1];
  if (limit) return { maxLength: Number(limit) };
  const valueLimit = documentation.match(/the value can contain up to (\d+)/)?.[1];
  return valueLimit ? { additionalProperties: { maxLength: Number(valueLimit) } } : {};
}

function schemaOf(name) {
  const { type, members, member, value, required = [], min, max, pattern, enum: allowed } = shapes[name];
  if (type === 'list') return { type: 'array', items: schemaOf(member.shape), minItems: min, maxItems: max };
  if (type === 'map') return { type: 'object', additionalProperties: schemaOf(value.shape) };
  if (type === 'string') return { type, pattern, enum: allowed, minLength: min, maxLength: max };
  if (type !== 'structure') return { type: type === 'boolean' ? type : 'number' };
  const properties = Object.entries(members)
    .filter(([key]) => key !== 'Details') // Thousands of shapes that a report never uses, so they are refused.
    .map(([key, { shape, documentation }]) => [key, { allOf: [schemaOf(shape), documentedLength(documentation)] }]);
  return { type: 'object', required, additionalProperties: false, properties: Object.fromEntries(properties) };
}

const validate = new Ajv({ strict: false }).compile(schemaOf('AwsSecurityFinding'));

export const faultsOf = (finding) =>
  validate(finding) ? [] : validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
