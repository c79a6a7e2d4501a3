import { unescape as decode } from 'node:querystring';
import { type HttpRequest, headerOf, partsOf } from './http.ts';
import { type Fields, type Model, membersOf, type Operation, shapeOf } from './models.ts';

interface Route {
  operation: Operation;
  path: RegExp;
  /** What tells apart operations on one path, such as `?versioning` or a copy's source header. */
  marks: ((request: HttpRequest, query: URLSearchParams) => boolean)[];
}

const routesByModel = new WeakMap<Model, Route[]>();

/** Finds a REST request's operation, and the parameters that its path and query hold. */
export function matchRoute(model: Model, request: HttpRequest): { operation: Operation; fields: Fields } | undefined {
  const { path, query } = partsOf(request);
  const routes = routesByModel.get(model) ?? routesOf(model);
  routesByModel.set(model, routes);
  const route = routes.find(
    (candidate) =>
      candidate.operation.http.method === request.method &&
      candidate.path.test(path) &&
      candidate.marks.every((mark) => mark(request, query)),
  );
  if (!route) return undefined;

  const labels = route.path.exec(path)?.groups ?? {};
  const fields: Fields = {};
  for (const [name, member] of membersOf(shapeOf(model, route.operation.input))) {
    const wireName = member.locationName ?? name;
    if (member.location === 'uri') fields[name] = decode(labels[groupName(wireName)] ?? '');
    if (member.location === 'querystring' && query.has(wireName)) {
      fields[name] = shapeOf(model, member).type === 'list' ? query.getAll(wireName) : query.get(wireName);
    }
  }
  return { operation: route.operation, fields };
}

const groupName = (label: string): string => label.replace(/\W/g, '');

function routesOf(model: Model): Route[] {
  return Object.values(model.operations)
    .filter((operation) => !operation.deprecated && operation.name !== 'ListDirectoryBuckets') // Same route as ListBuckets.
    .map((operation) => routeOf(model, operation))
    .sort((a, b) => b.marks.length - a.marks.length);
}

function routeOf(model: Model, operation: Operation): Route {
  const [template = '', literalQuery] = operation.http.requestUri.split('?');
  const pattern = template
    .replace(/\/$/, '')
    .replace(/\{(.+?)(\+?)\}/g, (_, label, greedy) => `(?<${groupName(label)}>${greedy ? '.+' : '[^/]+'})`);

  const marks: Route['marks'] = [...new URLSearchParams(literalQuery).keys()].map(
    (key) => (_, query) => query.has(key),
  );
  const input = shapeOf(model, operation.input);
  for (const [name, { location, locationName = name }] of membersOf(input)) {
    if (!input.required?.includes(name)) continue;
    if (location === 'querystring') marks.push((_, query) => query.has(locationName));
    if (location === 'header') marks.push((request) => headerOf(request, locationName) !== '');
  }
  return { operation, path: new RegExp(`^${pattern}/?$`), marks };
}
