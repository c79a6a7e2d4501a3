import type { Verdict } from '../../../lib/model/alert.ts';
import {
  AUDIT,
  DECLARED_TIMEOUTS,
  type Design,
  FROM_A_SECRET,
  type LogicalId,
  logicalIdsOf,
  PORTS_BY_HAND,
  type Policy,
  QUEUE_NAMES,
  SECRET_PORT,
  SIBLING_PORTS,
  THEIRS,
} from '../design.ts';
import type { Random } from '../random.ts';
import { everyday } from './everyday.ts';
import { anyHabits, anyHold, anyRelease } from './holds.ts';
import { type Deed, editedBy, type Script, type Step, scriptOf } from './script.ts';

// Each family keeps to a few resources and deeds, so that its scripts are cheap, and so that those deeds often meet.

type Edit = (design: Design) => Design;
type Move = Deed | (() => Step | Step[]);

/** A stack's design, as a script goes on editing it. */
class Drafts {
  constructor(
    private readonly random: Random,
    public design: Design,
    private readonly edits: Edit[],
    private readonly stack?: string,
  ) {}

  upload = (): Deed => ({ do: 'deploy', design: this.design, stack: this.stack });

  provision = (): Deed => ({ do: 'provision', design: this.design });

  /** `deed` after an edit. */
  edited =
    (deed = this.upload) =>
    (): Deed => {
      this.design = editedBy(this.design, () => this.random.pick(this.edits)(this.design));
      return deed();
    };

  /** A deed on any of its resources, or on one of these. */
  on =
    (deed: 'change' | 'delete' | 'undo' | 'forget', ...among: LogicalId[]) =>
    (): Deed => ({
      do: deed,
      target: this.random.pick(among.length > 0 ? among : logicalIdsOf(this.design)),
      stack: this.stack,
    });
}

/** The first deeds, and then two to four moves. */
function improvised(random: Random, first: Deed[], moves: Move[], owner?: Policy['owner']): Script {
  const more = Array.from({ length: random.between(2, 4) }, () => {
    const move = random.pick(moves);
    return typeof move === 'function' ? move() : move;
  });
  return scriptOf(random, [...first, ...more.flat()], random.chance(0.3), owner);
}

const NET = { cidr: 0, dns: false };

const anyJobs = (random: Random) => ({ name: random.pick(QUEUE_NAMES.Jobs), delay: random.between(0, 3) });

const anyGroup = (random: Random) => ({ description: 'one', ports: [80, 443].filter(() => random.chance(0.5)) });

const otherDelay =
  (random: Random): Edit =>
  ({ Jobs }) => ({ Jobs: { ...(Jobs ?? anyJobs(random)), delay: random.between(0, 3) } });

const otherName =
  (random: Random): Edit =>
  ({ Jobs }) => ({ Jobs: { ...(Jobs ?? anyJobs(random)), name: random.pick(QUEUE_NAMES.Jobs) } });

const otherPorts =
  (random: Random): Edit =>
  ({ Group }) => ({ Group: Group && anyGroup(random) });

/** Terraform deploys, and its guard bundle is uploaded before that, after it, or never. */
function guarded(random: Random): Script {
  const [isQueue, withoutDeployers] = [random.chance(0.5), random.chance(0.3)];
  const shop = isQueue
    ? new Drafts(random, { Jobs: anyJobs(random) }, [otherDelay(random)])
    : new Drafts(random, { Net: NET, Group: anyGroup(random) }, [otherPorts(random)]);
  const change = shop.on('change', isQueue ? 'Jobs' : 'Group');
  const first = [shop.provision(), ...(random.chance(0.2) ? [change()] : []), shop.upload()];
  const moves: Move[] = [
    shop.edited(),
    shop.edited(),
    ...(withoutDeployers ? [] : [shop.edited(shop.provision), () => [shop.edited(shop.provision)(), shop.upload()]]),
    change,
    change,
    isQueue ? { do: 'usurp', target: 'Jobs' } : shop.on('undo', 'Group'),
    { do: 'sweep' },
    { do: 'rollback' },
  ];
  const script = improvised(random, first, moves, 'terraform');
  return { ...script, policy: { ...script.policy, withoutDeployers } };
}

/** CloudFormation deploys a group and a rule, some of whose values it never shows, and Setpoint follows. */
function followed(random: Random): Script {
  const anyRule = () => ({ port: random.pick([8080, FROM_A_SECRET, SECRET_PORT]) });
  const shop = new Drafts(random, { Net: NET, Group: anyGroup(random), Rule: anyRule() }, [
    otherPorts(random),
    () => ({ Rule: random.chance(0.8) ? anyRule() : undefined }),
  ]);
  const [deploy, change] = [shop.edited(shop.provision), shop.on('change', 'Group')];
  const moves: Move[] = [deploy, deploy, deploy, change, change, change, { do: 'sweep' }, { do: 'pause' }];
  return improvised(random, [shop.provision(), { do: 'guard' }], moves, 'cloudformation');
}

/** One stack exports a queue, and another imports it. */
function exporting(random: Random): Script {
  const anyDead = () => ({ name: random.pick(QUEUE_NAMES.Dead), delay: 0, exported: random.chance(0.8) });
  const shop = new Drafts(random, { Dead: { ...anyDead(), exported: true } }, [() => ({ Dead: anyDead() })]);
  const jobs = (redrive: false | 'imported') => ({ name: 'jobs-a', delay: random.between(0, 1), redrive });
  const audit = new Drafts(
    random,
    { Jobs: jobs('imported') },
    [() => ({ Jobs: jobs(random.pick([false, 'imported'])) })],
    AUDIT,
  );
  const moves: Move[] = [
    shop.edited(),
    shop.edited(),
    audit.edited(),
    audit.edited(),
    { do: 'destroy' },
    { do: 'rollback' },
  ];
  return improvised(random, [shop.upload(), audit.upload()], [...moves, { do: 'destroy', stack: AUDIT }]);
}

/** Two stacks want one alarm, or one queue's place for a policy, often in the same instant. */
function rivals(random: Random): Script {
  const isAlarm = random.chance(0.6);
  const anyDesign = (mark: number): Design =>
    isAlarm
      ? { Alarm: { name: random.pick(['errors', 'errors', `errors-${mark}`]), threshold: mark + random.between(0, 1) } }
      : { Access: { on: [THEIRS], reader: mark + random.between(0, 1) } };
  const shop = new Drafts(random, anyDesign(1), [() => anyDesign(1)]);
  const audit = new Drafts(random, anyDesign(5), [() => anyDesign(5)], AUDIT);
  const atOnce = (deed: Deed) => ({ ...deed, afterMs: 0 });
  const first: Deed[] = [
    ...(isAlarm ? [] : [{ do: 'squat', name: THEIRS } as const]),
    shop.upload(),
    atOnce(audit.upload()),
  ];
  const both = () => [shop.edited()(), atOnce(audit.edited()())];
  return improvised(random, first, [both, shop.edited(), audit.edited(), shop.on('delete'), { do: 'destroy' }]);
}

/** A policy is on a list of queues, which can be a stranger's, and can have the stranger's policy. */
function policies(random: Random): Script {
  const anyHosts = () => random.pick<NonNullable<Design['Access']>['on']>([['Jobs'], ['Jobs', THEIRS], [THEIRS]]);
  const anyAccess = () => ({ on: anyHosts(), reader: random.between(1, 2), retain: random.chance(0.25) });
  const shop = new Drafts(random, { Jobs: anyJobs(random), Access: { ...anyAccess(), on: ['Jobs'] } }, [
    ({ Access }) => ({ Access: { ...(Access ?? anyAccess()), on: anyHosts() } }),
    ({ Access }) => ({ Access: { ...(Access ?? anyAccess()), on: anyHosts() } }),
    () => ({ Access: anyAccess() }),
    () => ({ Access: undefined }),
    otherName(random),
  ]);
  const squat = (): Deed => ({ do: 'squat', name: THEIRS, policy: random.chance(0.5) });
  const usurp = (): Deed => ({ do: 'usurp', target: 'Jobs', policy: random.chance(0.5) });
  const moves: Move[] = [
    shop.edited(),
    shop.edited(),
    shop.edited(),
    squat,
    usurp,
    shop.on('change', 'Access'),
    { do: 'serve', target: 'Jobs' },
  ];
  return improvised(
    random,
    [squat(), shop.upload()],
    [...moves, shop.on('delete'), shop.on('forget', 'Access'), { do: 'rollback' }],
  );
}

/** A rule moves between its own resource and its group, or is left behind there, beside what a service adds. */
function rules(random: Random): Script {
  const anyPlace = (): Design => {
    const [port, place] = [
      random.pick([8080, ...SIBLING_PORTS]),
      random.pick(['own', 'own', 'group', 'group', 'none']),
    ];
    return {
      Group: { description: 'one', ports: place === 'group' ? [80, port] : [80] },
      Rule: place === 'own' ? { port, retain: random.chance(0.3) } : undefined,
    };
  };
  const shop = new Drafts(random, { Net: NET, ...anyPlace() }, [anyPlace]);
  const [deploy, change] = [shop.edited(), shop.on('change', 'Group')];
  // If the first of these cannot revoke the old rule, the second finds it left over.
  const outgrown = (): Deed[] =>
    [[80], [80, 8080]].map((ports) => {
      shop.design = { Net: NET, Group: { description: 'one', ports }, Rule: { port: 8443 } };
      return shop.upload();
    });
  const moves: Move[] = [deploy, deploy, deploy, outgrown, change, change, { do: 'serve' }, { do: 'rollback' }];
  return improvised(random, [shop.upload()], [...moves, shop.on('forget', 'Rule'), shop.on('undo', 'Group')]);
}

/** Strangers take the names that a stack has, had or wants. */
function strangers(random: Random): Script {
  const shop = new Drafts(random, { Jobs: anyJobs(random) }, [
    otherName(random),
    otherName(random),
    otherDelay(random),
    () => ({ Jobs: undefined, Dead: { delay: 0 } }),
  ]);
  const squat = (): Deed => ({ do: 'squat', name: random.pick(QUEUE_NAMES.Jobs) });
  const usurp: Deed = { do: 'usurp', target: 'Jobs' };
  const moves: Move[] = [shop.edited(), shop.edited(), shop.edited(), usurp, usurp, squat, squat];
  return improvised(random, [shop.upload()], [...moves, shop.on('delete'), { do: 'destroy' }, { do: 'rollback' }]);
}

/** Secret values are written, in a property that can be read back and in one that cannot. */
function secrets(random: Random): Script {
  const anyKey = () => ({
    value: `hush-${random.between(1, 3)}`,
    note: random.pick(['one', 'two', 'hush-a', 'hush-b']),
  });
  const anyRule = () => ({ port: random.pick([8080, FROM_A_SECRET, FROM_A_SECRET]) });
  const shop = random.chance(0.7)
    ? new Drafts(random, { Key: anyKey() }, [() => ({ Key: anyKey() })])
    : new Drafts(random, { Net: NET, Group: anyGroup(random), Rule: anyRule() }, [() => ({ Rule: anyRule() })]);
  const back = (): Deed[] => [shop.edited()(), { do: 'rollback' }];
  const moves: Move[] = [
    shop.edited(),
    shop.edited(),
    back,
    back,
    shop.on('change'),
    shop.on('undo'),
    shop.on('delete'),
  ];
  return improvised(random, [shop.upload()], moves);
}

/** A stack is renamed, rolled back, paused, destroyed and forgotten, while uploads are still on their way. */
function lifecycle(random: Random): Script {
  const shop = new Drafts(random, { Jobs: { delay: 0, name: random.pick([undefined, undefined, 'jobs-a']) } }, [
    otherDelay(random),
    ({ Jobs }) => ({ Jobs: Jobs && { ...Jobs, renamed: true } }),
    ({ Jobs }) => ({ Jobs: Jobs && { ...Jobs, retain: !Jobs.retain } }),
  ]);
  const then = (first: () => Deed, kind: 'rollback' | 'destroy' | 'forget') => (): Deed[] => [first(), { do: kind }];
  const afterEdit = (['rollback', 'destroy', 'forget'] as const).map((kind) => then(shop.edited(), kind));
  const pausedAway = (): Step[] => [{ do: 'pause' }, { do: 'forget', afterMs: 5000 }, shop.edited()()];
  // A rollback starts at once, so the pause can come between its two steps.
  const pausedMidway = (): Step[] => [
    ...[4, 5].map((delay) => {
      shop.design = { Dead: { delay }, Jobs: { ...shop.design.Jobs, delay, redrive: true } };
      return shop.upload();
    }),
    { do: 'rollback' },
    { do: 'pause', afterMs: random.between(400, 900) },
  ];
  const moves: Move[] = [shop.edited(), pausedMidway, shop.on('change'), pausedAway, { do: 'pause' }, { do: 'resume' }];
  return improvised(random, [shop.upload()], [...afterEdit, ...moves]);
}

/** Drift moves on while people decide about it or undo its heal, and a lookup's answer moves under a stack. */
function decisions(random: Random): Script {
  const isQueue = random.chance(0.7);
  const design: Design = isQueue
    ? { Jobs: anyJobs(random), Dead: { delay: 0 } }
    : { Net: NET, Group: anyGroup(random), Jobs: { delay: 'ssm' } };
  const shop = new Drafts(random, design, [() => ({ Dead: { delay: random.between(0, 3) } })]);
  const [change, undo] = [shop.on('change', 'Jobs'), shop.on('undo', 'Jobs')];
  const moves: Move[] = isQueue
    ? [
        change,
        change,
        shop.edited(),
        () => [change(), undo()],
        () => [change(), change(), undo()],
        () => [shop.edited()(), change()],
      ]
    : [{ do: 'retune' }, () => [{ do: 'retune' }, shop.on('delete', 'Group')()], shop.on('delete', 'Net'), change];
  const script = improvised(random, [shop.upload()], moves);
  return { ...script, policy: { ...script.policy, drift: random.pick(['heal', 'ask']) } };
}

/** A person, a deployer and a service change a setting that is undeclared, or that bundles declare and then drop. */
function baselines(random: Random): Script {
  const owner = random.pick<Policy['owner']>([undefined, undefined, 'terraform', 'cloudformation']);
  const target = !owner && random.chance(0.3) ? 'Key' : 'Jobs';
  const anyKey = (): Design => ({ Key: { value: 'hush-1', note: random.pick(['one', 'two']) } });
  const otherTimeout: Edit = ({ Jobs }) => ({
    Jobs: Jobs && { ...Jobs, timeout: Jobs.timeout ? undefined : random.pick(DECLARED_TIMEOUTS) },
  });
  const jobs = { ...anyJobs(random), timeout: random.pick([undefined, undefined, 40]) };
  const shop =
    target === 'Key'
      ? new Drafts(random, anyKey(), [anyKey])
      : new Drafts(random, { Jobs: jobs }, [otherDelay(random), otherTimeout, ...(owner ? [] : [otherName(random)])]);
  const by = (who: 'alice' | 'deployer' | 'service'): Deed => ({ do: 'tweak', target, by: who });
  const first = {
    terraform: () => [shop.provision(), shop.upload()],
    cloudformation: (): Deed[] => [shop.provision(), { do: 'guard' }],
  };
  const deploy = (): Deed[] =>
    owner ? [shop.edited(shop.provision)(), ...(owner === 'terraform' ? [shop.upload()] : [])] : [shop.edited()()];
  const moves: Move[] = [
    by('alice'),
    () => [by('alice'), ...deploy()],
    () => [by('alice'), shop.on('change')()],
    () => [by('alice'), shop.on(owner ? 'undo' : random.pick(['undo', 'delete']))()],
    ...(owner ? [] : [() => [by('alice'), { ...shop.on('delete')(), afterMs: random.between(1, 3000) }]]),
    deploy,
    ...(target === 'Jobs' ? [by('service')] : []),
    ...(owner === 'terraform' ? [by('deployer'), () => [by('deployer'), ...deploy()]] : []),
  ];
  const { policy, ...script } = improvised(random, owner ? first[owner]() : [shop.upload()], moves, owner);
  const undeclared = random.pick<Policy['undeclared']>([undefined, undefined, undefined, 'heal', 'report', 'ignore']);
  // An approval would take away the very drift that must not be absorbed.
  const verdicts = random.pick<Script['verdicts']>([script.verdicts, script.verdicts, [], ['accept']]);
  return { ...script, verdicts, policy: { ...policy, undeclared } };
}

/** People hold, release, snooze, undo and decide in part, while several settings and members differ at once. */
function incidents(random: Random): Script {
  const owner = random.chance(0.33) ? random.pick(['terraform', 'cloudformation'] as const) : undefined;
  const target = random.chance(0.55) ? 'Jobs' : 'Group';
  const hasPart = random.chance(0.3) && (!owner || (owner === 'cloudformation' && target === 'Group'));
  const otherTimeout: Edit = ({ Jobs }) => ({
    Jobs: Jobs && { ...Jobs, timeout: random.pick([undefined, ...DECLARED_TIMEOUTS]) },
  });
  const queue: Design = {
    Jobs: { ...anyJobs(random), timeout: random.pick([undefined, 40, 40]) },
    Access: hasPart ? { on: ['Jobs'], reader: 1 } : undefined,
  };
  const group: Design = { Net: NET, Group: anyGroup(random), Rule: hasPart ? { port: 8080 } : undefined };
  const shop =
    target === 'Jobs'
      ? new Drafts(random, queue, [otherDelay(random), otherTimeout])
      : new Drafts(random, group, [otherPorts(random)]);
  const ports = [...PORTS_BY_HAND, ...(hasPart ? [8080, 8080] : PORTS_BY_HAND), 80, 443];
  const meddle = (): Deed =>
    target === 'Group'
      ? { do: 'toggle', target, port: random.pick(ports) }
      : random.pick<Deed>([
          { do: 'change', target },
          { do: 'tweak', target, by: 'alice' },
          { do: 'grant', target, reader: random.between(66, 68) },
        ]);
  const soon = (deed: Deed): Step => ({ ...deed, afterMs: random.between(0, random.pick([100, 1000, 5000])) });
  const [hold, release] = [() => anyHold(random, target), () => anyRelease(random, target)];
  const deploy = (): Deed[] =>
    owner ? [shop.edited(shop.provision)(), ...(owner === 'terraform' ? [shop.upload()] : [])] : [shop.edited()()];
  const several = (): Step[] => [meddle(), ...[1, 2, 3].map(() => ({ ...meddle(), afterMs: random.between(1, 300) }))];
  const drift = random.chance(0.65) ? 'heal' : 'ask';
  const openings: (() => Step[])[] = [
    () => [hold(), meddle(), meddle()],
    () => [meddle(), soon(hold())],
    () => [meddle(), shop.on('undo', target)()],
    () => [{ ...hold(), forMs: 20_000 }, ...several()],
    ...(drift === 'ask' ? [several, several, several, several] : []),
  ];
  const moves: Move[] = [
    ...[meddle, meddle, several, hold, release, release, deploy, deploy],
    () => [...deploy(), soon(hold()), soon(meddle())],
    () => [...deploy(), soon(meddle())],
    () => [shop.on('undo', target)(), ...deploy().map(soon)],
    () => random.pick<Deed>([{ do: 'pause' }, { do: 'sweep' }, { do: 'rollback' }]),
    ...(owner ? [] : [shop.on('delete', target)]),
  ];
  const guard: Deed = owner === 'cloudformation' ? { do: 'guard' } : shop.upload();
  const opening = random
    .pick(openings)()
    .map((step): Step => (step.afterMs === undefined ? { ...step, waits: true } : step));
  const first = [...(owner ? [shop.provision()] : []), guard, ...opening];
  const script = improvised(random, first, moves, owner);
  const verdict = (): Verdict => random.pick(['approve', 'approve', 'accept', 'accept', 'snooze', 'snooze', 'reject']);
  return {
    ...script,
    ...anyHabits(random),
    verdicts: random.chance(0.7) ? Array.from({ length: random.between(0, 6) }, verdict) : undefined,
    policy: { ...script.policy, undeclared: random.pick([undefined, 'heal']), drift },
  };
}

export const FAMILIES = {
  everyday,
  guarded,
  followed,
  exporting,
  rivals,
  policies,
  rules,
  strangers,
  secrets,
  lifecycle,
  decisions,
  baselines,
  incidents,
};

export type FamilyName = keyof typeof FAMILIES;
