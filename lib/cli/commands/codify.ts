import { type Codified, codifyResource, codify as codifySubjects } from '../../codify/entry/codify.ts';
import { writeEdited } from '../../codify/entry/files.ts';
import { subjectsOfId } from '../../codify/entry/subject.ts';
import { printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { type CommonOptions, indent, paint, type Result, type Style } from '../output.ts';
import { controlPlane, oneResource } from '../stacks.ts';
import { Unresolved } from '../unresolved.ts';

interface Options extends CommonOptions {
  source?: string;
  write?: boolean;
  name?: string;
  parameter?: Record<string, string>;
}

const STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

export async function codify(name: string, options: Options): Promise<Result> {
  if (!options.source) throw new UserError('Give --source DIR, the folder with your templates or your Terraform code.');
  const plane = await controlPlane(options);
  const source = { source: options.source, name: options.name, parameters: options.parameter };
  const isId = /^[0-9a-f]{6,64}(-\d{1,9})?$/.test(name);
  const subjects = isId ? await subjectsOfId(plane.ledger, name) : undefined;
  const resource = async (): ReturnType<typeof oneResource> =>
    oneResource(plane, name).catch((error) => {
      if (!isId || !(error instanceof Unresolved) || error.kind !== 'unknown') throw error;
      throw new UserError(
        `There is no alert ${name}, and no declared resource has such a finding. "setpoint alerts" lists the open alerts.`,
      );
    });
  const result = subjects
    ? await codifySubjects(plane.ledger, subjects, source)
    : await codifyResource(plane.ledger, await resource(), source);
  const { sourceDir, files, manual, notes } = result;
  if (options.write) await writeEdited(sourceDir, files);
  const written = Boolean(options.write) && files.length > 0;
  return {
    json: { files: files.map(({ path, patch }) => ({ path, patch })), manual, notes, written },
    text: describe(name, result, written),
  };
}

/** A pipe gets the patch byte for byte. In a terminal, nothing in the user's file may move the cursor. */
function patchLines(patch: string): string[] {
  const lines = patch.replace(/\n$/, '').split('\n');
  if (!process.stdout.isTTY) return lines;
  return lines.map((line) => {
    const [style, text] = [STYLES[line[0] ?? ''], line.replace(/\r$/, '').split('\t').map(printable).join('\t')];
    return style ? paint(style, text) : text;
  });
}

/** `git apply` passes over what stands before a patch, so all else comes first. */
function describe(name: string, { files, manual, notes, differs }: Codified, written: boolean): string {
  const paths = printable(files.map(({ path }) => path).join(', '));
  const byHand = manual.flatMap(({ address, where, why }) => [
    printable(`${where} (${address})`),
    `  ${printable(why)}`,
  ]);
  const nothing = differs
    ? 'The source has these values already.'
    : `There is nothing to write down for ${printable(name)}: no drift, accepted value or finding is left of it.`;
  const paragraphs = [
    notes.map(printable),
    byHand.length > 0 ? [paint('yellow', 'To edit by hand:'), ...indent(byHand)] : [],
    files.length > 0 ? [written ? `Edited ${paths}:` : `To make this edit of ${paths}, add --write:`] : [],
    files.flatMap(({ patch }) => patchLines(patch)),
    files.length + manual.length === 0 ? [nothing] : [],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}
