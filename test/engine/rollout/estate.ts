import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { packBundle } from '../../../lib/bundle/bundle.ts';
import { memberLevels } from '../../../lib/control-plane/member-level.ts';
import { cloudOf } from '../../../lib/control-plane/reader.ts';
import { doWhatIsDue } from '../../../lib/engine/entry/approval.ts';
import { check } from '../../../lib/engine/entry/check.ts';
import { decideAlert } from '../../../lib/engine/entry/decision.ts';
import { advance, type RolloutState } from '../../../lib/engine/entry/rollout.ts';
import { notCheckedInLedger } from '../../../lib/engine/not-checked.ts';
import { reconcile } from '../../../lib/engine/reconcile/reconcile.ts';
import { storedDefinition } from '../../../lib/engine/rollout/definition.ts';
import { bundleOf, writeFolder } from '../../../lib/import/folder.ts';
import { importTerraform, type Request } from '../../../lib/import/terraform/import.ts';
import { HOUR_MS } from '../../../lib/model/duration.ts';
import type { StackRecord } from '../../../lib/model/records.ts';
import type { ResourceRecord } from '../../../lib/model/resource-record.ts';
import { aState, instancesIn } from '../../import/support.ts';
import { arnOfUser, awsAs, uniqueName } from '../../support/aws.ts';
import { folderWith } from '../../support/cli.ts';
import { aWorld } from '../sweep/world.ts';
import { region } from './stack.ts';

/** A stack that imports of a Terraform state keep up, with no control plane. Several can share a world. */
export async function anEstate(options: Partial<Request> = {}, shared?: Awaited<ReturnType<typeof aWorld>>) {
  const world = shared ?? (await aWorld());
  const { engine, caller } = world;
  const aws = awsAs(caller, { region, clock: engine.clock });
  const cloud = cloudOf(aws, [], { access: 'Writer', sessionName: caller });
  Object.assign(engine, cloud, { memberLevel: memberLevels(cloud, 'Writer') });
  Object.assign(engine.workflows, { startApproval: async () => {} });
  engine.limits.approval = 'widening';
  const [name, folder] = [uniqueName('estate'), folderWith()];
  const [stack, { scope, ledger }] = [`${name}/default`, engine];
  let skeleton = {};
  const plane = { ledger, lastImport: async () => skeleton };
  const surroundings = { account: aws.account, cloudFor: () => cloudOf(aws, []), plane };

  async function apply(...resources: object[]) {
    const request = { name, environment: 'default', folder, accepted: [], copiesParameters: false, region, ...options };
    const [bundle] = (await importTerraform(instancesIn(aState(...resources)), request, surroundings)).bundles;
    const files = bundle?.files ?? {};
    await writeFolder(folder, files);
    skeleton = { manifest: files['setpoint.yaml'], template: files['template.yaml'] };
    const digest = await engine.bundles.putBundle(packBundle(bundleOf(skeleton), {}));
    let state: RolloutState = { request: { id: randomUUID(), stack, source: { kind: 'stored', digest } } };
    while (state.next !== 'end' && state.next !== 'approval') state = await advance(engine, state);
    const { status, errors } = (await ledger.rollout(state.request.id)) ?? {};
    expect([status, errors ?? []]).toEqual(['applied', []]);
    return { ...bundle, check: async () => check(cloud, await storedDefinition(engine, digest, stack)) };
  }

  async function look(logicalId: string) {
    await engine.clock.sleep(HOUR_MS);
    await reconcile(engine, { stack, scope, logicalId });
    return (await ledger.resource({ stack, scope, logicalId })) as ResourceRecord;
  }

  async function approve(logicalId: string) {
    const { drift } = await look(logicalId);
    await doWhatIsDue(engine, await decideAlert(engine, drift.alert, 'approve', { actor: arnOfUser('bob') }));
    return look(logicalId);
  }

  async function notChecked() {
    const record = (await ledger.stack(stack)) as StackRecord;
    return notCheckedInLedger(record, await ledger.resources(record), engine.limits);
  }

  const stored = async () => JSON.stringify([await ledger.resources({ stack, scope }), await ledger.outbox()]);
  return { name, world, apply, look, approve, notChecked, stored };
}
