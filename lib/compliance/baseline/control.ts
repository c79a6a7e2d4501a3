import type { RuleSummary, Specimen, Verdict } from '../../model/compliance.ts';
import { messageOf } from '../../model/errors.ts';
import { own, type Properties } from '../../model/json.ts';
import type { Circumstances, Rule } from '../rule.ts';

/** A rule of the baseline pack. */
export interface Control extends Rule {
  url: string;
  types: string[];
  /** The properties that it looks at. */
  reads: string[];
}

interface Definition extends Omit<RuleSummary, 'url'> {
  types: string[];
  reads: string[];
  liveOnly?: true;
  check(seen: Seen, circumstances: Circumstances): Verdict;
}

/** A specimen's properties and facts. To look at one that is not known ends the check, with the verdict `unknown`. */
export interface Seen extends Pick<Specimen, 'type' | 'id'> {
  properties: Properties;
  facts: Properties;
}

export const PASS: Verdict = { kind: 'pass' };
export const SKIP: Verdict = { kind: 'skip' };

export const fail = (message: string, edit?: Properties): Verdict => ({ kind: 'fail', message, ...(edit && { edit }) });

function seenIn({ type, id, properties, facts = {}, unknown }: Specimen): Seen {
  const guarded = (values: Properties, isNeeded: boolean): Properties =>
    new Proxy(values, {
      get(_values, name: string) {
        const value = own(values, name);
        const reason = own(unknown, name) ?? (isNeeded && value === undefined ? 'it was not read' : undefined);
        if (reason !== undefined) throw new Error(`${name} is not known: ${reason}`);
        return value;
      },
    });
  return { type, id, properties: guarded(properties, false), facts: guarded(facts, true) };
}

function guideTo(id: string): string {
  const [service = '', number] = id.split('.');
  const page = service.toLowerCase();
  return `https://docs.aws.amazon.com/securityhub/latest/userguide/${page}-controls.html#${page}-${number}`;
}

export function control({ check, ...definition }: Definition): Control {
  return {
    ...definition,
    url: guideTo(definition.id),
    covers: (type) => definition.types.includes(type),
    judge(specimen, circumstances) {
      try {
        return check(seenIn(specimen), circumstances);
      } catch (error) {
        return { kind: 'unknown', reason: messageOf(error) };
      }
    },
  };
}
