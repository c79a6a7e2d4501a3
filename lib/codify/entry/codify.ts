import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { providerOf } from '../../drivers/index.ts';
import { addressOf } from '../../model/address.ts';
import { alertId, verdictsFor } from '../../model/alert.ts';
import { KNOWN_AFTER_APPLY, type References } from '../../model/definition.ts';
import { printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { own, valueAt } from '../../model/json.ts';
import { inTerraform, nameIn } from '../../model/origin.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { holdsDigest } from '../../model/secrets.ts';
import { describeEdit } from '../describe.ts';
import type { Edit, Editor, Manual } from '../edit.ts';
import { type Deployment, templateEditor } from '../template/index.ts';
import { editTerraform } from '../terraform/index.ts';
import { type EditedFile, editedFiles } from './files.ts';
import { type Ledger, openFindingsOf, type Subject, subjectsOfResource } from './subject.ts';
import { type Request, requestFor } from './wanted.ts';

// From the ledger to a patch. It reads the ledger and the source, and writes to neither.

export interface SourceOptions extends Pick<Deployment, 'parameters' | 'name'> {
  /** A folder, or the main template in it. */
  source: string;
}

export interface Codified {
  /** The folder that the paths start from. */
  sourceDir: string;
  files: EditedFile[];
  manual: Manual[];
  notes: string[];
  /** Whether the ledger had anything to write down. If so, and there is neither a file nor a manual step, the source has it. */
  differs: boolean;
}

const isEmpty = ({ wanted, byHand }: Request): boolean => wanted.changes.length + byHand.length === 0;

export async function codify(ledger: Ledger, subjects: Subject[], options: SourceOptions): Promise<Codified> {
  const requests = await Promise.all(subjects.map((subject) => requestFor(ledger, subject)));
  const result = await codified(ledger, subjects[0]?.record as ResourceRecord, requests, options);
  const reminders = await Promise.all(subjects.map((subject) => toAccept(ledger, subject)));
  return { ...result, notes: [...result.notes, ...reminders.flat()] };
}

/** With the value in its code, Terraform has nothing to write, so its next state is just that of a refresh. */
async function toAccept(ledger: Ledger, { record: { declared, drift }, findings }: Subject): Promise<string[]> {
  const alert = inTerraform(declared.origin) && drift.alert && !findings ? await ledger.alert(drift.alert) : undefined;
  if (!alert || alert.end || !verdictsFor(alert).includes('accept')) return [];
  return [`Also run "setpoint accept ${alertId(alert)}". An apply that has nothing to write does not end this alert.`];
}

/** Its drift and its accepted values, or else its findings. Both at once could ask for opposite values. */
export async function codifyResource(
  ledger: Ledger,
  record: ResourceRecord,
  options: SourceOptions,
): Promise<Codified> {
  const kept = await codify(ledger, await subjectsOfResource(ledger, record), options);
  const findings = await openFindingsOf(ledger, record);
  if (findings.length === 0) return kept;
  const list = findings.map(({ rule, findingId }) => `${rule} (${findingId})`).join(', ');
  const address = addressOf(record.stack, record.logicalId);
  if (kept.differs)
    return { ...kept, notes: [...kept.notes, `${address} also has findings, which codify takes by id: ${list}.`] };
  const fixed = await codify(ledger, [{ record, findings }], options);
  return {
    ...fixed,
    notes: [`${address} has no drift and no accepted value, so this is for its findings: ${list}.`, ...fixed.notes],
  };
}

async function codified(
  ledger: Ledger,
  record: ResourceRecord,
  all: Request[],
  options: SourceOptions,
): Promise<Codified> {
  const { source, parameters, name } = options;
  const stats = await stat(source).catch(() => undefined);
  if (!stats) throw new UserError(`There is no folder ${source}.`);
  if (/\.zip$/i.test(source))
    throw new UserError(`${source} is a zip, which cannot be edited. Give the folder that it was made from.`);
  const [sourceDir, entry] = stats.isDirectory() ? [source] : [dirname(source), basename(source)];
  const requests = all.filter((request) => !isEmpty(request));
  const needsTemplate = requests.some(({ wanted }) => !wanted.origin);
  const template = needsTemplate
    ? templateEditor({ ...(await deploymentOf(ledger, record)), parameters, name, entry })
    : undefined;

  const [edits, manual, notes]: [Edit[][], Manual[], string[]] = [[], [], []];
  for (const { wanted, byHand } of requests) {
    const { address, origin } = wanted;
    const editor = !origin ? (template as Editor) : 'cdk' in origin ? describeForCdk : editTerraform;
    const result = await editor(sourceDir, wanted);
    const whereIs = result.whereIs ?? ((): string => nameIn(origin) ?? address);
    edits.push(result.edits);
    manual.push(...result.manual, ...byHand.map(({ path, why }) => ({ address, where: whereIs(path), why })));
    notes.push(...(result.notes ?? []).map((note) => `${address}: ${note}`));
  }
  return { sourceDir, files: await editedFiles(sourceDir, edits), manual, notes, differs: requests.length > 0 };
}

/** A CDK app is a program, so only its author can tell which line makes a property. */
const describeForCdk: Editor = async (_, { address, type, origin, changes }) => ({
  edits: [],
  manual: changes.map((change) => ({
    address,
    where: nameIn(origin) ?? address,
    why: `${describeEdit(change)} That is a property of the ${printable(type)} which this construct makes.`,
  })),
});

async function deploymentOf(ledger: Ledger, { stack, scope }: ResourceRecord): Promise<Deployment> {
  const [state, records] = await Promise.all([ledger.stack(stack), ledger.resources({ stack, scope })]);
  const byLogicalId = new Map(records.map((record) => [record.logicalId, record]));
  const references: References = (logicalId, attribute) => {
    const { type = '', id, declared, observed } = byLogicalId.get(logicalId) ?? {};
    const live = observed?.properties ?? {};
    const value = attribute
      ? (own(declared?.properties, attribute) ?? own(live, attribute) ?? valueAt(live, attribute.split('.')))
      : id && (providerOf(type)?.ref?.(id, live) ?? id);
    return value === undefined || holdsDigest(value) ? KNOWN_AFTER_APPLY : value;
  };
  return { stack, scope, references, follows: state?.follows };
}
