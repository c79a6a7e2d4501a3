import { requireStack } from '../../lib/engine/commit.ts';
import type { Engine } from '../../lib/engine/engine.ts';
import { decideAlert, requestUndo, snoozeAlert } from '../../lib/engine/entry/decision.ts';
import { holdWithParts, releaseWithParts } from '../../lib/engine/entry/held-parts.ts';
import { bundleToRollBackTo, requestGuard, requestRollout } from '../../lib/engine/entry/lifecycle.ts';
import { pause, resume } from '../../lib/engine/entry/pause.ts';
import { forgetResources } from '../../lib/engine/rollout/forget.ts';
import { requestFor, takeUpload } from '../../lib/engine/rollout/inbox.ts';
import { startSweep } from '../../lib/engine/sweep/start.ts';
import { type Alert, alertId, choicesIn, type Verdict, verdictsFor, whyNotInPart } from '../../lib/model/alert.ts';
import { differencesOf } from '../../lib/model/differences.ts';
import { MINUTE_MS, SECOND_MS } from '../../lib/model/duration.ts';
import { UserError } from '../../lib/model/errors.ts';
import type { JsonObject } from '../../lib/model/json.ts';
import { SCOPE } from './aws/access.ts';
import { roleOf } from './aws/account.ts';
import { STACK_NAME } from './aws/cloudformation.ts';
import type { Request } from './checks/orders.ts';
import type { Recorded } from './checks/records.ts';
import { bundleOf, type Design, SHOP, settingsFor } from './design.ts';
import type { History } from './history.ts';
import { grant, meddle, serve, squat, toggle, tweak, usurp } from './meddling.ts';
import { Owner } from './owner.ts';
import { Random } from './random.ts';
import type { Deed } from './scripts/script.ts';
import type { Purpose } from './worker.ts';
import type { World } from './world.ts';

const OPERATOR = roleOf('operator');
/** How often people approve another try at a heal that fails although the faults have stopped. */
const RETRIES = 3;
const HOLD_MS = 3 * MINUTE_MS;

/** Those who deploy, meddle and decide. */
export class People {
  private readonly owner: Owner;
  private provisioned: unknown;
  private readonly verdicts?: Verdict[];
  private readonly picks: Random;
  private readonly snoozeMs: number;
  private failures = 0;
  private readonly heard = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly script: History,
  ) {
    this.verdicts = script.verdicts?.slice();
    this.picks = new Random(script.seed, 'picks');
    this.snoozeMs = script.snoozeMs ?? HOLD_MS;
    this.owner = new Owner(world, script.policy);
    world.onAlert = (alert) => this.hear(alert);
  }

  act(deed: Deed): unknown {
    const { world } = this;
    const { stacks } = world.oracle;
    const { stack = SHOP } = deed;
    const record = 'target' in deed && deed.target ? world.records.of(stack, deed.target) : undefined;
    const logicalId = record?.logicalId ?? ('target' in deed ? deed.target : undefined);
    world.note(() => `== ${JSON.stringify(deed)}`);
    switch (deed.do) {
      case 'deploy':
        return this.upload(stack, deed.design);
      case 'provision':
        this.provisioned = this.owner.provision(deed.design);
        return this.provisioned;
      case 'guard':
        return this.guard(stack);
      case 'change':
      case 'delete':
        return record && meddle(world, deed.do, record).catch(() => {});
      case 'tweak':
        return record && tweak(world, deed.by, record).catch(() => {});
      case 'toggle':
        return record && toggle(world, deed.port, record).catch(() => {});
      case 'grant':
        return record && grant(world, deed.reader, record).catch(() => {});
      case 'hold': {
        const { paths, forMs, by } = deed;
        return this.order({ kind: 'hold', by, askedAt: world.time.now(), forMs, paths }, record, (engine) =>
          holdWithParts(engine, { stack, logicalId: logicalId ?? '', paths, forMs }, { actor: by }),
        );
      }
      case 'release': {
        const { paths } = deed;
        return this.order({ kind: 'release', askedAt: world.time.now(), paths }, record, (engine) =>
          releaseWithParts(engine, { stack, logicalId: logicalId ?? '', paths }, { actor: OPERATOR }),
        );
      }
      case 'usurp':
        return record && usurp(world, record, deed.policy);
      case 'squat':
        return squat(world, deed.name, deed.policy);
      case 'serve':
        return serve(world, world.records.of(stack, deed.target ?? 'Group'));
      case 'retune':
        return world.parameter++;
      case 'undo':
        return this.ask((engine) =>
          requestUndo(engine, { stack, logicalId: logicalId ?? '', forMs: this.snoozeMs }, OPERATOR),
        );
      case 'sweep':
        return this.ask((engine) => startSweep(engine, stack));
      case 'pause':
        return this.ask(async (engine) => {
          const askedAt = world.time.now();
          stacks.onPause(stack, askedAt, await pause(engine, stack, { forMs: HOLD_MS, by: OPERATOR }));
        });
      case 'resume':
        return stacks.whileResuming(stack, () => this.ask((engine) => resume(engine, stack, OPERATOR)));
      case 'forget':
        return this.forget(stack, logicalId);
      case 'destroy':
        return this.ask(async (engine) => {
          const askedAt = world.time.now();
          stacks.onDestroy((await requestRollout(engine, stack, { kind: 'destroy' }, OPERATOR)).id, askedAt);
        });
      case 'rollback':
        return this.ask(async (engine) => {
          const digest = bundleToRollBackTo(await requireStack(engine, stack));
          await requestRollout(engine, stack, { kind: 'stored', digest }, OPERATOR);
        });
    }
  }

  private upload(stack: string, design: Design): void {
    const { world } = this;
    const key = `inbox/${stack}/bundle.zip`;
    const versionId = world.bucket.put(key, bundleOf(design, this.script.policy, this.owner.ids));
    world.oracle.stacks.onUpload(requestFor({ key, versionId }).id, design);
    world.deliver('ObjectCreated', () =>
      world.invoke('inbox', (engine) => takeUpload(engine, { key, versionId }, { actor: OPERATOR })).catch(() => {}),
    );
  }

  private async guard(stack: string): Promise<void> {
    await this.provisioned;
    const deployment = { scope: SCOPE, name: STACK_NAME, settings: settingsFor(this.script.policy) as JsonObject };
    await this.ask((engine) => requestGuard(engine, stack, { kind: 'cloudformation', ...deployment }, OPERATOR));
  }

  private forget(stack: string, logicalId: string | undefined): Promise<boolean> {
    const askedAt = this.world.time.now();
    const request = async (engine: Engine): Promise<void> => {
      await forgetResources(engine, stack, logicalId, { actor: OPERATOR });
      if (!logicalId) this.world.oracle.stacks.onEnded(stack, askedAt);
    };
    return this.ask(request, { forgets: true });
  }

  private order(
    request: Request,
    host: Recorded | undefined,
    work: (engine: Engine) => Promise<unknown>,
  ): Promise<boolean> {
    return this.ask((engine) => this.world.oracle.heldParts.during(request, host, () => work(engine)), { request });
  }

  /** Asks the control plane for something. Says whether it has answered, be it with a refusal. */
  private ask(request: (engine: Engine) => Promise<unknown>, purpose?: Purpose): Promise<boolean> {
    return this.world.invoke('operator', request, purpose).then(
      () => true,
      (error) => error instanceof UserError,
    );
  }

  private hear(alert: Alert): void {
    const id = alertId(alert);
    if (alert.announced !== alert.revision || this.heard.has(id)) return;
    this.heard.add(id);
    if (alert.kind === 'failure' && this.world.faults.isOver && ++this.failures > RETRIES) return;
    const wanted = this.verdicts ? this.verdicts.shift() : 'approve';
    if (wanted) void this.decide(alert, verdictsFor(alert).includes(wanted) ? wanted : 'reject');
  }

  /** The numbers of some of its differences, or of the resources beyond a cap. Left out, the decision is about all. */
  private pickFrom(alert: Alert, verdict: Verdict): number[] | undefined {
    const all = Array.from({ length: this.script.inPart ? choicesIn(alert) : 0 }, (_, at) => at + 1);
    const some = all.filter(() => this.picks.chance(0.5));
    const numbers = some.length > 0 && some.length < all.length ? some : [this.picks.pick(all)];
    return all.length > 1 && !whyNotInPart(alert, verdict, numbers) ? numbers : undefined;
  }

  private async decide(alert: Alert, verdict: Verdict): Promise<void> {
    const { time, timing, oracle } = this.world;
    const id = alertId(alert);
    const numbers = this.pickFrom(alert, verdict);
    const isChosen = (_: unknown, at: number): boolean => numbers?.includes(at + 1) ?? true;
    const differences = numbers ? differencesOf(alert.changes) : alert.changes;
    const [chosen, left] = [differences.filter(isChosen), differences.filter((one, at) => !isChosen(one, at))];
    const decided = { ...alert, changes: chosen, steps: alert.steps?.filter(isChosen) };
    const request = (): Promise<boolean> => {
      if (verdict !== 'snooze')
        return this.ask((engine) => decideAlert(engine, id, verdict, { actor: OPERATOR }, numbers));
      const snooze = { kind: verdict, by: OPERATOR, askedAt: time.now(), forMs: this.snoozeMs, shown: chosen };
      return this.ask((engine) => snoozeAlert(engine, id, snooze.forMs, OPERATOR), { request: snooze });
    };
    do {
      await time.sleep(timing.between(SECOND_MS, 20 * SECOND_MS));
      this.world.note(() => `== ${verdict} ${id}: ${JSON.stringify(decided.steps ?? chosen)}`);
      oracle.deciding.add({ alert, verdict, chosen, left });
      if (verdict === 'approve') oracle.approvals.add(decided);
      if (verdict === 'accept') for (const check of [oracle.approvals, oracle.baselines]) check.addAccepted(decided);
    } while (!(await request()));
  }
}
