import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { NEWER_OPERATIONS } from './newer-operations.ts';

/** The parts of botocore's service descriptions that the proxy reads. */
export interface Model {
  metadata: { protocol: string };
  operations: Record<string, Operation>;
  shapes: Record<string, Shape>;
}

export interface Operation {
  name: string;
  http: { method: string; requestUri: string };
  input?: Member;
  output?: Member & { resultWrapper?: string };
  deprecated?: boolean;
  readonly?: boolean;
}

export interface Shape {
  type: string;
  members?: Record<string, Member>;
  required?: string[];
  member?: Member;
  key?: Member;
  value?: Member;
  /** The member that is the whole body. */
  payload?: string;
  flattened?: boolean;
  sensitive?: boolean;
}

export interface Member {
  shape: string;
  location?: string;
  locationName?: string;
  queryName?: string;
}

export type Fields = Record<string, unknown>;

export const shapeOf = (model: Model, member: Member | undefined): Shape =>
  model.shapes[member?.shape ?? ''] ?? { type: 'unknown' };

export const membersOf = (shape: Shape): [string, Member][] => Object.entries(shape.members ?? {});

/** botocore's folder for a service, where it is not the name that requests are signed with. */
const FOLDERS: Record<string, string> = {
  'access-analyzer': 'accessanalyzer',
  cloudcontrolapi: 'cloudcontrol',
  elasticfilesystem: 'efs',
  elasticloadbalancing: 'elbv2',
  es: 'opensearch',
  monitoring: 'cloudwatch',
  states: 'stepfunctions',
  tagging: 'resourcegroupstaggingapi',
};

const UNKNOWN: Model = { metadata: { protocol: 'rest-json' }, operations: {}, shapes: {} };

export type Models = (service: string) => Model;

/** Loads each service's newest model when it is first called. */
export function modelsIn(directory: string): Models {
  const folders = new Set(readdirSync(directory));
  const loaded = new Map<string, Model>();
  return (service) => {
    const folder = FOLDERS[service] ?? service;
    if (!folders.has(folder)) return UNKNOWN;
    const model = loaded.get(folder) ?? withNewer(load(join(directory, folder)), folder);
    loaded.set(folder, model);
    return model;
  };
}

function withNewer(model: Model, folder: string): Model {
  const { operations, shapes } = NEWER_OPERATIONS[folder] ?? {};
  return { ...model, operations: { ...operations, ...model.operations }, shapes: { ...shapes, ...model.shapes } };
}

function load(folder: string): Model {
  const file = join(folder, readdirSync(folder).sort().at(-1) ?? '', 'service-2.json.gz');
  return existsSync(file) ? JSON.parse(gunzipSync(readFileSync(file)).toString()) : UNKNOWN;
}
