import { type Change, changeAt } from '../../model/change.ts';
import { DELETED } from '../../model/decide.ts';
import { type Claim, effectiveSides } from '../../model/diff.ts';
import { choose, ignoredPaths } from '../../model/drift-policy.ts';
import type { Properties } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import type { Pause, ResourceRecord, StackRecord } from '../../model/records.ts';
import type { Concealer } from '../../model/secrets.ts';
import { compare } from '../../providers/compare.ts';
import type { Subject } from '../../providers/provider.ts';
import { concealerFor, desiredOf } from '../declared.ts';
import { type Driver, driverFor } from '../driver.ts';
import type { Reader } from '../engine.ts';
import { observe } from '../observe.ts';
import { claimsOn } from '../physical-index.ts';

/** One resource, observed and compared with what was last applied to it. */
export interface Inspection {
  driver: Driver;
  subject: Subject;
  concealer: Concealer;
  observation: Observation;
  /** Live state as the ledger may hold it. */
  seen?: Properties;
  /** The drift, with secrets concealed. What the stack ignores is left out. */
  changes: Change[];
  notChecked?: string[];
  /** Read only once there is a difference, so that a resource at rest costs nothing more. */
  context?: { stack: StackRecord; pause?: Pause; claims: Claim[]; ignored: string[][] };
}

/** What the caller has already read. */
export interface Known {
  observation?: Observation;
  claims?: Claim[];
  context?: Inspection['context'];
}

export async function inspect(reader: Reader, record: ResourceRecord, known: Known = {}): Promise<Inspection> {
  const driver = await driverFor(reader, record);
  const { provider, rules, aws } = driver;
  const concealer = await concealerFor(reader.vault, record.declared.secret);
  const subject = { id: record.id ?? '', desired: await desiredOf(reader.vault, record.declared) };
  const observation = known.observation ?? (await observe(provider, aws, subject));
  const base = { driver, subject, concealer, observation };
  if (observation.kind === 'unknown') return { ...base, changes: [] };

  const live = observation.kind === 'present' ? observation.live : undefined;
  const drift = (claims?: Claim[], keep?: string[][]): Pick<Inspection, 'changes' | 'notChecked' | 'seen'> => {
    if (!live) return { changes: [DELETED] };
    const { changes, notChecked } = compare(provider, subject.desired, live, { claims, keep });
    // Without what siblings declare, since that can hold their secrets.
    const own = effectiveSides({ ...rules, adjust: undefined }, { desired: subject.desired, live }, { claims }).live;
    const all = [...successor(driver, record, live), ...changes.map((change) => concealer.change(change))];
    return { changes: all, notChecked, seen: concealer.properties(own) };
  };

  const first = drift(known.claims);
  const context = first.changes.length > 0 && (known.context ?? (await contextOf(reader, record, known.claims)));
  if (!context) return { ...base, ...first, changes: [] };
  const { changes, ...rest } = drift(context.claims, context.ignored);
  const matters = ({ path }: Change): boolean => choose(context.stack.settings.drift, record, path).action !== 'ignore';
  return { ...base, ...rest, changes: changes.filter(matters), context };
}

/** The change that shows that another resource now has this one's id. */
export function successor({ provider: { incarnation } }: Driver, record: ResourceRecord, live: Properties): Change[] {
  const [was, is] = [record.incarnation, incarnation && live[incarnation]];
  return incarnation && was !== undefined && is !== undefined && is !== was ? [changeAt([incarnation], was, is)] : [];
}

async function contextOf(reader: Reader, record: ResourceRecord, known?: Claim[]): Promise<Inspection['context']> {
  // After the live read, not before: a sibling records its claim first, so whatever that read showed is covered.
  const [{ stack, pause }, claims] = await Promise.all([
    reader.ledger.stackAndPause(record.stack),
    known ?? claimsOn(reader, record.scope, { type: record.type, id: record.id ?? '' }),
  ]);
  return stack && { stack, pause, claims, ignored: ignoredPaths(stack.settings.drift, record) };
}
