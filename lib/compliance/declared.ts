import { isDeepStrictEqual } from 'node:util';
import { configurationItemOf } from '../drivers/configuration-item.ts';
import { addressOf, type Scope } from '../model/address.ts';
import { type ComplianceSettings, type Exception, PACKS } from '../model/compliance.ts';
import { holdsUnknown, type References, type StackDefinition } from '../model/definition.ts';
import { MINUTE_MS } from '../model/duration.ts';
import { withEdit } from '../model/edits.ts';
import { type Properties, stableText } from '../model/json.ts';
import type { Problem } from '../model/problem.ts';
import { type DeclaredItem, declaredIn } from './declared-siblings.ts';
import { judgeOf } from './declared-verdicts.ts';
import { exceptionFor, exceptionsAbout, hasExpired, mayExcuse } from './exceptions.ts';
import { isControl, isOverruled, rulesOf } from './rules.ts';
import type { Rule } from './shared/rule.ts';
import { type Nameable, whyStray } from './stray-exceptions.ts';

export interface Review {
  errors: Problem[];
  warnings: Problem[];
}

export interface Reviewed extends Pick<StackDefinition, 'stack' | 'settings' | 'resources'> {
  scope: Partial<Scope>;
}

/** What a plan has found out. Without it, parameters may still be open too. */
export interface Known {
  references: References;
  /** The physical id, the name and the ARN of a resource that exists. */
  namesOf(logicalId: string): string[];
}

const MAX_REVIEW_MS = MINUTE_MS;
const MAX_PROBLEMS = 500;
const MAX_MESSAGE_CHARACTERS = 1000;

function problemAt(where: string, text: string): Problem {
  const cut = where.lastIndexOf(':');
  const message = text.replace(/\s+/g, ' ');
  return {
    file: where.slice(0, cut),
    line: Number(where.slice(cut + 1)),
    message: message.length > MAX_MESSAGE_CHARACTERS ? `${message.slice(0, MAX_MESSAGE_CHARACTERS)}...` : message,
  };
}

/** An edit is shown only if it can be pasted as it is, into this resource, and gives no secret away. */
function adviceFor({ resource, properties, shared }: DeclaredItem, edit: Properties | undefined): string | undefined {
  const entries = Object.entries(edit ?? {});
  const isHeldBack = ([name]: [string, unknown]): boolean =>
    resource.secretProperties.includes(name) || shared.includes(name);
  if (entries.length === 0 || holdsUnknown(edit) || entries.some(isHeldBack)) return undefined;
  const steps = entries.map(([name, value]) => {
    if (value === null) return `take out ${name}`;
    const isWhole = stableText(withEdit(properties[name], value)) === stableText(value);
    return isWhole ? `set ${name}: ${JSON.stringify(value)}` : `merge ${JSON.stringify(value)} into ${name}`;
  });
  return `In its Properties, ${steps.join(', and ')}`;
}

function whyNotExcused(exceptions: Exception[], rule: Rule, names: string[]): string | undefined {
  const about = exceptionsAbout(exceptions, rule, names);
  const lapsed = about.find((exception) => mayExcuse(exception, rule));
  if (lapsed) return `Its exception ran out on ${lapsed.until}`;
  return about.length > 0 ? "Only the installer's exceptions excuse from the installer's rules" : undefined;
}

function aboutSettings(settings: ComplianceSettings, now: number): Problem[] {
  const expired = settings.exceptions.flatMap((exception) => {
    const { where, rule, resource, until } = exception;
    const message = `the exception from ${rule} for ${resource} ran out on ${until}; renew it or take it out`;
    return where && hasExpired(exception, now) ? problemAt(where, message) : [];
  });
  const overruled = settings.rules.flatMap((rule) =>
    rule.where && isOverruled(rule, settings)
      ? problemAt(rule.where, `rule ${rule.id} is not used, since the installer has a rule with that id`)
      : [],
  );
  return [...expired, ...overruled];
}

/** What an exception can call it. */
function namesOf({ resource, type, properties }: DeclaredItem, stack: string, known: Known | undefined): string[] {
  const { logicalId, physicalId } = resource;
  const { name } = configurationItemOf(type, '', properties);
  const names = [logicalId, addressOf(stack, logicalId), name, physicalId, ...(known?.namesOf(logicalId) ?? [])];
  return names.filter((one) => one !== undefined);
}

async function aboutStrays(
  settings: ComplianceSettings,
  stack: string,
  resources: Nameable[],
  now: number,
): Promise<Problem[]> {
  const own = settings.exceptions.filter((exception) => !exception.mandatory && !hasExpired(exception, now));
  // Another stack can have switched the pack on.
  const rules = own.length > 0 ? await rulesOf({ ...settings, packs: [...PACKS] }) : [];
  return own.flatMap((exception) => {
    const rule = rules.find(({ id }) => id === exception.rule);
    const message = rule && whyStray(exception, rule, stack, resources);
    return message && exception.where ? problemAt(exception.where, message) : [];
  });
}

const sentences = (parts: (string | undefined)[]): string =>
  parts.flatMap((part) => (part ? `${part.replace(/\.$/, '')}.` : [])).join(' ');

/**
 * Holds a stack's declared resources to its rules. To break an enforced rule is an error, except in guard mode, where
 * a rollout creates nothing.
 */
export async function reviewDeclared(
  { stack, scope, settings, resources }: Reviewed,
  now: number,
  known?: Known,
): Promise<Review> {
  const { compliance, mode } = settings;
  if (!compliance || resources.length === 0) return { errors: [], warnings: [] };
  const rules = (await rulesOf(compliance)).filter(({ liveOnly }) => !liveOnly);
  const circumstances = { now, account: scope.account ?? '', region: scope.region ?? '' };
  const items = rules.length + compliance.exceptions.length > 0 ? declaredIn(resources, scope, known?.references) : [];
  const named = (compliance.exceptions.length > 0 ? items : []).map((item): Nameable => {
    const isWhole = Boolean(known?.namesOf(item.resource.logicalId).length);
    return { type: item.type, names: namesOf(item, stack, known), isWhole };
  });
  const warnings = [...aboutSettings(compliance, now), ...(await aboutStrays(compliance, stack, named, now))];
  const review: Review = { errors: [], warnings };
  const descriptions = new Map(
    compliance.rules.filter((rule) => !isOverruled(rule, compliance)).map(({ id, description }) => [id, description]),
  );
  const deadline = performance.now() + MAX_REVIEW_MS;

  for (const declared of rules.length > 0 ? items : []) {
    const { logicalId, where } = declared.resource;
    const report = (isEnforced: boolean, ...parts: (string | undefined)[]): void => {
      const problems = isEnforced && mode === 'manage' ? review.errors : review.warnings;
      const problem = problemAt(where, sentences(parts));
      // A resource is judged once for each of its rival policies, and a part once for each of its hosts.
      if (problems.length < MAX_PROBLEMS && !problems.some((one) => isDeepStrictEqual(one, problem)))
        problems.push(problem);
    };
    if (performance.now() > deadline) {
      report(
        rules.some(({ enforce }) => enforce),
        `the rules took over a minute, which is the limit, and stopped at ${logicalId}`,
      );
      break;
    }
    const judge = judgeOf(declared, circumstances, known !== undefined);
    const names = [declared, ...(declared.apart?.possibleHosts ?? [])].flatMap((one) => namesOf(one, stack, known));
    for (const rule of rules.filter((candidate) => candidate.covers(declared.type))) {
      const verdict = judge(rule);
      if (verdict.kind === 'pass' || verdict.kind === 'skip' || exceptionFor(compliance.exceptions, rule, names, now))
        continue;
      const label = `${rule.mandatory ? "the installer's " : ''}rule ${rule.id} (${rule.severity}${rule.enforce ? ', enforced' : ''})`;
      if (verdict.kind === 'fail') {
        const advice = adviceFor(declared, verdict.edit) ?? (isControl(rule) ? rule.fix : descriptions.get(rule.id));
        report(
          rule.enforce === true,
          `${logicalId} breaks ${label}: ${verdict.message}`,
          advice,
          whyNotExcused(compliance.exceptions, rule, names),
        );
      } else if (rule.enforce) {
        report(
          false,
          `${logicalId} cannot be checked against ${label} yet: ${verdict.reason}`,
          known ? 'Sweeps will check it' : 'The rollout checks it again',
        );
      }
    }
  }
  return review;
}
