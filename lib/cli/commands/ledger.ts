import { subjectsOfResource } from '../../codify/entry/subject.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { accountsWith } from '../../control-plane/reports.ts';
import { EVERY_STACK } from '../../engine/entry/pause.ts';
import { notCheckedInLedger, notCheckedOfRecord } from '../../engine/not-checked.ts';
import { addressOf, OWN_STACK, scopeOfSubject } from '../../model/address.ts';
import { count, printable } from '../../model/describe.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { inForceOn } from '../../model/in-force.ts';
import { type Pause, pauseInForce, rolloutStateOf } from '../../model/records.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import { type CommonOptions, indent, paint, type Result } from '../output.ts';
import { asAddress } from '../search.ts';
import {
  controlPlane,
  damageAround,
  fullName,
  matchingStacks,
  oneResource,
  oneStack,
  stackOrResource,
} from '../stacks.ts';
import { damageJson, damageLines } from '../views/damage.ts';
import { historyLines } from '../views/history.ts';
import { holdLines } from '../views/holds.ts';
import { notCheckedLines } from '../views/not-checked.ts';
import { propertyLines, resourceLines, resourceTable, summaryOf } from '../views/resources.ts';

export async function status(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const [records, everyones] = await Promise.all([
    matchingStacks(plane, name),
    plane.ledger.globalPause().catch(unlessDamaged),
  ]);
  const listed = await Promise.all(records.map((record) => plane.ledger.listResources(record)));
  const damage = await damageAround(plane, name, records, listed.flat());
  const stacks = records.map((record, index) => {
    const { stack, scope, settings, bundle, sweptAt } = record;
    const pause = pauseInForce([record.pause, everyones], plane.clock.now());
    const paused = pause && { until: pause.until, by: pause.by, reason: pause.reason };
    const state = rolloutStateOf(record);
    const resources = (listed[index] ?? []).map(summaryOf);
    const follows = record.follows && {
      name: record.follows.name,
      id: record.follows.id,
      trouble: record.follows.trouble,
    };
    const notChecked = notCheckedInLedger(record, listed[index] ?? [], plane.limits);
    const holds = (listed[index] ?? [])
      .flatMap((resource) => inForceOn(resource, plane.clock.now()))
      .filter(({ until }) => until);
    return {
      stack,
      ...scope,
      mode: settings.mode,
      state,
      bundle,
      sweptAt,
      paused,
      holds,
      follows,
      resources,
      notChecked,
    };
  });
  const blocks = stacks.map(({ stack, mode, state, resources, paused, holds, follows, notChecked }) => {
    const facts = [mode, count(resources.length, 'resource'), ...(state === 'applied' ? [] : [`rollout ${state}`])];
    if (follows) facts.push(`follows ${follows.name}`);
    if (holds.length > 0) facts.push(paint('yellow', count(holds.length, 'hold')));
    const trouble = follows?.trouble
      ? [paint('red', printable(`Its last deployment could not be followed: ${follows.trouble}`))]
      : [];
    const heading = `${paint('bold', stack)}  ${[...facts, ...pauseNote(paused)].join(', ')}`;
    return [heading, ...indent([...trouble, ...resourceTable(resources), ...notCheckedLines(notChecked)])].join('\n');
  });
  return {
    json: {
      stacks: stacks.map(({ resources: _, notChecked: __, ...stack }) => stack),
      resources: stacks.flatMap(({ resources }) => resources),
      notChecked: stacks.flatMap(({ notChecked }) => notChecked),
      damaged: damageJson([...listed.flat().flatMap((record) => record.damage ?? []), ...damage]),
    },
    text: [
      [...blocks, ...damageLines(damage)].join('\n\n') || 'Nothing is recorded.',
      ...(name || options.json ? [] : await ownNote(plane)),
    ].join('\n\n'),
  };
}

/** Setpoint's own stack gets a line only when something in it needs a look. */
async function ownNote({ ledger }: ControlPlane): Promise<string[]> {
  const own = await ledger.stack(OWN_STACK).catch(unlessDamaged);
  const amiss = own && !own.lock ? (await ledger.listResources(own)).filter(({ status }) => status !== 'in-sync') : [];
  const note = `Setpoint's own stack has ${count(amiss.length, 'resource')} not in sync: see "setpoint status ${OWN_STACK}".`;
  return amiss.length > 0 ? [paint('yellow', note)] : [];
}

const pauseNote = (pause: Pause | undefined): string[] =>
  pause
    ? [
        paint(
          'yellow',
          printable(`paused by ${pause.by} until ${pause.until}${pause.reason ? ` (${pause.reason})` : ''}`),
        ),
      ]
    : [];

export async function show(address: string, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const record = await oneResource(plane, address);
  const { scope, declared, observed } = record;
  const holds = inForceOn(record, plane.clock.now());
  const resource = {
    ...summaryOf(record),
    ...scope,
    origin: declared.origin,
    dependsOn: declared.dependsOn,
    desired: declared.properties,
    baseline: observed.baseline?.properties ?? null,
    live: observed.properties ?? null,
    seenAt: observed.at,
    holds,
  };
  return {
    json: { resources: [resource], notChecked: notCheckedOfRecord(record) },
    text: [...resourceLines(record), ...(holds.length > 0 ? ['', 'In force:', ...indent(holdLines(holds))] : [])].join(
      '\n',
    ),
  };
}

export async function outputs(name: string, options: CommonOptions): Promise<Result> {
  const { stack, outputs: recorded } = await oneStack(await controlPlane(options), name);
  const values = Object.fromEntries(Object.entries(recorded).map(([output, { value }]) => [output, value]));
  return { json: { stack, outputs: values }, text: propertyLines(values).join('\n') || `${stack} has no outputs.` };
}

/** The stacks or the address whose history is meant. */
async function subjectsOf(plane: ControlPlane, name: string | undefined): Promise<string[]> {
  const { stack, record } = name === undefined ? {} : await stackOrResource(plane, name, { evenGone: true });
  // A name means its policies and rules too, wherever the template declares them.
  const withParts = record ? await subjectsOfResource(plane.ledger, record) : [];
  if (record) return withParts.map((one) => addressOf(one.record.stack, one.record.logicalId));
  const stacks = (await matchingStacks(plane, stack)).map((one) => one.stack);
  const rest = stack === undefined ? [EVERY_STACK, ...(await accountsWith(plane, undefined))] : [fullName(stack)];
  return [...new Set([...stacks, ...rest])];
}

export async function history(name: string | undefined, options: CommonOptions & { limit: number }): Promise<Result> {
  const plane = await controlPlane(options);
  const { limit } = options;
  const entriesOf = async (subjects: string[]): Promise<HistoryEntry[]> =>
    (await Promise.all(subjects.map((subject) => plane.ledger.history(subject, { limit })))).flat();
  // An address keeps its history when its resource is gone.
  const atAddress = name && asAddress(name) ? await entriesOf([name]) : [];
  const entries = atAddress.length > 0 ? atAddress : await entriesOf(await subjectsOf(plane, name));
  // Of what no stack records, a first sweep's findings would crowd out all else.
  const isShown = ({ stack, kind }: HistoryEntry): boolean =>
    name !== undefined || kind !== 'flagged' || !scopeOfSubject(stack);
  const events = entries
    .filter(isShown)
    .sort((a, b) => a.time.localeCompare(b.time))
    .slice(-limit);
  return { json: { events }, text: historyLines(events).join('\n') || 'Nothing has happened yet.' };
}
