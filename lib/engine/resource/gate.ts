import { watchingWrites } from '../../aws/deadline.ts';
import { mayHaveWorked } from '../../aws/errors.ts';
import type { Subject, Writes } from '../../drivers/shared/provider.ts';
import { writesOf } from '../../drivers/writes.ts';
import type { ResourceRef } from '../../model/address.ts';
import { settingsOf } from '../../model/baseline.ts';
import { UserError } from '../../model/errors.ts';
import type { Allowance } from '../../model/levels.ts';
import type { Permit } from '../../model/permit.ts';
import { secretsOf } from '../../model/resource-record.ts';
import { Conflict } from '../../store/table.ts';
import type { Driver, Engine } from '../engine.ts';
import { contextOf } from './compare.ts';
import { Unconfirmed } from './converge.ts';
import { create } from './create.ts';
import { withoutSecrets } from './declared.ts';
import { remove } from './delete.ts';
import { holdOn } from './deployment.ts';
import { driverFor } from './driver.ts';
import type { RecordWriter } from './lease.ts';
import { allowanceIn, needOf, requireNeed } from './level.ts';
import { readOrThrow } from './observe.ts';
import type { Passage, Target, WriteRequest, Written } from './request.ts';
import { Stopped } from './request.ts';
import { attemptAt, noteSpellings } from './spellings.ts';
import { update } from './update.ts';

// Every create, update and delete of a watched resource passes `write`, whether it comes from a heal, a rollout, an undo
// or an approval. No other file can reach a provider's writes. The gate establishes that:
//
// - the level allows it: at heal-only nothing is created, replaced or deleted, and at read-only nothing is written;
// - nothing stops the write: no pause, no other rollout, and no deployment of CloudFormation;
// - the target is ours: the same incarnation, on the same hosts, in a name or a place that was free;
// - this exact change is allowed, by a rule or by an approval that showed it, and live state has not moved since;
// - nothing that it removes is declared, retained, added by an AWS service, or possibly a sibling's;
// - the intent and the secrecy are on record before the write, so that one which is in doubt is made again;
// - its errors quote no secret, and it returns only once a read has shown the result.
//
// What all three verbs share is here. create.ts, update.ts and delete.ts hold the rest, and can send nothing by themselves.

/** Reads a resource afresh, under its record's lease, and then all that decides whether it may be written to. */
export async function readForWrite(
  engine: Engine,
  writer: RecordWriter,
  { of = 'record', type, recorded = writer.record.observed, ...wanted }: Wanted,
): Promise<Target> {
  const { stack, scope, lease } = writer.record;
  const driver = await driverFor(engine, { type, scope, observed: recorded });
  const subject = { ...wanted, whole: of === 'record' && settingsOf(driver.rules) };
  const live = subject.id ? await readOrThrow(driver, subject) : undefined;
  const context = await contextOf(engine, { stack, scope, type, id: live && subject.id, observed: recorded });
  if (!context) throw new Stopped(`${stack} is no longer recorded`);
  return { of, writer, lease: lease?.owner, driver, subject, recorded, live, context };
}

type Wanted = Subject & Pick<ResourceRef, 'type'> & Partial<Pick<Target, 'of' | 'recorded'>>;

/** Throws `Stopped` or `Moved` if it refuses, `NotYet` if it must be called again, and otherwise AWS's own error. */
export async function write(engine: Engine, target: Target, request: WriteRequest): Promise<Written> {
  const { writer, lease, of } = target;
  if (of !== 'absent' && (!lease || lease !== writer.record.lease?.owner)) {
    throw new TypeError('the target was not read under the lease that is held now');
  }
  const attempt = attemptAt(target, request);
  try {
    const allowance = await allowanceIn(engine, target.driver.aws);
    // An update that turns out to have nothing to write needs no level, so each is checked as it is sent.
    if (request.verb !== 'update') requireNeed(allowance, 'read-write');
    await requireTurn(engine, target, request.permit);
    const passage = passageFor(engine, target, request, allowance);
    if (request.verb === 'create') return await create(passage, request);
    return await (request.verb === 'update' ? update(passage, request) : remove(passage, request));
  } catch (error) {
    if (error instanceof Unconfirmed) noteSpellings(attempt, error.left.changes, error.left.rewritten);
    throw await redacted(engine, target, request, error);
  }
}

async function requireTurn(engine: Engine, { context, writer }: Target, permit: Permit): Promise<void> {
  const { stack, pause } = context;
  const obstacle = engine.checks.obstacle(stack, pause, permit);
  const reason = obstacle ?? (await holdOn(engine, stack, writer.record.logicalId))?.reason;
  if (reason) throw new Stopped(reason);
}

/** What each turn of one rollout or heal has in common, by which a driver takes up its own slow write again. */
function attemptKeyOf({ writer }: Target, { rollout }: Permit): string | undefined {
  const { step, lastWrite } = writer.record.operation;
  // What a step has written and still finds to differ is written once more.
  if (rollout) return step?.rollout === rollout && step.stage === 'written' ? `${rollout} again` : rollout;
  return lastWrite?.stage === 'writing' ? lastWrite.at : undefined;
}

function passageFor(engine: Engine, target: Target, { onWrite, permit }: WriteRequest, allowance: Allowance): Passage {
  let isAccepted = false;
  function sending<Result>(
    { provider }: Driver,
    verb: string,
    call: (writes: Writes) => Promise<Result> | undefined,
  ): Promise<Result> {
    const onAccepted = (): void => {
      isAccepted = true;
      onWrite?.();
    };
    return watchingWrites(onAccepted, async () => {
      const sent = !provider.unwritable && call(writesOf(provider));
      if (!sent)
        throw new UserError(provider.unwritable ?? `Setpoint can guard a ${provider.type}, but not ${verb} one.`);
      return sent;
    });
  }
  return {
    ...target,
    engine,
    send: {
      create: (driver, desired, token) => sending(driver, 'create', (it) => it.create?.(driver.aws, desired, token)),
      async update(driver, id, update) {
        const isLifecycle = update.changes.some((change) => needOf(driver.provider, change) === 'read-write');
        requireNeed(allowance, isLifecycle ? 'read-write' : 'heal-only');
        return sending(driver, 'change', (it) => it.update(driver.aws, id, update, attemptKeyOf(target, permit)));
      },
      delete: (driver, subject) =>
        sending(driver, 'delete', (it) => it.delete?.(driver.aws, subject, attemptKeyOf(target, permit))),
    },
    mayHaveWritten: (error) => isAccepted || mayHaveWorked(error),
  };
}

/** AWS's errors can quote what was sent, and what was there. The error stays the same one, since its kind matters. */
async function redacted(engine: Engine, target: Target, request: WriteRequest, error: unknown): Promise<unknown> {
  if (!(error instanceof Error) || error instanceof Conflict) return error;
  const { writer, subject, live = {}, context } = target;
  const brought = request.verb === 'delete' ? [] : (request.declared?.secret ?? []);
  const secret = [...brought, ...secretsOf(writer.record), ...context.secret];
  const message = [request.verb === 'create' ? request.desired : subject.desired, live].reduce(
    (rest, properties) => engine.checks.redact(rest, secret, properties),
    await withoutSecrets(engine, writer.record, error.message),
  );
  if (message === error.message) return error;
  // A failed call's message is read-only.
  return Object.create(error, { message: { value: message }, stack: { value: `${error.name}: ${message}` } });
}
