import { ignore } from '../../bundle/shared/problems.ts';
import { member } from '../../bundle/syntax/node.ts';
import { evaluate } from '../../bundle/template/evaluate.ts';
import { conformed, evaluateProperties } from '../../bundle/template/resource.ts';
import { isSecret, type Value } from '../../bundle/template/value.ts';
import type { Properties } from '../../model/json.ts';
import type { Declaration, Source } from './source.ts';

const SAM_FUNCTION = 'AWS::Serverless::Function';

/** SAM passes these on as they are, to the Lambda function that it makes under the same logical id. */
const PASSED_ON = [
  'Description',
  'Handler',
  'KmsKeyArn',
  'MemorySize',
  'ReservedConcurrentExecutions',
  'Runtime',
  'Timeout',
];

export const isSam = ({ resource }: Declaration): boolean => resource.type.startsWith('AWS::Serverless::');

export const isWrittenAsDeployed = (declaration: Declaration, property: string): boolean =>
  !isSam(declaration) || (declaration.resource.type === SAM_FUNCTION && PASSED_ON.includes(property));

function evaluated(source: Source, declaration: Declaration): Value {
  const { resource, context } = declaration;
  const own = evaluateProperties(resource, context);
  if (!isSam(declaration) || own.kind !== 'mapping') return own;
  const written = member(member(source.rootOf(context.module.template.file), 'Globals'), 'Function');
  const globals = written && evaluate(written, context);
  const entries = [...(globals?.kind === 'mapping' ? globals.entries : []), ...own.entries];
  return { ...own, entries: new Map(entries.filter(([name]) => isWrittenAsDeployed(declaration, name))) };
}

/** What the source says of a resource, and which of that is built from a secret. */
export function propertiesOf(source: Source, declaration: Declaration): { properties: Properties; secret: string[] } {
  const { resource, context } = declaration;
  const value = evaluated(source, declaration);
  const type = resource.type === SAM_FUNCTION ? 'AWS::Lambda::Function' : resource.type;
  return {
    properties: conformed({ ...resource, type }, value, { ...context, report: ignore }),
    secret: value.kind === 'mapping' ? [...value.entries].flatMap(([name, it]) => (isSecret(it) ? name : [])) : [],
  };
}
