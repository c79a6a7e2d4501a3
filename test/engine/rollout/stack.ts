import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { zipSync } from 'fflate';
import { expect } from 'vitest';
import { openBundle, packBundle } from '../../../lib/bundle/bundle.ts';
import { memberLevels } from '../../../lib/control-plane/member-level.ts';
import { cloudOf } from '../../../lib/control-plane/reader.ts';
import { doWhatIsDue } from '../../../lib/engine/entry/approval.ts';
import { decideAlert } from '../../../lib/engine/entry/decision.ts';
import { advance, type RolloutState } from '../../../lib/engine/entry/rollout.ts';
import { reconcile } from '../../../lib/engine/reconcile/reconcile.ts';
import { HOUR_MS, MINUTE_MS } from '../../../lib/model/duration.ts';
import type { RolloutRecord } from '../../../lib/model/records.ts';
import type { ResourceRecord } from '../../../lib/model/resource-record.ts';
import { arnOfUser, awsAs, controls, uniqueName } from '../../support/aws.ts';
import { aWorld } from '../sweep/world.ts';

// Not in the region that the sweeps' tests list.
export const region = 'eu-north-1';

/** A new function takes real time to start. Without this, a fast machine uses up a step's 30 minutes before it has. */
const TURN_MS = 250;

/** Real time passes too. The emulator dates what is created, and on a busy machine that would seem to be someone else's. */
function skippingClock() {
  let skipped = 0;
  const now = () => Date.now() + skipped;
  async function sleep(ms: number) {
    const until = now() + ms;
    await new Promise(setImmediate);
    skipped += Math.max(0, until - now());
  }
  return { now, sleep };
}

/**
 * A stack that was rolled out at read-write, here or in a member, with an engine whose level the test can then narrow.
 * `settings` are more keys of its manifest.
 */
export async function aStack(Resources: object, account?: string, settings: object = {}) {
  const world = await anEmptyStack(account, settings);
  const rollout = await world.rollOut(Resources);
  expect(rollout, JSON.stringify(rollout?.errors)).toMatchObject({ status: 'applied' });
  return world;
}

export async function anEmptyStack(account?: string, settings: object = {}) {
  const { engine, caller } = await aWorld(skippingClock());
  const home = { ...engine.scope, region };
  const cloud = cloudOf(awsAs(caller, { region, clock: engine.clock }), [], { access: 'Writer', sessionName: caller });
  Object.assign(engine, cloud, { memberLevel: memberLevels(cloud, 'Writer') });
  Object.assign(engine.workflows, { startApproval: async () => {} });
  engine.limits.approval = 'destructive';
  const scope = { ...home, account: account ?? home.account };
  const stack = `${uniqueName('shop')}/default`;

  function zipOf(resources: object, more: object = {}) {
    const environments = { default: { account: scope.account } };
    const manifest = { template: 'template.json', environments, ...settings, ...more };
    const files = { 'template.json': { Resources: resources }, 'setpoint.yaml': manifest };
    return zipSync(
      Object.fromEntries(Object.entries(files).map(([name, it]) => [name, Buffer.from(JSON.stringify(it))])),
    );
  }

  const bundleOf = (resources: object) => openBundle(zipOf(resources), 'shop.zip');

  async function rollOut(resources: object) {
    return run({ kind: 'stored', digest: await engine.bundles.putBundle(packBundle(bundleOf(resources), {})) });
  }

  /** Guards a CloudFormation stack, or reads it again. */
  const follow = (name: string) => run({ kind: 'cloudformation', scope, name });

  /** Approves a rollout that waits, and sees it through. */
  async function approve({ id, source, alert }: RolloutRecord) {
    await doWhatIsDue(engine, await decideAlert(engine, alert, 'approve', { actor: arnOfUser('bob') }));
    return run(source, id);
  }

  async function run(source: RolloutState['request']['source'], id: string = randomUUID()) {
    let state: RolloutState = { request: { id, stack, source } };
    while (state.next !== 'end' && state.next !== 'approval') {
      const { next } = state;
      state = await advance(engine, state);
      // As the state machine waits between two turns of one stage.
      if (state.next === next) await Promise.all([engine.clock.sleep(5 * MINUTE_MS), setTimeout(TURN_MS)]);
    }
    return engine.ledger.rollout(state.request.id);
  }

  /** Why a rollout of these resources is refused. */
  async function refusalOf(resources: object) {
    const { status, errors = [] } = (await rollOut(resources)) ?? {};
    expect(status).toBe('refused');
    return errors.map(({ message }) => message).join('\n');
  }

  const record = async (logicalId: string) =>
    (await engine.ledger.resource({ stack, scope, logicalId })) as ResourceRecord;

  /** Long after the last write, so that no read is taken to be lagging. */
  async function look(logicalId: string) {
    await engine.clock.sleep(HOUR_MS);
    const { again } = await reconcile(engine, { stack, scope, logicalId });
    return { ...(await record(logicalId)), again };
  }

  const notices = async () =>
    (await engine.ledger.outbox()).filter(({ kind }) => kind === 'drifted').map(({ message }) => message);
  const writes = async () =>
    (await controls().calls({ caller, write: true })).filter(({ service }) => service === 'sqs').length;

  return { engine, stack, zipOf, run, rollOut, approve, follow, refusalOf, record, look, notices, writes };
}
