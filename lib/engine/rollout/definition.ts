import type { Bundle } from '../../bundle/bundle.ts';
import { openBundle, packBundle } from '../../bundle/bundle.ts';
import { defineStack } from '../../bundle/define.ts';
import { withinSecrets } from '../../bundle/shared/allowed-secrets.ts';
import type { Lookups } from '../../bundle/shared/lookups.ts';
import { awsLookups, cloudFormationExport } from '../../bundle/shared/lookups.ts';
import { targetOf } from '../../bundle/target.ts';
import type { Scope } from '../../model/address.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import type { Json } from '../../model/json.ts';
import { stableText } from '../../model/json.ts';
import type { RolloutRecord, StackRecord } from '../../model/records.ts';
import { isConcealed } from '../../model/secrets.ts';
import type { BundleFormat, Reader } from '../engine.ts';
import { afterHeal } from './after-heal.ts';
import { exportAmong, neighboursOf } from './exports.ts';
import { withinLimits } from './limits.ts';
import { afterTheirHosts } from './order.ts';
import { requireAssetsAtHand, scopeFor } from './scope.ts';

const BUNDLE_FORMAT: BundleFormat = { open: openBundle, pack: packBundle, targetOf, define: defineStack };

export const formatOf = ({ bundleFormat }: Reader): BundleFormat => bundleFormat ?? BUNDLE_FORMAT;

/**
 * What a bundle's lookups have given, by question. A rollout keeps them, so that it applies the values that it has
 * planned with, whatever a parameter or a secret holds by then.
 */
export type Answers = Record<string, Json>;

/**
 * A bundle evaluated for one stack, against the parameters, secrets and exports of the stack's account and region.
 * `answers` stand in for the lookups that they cover, and get those that are made.
 */
export async function definitionOf(
  reader: Reader,
  bundle: Bundle,
  stack: string,
  parameters?: Record<string, string>,
  answers: Answers = {},
): Promise<StackDefinition> {
  const format = formatOf(reader);
  const scope = await scopeFor(reader, format, bundle, stack, parameters);
  const allowed = withinSecrets(lookupsFor(reader, stack, scope), reader.limits.secrets, scope);
  const [assetBucket, lookups] = [reader.bundles.bucket, remembering(allowed, answers)];
  const definition = await format.define(bundle, { stack, scope, parameters, assetBucket, lookups });
  requireAssetsAtHand(reader.scope, definition);
  return withinLimits(afterTheirHosts(definition), reader.limits);
}

export const storedBundle = async (reader: Reader, digest: string): Promise<Bundle> =>
  formatOf(reader).open(await reader.bundles.bundle(digest), `${digest}.zip`);

export async function storedDefinition(
  reader: Reader,
  digest: string,
  stack: string,
  answers?: Answers,
): Promise<StackDefinition> {
  return definitionOf(reader, await storedBundle(reader, digest), stack, undefined, answers);
}

/** What destroying a stack rolls out. */
export function emptyDefinition({ stack, scope, settings }: StackRecord): StackDefinition {
  return { stack, scope, settings, resources: [], outputs: [], absent: [], imports: [], assets: [], skipped: [] };
}

/** What a rollout brings its stack to. Once admitted, or after a heal, it goes by the answers that the stack has kept. */
export async function definitionFor(
  reader: Reader,
  rollout: RolloutRecord,
  record: StackRecord | undefined,
): Promise<{ definition: StackDefinition; answers: Answers }> {
  const { stack, bundle, source, status } = rollout;
  if (!bundle) {
    if (source.kind !== 'destroy') throw new UserError(`${stack} has no bundle.`);
    if (!record) throw new UserError(`There is no stack ${stack}.`);
    return { definition: emptyDefinition(record), answers: {} };
  }
  const isKept = record?.lookups && (status === 'applying' || source.kind === 'current');
  const answers = (isKept ? await reader.vault.unseal(record.lookups ?? '') : {}) as Answers;
  const stored = await storedDefinition(reader, bundle, stack, answers);
  // No bundle can say this of itself, since one that is uploaded must never be taken at its word.
  const whole = source.kind === 'terraform' ? { ...stored, isDeployed: true, isFromState: true } : stored;
  return { definition: source.kind === 'current' ? await afterHeal(reader, whole, rollout) : whole, answers };
}

function lookupsFor(reader: Reader, importer: string, scope: Scope): Lookups {
  const aws = reader.awsFor(scope);
  let stacks: Promise<StackRecord[]> | undefined;
  return {
    ...awsLookups(aws),
    async exportedValue(name) {
      stacks ??= neighboursOf(reader, { stack: importer, scope });
      const value = exportAmong(await stacks, name)?.value;
      if (value === undefined) {
        const [found, [damage]] = await Promise.all([cloudFormationExport(aws, name), reader.ledger.damagedStacks()]);
        if (found === undefined && damage) throw damage;
        return found;
      }
      if (isConcealed(String(value))) throw new UserError(`The export ${name} is a secret, so it cannot be imported.`);
      return String(value);
    },
  };
}

const questionOf = (lookup: keyof Lookups, ...given: unknown[]): string => stableText([lookup, ...given]);

export const importedValue = (answers: Answers, name: string): Json | undefined =>
  answers[questionOf('exportedValue', name)];

function remembering(lookups: Lookups, answers: Answers): Lookups {
  async function answer<Value extends Json | undefined>(question: string, ask: () => Promise<Value>): Promise<Value> {
    if (!Object.hasOwn(answers, question)) answers[question] = (await ask()) ?? null;
    return (answers[question] ?? undefined) as Value;
  }
  return {
    ssmParameter: (...given) => answer(questionOf('ssmParameter', ...given), () => lookups.ssmParameter(...given)),
    secret: (...given) => answer(questionOf('secret', ...given), () => lookups.secret(...given)),
    availabilityZones: () => answer(questionOf('availabilityZones'), () => lookups.availabilityZones()),
    exportedValue: (name) => answer(questionOf('exportedValue', name), () => lookups.exportedValue(name)),
  };
}
