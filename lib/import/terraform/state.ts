import * as z from 'zod/mini';
import { nodeAt } from '../../bundle/manifest.ts';
import { LIMITS, TOO_DEEP } from '../../bundle/shared/limits.ts';
import { ignore, refuse, topOf } from '../../bundle/shared/problems.ts';
import { parseJson } from '../../bundle/syntax/json.ts';
import { decode } from '../../bundle/syntax/text.ts';
import { toDocument } from '../../bundle/template/conform.ts';
import { isObject, type Json, type JsonObject, parseIfJson } from '../../model/json.ts';
import { blockAddressOf } from '../../model/terraform-code.ts';
import type { StateFile } from './source.ts';

/** One instance of a resource, from either form of a state. */
export interface Instance {
  /** As Terraform writes it: `module.bucket["logs"].aws_s3_bucket.this`. */
  address: string;
  type: string;
  /** Which configuration of which provider made it, as far as the state says. */
  provider: string;
  /** `terraform show -json` leaves out a provider's alias, so one name can stand for several accounts. */
  isProviderKnown: boolean;
  /** Since Terraform 1.12, for some types: its account, its region and its id. */
  identity?: JsonObject;
  /** The blocks that it refers to, where the provider is not known. */
  dependsOn: string[];
  condition?: 'data' | 'tainted' | 'deposed' | 'flat';
  attributes: JsonObject;
  /** Paths into its attributes. */
  sensitive: string[][];
}

const attributes = z.custom<JsonObject>(isObject);
const mode = z.enum(['managed', 'data', 'ephemeral']);
const step = z.object({ value: z.unknown() });

const stateSchema = z.object({
  lineage: z.optional(z.string()),
  serial: z.optional(z.number()),
  resources: z.nullish(
    z.array(
      z.object({
        module: z.nullish(z.string()),
        mode,
        type: z.string(),
        name: z.string(),
        provider: z.nullish(z.string()),
        instances: z.array(
          z.object({
            index_key: z.nullish(z.union([z.string(), z.number()])),
            // OpenTofu names it here where a provider has `for_each`.
            provider: z.nullish(z.string()),
            identity: z.nullish(attributes),
            status: z.nullish(z.string()),
            deposed: z.nullish(z.string()),
            attributes: z.nullish(attributes),
            sensitive_attributes: z.nullish(z.array(z.array(step))),
          }),
        ),
      }),
    ),
  ),
});

const shownModule = z.object({
  resources: z.nullish(
    z.array(
      z.object({
        address: z.string(),
        mode,
        type: z.string(),
        provider_name: z.string(),
        tainted: z.nullish(z.boolean()),
        deposed_key: z.nullish(z.string()),
        values: z.nullish(attributes),
        identity: z.nullish(attributes),
        depends_on: z.nullish(z.array(z.string())),
        sensitive_values: z.optional(z.custom<Json>()),
      }),
    ),
  ),
  get child_modules() {
    return z.nullish(z.array(shownModule));
  },
});

const shownSchema = z.object({ values: z.nullish(z.object({ root_module: shownModule })) });

function conditionOf(mode: string, deposed: unknown, tainted: unknown, values: unknown): Instance['condition'] {
  if (mode !== 'managed') return 'data';
  return deposed ? 'deposed' : tainted ? 'tainted' : values ? undefined : 'flat';
}

const fromState = ({ resources }: z.output<typeof stateSchema>): Instance[] =>
  (resources ?? []).flatMap(({ module, mode, type, name, provider, instances }) =>
    instances.map(({ index_key: key, status, deposed, attributes, sensitive_attributes: sensitive, ...rest }) => ({
      address:
        [module, mode === 'managed' ? '' : mode, type, name].filter(Boolean).join('.') +
        (key === undefined || key === null ? '' : `[${JSON.stringify(key)}]`) +
        (deposed ? ` (deposed object ${deposed})` : ''),
      type,
      provider: rest.provider ?? provider ?? '',
      isProviderKnown: true,
      identity: rest.identity ?? undefined,
      dependsOn: [],
      condition: conditionOf(mode, deposed, status === 'tainted', attributes),
      attributes: attributes ?? {},
      // An index is a typed value. A set's member has none, and then the whole set counts.
      sensitive: (sensitive ?? []).map((path) => {
        const keys = path.map(({ value }) => (isObject(value) ? value.value : value));
        const end = keys.findIndex((key) => typeof key === 'object');
        return (end < 0 ? keys : keys.slice(0, end)).map(String);
      }),
    })),
  );

function markedPaths(marks: Json | undefined): string[][] {
  if (typeof marks !== 'object' || marks === null) return marks === true ? [[]] : [];
  return Object.entries(marks).flatMap(([key, inner]) => markedPaths(inner).map((path) => [key, ...path]));
}

const fromShown = ({ resources, child_modules: children }: z.output<typeof shownModule>): Instance[] => [
  ...(resources ?? []).map(
    ({ address, mode, type, provider_name, tainted, deposed_key, values, sensitive_values, identity, depends_on }) => ({
      address: address + (deposed_key ? ` (deposed object ${deposed_key})` : ''),
      type,
      provider: provider_name,
      isProviderKnown: false,
      identity: identity ?? undefined,
      dependsOn: (depends_on ?? []).map(blockAddressOf),
      condition: conditionOf(mode, deposed_key, tainted, values),
      attributes: values ?? {},
      sensitive: markedPaths(sensitive_values),
    }),
  ),
  ...(children ?? []).flatMap(fromShown),
];

const FORMS = 'give a state file, or the output of "terraform show -json"';

/** What people hand over in place of a state, by a key that gives it away. */
const NOT_STATES: Record<string, string> = {
  encrypted_data: 'this state is encrypted by OpenTofu; run "tofu show -json" and give - for the file',
  planned_values:
    'this is a plan, which says what may come to exist; after the apply, run "terraform show -json" alone',
  backend: 'this file only says where the state is kept; give its s3:// URL, or run "terraform state pull"',
};

function parse(text: string, file: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    // Its message can quote the state, secrets and all. The slower parser gives a line instead.
    return toDocument(parseJson(text, file, ignore));
  }
}

/** The path to the first value that lies too deep. JSON text counts, since a policy is read as a document. */
function tooDeep(value: Json | undefined, room: number): string[] | undefined {
  if (room < 0) return [];
  const parsed = parseIfJson(value);
  if (typeof parsed !== 'object' || parsed === null) return undefined;
  for (const [key, member] of Object.entries(parsed)) {
    const path = tooDeep(member, room - 1);
    if (path) return [key, ...path];
  }
  return undefined;
}

export interface State {
  /** In the order of their addresses. */
  instances: Instance[];
  /** Terraform gives a state its lineage once, and raises the serial with each write. `show -json` has neither. */
  lineage?: string;
  serial?: number;
}

/** No message quotes a value. */
export function readState({ file, bytes }: StateFile): State {
  if (bytes[0] === 0x50 && bytes[1] === 0x4b) refuse(topOf(file), `this is a saved plan or another zip; ${FORMS}`);
  const text = decode(bytes, file);
  if (text.trim() === '') refuse(topOf(file), `this file is empty; ${FORMS}`);
  if (!/^\s*[{/]/.test(text)) refuse(topOf(file), `this is not a JSON object; ${FORMS}`);
  const root = parse(text, file);
  const fail = (path: PropertyKey[], why: string): never => refuse(nodeAt(parseJson(text, file, ignore), path), why);
  if (!isObject(root)) return fail([], `this is not a JSON object; ${FORMS}`);
  const deepest = tooDeep(root, LIMITS.nesting);
  if (deepest) fail(deepest, TOO_DEEP);

  for (const [key, why] of Object.entries(NOT_STATES)) if (key in root) fail([key], why);
  const checked = <Schema extends z.ZodMiniType>(schema: Schema): z.output<Schema> => {
    const { data, error } = schema.safeParse(root);
    const path = error?.issues[0]?.path ?? [];
    return data ?? fail(path, `${path.join('.')} is missing, or is not as Terraform writes it`);
  };
  const sorted = (instances: Instance[]): Instance[] =>
    instances.sort((a, b) => (a.address < b.address ? -1 : Number(a.address > b.address)));

  if ('format_version' in root) {
    if (!/^[01](\.|$)/.test(String(root.format_version)))
      fail(['format_version'], 'this format is too new; upgrade Setpoint');
    return { instances: sorted(fromShown(checked(shownSchema).values?.root_module ?? {})) };
  }
  const version = Number(root.version);
  if (!Number.isInteger(version)) fail([], `this is not a Terraform state, since it has no version; ${FORMS}`);
  if (version < 4)
    fail(
      ['version'],
      `this state has version ${version}, from before Terraform 0.12; version 4 is needed, which a newer Terraform writes at its first apply`,
    );
  if (version > 4)
    fail(['version'], `this state has version ${version}, and Setpoint reads version 4; try "terraform show -json"`);
  const state = checked(stateSchema);
  return { instances: sorted(fromState(state)), lineage: state.lineage, serial: state.serial };
}
