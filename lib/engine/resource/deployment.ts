import { isDenied } from '../../aws/errors.ts';
import { isSameScope } from '../../model/address.ts';
import type { Author } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { digestOf } from '../../model/json.ts';
import type { FollowedState, Following, StackRecord } from '../../model/records.ts';
import { applies, isInState, isWithinGrace } from '../../model/terraform-apply.ts';
import type { Reader } from '../engine.ts';
import { describeStack, hasMovedIn, isBusy, isSettled, listStacks, stampOf } from './cloudformation.ts';
import { isLocked, stampOfState } from './terraform-state.ts';

// Events cannot tell whether a difference is a deployment's doing: they come late, out of order or not at all. So once a
// difference has been read, CloudFormation or Terraform's backend is asked. If nothing has moved there by then, nothing
// had moved at the read.

/** Why a difference must be neither healed nor put before anyone. */
export type Hold =
  { kind: 'wait'; reason: string; isBehind?: true } | { kind: 'unknown'; reason: string; denied?: true };

/** Who has added something to a resource, as another stack adds a rule or a policy. */
export interface Adders {
  authors: Author[];
  complete: boolean;
}

/** A deployment raises an event for each resource, and shares its quota of calls with us. Only a hold is remembered. */
const REMEMBER_MS = 3 * SECOND_MS;

const remembered = new WeakMap<Reader, Map<string, { until: number; hold: Hold }>>();

/** With `adders`, the stacks that may declare what has been added are asked about too. */
export async function holdOn(
  reader: Reader,
  stack: StackRecord,
  logicalId: string,
  adders?: Adders,
): Promise<Hold | undefined> {
  const { follows } = stack;
  if (!follows && !adders) return undefined;
  const parts = follows?.parts.filter(({ path }) => path === '' || logicalId.startsWith(`${path}.`)) ?? [];
  const holds = remembered.get(reader) ?? new Map();
  remembered.set(reader, holds);
  for (const [key, { until }] of holds) if (reader.clock.now() >= until) holds.delete(key);
  const key = digestOf([
    stack.stack,
    parts,
    follows?.trouble,
    adders?.complete,
    adders?.authors.map(({ actor }) => actor),
  ]);
  if (holds.has(key)) return holds.get(key).hold;

  const asking = async (): Promise<Hold | undefined> =>
    (follows && (await ask(reader, stack, { ...follows, parts }))) ?? (adders && askOthers(reader, stack, adders));
  const hold = await asking().catch((error): Hold => {
    const reason = `it differs, and whether that is a deployment's doing cannot be told: ${messageOf(error)}`;
    return { kind: 'unknown', reason, ...(isDenied(error) && { denied: true }) };
  });
  if (hold) holds.set(key, { until: reader.clock.now() + REMEMBER_MS, hold });
  return hold;
}

const ask = (reader: Reader, stack: StackRecord, follows: Following): Promise<Hold | undefined> =>
  follows.state ? askTerraform(reader, follows, follows.state) : askCloudFormation(reader, stack, follows);

async function askCloudFormation(
  reader: Reader,
  { scope }: StackRecord,
  { parts, trouble }: Following,
): Promise<Hold | undefined> {
  for (const { id, stamp } of parts) {
    const described = await describeStack(reader.awsFor(scope), id);
    if (stampOf(described) === stamp) continue;
    const status = described && `the CloudFormation stack ${described.StackName} is ${described.StackStatus}`;
    if (status && isBusy(described)) return { kind: 'wait', reason: status };
    if (status && !isSettled(described))
      return { kind: 'unknown', reason: `${status}, so what is intended is not known` };
    if (trouble) return { kind: 'unknown', reason: `its last deployment could not be followed: ${trouble}` };
    return { kind: 'wait', reason: 'its last deployment has yet to be followed', isBehind: true };
  }
  return undefined;
}

/** A state that could not be followed changes nothing: the last good one stays in force, and authors decide. */
async function askTerraform(reader: Reader, { id, parts }: Following, state: FollowedState): Promise<Hold | undefined> {
  if (await isLocked(reader, id, state)) return { kind: 'wait', reason: 'Terraform has locked its state' };
  const stamp = await stampOfState(reader, id, state);
  if (stamp === parts[0]?.stamp || stamp === state.troubledStamp) return undefined;
  return { kind: 'wait', reason: 'its new state has yet to be followed', isBehind: true };
}

async function askOthers(reader: Reader, own: StackRecord, { authors, complete }: Adders): Promise<Hold | undefined> {
  const others = (await reader.ledger.stacks()).filter(({ stack }) => stack !== own.stack);
  const mayBeCloudFormation =
    own.follows && (!complete || authors.some(({ via }) => via === 'cloudformation.amazonaws.com'));
  const templates = others.filter(({ follows, scope }) => follows && !follows.state && isSameScope(scope, own.scope));
  const listed = mayBeCloudFormation && templates.length > 0 ? await listStacks(reader.awsFor(own.scope)) : undefined;

  async function mayDeclareIt(other: StackRecord): Promise<boolean> {
    const { follows, settings } = other;
    const isDeploying = async (): Promise<boolean> =>
      // One that is stuck is unknown. It will not be followed soon, and must not keep every other from being healed.
      follows !== undefined && (await ask(reader, other, follows))?.kind === 'wait';
    if (follows && !follows.state)
      return listed !== undefined && templates.includes(other) && hasMovedIn(listed, follows) && isDeploying();
    if (settings.mode !== 'guard' || other.scope.account !== own.scope.account) return false;
    const calls = authors.filter((author) => applies(other, author));
    const isAwaited = (call: Author): boolean =>
      !isInState(other, call) && isWithinGrace(settings, call.time, reader.clock.now());
    // A caller that deploys this stack too is waited for under this stack's grace period.
    if (calls.some((call) => isAwaited(call) && !applies(own, call))) return true;
    return (calls.length > 0 || !complete) && isDeploying();
  }
  for (const other of others) {
    if (await mayDeclareIt(other))
      return { kind: 'wait', reason: `${other.stack} is being deployed, and may declare what has been added` };
  }
  return undefined;
}
