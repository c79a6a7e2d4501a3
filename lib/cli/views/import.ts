import { addressesOf, type Draft, rulesOfType, type Skipped } from '../../import/draft.ts';
import { stackOf } from '../../import/earlier.ts';
import type { Adopted, Finished } from '../../import/finish.ts';
import type { Held } from '../../import/open-drift.ts';
import type { Rebuilt } from '../../import/rebuild.ts';
import type { Imported } from '../../import/terraform/import.ts';
import { addressOf, DEFAULT_ENVIRONMENT } from '../../model/address.ts';
import { hasBaseline } from '../../model/baseline.ts';
import { propertyOf } from '../../model/change.ts';
import { WITHHELD } from '../../model/definition.ts';
import { count, describeDrift, printable } from '../../model/describe.ts';
import { columns, indent, paint, type Result } from '../output.ts';

type Bundle = Finished & { held?: Held[] };

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? ['', paint('bold', heading), ...indent(lines)] : [];

const table = (rows: string[][]): string[] => columns(rows.map((row) => row.map(printable)));

const nameOf = ({ draft }: Pick<Adopted, 'draft'>): string => draft.sources[0] ?? draft.logicalId ?? draft.id;

const skippedLines = (skipped: Pick<Skipped, 'address' | 'reason'>[]): string[] =>
  section('Skipped:', table(skipped.map(({ address, reason }) => [address, reason])));

const applyLine = (folder: string, environment = DEFAULT_ENVIRONMENT): string =>
  `setpoint apply ${printable(folder)}${environment === DEFAULT_ENVIRONMENT ? '' : ` --env ${environment}`}`;

/** What the state would have put in the bundle, where that still shows as drift. A stale attribute does not. */
const heldIn = ({ held = [], adopted }: Bundle, wasCompared: boolean): Held[] =>
  held.filter(({ draft, property }) => {
    const changes = adopted.find((it) => it.draft === draft)?.changes;
    return changes && (!wasCompared || !property || changes.some((change) => propertyOf(change) === property));
  });

/** A SecureString is never decrypted, so there is nothing to take a digest of. */
const isWatched = ({ draft: { type, properties, unchecked } }: Adopted, property: string): boolean =>
  !unchecked &&
  hasBaseline(rulesOfType(type), { [property]: WITHHELD }, property) &&
  properties.Type !== 'SecureString';

const ignoredIn = ({ ignored, unchecked, withheld }: Draft): string[] =>
  unchecked && Object.keys(withheld).length === 0 ? [unchecked] : ignored;

function bundleLines(bundle: Bundle, wasCompared: boolean): string[] {
  const { destination, adopted } = bundle;
  const { account, region } = destination.scope;
  const resources = adopted.map(({ draft: { logicalId = '', type, id, sources } }) => {
    const parts = sources.length > 1 ? ` and ${count(sources.length - 1, 'part')}` : '';
    return [logicalId, type, `${sources[0] ?? id}${parts}`];
  });
  const drift = adopted.flatMap((it) =>
    it.changes.length > 0 ? [paint('yellow', printable(nameOf(it))), ...indent(it.changes.flatMap(describeDrift))] : [],
  );
  const withheld = (areWatched: boolean): string[][] =>
    adopted.flatMap((it) =>
      Object.entries(it.draft.withheld)
        .filter(([property]) => isWatched(it, property) === areWatched)
        .map(([property, reason]) => [nameOf(it), `${property}: ${reason}`]),
    );
  const unread = adopted.flatMap((it) => (it.unknown ? [[nameOf(it), it.unknown]] : []));
  const listed = (namesIn: (draft: Draft) => string[]): string[] =>
    table(adopted.flatMap((it) => (namesIn(it.draft).length > 0 ? [[nameOf(it), namesIn(it.draft).join(', ')]] : [])));
  const held = heldIn(bundle, wasCompared).map((it) => [nameOf(it), it.property ?? 'its deletion']);
  return [
    ...section(`${stackOf(destination)}, in account ${account}, ${region}:`, table(resources)),
    ...section('Not accounted for. This is left out of the bundle, and will show as drift:', drift),
    ...section('In the state, but not known to be intended. If your code says so, add --accept ADDRESS:', table(held)),
    ...section(
      'From attributes that a refresh fills too. Check that your code declares these:',
      listed((it) => (it.host ? [] : it.inline)),
    ),
    ...section(
      'Not declared, and watched as it is now:',
      listed((it) => it.asFound),
    ),
    ...section('Under ignore_changes, and so not checked:', listed(ignoredIn)),
    ...section(
      'Under ignore_changes = all. It can grant access, so a change is asked about:',
      listed((it) => it.unhealed),
    ),
    ...section('Not copied, but watched by keyed digest from the first apply on:', table(withheld(true))),
    ...section('Not copied, and so not checked:', table(withheld(false))),
    ...section('Not compared, since it could not be read:', table(unread)),
  ];
}

/** What cannot be known of the configuration, by how much of it the import had. */
export const UNKNOWN_CODE: Record<NonNullable<Imported['code']> | 'none', string[]> = {
  none: [
    'A state does not record ignore_changes, so what your code ignores will count as drift. Nor does it say whether the',
    'code sets an attribute that a refresh fills too, such as ingress. Add --source DIR to have both read from the code.',
  ],
  remembered: ['ignore_changes is as an earlier import read it. Add --source DIR again when the code changes.'],
  given: [],
};

export function importResult(
  bundles: Bundle[],
  given: Skipped[],
  context: { wasCompared: boolean; hasLedger: boolean; code?: Imported['code'] },
): Result {
  const adopted = bundles.flatMap((bundle) =>
    bundle.adopted.map((it) => ({ ...it, address: addressOf(stackOf(bundle.destination), it.draft.logicalId ?? '') })),
  );
  const taken = new Set(adopted.flatMap(({ draft }) => addressesOf(draft)));
  // One Terraform resource can stand for several of the bundle.
  const reasons = new Map(given.filter(({ address }) => !taken.has(address)).map((it) => [it.address, it.reason]));
  const skipped = [...reasons].map(([address, reason]) => ({ address, reason }));
  skipped.sort((a, b) => (a.address < b.address ? -1 : 1));

  const json = {
    imported: taken.size,
    skipped,
    bundles: bundles.map(({ destination }) => ({
      stack: stackOf(destination),
      folder: destination.folder,
      ...destination.scope,
    })),
    resources: adopted.map(
      ({ address, draft: { type, id, sources, inline, withheld, ignored, asFound }, changes, unknown }) => {
        const notCopied = Object.keys(withheld);
        return { address, type, id, terraform: sources, inline, notCopied, ignored, asFound, changes, unknown };
      },
    ),
    held: bundles
      .flatMap((bundle) => heldIn(bundle, context.wasCompared))
      .map((it) => ({ address: nameOf(it), property: it.property })),
  };
  if (bundles.length === 0) {
    const error = 'There is nothing to import, so nothing was written.';
    process.stderr.write(`Error: ${error}\n`);
    return { json: { error, ...json }, text: skippedLines(skipped).join('\n').trim(), exitCode: 1 };
  }

  const isTerraform = bundles[0]?.destination.importer === 'terraform';
  const notes = [
    ...(isTerraform ? UNKNOWN_CODE[context.code ?? 'none'] : []),
    ...(isTerraform && bundles.some(({ hasDeployers }) => !hasDeployers)
      ? ['No deployer is named, so a "terraform apply" will count as drift. Add --deployer with the role that runs it.']
      : []),
    ...(context.wasCompared ? [] : ['Nothing was compared with AWS.']),
    ...(context.wasCompared && !context.hasLedger
      ? ['Setpoint is not installed here. Until it is, "setpoint check" compares the bundle with AWS.']
      : []),
  ];
  const lines = [
    ...bundles.flatMap((bundle) => bundleLines(bundle, context.wasCompared)),
    ...skippedLines(skipped),
    ...(notes.length > 0 ? ['', ...notes] : []),
    '',
    `Imported ${taken.size}, skipped ${skipped.length}. Nothing in AWS was changed.`,
    ...bundles.map(({ destination }) => `Next: ${applyLine(destination.folder, destination.environment)}`),
  ];
  return { json, text: lines.slice(1).join('\n') };
}

export function rebuildResult(
  { found, skipped }: Rebuilt,
  {
    stack,
    folder,
    environment,
    hasParameters,
  }: { stack: string; folder: string; environment?: string; hasParameters: boolean },
): Result {
  const resources = found.map(({ logicalId, ...rest }) => ({ address: addressOf(stack, logicalId), ...rest }));
  const ending =
    found.length > 0
      ? [
          `Found ${found.length}, skipped ${skipped.length}. Nothing in AWS was changed.`,
          `Next: ${applyLine(folder, environment)}${hasParameters ? ', with the same parameters' : ''}. After that, go back to your own bundle.`,
        ]
      : [`No resource of ${stack} was found, so nothing was written.`];
  const lines = [...section(`${stack}:`, table(found.map(Object.values))), ...skippedLines(skipped), '', ...ending];
  return {
    json: { imported: found.length, skipped, resources },
    text: lines.join('\n').trim(),
    exitCode: found.length > 0 ? undefined : 1,
  };
}
