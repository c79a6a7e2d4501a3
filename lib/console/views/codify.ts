import { type Codified, codifyResource, codify as codifySubjects } from '../../codify/entry/codify.ts';
import { subjectsOfId } from '../../codify/entry/subject.ts';
import { addressOf } from '../../model/address.ts';
import { episodeOf } from '../../model/alert.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { Codify } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { NotFound, type Query } from './query.ts';
import { recordAt } from './resource.ts';

/** Making a patch reads a whole stack's records. An edit of the source shows after this long. */
const KEPT_MS = 30 * SECOND_MS;

const forShell = (word: string): string => (/^[\w:/.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

interface Subject {
  /** What the command calls it. */
  name: string;
  version?: string;
  codified(source: string): Promise<Codified>;
}

async function subjectOf(mirror: Mirror, query: Query): Promise<Subject> {
  const { ledger } = mirror.plane;
  if (!query.alert) {
    const record = await recordAt(mirror, query);
    const name = addressOf(record.stack, record.logicalId);
    return { name, version: record.version, codified: (source) => codifyResource(ledger, record, { source }) };
  }
  const alert = await mirror.alert(episodeOf(query.alert));
  if (!alert) throw new NotFound(`There is no alert ${query.alert}.`);
  const name = query.alert;
  const codified = async (source: string): Promise<Codified> =>
    codifySubjects(ledger, (await subjectsOfId(ledger, name)) ?? [], { source });
  return { name, version: alert.version, codified };
}

function editsOf({ files, manual, notes, differs }: Codified): Codify['edits'] {
  // The server spells out control characters, and an indent should look like one.
  const shown = files.map(({ path, patch }) => ({ path, patch: patch.replaceAll('\t', '    ') }));
  return { files: shown, manual: manual.map(({ where, why }) => ({ where, why })), notes, differs };
}

/** For an alert or an address. It never writes. */
export async function codify(mirror: Mirror, query: Query, source?: string): Promise<Codify> {
  const { name, version, codified } = await subjectOf(mirror, query);
  const command = `setpoint codify ${forShell(name)} --source ${forShell(source ?? 'DIR')} --write`;
  if (source === undefined) return { command };
  const read = (): Promise<Codify> =>
    codified(source).then(
      (result) => ({ command, edits: editsOf(result) }),
      (error) => (error instanceof UserError ? { command, failure: error.message } : Promise.reject(error)),
    );
  return mirror.lasting.get(`codify ${name} ${version}`, read, () => KEPT_MS);
}
