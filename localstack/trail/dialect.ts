import type { HttpReply } from '../protocol/http.ts';
import { type Fields, type Member, type Model, membersOf, shapeOf } from '../protocol/models.ts';
import { type ApiError, outputOf } from '../protocol/reply.ts';
import { type ApiRequest, inputOf } from '../protocol/request.ts';
import { fieldsOf, lowerFirst } from '../protocol/text-formats.ts';
import type { TrailRecord } from './record.ts';

/** How a service spells its CloudTrail records. */
export interface Dialect {
  eventName(request: ApiRequest): string;
  parameters(request: ApiRequest): Fields;
  response(request: ApiRequest, reply: HttpReply): Fields;
  errorCode(error: ApiError): string;
  resources(record: TrailRecord): TrailRecord['resources'];
}

export const HIDDEN = 'HIDDEN_DUE_TO_SECURITY_REASONS';

/** What most services do: the API's own shapes in lower camel case, without their secrets. */
export const usual: Dialect = {
  eventName: ({ name }) => name,
  parameters: (request) => fieldsOf(logged(inputOf(request), request.operation?.input, request.model)),
  response: (request, reply) => fieldsOf(logged(outputOf(request, reply), request.operation?.output, request.model)),
  errorCode: ({ code }) => (code === 'AccessDeniedException' ? 'AccessDenied' : code),
  resources: () => undefined,
};

function logged(value: unknown, member: Member | undefined, model: Model): unknown {
  const shape = shapeOf(model, member);
  if (value === undefined || value === null || shape.type === 'blob') return undefined;
  if (shape.sensitive) return shape.type === 'string' ? HIDDEN : undefined;
  const fields = fieldsOf(value);
  switch (shape.type) {
    case 'structure':
      return Object.fromEntries(
        membersOf(shape)
          .map(([name, of]) => [lowerFirst(name), logged(fields[name] ?? fields[of.locationName ?? name], of, model)])
          .filter(([, child]) => child !== undefined),
      );
    case 'list':
      return Object.values(fields).map((item) => logged(item, shape.member, model));
    case 'map':
      return Object.fromEntries(Object.entries(fields).map(([key, item]) => [key, logged(item, shape.value, model)]));
    case 'timestamp':
      return typeof value === 'number' ? new Date(value * 1000).toISOString() : value;
    default:
      return value;
  }
}
