import { authorsOf } from '../../model/attribution.ts';
import { type Baseline, coveredBy, isNewlyRead, settingOf } from '../../model/baseline.ts';
import { lacksDefault } from '../../model/bundle-diff.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { isDeployer } from '../../model/decide.ts';
import { knownPart } from '../../model/definition.ts';
import { diff } from '../../model/diff.ts';
import { changeDigest } from '../../model/differences.ts';
import { driftFrom } from '../../model/drift.ts';
import { own, type Properties, stableText, withoutNulls } from '../../model/json.ts';
import type { ThreeWay } from '../../model/plan.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { ruleAt } from '../../model/rules.ts';
import type { Concealer } from '../../model/secrets.ts';
import { baselineOf, movedBaseline, showsAnother, toStore } from '../resource/baseline.ts';
import type { Target } from '../resource/request.ts';
import { concealerOf, type Job } from './job.ts';
import type { Run } from './run.ts';

// What a rollout's step does to the baseline. It moves it for what the bundle has edited, and for nothing else.

/** Whether the bundle's values are known to have been written to AWS. An uploaded guard bundle may never be deployed. */
const isWritten = ({ run: { definition } }: Job): boolean =>
  definition.settings.mode === 'manage' || definition.isDeployed === true;

function editedIn({ desired, previous = {}, inDoubt = previous }: ThreeWay): string[] {
  return Object.keys({ ...previous, ...inDoubt, ...desired }).filter((name) =>
    [previous, inDoubt].some((last) => stableText(last[name]) !== stableText(desired[name])),
  );
}

function customWritesOn(
  { rollout: { follows } }: Run,
  { logicalId, observed }: ResourceRecord,
): Baseline['customWrites'] {
  if (!follows) return observed.baseline?.customWrites;
  const writes = follows.customWrites?.filter((write) => write.logicalId === logicalId) ?? [];
  const stampsOf = (name: string): string[] =>
    writes.filter(({ property }) => property === name).map(({ stamp }) => stamp);
  const entries = writes.map(({ property }) => [property, stampsOf(property).sort().join()]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The properties that a custom resource has written, or has stopped writing, since the baseline last moved for them. */
export function editedByCustom(run: Run, record: ResourceRecord): string[] {
  const [was = {}, is = {}] = [record.observed.baseline?.customWrites, customWritesOn(run, record)];
  return Object.keys({ ...was, ...is }).filter((name) => was[name] !== is[name]);
}

/** The sides with the baseline that a step leaves. `target` is the read from before its write, and `sides` the one after. */
export async function withBaseline(job: Job, target: Target, sides: ThreeWay): Promise<ThreeWay> {
  const { run, writer, driver } = job;
  const { rules, desired, previous, live, claims } = sides;
  const { observed, drift } = writer.record;
  if (!live || showsAnother(run.engine, driver, observed, live)) return sides;

  const before = await baselineOf(run.engine.vault, observed);
  const concealer = await concealerOf(job, target, live);
  const known = drift.changes.map(changeDigest);
  const isOpen = (change: Change): boolean => known.includes(changeDigest(concealer.change(change)));
  const offBaseline = (state: Partial<ThreeWay>): Change[] =>
    before ? driftFrom({ ...sides, ...state, baseline: before }).changes.filter(({ undeclared }) => undeclared) : [];
  const differing = offBaseline({});
  // What a read has shown before Setpoint's first write is somebody else's doing, whether or not it is on record yet.
  const isFirstRead = run.definition.settings.mode === 'manage' && sides.inDoubt === undefined;
  const move = {
    drift: driftFrom({ ...sides, baseline: undefined }).changes,
    edited: [...editedIn(sides), ...editedByCustom(run, writer.record)],
    unset: job.resource.unset,
    open: [
      ...drift.changes.filter(({ undeclared }) => undeclared),
      ...(isFirstRead ? offBaseline({ desired: previous ?? desired, live: target.live }) : []),
    ],
    unwritten: isWritten(job) ? [] : differing.filter(isOpen),
    taken: differing.filter((change) => before && isNewlyRead(rules, before, change) && !isOpen(change)),
  };
  const moved = movedBaseline({ driver, desired, live, claims }, before, move);
  const properties = withoutNulls({ ...moved.properties, ...forDropped(job, sides, moved, concealer) });
  const baseline = { ...moved, properties, customWrites: customWritesOn(run, writer.record) };
  writer.note('observed', { baseline: await toStore(run.engine.vault, observed, baseline, concealer.secret) });
  return { ...sides, baseline };
}

/**
 * A property that is no longer declared has its last declared value, its default, or a deployer's. Any other is drift,
 * which dropping the property must not hide. These are the baselines of such properties.
 */
function forDropped(job: Job, sides: ThreeWay, baseline: Baseline, concealer: Concealer): Properties {
  const { rules, claims, live = {} } = sides;
  const [desired = {}, previous = {}] = [sides.desired, sides.previous ?? {}].map((side) => knownPart(side).desired);
  const { traces = [], changes: recorded } = job.writer.record.drift;
  const known = recorded.map(changeDigest);
  const dropped = coveredBy(rules, sides.desired, baseline).filter(
    (name) => own(previous, name) !== undefined && own(sides.desired, name) === undefined,
  );
  if (dropped.length === 0) return {};
  const offPrevious = diff(rules, { desired: previous, live }, { claims }).changes;
  const offDefault = diff(rules, { desired, live }, { claims, previous, readableOnly: true }).changes.map(propertyOf);
  const entries = dropped.flatMap((name) => {
    const changes = offPrevious.filter((change) => propertyOf(change) === name).map((it) => concealer.change(it));
    if (changes.length === 0) return [];
    const { authors, complete } = authorsOf(changes, traces);
    if (complete && authors.every((author) => isDeployer(job.run.definition.settings, author))) return [];
    const last = [name, settingOf(rules, previous, name)];
    if (lacksDefault(rules, name)) return changes.some((change) => known.includes(changeDigest(change))) ? [last] : [];
    if (!offDefault.includes(name)) return [];
    return [isWritten(job) ? [name, ruleAt(rules, name).default ?? null] : last];
  });
  return Object.fromEntries(entries);
}
