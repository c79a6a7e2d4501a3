import { diagnose } from '../../install/doctor.ts';
import { printable } from '../../model/describe.ts';
import { type CommonOptions, indent, paint, type Result } from '../output.ts';
import { controlPlane } from '../stacks.ts';

export async function doctor(options: CommonOptions): Promise<Result> {
  const checks = await diagnose(await controlPlane(options));
  const ok = checks.every(({ status }) => status === 'ok');
  const lines = checks.flatMap(({ check, status, problems }) => [
    `${paint(status === 'ok' ? 'green' : 'red', status.padEnd(7))}  ${check}`,
    ...problems.flatMap(({ problem, remedy }) => indent([printable(problem), printable(`→ ${remedy}`)], 11)),
  ]);
  return { json: { ok, checks }, text: lines.join('\n'), exitCode: ok ? undefined : 1 };
}
