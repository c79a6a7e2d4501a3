import { S3 } from '@aws-sdk/client-s3';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { bundleToRollBackTo } from '../../../lib/engine/entry/lifecycle.ts';
import { forgetResources } from '../../../lib/engine/rollout/forget.ts';
import { requestFor } from '../../../lib/engine/rollout/inbox.ts';
import { HOUR_MS } from '../../../lib/model/duration.ts';
import type { EndedRollout } from '../../../lib/model/failure.ts';
import { as, controls } from '../../support/aws.ts';
import { anEmptyStack } from './stack.ts';

export const aBucket = (BucketName: string, more = {}) => ({
  Type: 'AWS::S3::Bucket',
  Properties: { BucketName },
  ...more,
});
export const aQueue = (QueueName: string, more = {}) => ({
  Type: 'AWS::SQS::Queue',
  Properties: { QueueName },
  ...more,
});
export const aPointer = (Value: unknown) => ({ Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value } });

export const deny = (operation: string, mentions: string) => controls().addFault({ kind: 'deny', operation, mentions });

/** Someone who uploads bundles to a new stack, approves every plan, and does as they are advised. */
export async function aUser() {
  const world = await anEmptyStack();
  const { engine, stack } = world;
  let uploads = 0;
  // The engine's clock stands still. If it fell behind the emulator's, a new resource would seem to be a later one.
  await engine.clock.sleep(HOUR_MS);

  async function upload(resources: object, manifest?: object) {
    const key = `inbox/${stack}/${String(++uploads).padStart(2, '0')}.zip`;
    return requestFor(await engine.bundles.upload(key, world.zipOf(resources, manifest)));
  }
  async function seeThrough(source, id?: string): Promise<EndedRollout> {
    const rollout = await world.run(source, id);
    return rollout.status === 'waiting' ? world.approve(rollout) : rollout;
  }
  async function apply(resources: object, manifest?: object) {
    const { source, id } = await upload(resources, manifest);
    return seeThrough(source, id);
  }
  async function deploy(resources: object, manifest?: object) {
    const { status, errors } = await apply(resources, manifest);
    expect({ status, errors }).toEqual({ status: 'applied' });
  }

  /** Does what a piece of advice quotes, and returns what that adds to the bundle. */
  async function follow(advice: string) {
    const additions = {};
    for (const [, quoted] of advice.matchAll(/"([^"]+)"/g)) {
      const [program, command, name] = quoted.split(' ');
      if (program !== 'setpoint') Object.assign(additions, parse(quoted));
      else if (command === 'forget') await forgetResources(engine, stack, name.slice(stack.length + 1), {});
      else {
        expect(name).toBe(stack);
        const digest = command === 'rollback' && bundleToRollBackTo(await engine.ledger.stack(name));
        expect(await seeThrough(digest ? { kind: 'stored', digest } : { kind: command })).toMatchObject({
          status: 'applied',
        });
      }
    }
    return additions;
  }
  async function resultOf({ source }) {
    const Key = `${source.key.replace('inbox/', 'results/')}.json`;
    const { Body } = await new S3(as('alice')).getObject({ Bucket: engine.bundles.bucket, Key });
    return JSON.parse(await Body.transformToString());
  }
  return { ...world, upload, seeThrough, apply, deploy, follow, resultOf, at: (name: string) => `${stack}/${name}` };
}
