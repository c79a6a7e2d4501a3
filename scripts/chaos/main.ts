// `npm run chaos`: changes resources by hand while the local cloud fails the control plane in every way that it can,
// and checks that each change ends healed or alerted.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isCallError } from '../../lib/aws/errors.ts';
import { connect } from '../../lib/control-plane/client.ts';
import { MINUTE_MS, SECOND_MS } from '../../lib/model/duration.ts';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { type Controls, controlsOf, type Fault } from '../../localstack/controls.ts';
import { DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';
import { inScratchCloud, type Setpoint } from '../scratch-cloud.ts';
import { type Species, speciesFor } from './estate.ts';
import { Killer } from './killer.ts';
import { recordsOf, standingOf, straysIn, trespassesIn } from './verdict.ts';

const [PERSON, OURS, PREFIX] = ['alice', 'assumed-role/Setpoint', 'chaos-'];
const [CHANGES, KILLS, OF_EACH_TYPE] = [300, 8, 20];
const SETTLE_WITHIN_MS = 20 * MINUTE_MS;

/** One stack may heal all that drifts in it. The other soon reaches the usual cap, and must ask. */
const HEALS_ALLOWED = { [`${PREFIX}a`]: 5000, [`${PREFIX}b`]: 25 };
const STACKS = Object.keys(HEALS_ALLOWED).map((name) => `${name}/default`);

/** Each takes its share of what those before it let through, so that they fail 20% of calls between them. */
const FAULTS: Fault[] = [
  { kind: 'throttle', share: 0.08 },
  { kind: 'error', share: 0.08 / 0.92 },
  { kind: 'hang', share: 0.04 / 0.84, ms: 300 },
  { kind: 'delay', share: 0.1, ms: 300 },
];

const pick = <Member>(members: Member[]): Member => members[Math.floor(Math.random() * members.length)] as Member;

async function deploy(setpoint: Setpoint, species: Species[], folder: string): Promise<void> {
  for (const [name, stack] of Object.entries(HEALS_ALLOWED)) {
    const resources = species.flatMap(({ type, declaration }, kind) =>
      Array.from({ length: OF_EACH_TYPE }, (_, n) => [
        `R${kind}x${n}`,
        { Type: type, Properties: declaration(`${name}-${n}`) },
      ]),
    );
    writeFileSync(join(folder, 'template.json'), JSON.stringify({ Resources: Object.fromEntries(resources) }));
    writeFileSync(join(folder, 'setpoint.yaml'), JSON.stringify({ name, sweep: '1m', drift: { limits: { stack } } }));
    const { ok, stderr } = await setpoint('apply', folder, '--yes');
    if (!ok) throw new UserError(stderr);
  }
}

/** Goes on until so many have taken effect: a change to what has just been deleted does not count. */
async function changeByHand(targets: { species: Species; id: string }[], wanted: number): Promise<void> {
  for (let [made, turn] = [0, 1]; made < wanted; turn++) {
    const { species, id } = pick(targets);
    try {
      await pick(species.changes)(id, turn);
      made++;
      await sleep(200);
    } catch (error) {
      if (!isCallError(error) || turn > 10 * wanted) throw error;
    }
  }
}

async function faultsSeen(controls: Controls, since: number): Promise<string> {
  const calls = await controls.calls({ since, caller: OURS });
  const failed = calls.filter(({ struck }) => struck).length;
  return `${failed} of Setpoint's ${calls.length} calls were failed (${Math.round((100 * failed) / calls.length)}%)`;
}

async function run(setpoint: Setpoint, port: number, killer: Killer, folder: string): Promise<boolean> {
  const credentials = { accessKeyId: PERSON, secretAccessKey: 'unused' };
  const connection = { endpoint: endpointOf(port), region: DEFAULT_REGION, credentials };
  const [controls, species, plane] = [
    controlsOf(connection.endpoint),
    speciesFor(connection),
    await connect(connection),
  ];
  await deploy(setpoint, species, folder);
  const ours = (await recordsOf(plane, STACKS)).flatMap(({ type, id = '' }) =>
    species.flatMap((one) => (one.type === type ? { species: one, id } : [])),
  );
  const theirs = await Promise.all(
    species.map(async (one) => ({ species: one, id: await one.makeByHand('bystander') })),
  );

  const since = await controls.sequence();
  for (const fault of FAULTS) await controls.addFault({ ...fault, caller: OURS });
  await controls.disturbEvents({ lost: 0.2, repeated: 0.1, late: 0.1 });
  killer.arm(KILLS);
  await Promise.all([changeByHand(ours, CHANGES), ...theirs.map(({ species: one, id }) => one.changes[0]?.(id, 1))]);
  console.log(`Made ${CHANGES} changes to ${ours.length} resources. The faults stay on while they are dealt with.`);

  const start = Date.now();
  let standing = await standingOf(plane, STACKS, species);
  while (standing.unsettled.length > 0 && Date.now() - start < SETTLE_WITHIN_MS) {
    console.error(`${standing.unsettled.length} to go…`);
    await sleep(15 * SECOND_MS);
    standing = await standingOf(plane, STACKS, species);
  }

  const records = await recordsOf(plane, STACKS);
  const writes = await controls.events({ since, caller: OURS });
  const problems = {
    'neither healed nor alerted': standing.unsettled,
    'twins and orphans': await straysIn(records, species, PREFIX),
    'writes outside the stacks': trespassesIn(writes, records),
    'lost records': ours.filter(({ id }) => !records.some((record) => record.id === id)).map(({ id }) => id),
  };
  console.log(`${await faultsSeen(controls, since)}, and its functions were killed ${killer.kills} times mid-heal.`);
  const seconds = Math.round((Date.now() - start) / SECOND_MS);
  console.log(
    `${seconds} s after the last change, ${standing.asDeclared} are as declared and ${standing.alerted} alerted.`,
  );
  for (const [name, found] of Object.entries(problems)) {
    console.log([`${found.length === 0 ? 'ok  ' : 'MISS'} ${name}: ${found.length}`, ...found].join('\n       '));
  }
  return killer.kills > 0 && Object.values(problems).every((found) => found.length === 0);
}

const [scratch, killer] = [mkdtempSync(join(tmpdir(), 'setpoint-chaos-')), new Killer(PERSON)];
await inScratchCloud((setpoint, port) => run(setpoint, port, killer, scratch), {
  watch: ({ request }) => killer.watch(request.http),
})
  .catch((error) => console.error(`Error: ${messageOf(error)}`))
  .then((hasHeld) => {
    process.exitCode = hasHeld ? 0 : 1;
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
