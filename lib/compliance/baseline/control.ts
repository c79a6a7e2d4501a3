import type { ConfigurationItem, Evaluation, RuleSummary } from '../../model/compliance.ts';
import { DAY_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { type Json, own, type Properties } from '../../model/json.ts';
import type { Circumstances, Rule } from '../shared/rule.ts';

/** A rule of the baseline pack. */
export interface Control extends Rule {
  url: string;
  types: string[];
  /** The properties that it looks at. */
  reads: readonly string[];
}

/** What a check is given. To look at a property or a fact that is not known ends it, with the verdict `unknown`. */
export interface Seen<Property extends string> {
  id: string;
  properties: Record<Property, Json | undefined>;
  facts: Properties;
}

interface Definition<Property extends string> extends Omit<RuleSummary, 'url'> {
  types: string[];
  reads: Property[];
  liveOnly?: true;
  check(seen: Seen<NoInfer<Property>>, circumstances: Circumstances): Evaluation;
}

export const PASS: Evaluation = { kind: 'pass' };
export const SKIP: Evaluation = { kind: 'skip' };

export const fail = (message: string, edit?: Properties): Evaluation => ({
  kind: 'fail',
  message,
  ...(edit && { edit }),
});

const FAULTS_SHOWN = 3;

/** Passes when there are none. */
export function failOn(faults: string[], edit?: Properties): Evaluation {
  const distinct = [...new Set(faults)];
  const more = distinct.length > FAULTS_SHOWN ? [`and ${distinct.length - FAULTS_SHOWN} more`] : [];
  return distinct.length === 0 ? PASS : fail([...distinct.slice(0, FAULTS_SHOWN), ...more].join('; '), edit);
}

export function daysSince(date: Json | undefined, now: number): number {
  const then = Date.parse(String(date));
  if (Number.isNaN(then)) throw new Error('AWS gave no date');
  return (now - then) / DAY_MS;
}

/** For messages. They give a date and not an age, so that a finding reads the same from one day to the next. */
export const dayOf = (date: Json | undefined): string => String(date).slice(0, 10);

function seenIn({ id, properties, facts = {}, unknown }: ConfigurationItem): Seen<string> {
  const watched = (values: Properties, whenMissing?: string): Properties =>
    new Proxy(values, {
      get(_values, name: string) {
        const value = own(values, name);
        const reason = own(unknown, name) ?? (value === undefined ? whenMissing : undefined);
        if (reason !== undefined) throw new Error(`${name}: ${reason}`);
        return value;
      },
    });
  return { id, properties: watched(properties), facts: watched(facts, 'it was not read') };
}

export function guideTo(id: string): string {
  const [service, number] = id.toLowerCase().split('.');
  return `https://docs.aws.amazon.com/securityhub/latest/userguide/${service}-controls.html#${service}-${number}`;
}

export function control<Property extends string = never>({ check, ...definition }: Definition<Property>): Control {
  return {
    ...definition,
    url: guideTo(definition.id),
    covers: (type) => definition.types.includes(type),
    judge(item, circumstances) {
      try {
        return check(seenIn(item), circumstances);
      } catch (error) {
        return { kind: 'unknown', reason: messageOf(error) };
      }
    },
  };
}
