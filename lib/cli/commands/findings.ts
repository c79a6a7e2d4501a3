import type { ControlPlane } from '../../control-plane/client.ts';
import { locateFinding } from '../../control-plane/findings.ts';
import type { FindingKey } from '../../engine/audit/acceptance.ts';
import type { Finding } from '../../model/compliance.ts';
import { printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { type CommonOptions, indent, type Result } from '../output.ts';
import { controlPlane } from '../stacks.ts';

// What `accept` and `release` do when they are given a finding.

export type AcceptOptions = CommonOptions & { only?: number[]; reason?: string; until?: string };

const findingLine = ({ rule, type, id, name = id, account, region, message }: Finding): string[] =>
  indent([printable(`${rule} on ${type} ${name} (${account}, ${region}): ${message}`)]);

export async function acceptFinding(findingId: string, options: AcceptOptions): Promise<Result> {
  const { only, reason, until } = options;
  if (only) throw new UserError('A finding is accepted whole, so it takes no --only.');
  if (!reason?.trim() || !until)
    throw new UserError('To accept a finding, give --reason TEXT and --until DAY. Reports show both, with your name.');
  const plane = await controlPlane(options);
  const key = await locateFinding(plane, findingId);
  if (!key) throw new UserError(`There is no finding ${findingId}. "setpoint sweep" lists the open ones.`);
  const finding = await plane.call('decisions', 'acceptFinding', { ...key, reason, until });
  const lines = [
    `You have accepted this finding until the end of ${until}, UTC:`,
    ...findingLine(finding),
    `It opens again then, or as soon as it says anything else. To withdraw, run "setpoint release ${findingId}".`,
  ];
  const json = { id: findingId, verdict: 'accept', by: finding.exception?.by, outcome: 'accepted', until, finding };
  return { json, text: lines.join('\n') };
}

export async function releaseFinding(plane: ControlPlane, key: FindingKey): Promise<Result> {
  const finding = await plane.call('decisions', 'releaseFinding', key);
  const lines = ['The acceptance is withdrawn, and this finding is open again:', ...findingLine(finding)];
  return { json: { id: key.findingId, outcome: 'released', finding }, text: lines.join('\n') };
}
