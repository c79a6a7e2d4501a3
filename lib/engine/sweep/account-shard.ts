import type { Pacer } from '../../aws/pacing.ts';
import { NOTHING, type Part, sumOf } from '../../compliance/report.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { type Kind, kindOf } from '../../providers/inventory.ts';
import { standingsOfType } from '../../store/keys.ts';
import { judge, undeclared } from '../compliance/judge.ts';
import { type Policy, policyFor } from '../compliance/policy.ts';
import { nameOf, recordFindings, resolveFindings } from '../compliance/standing.ts';
import type { Engine } from '../engine.ts';
import { type Entry, inventoryPart, listKind, unlisted } from './inventory.ts';
import { type AccountShard, AUDIT_TIMEOUT_MS, pacerFor, withPart, withSmallerBatches } from './shard.ts';

const READ_FOR_MS = AUDIT_TIMEOUT_MS - 3 * MINUTE_MS;

interface Turn {
  engine: Engine;
  policy: Policy;
  pacer: Pacer;
  parts: Part[];
}

/** Takes one turn through a service's resources that no stack records. A stack's own sweep checks the rest. */
export async function sweepAccountShard(engine: Engine, start: AccountShard): Promise<AccountShard> {
  const pacer = await pacerFor(engine, start, engine.clock.now() + READ_FOR_MS);
  const policy = await policyFor(engine, await engine.ledger.stacks(), start.scope);
  const turn = { engine, policy, pacer, parts: [] };
  let shard = start;
  while (shard.types.length > 0 && !pacer.ranOut) shard = await sweepKind(turn, shard);
  return withPart(engine, { ...shard, more: shard.types.length > 0 }, sumOf(turn.parts));
}

async function sweepKind(turn: Turn, start: AccountShard): Promise<AccountShard> {
  const { engine, policy, pacer, parts } = turn;
  const { request, scope, types } = start;
  const [type = '', ...otherTypes] = types;
  const kind = kindOf(type) as Kind;
  const done = { ...start, types: otherTypes, after: '' };
  const isFirstOfTurn = parts.length === 0;
  const known = (await engine.ledger.standings(request.subject, standingsOfType(type))).filter(
    ({ name }) => name > start.after,
  );

  let listed: Entry[];
  try {
    listed = await pacer.run(() => listKind(engine, scope, kind));
  } catch (error) {
    if (pacer.ranOut && !isFirstOfTurn) return start;
    parts.push({ ...unlisted(scope, type, messageOf(error)), findings: known.flatMap(({ findings }) => findings) });
    return done;
  }

  // Listings lag, so a resource with a finding is believed gone only once it has been asked for by its id.
  const names = new Set(listed.map(nameOf));
  const unseen = known
    .filter(({ name }) => !names.has(name))
    .flatMap(({ findings }) => findings.find(({ status }) => status !== 'resolved') ?? [])
    .map((ref): Entry => ({ ...undeclared(scope, ref), isDefault: true }));
  const candidates = [...listed, ...unseen];
  const owners = await engine.ledger.owners(candidates.map(({ physical }) => physical));
  const pending = candidates
    .filter((entry, index) => !owners[index] && nameOf(entry) > start.after)
    .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const pendingNames = new Set(pending.map(nameOf));

  let shard = start;
  while (pending.length > 0) {
    const batch = pending.splice(0, shard.batchSize);
    const judgements = await pacer.run(() => judge(engine, policy, batch));
    if (pacer.ranOut && parts.length > 0) break;
    if (pacer.ranOut && batch.length > 1) return withSmallerBatches(shard, batch.length);
    const findings = await recordFindings(engine, request.subject, policy, judgements, known);
    parts.push({ ...inventoryPart(kind, batch, judgements), findings });
    shard = { ...shard, after: nameOf(batch.at(-1) as Entry) };
    if (pacer.ranOut) break;
  }
  const left = known.filter(({ name }) => !pendingNames.has(name) && (!pacer.ranOut || name <= shard.after));
  parts.push({ ...NOTHING, findings: await resolveFindings(engine, left) });
  return pacer.ranOut ? shard : { ...done, batchSize: shard.batchSize };
}
