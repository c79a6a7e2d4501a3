import { open, readFile, writeFile } from 'node:fs/promises';
import * as z from 'zod/mini';
import { UserError } from '../model/errors.ts';
import { parseIfJson } from '../model/json.ts';

const FORMAT = 1;
const OPENING = '{"setpointPlan":';

const savedPlan = z.object({
  stack: z.string(),
  /** The account and region that it was made for. */
  where: z.string(),
  /** The stack's count of rollouts at the time. */
  sequence: z.number(),
  fingerprint: z.string(),
  /** The packed bundle, in base64. */
  bundle: z.string(),
});

export type SavedPlan = z.infer<typeof savedPlan>;

/** Only its owner can read the file, since the bundle in it holds the parameters. */
export const savePlan = (file: string, plan: SavedPlan): Promise<void> =>
  writeFile(file, JSON.stringify({ setpointPlan: FORMAT, ...plan }), { mode: 0o600 });

/** Undefined if the path is anything but a saved plan. */
export async function readSavedPlan(path: string): Promise<SavedPlan | undefined> {
  if ((await openingOf(path)) !== OPENING) return undefined;
  const content = parseIfJson(await readFile(path, 'utf8'));
  const format = z.object({ setpointPlan: z.number() }).safeParse(content).data?.setpointPlan ?? FORMAT;
  if (format !== FORMAT)
    throw new UserError(`${path} is a plan of format ${format}, which this Setpoint cannot read. Plan again.`);
  const { data } = savedPlan.safeParse(content);
  if (!data) throw new UserError(`${path} is a saved plan, but it is damaged. Plan again.`);
  return data;
}

async function openingOf(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  const read = await file?.read(Buffer.alloc(OPENING.length)).catch(() => undefined);
  await file?.close();
  return read?.buffer.toString();
}
