import type { Clock } from '../../../lib/model/clock.ts';
import type { TrailEvent } from '../../../lib/model/cloudtrail.ts';
import { SECOND_MS } from '../../../lib/model/duration.ts';
import type { JsonObject, Properties } from '../../../lib/model/json.ts';
import { timeOf } from '../../../lib/model/records.ts';
import { SCOPE } from './access.ts';

/** Less than the settling time of any simulated type. */
const LAG_MS = 8 * SECOND_MS;

export const roleOf = (caller: string): string => `arn:aws:iam::${SCOPE.account}:role/${caller}`;

export interface Thing {
  type: string;
  id: string;
  /** Who created it. */
  maker: string;
  token?: string;
  /** Left out once it has been deleted. */
  live?: Properties;
  /** Its earlier states, each with the time at which it ended. */
  past: { until: number; live?: Properties }[];
}

export interface Mutation {
  caller: string;
  type: string;
  id: string;
  token?: string;
  live: Properties | undefined;
  /** CloudTrail's name for the call, and its parameters. */
  call: string;
  parameters: JsonObject;
}

/** The watched resources as they really are, and the trail of every write to them. */
export class Account {
  readonly things = new Map<string, Thing>();
  readonly trail: TrailEvent[] = [];
  onWrite: (mutation: Mutation, before: Thing | undefined, event: TrailEvent) => void = () => {};
  private ids = 0;

  constructor(private readonly clock: Clock) {}

  newId(prefix: string): string {
    return `${prefix}-${String(++this.ids).padStart(8, '0')}`;
  }

  /** A stale read shows the oldest state that it still could. */
  read(id: string, isStale = false): Properties | undefined {
    const thing = this.things.get(id);
    return ((isStale && this.lagging(id)) || thing)?.live;
  }

  lagging(id: string): { live?: Properties } | undefined {
    return this.things.get(id)?.past.find(({ until }) => this.clock.now() - until < LAG_MS);
  }

  ofType(type: string): Thing[] {
    return [...this.things.values()].filter((thing) => thing.type === type);
  }

  existing(): (Thing & { live: Properties })[] {
    return [...this.things.values()].filter((thing): thing is Thing & { live: Properties } => thing.live !== undefined);
  }

  write(mutation: Mutation): void {
    const { caller, type, id, token, live, call, parameters } = mutation;
    const now = this.clock.now();
    const before = this.things.get(id);
    const past = [...(before?.past ?? []), { until: now, live: before?.live }];
    this.things.set(id, { ...(before?.live ? before : { type, id, maker: caller, token }), live, past });
    const event = {
      eventID: `event-${this.trail.length}`,
      eventTime: timeOf(now).replace(/\.\d+/, ''),
      eventSource: `${type.split('::')[1]?.toLowerCase()}.amazonaws.com`,
      eventName: call,
      readOnly: false,
      userIdentity: { arn: roleOf(caller), sessionContext: { sessionIssuer: { arn: roleOf(caller) } } },
      requestParameters: parameters,
    };
    this.trail.push(event);
    this.onWrite(mutation, before, event);
  }
}
