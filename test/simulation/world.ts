import {
  cloudFormationClient,
  cloudTrailClient,
  s3Client,
  sqsClient,
  ssmClient,
  stepFunctionsClient,
} from '../../lib/aws/clients.ts';
import type { Aws, ClientSource } from '../../lib/aws/session.ts';
import { WorkQueue } from '../../lib/control-plane/work-queue.ts';
import { stepFunctions } from '../../lib/control-plane/workflows.ts';
import type { Provider } from '../../lib/drivers/shared/provider.ts';
import type { Engine } from '../../lib/engine/engine.ts';
import { tick } from '../../lib/engine/entry/tick.ts';
import { CHECKS } from '../../lib/engine/resource/checks.ts';
import type { Alert } from '../../lib/model/alert.ts';
import { MINUTE_MS, SECOND_MS } from '../../lib/model/duration.ts';
import { BundleStore } from '../../lib/store/bundle-store.ts';
import { OUTBOX } from '../../lib/store/keys.ts';
import { Ledger } from '../../lib/store/ledger.ts';
import type { Write } from '../../lib/store/table.ts';
import { Vault } from '../../lib/store/vault.ts';
import { WIDE_LIMITS } from '../support/limits.ts';
import { type Act, accessFor, type Call, type Caller, SCOPE } from './aws/access.ts';
import { Account, roleOf } from './aws/account.ts';
import { Bucket } from './aws/bucket.ts';
import { CloudFormation, OWN } from './aws/cloudformation.ts';
import { MACHINES, Machines } from './aws/machines.ts';
import { simulatedProviders } from './aws/providers.ts';
import { Queue } from './aws/queue.ts';
import { Items, keyOf, tableFor } from './aws/table.ts';
import { bundleFormat } from './bundle-format.ts';
import type { Violation } from './checks/invariants.ts';
import { Oracle } from './checks/oracle.ts';
import { type Recorded, Records } from './checks/records.ts';
import type { Policy } from './design.ts';
import { type FaultKind, Faults } from './faults.ts';
import type { History } from './history.ts';
import { MUTANTS, type Mutant } from './mutants.ts';
import { Random, seedNode } from './random.ts';
import { Scheduler, START } from './scheduler.ts';
import { type Purpose, Worker } from './worker.ts';

/** One account with a control plane in it, for the length of one history. */
export class World {
  readonly time = new Scheduler();
  readonly resources = new Account(this.time);
  readonly ledger = new Items();
  readonly vault = new Items();
  readonly bucket = new Bucket(this.time, (key, text) => this.oracle.onText(key, text));
  readonly queue = new Queue(this);
  readonly machines = new Machines(this);
  readonly cloudFormation = new CloudFormation(this);
  readonly records = new Records();
  readonly oracle: Oracle = new Oracle(this);
  readonly policy: Policy;
  readonly faults: Faults;
  /** How long things take. It is apart from the faults, so that a list of them replays a history exactly. */
  readonly timing: Random;
  /** The value of the one parameter in SSM. */
  parameter = 1;
  violation?: Violation;
  onAlert: (alert: Alert) => void = () => {};
  /** The call that is taking effect. */
  private acting?: { worker: Worker; call: Call };
  private readonly mutant: Mutant;
  private workers = 0;

  constructor(
    private readonly history: History,
    private readonly log?: (line: string) => void,
  ) {
    const { seed, faults, mutant, policy } = history;
    seedNode(new Random(seed, 'ids'));
    this.policy = policy;
    this.faults = new Faults(faults, new Random(seed, 'faults'));
    this.timing = new Random(seed, 'timing');
    this.mutant = mutant ? MUTANTS[mutant] : {};
    this.resources.onRead = (id, shown) => this.acting && this.oracle.onRead(this.acting.worker, id, shown);
    this.resources.onWrite = (effect, event) => {
      this.note(
        () =>
          `    ${event.userIdentity?.arn?.split('/')[1]}: ${effect.call} ${JSON.stringify(event.requestParameters)}`,
      );
      // The event rules leave out Setpoint's own writes.
      if (this.acting) return this.oracle.onResourceWrite(this.acting.worker, this.acting.call.act as Act, effect);
      this.oracle.onOthersWrite(effect, event.userIdentity?.arn);
      this.deliver(event.eventName, () => this.queue.send(JSON.stringify(event)));
    };
    this.tickAfter(this.timing.between(0, MINUTE_MS));
  }

  /** Whether CloudTrail's history has the calls. */
  get hasTrail(): boolean {
    return !this.history.withoutEvents;
  }

  note(line: () => string): void {
    this.log?.(`${((this.time.now() - START) / SECOND_MS).toFixed(3).padStart(9)} ${line()}`);
  }

  fail(invariant: Violation['invariant'], what: string): void {
    this.note(() => `!! ${what}`);
    this.violation ??= { invariant, what };
  }

  /** Runs a function: a new worker, with an engine of its own. */
  invoke<Result>(
    name: string,
    work: (engine: Engine, worker: Worker) => Promise<Result>,
    purpose: Purpose = {},
  ): Promise<Result> {
    const worker = new Worker(this, `${name}#${++this.workers}`, purpose);
    const result = worker.run(() => work(this.engineFor(worker), worker));
    result.catch((error) => this.report(worker, 'ends', error));
    return result;
  }

  during<Result>(worker: Worker, call: Call, fault: FaultKind | undefined, effect: () => Result): Result {
    if (fault || call.isWrite || call.onResource)
      this.note(() => `${worker.label}: ${call.name}${fault ? ` [${fault}]` : ''}`);
    this.acting = { worker, call };
    try {
      return effect();
    } catch (error) {
      // The engine would take a check's own bug for AWS's answer.
      if (error instanceof TypeError) this.report(worker, 'meets', error);
      throw error;
    } finally {
      this.acting = undefined;
    }
  }

  /** Delivers an event as EventBridge may: never, twice, or late. */
  deliver(name: string, receive: () => void): void {
    if (this.history.withoutEvents) return;
    const fault = this.faults.at(`event ${name}`, ['lose', 'repeat', 'delay']);
    if (fault) this.note(() => `event ${name} [${fault}]`);
    if (!fault || fault === 'repeat') this.time.after(this.timing.between(200, 4 * SECOND_MS), receive);
    if (fault && fault !== 'lose') this.time.after(this.timing.between(SECOND_MS, 3 * MINUTE_MS), receive);
  }

  /** What reaches a function's log. */
  private report(worker: Worker, how: string, error: Error): void {
    this.note(() => `${worker.label} ${how}: ${error.message}`);
    this.oracle.onText(`the log of ${worker.label}`, error.message);
    if ([TypeError, RangeError, ReferenceError].some((kind) => error instanceof kind)) this.fail(0, error.stack ?? '');
  }

  private tickAfter(ms: number): void {
    const run = (): void => {
      // Most ticks find nothing to do, so they come less often than every minute, and at no fixed phase.
      this.tickAfter(this.timing.between(MINUTE_MS, 3 * MINUTE_MS));
      const startedAt = this.time.now();
      this.invoke('tick', (engine, worker) =>
        tick(engine).finally(() => worker.isStruck || this.oracle.holding.onTick(startedAt)),
      ).catch(() => {});
    };
    this.time.after(ms, run, true);
  }

  private writeLedger(worker: Worker, given: Write[]): void {
    const writes = this.mutant.writes?.(given) ?? given;
    this.ledger.write(writes);
    this.oracle.onLedgerWrite(worker, writes.map(keyOf));
  }

  private clientsFor(worker: Worker): Map<ClientSource<object>, object> {
    const lookupEvents = ({ StartTime }: { StartTime: Date }): Promise<object> =>
      worker.call({ name: 'CloudTrail LookupEvents' }, () => ({
        Events: (this.hasTrail ? this.resources.trail : [])
          .filter(({ eventTime = '' }) => Date.parse(eventTime) >= StartTime.getTime())
          .map((event) => ({ CloudTrailEvent: JSON.stringify(event) }))
          .reverse(),
      }));
    const getParameter = (): Promise<object> =>
      worker.call({ name: 'SSM GetParameter' }, () => ({ Parameter: { Value: String(this.parameter) } }));
    return new Map<ClientSource<object>, object>([
      [s3Client, this.bucket.clientFor(worker)],
      [sqsClient, this.queue.clientFor(worker)],
      [stepFunctionsClient, this.machines.clientFor(worker)],
      [cloudFormationClient, this.cloudFormation.clientFor(worker)],
      [cloudTrailClient, { lookupEvents }],
      [ssmClient, { getParameter }],
    ]);
  }

  private engineFor(worker: Worker): Engine {
    const { clock } = worker;
    const aws = accessFor(worker, this.resources, this.clientsFor(worker));
    const providers = new Map<string, Provider>();
    const table = tableFor(worker, this.ledger, (writes) => this.writeLedger(worker, writes));
    return {
      clock,
      scope: SCOPE,
      awsFor: () => aws,
      providerFor: async (type) => {
        const provider = providers.get(type) ?? this.providerFor(worker, type);
        providers.set(type, provider);
        return provider;
      },
      ledger: new Ledger(this.mutant.table?.(table, worker) ?? table, clock),
      vault: new Vault(tableFor(worker, this.vault)),
      bundles: new BundleStore(aws, 'bundles'),
      limits: WIDE_LIMITS,
      checks: { ...CHECKS, ...this.mutant.checks },
      bundleFormat,
      workflows: stepFunctions(aws, MACHINES),
      recheck: (keys) => new WorkQueue(aws, 'work').recheck(keys),
      sendNotices: () =>
        worker.call({ name: 'SQS SendMessage', isWrite: true }, () =>
          this.ledger.write(this.ledger.query(OUTBOX).map((notice) => ({ delete: notice }))),
        ),
      // Setpoint's own rules are not simulated, and without a stack to follow a check-up has nothing to look at.
      enqueue: async (message) => {
        if (message.checkUp === 'all' && this.cloudFormation.exists) await new WorkQueue(aws, 'work').send(message);
      },
      ownStackId: OWN.StackId,
      measure: () => {},
      ownRoles: [roleOf(worker.name)],
      warn: (message) => this.report(worker, 'warns', new Error(message)),
    };
  }

  /** A provider whose writes tell the oracle for which address they are made. */
  private providerFor(worker: Worker, type: string): Provider {
    const { oracle, records, resources } = this;
    const simulated = simulatedProviders.get(type) as Required<Provider>;
    async function acting<Result>(
      verb: Act['verb'],
      isIts: (record: Recorded) => boolean,
      write: (aws: Aws) => Promise<Result>,
    ): Promise<Result> {
      const holders = records.all().filter(isIts);
      const { stack = '', address = '' } =
        holders.find((one) => oracle.sight.hasLeased(worker, one.address)) ?? holders[0] ?? {};
      const act = { verb, type, stack, address };
      const caller: Caller = { ...worker, call: (call, effect) => worker.call({ ...call, act }, effect) };
      return write(accessFor(caller, resources)).finally(() => oracle.sight.onWritten(worker, address));
    }
    const holding = (id: string) => (record: Recorded) => [record, ...record.leftovers].some((one) => one.id === id);
    const watched = oracle.watch.watching(worker, {
      ...simulated,
      create: (_, desired, token) =>
        acting(
          'create',
          ({ intent }) => intent?.token === token,
          (aws) => simulated.create(aws, desired, token),
        ),
      update: (_, id, update) => acting('update', holding(id), (aws) => simulated.update(aws, id, update)),
      delete: (_, subject) => acting('delete', holding(subject.id), (aws) => simulated.delete(aws, subject)),
    });
    return this.mutant.provider?.(watched) ?? watched;
  }
}
