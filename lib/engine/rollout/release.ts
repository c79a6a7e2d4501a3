import { providerOf } from '../../drivers/index.ts';
import type { Change } from '../../model/change.ts';
import { withoutClaims } from '../../model/claims.ts';
import { diff } from '../../model/diff.ts';
import type { Json } from '../../model/json.ts';
import { asList } from '../../model/json.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { leavesOf } from '../../model/secrets.ts';
import { desiredOf } from '../resource/declared.ts';
import { readForWrite, write } from '../resource/gate.ts';
import type { RecordWriter } from '../resource/lease.ts';
import type { Progress, Task } from './graph.ts';
import { beginning } from './job.ts';
import type { Run } from './run.ts';

// AWS deletes no security group that another's rule names. Where that is by a literal id, as between groups that name each
// other, no order of deletes will do, so those rules are revoked first.

export interface Release extends Task {
  /** The resources whose deletion waits for it. */
  before: string[];
  /** The resource whose rules it revokes. */
  holder: string;
}

/** One task for each of the doomed that names another of them without depending on it. */
export function releaseTasks(run: Run, doomed: ResourceRecord[]): Release[] {
  const holdable = doomed.flatMap((record) => {
    const heldBy = providerOf(record.type)?.heldBy;
    return heldBy && record.id ? { id: record.id, logicalId: record.logicalId, heldBy } : [];
  });
  return doomed.flatMap((holder): Release[] => {
    const { logicalId, type, declared } = holder;
    const held = holdable.flatMap((other) => {
      if (other.logicalId === logicalId || declared.dependsOn.includes(other.logicalId)) return [];
      const names = (name: string): boolean => {
        const members = declared.properties[name];
        return Array.isArray(members) && leavesOf(members).includes(other.id);
      };
      const properties = other.heldBy[type]?.filter(names) ?? [];
      return properties.length > 0 ? { ...other, properties } : [];
    });
    if (held.length === 0) return [];
    const [ids, properties] = [held.map(({ id }) => id), held.flatMap((other) => other.properties)];
    const start = async (): Promise<Progress> =>
      run.stageOf(holder) === 'failed'
        ? 'failed'
        : run.attempt(holder, (writer) => release(run, writer, ids, properties));
    return [
      {
        key: `release ${logicalId}`,
        holder: logicalId,
        after: [],
        run: start,
        before: [logicalId, ...held.map((other) => other.logicalId)],
      },
    ];
  });
}

async function release(run: Run, writer: RecordWriter, ids: string[], properties: string[]): Promise<void> {
  const { engine, rollout } = run;
  const { id = '', type, declared } = writer.record;
  const previous = await desiredOf(engine.vault, declared);
  const target = await readForWrite(engine, writer, { type, id, desired: previous, previous });
  const { driver, live, recorded, context } = target;
  if (!live || engine.checks.successor(driver.provider, recorded, live).length > 0) return;
  // What is live and names none of them stays, so that these rules are all that changes.
  const own = withoutClaims(driver.rules, { desired: previous, live }, context.claims);
  const namesOne = (member: Json): boolean => leavesOf(member).some((text) => ids.includes(text));
  const lists = properties.map((name) => [name, asList(own[name]).filter((member) => !namesOne(member))]);
  const subject = { id, desired: { ...previous, ...Object.fromEntries(lists) }, previous };
  const allows = ({ missing, extra }: Change): boolean => missing?.length === 0 && extra?.every(namesOne) === true;
  const { changes } = diff(driver.rules, { desired: subject.desired, live }, { previous, claims: context.claims });
  await write(
    engine,
    { ...target, subject },
    {
      ...{ verb: 'update', begin: beginning({ run, writer }) },
      keep: changes.filter((change) => !allows(change)).map(({ path }) => path),
      // The plan has shown that the whole resource goes.
      permit: { changes: [], isApproved: true, allows, rollout: rollout.id },
    },
  );
}
