import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Change } from '../../lib/model/change.ts';
import type { Notice } from '../../lib/model/notice.ts';
import type { NoticeRoute, NoticeRoutes } from '../../lib/model/notice-route.ts';
import { deliveriesOf } from '../../lib/notices/deliveries.ts';
import { digestOf } from '../../lib/notices/digest.ts';
import { ranked, takes } from '../../lib/notices/routing.ts';
import { aFinding, aNotice, anAlert, many, SCOPE } from './support.ts';

const team = (...stacks: string[]) => ({ stacks, deployers: [], approvers: [], planners: [], viewers: [] });
const PEOPLE = { administrators: [], teams: { pay: team('pay/*'), shop: team('shop/*'), ops: team('*') } };

const delivered = (notices: Notice[], routes: NoticeRoutes) => {
  const all = notices.map((notice) => ranked(notice, PEOPLE));
  return deliveriesOf(
    digestOf(SCOPE, all, () => true),
    routes,
  );
};

const at = (stack: string, name: string) => ({ stack, address: `${stack}/${name}` });
const pause = aNotice('', { kind: 'paused', stack: '*', address: '*', changes: undefined });
const plan = anAlert('Plan', { kind: 'plan', changes: [], approvers: [{ stack: 'pay/prod', teams: ['pay'] }] });

describe('a notice’s severity', () => {
  const changing = (...path: string[]): { changes: Change[] } => ({ changes: [{ path, actual: 'x' }] });
  const step = { address: 'shop/prod/A', type: 'AWS::IAM::Role', action: 'change', ...changing('Policies') } as const;

  it.each([
    ['a heal', aNotice('A'), 'low'],
    ['a heal of a tag named Role', aNotice('A', changing('Tags', 'Role')), 'low'],
    ['a heal of a redrive policy', aNotice('A', changing('RedrivePolicy', 'maxReceiveCount')), 'low'],
    ['a decision about a policy', aNotice('A', { kind: 'approved', ...changing('Policy') }), 'low'],
    ['an alert', anAlert('A'), 'medium'],
    ['a plan', anAlert('A', { kind: 'plan', changes: [], steps: [step] }), 'medium'],
    ['a hold that ends', aNotice('A', { kind: 'ending' }), 'medium'],
    ['drift that stays', aNotice('A', { kind: 'drifted' }), 'medium'],
    ['a heal of a public permission', aNotice('A', changing('PolicyStatements')), 'high'],
    ['an open port', anAlert('A', changing('SecurityGroupIngress')), 'high'],
    ['an open bucket', aNotice('A', { kind: 'drifted', ...changing('PublicAccessBlockConfiguration', 'x') }), 'high'],
    ['a deletion', anAlert('A', { changes: [{ path: [], desired: {} }] }), 'high'],
    ['a fight', anAlert('A', { kind: 'fight' }), 'high'],
    ['a failed heal', anAlert('A', { kind: 'failure' }), 'high'],
    ['a failed rollout', aNotice('A', { kind: 'failed' }), 'high'],
    ['a pause of every stack', pause, 'high'],
    ['findings', aFinding('A', { one: 'low', other: 'critical' }), 'critical'],
  ])('for %s', (_, { severity }, expected) => expect(severity).toBe(expected));
});

describe('a route', () => {
  const notices = {
    payHeal: aNotice('A', at('pay/prod', 'A')),
    shopAlert: anAlert('B'),
    devFailure: aNotice('C', { ...at('shop/dev', 'C'), kind: 'failed' }),
    unmanaged: aFinding('D', { 'S3.2': 'critical' }, { stack: '@111122223333/eu-west-1' }),
    pause,
    plan,
  };

  it.each<[NoticeRoute, string]>([
    [{}, 'payHeal shopAlert devFailure unmanaged pause plan'],
    [{ teams: ['ops'] }, 'payHeal shopAlert devFailure unmanaged pause plan'],
    [{ teams: ['pay'] }, 'payHeal pause plan'],
    [{ teams: ['shop'] }, 'shopAlert devFailure pause plan'],
    [{ stacks: ['*/prod'] }, 'payHeal shopAlert pause plan'],
    [{ stacks: ['@*'] }, 'unmanaged pause'],
    [{ kinds: ['asked', 'failed'] }, 'shopAlert devFailure plan'],
    [{ severity: 'high' }, 'devFailure unmanaged pause'],
    [{ teams: ['shop'], stacks: ['*/prod'], kinds: ['asked', 'failed'], severity: 'medium' }, 'shopAlert plan'],
  ])('%j takes %s', (route, expected) => {
    const taken = Object.entries(notices).filter(([, notice]) => takes(route, ranked(notice, PEOPLE)));
    expect(taken.map(([name]) => name).join(' ')).toBe(expected);
  });

  it('that takes nothing of a digest is sent nothing', () => {
    const deliveries = delivered([anAlert('B')], { pay: { teams: ['pay'], webhook: true, chat: true } });
    expect(deliveries.filter(({ route }) => route)).toEqual([]);
  });

  it('is told of no finding below its severity, though the resource has a worse one', () => {
    const findings = many(5, (name) => aFinding(name, { 'S3.2': 'high', 'S3.9': 'low' }));
    const [mail] = delivered(findings, { pager: { severity: 'high' } }).filter(({ route }) => route);
    expect(JSON.stringify(mail).match(/S3\.\d/g)).toEqual(['S3.2']);
  });

  it('of a team gets all of its own, and no trace of another’s, whatever is sent with them', () => {
    const makers = [
      (name: string, where: object) => aNotice(name, where),
      (name: string, where: object) => anAlert(name, where),
      (name: string, where: object) => aFinding(name, { [name]: 'high' }, where),
    ];
    const picks = fc.array(fc.tuple(fc.constantFrom(...makers), fc.constantFrom('pay', 'shop')), {
      minLength: 1,
      maxLength: 30,
    });
    const routes = { pay: { teams: ['pay'], webhook: true, chat: true } };
    fc.assert(
      fc.property(picks, (picked) => {
        const all = picked.map(([make, owner], n) => make(`${owner}${n}`, at(`${owner}/prod`, `${owner}${n}`)));
        const own = all.filter(({ stack }) => stack === 'pay/prod');
        const deliveries = delivered(all, routes);
        const theirs = deliveries.filter(({ route }) => route);
        const idsIn = (wanted: string, to?: string) =>
          deliveries
            .filter(({ channel, route }) => channel === wanted && route === to)
            .flatMap((one) => (one.channel === 'webhook' ? one.payload.notices : 'notices' in one ? one.notices : []))
            .map(({ id }) => id)
            .sort();

        expect(theirs).toEqual(delivered(own, routes).filter(({ route }) => route));
        expect(JSON.stringify(theirs)).not.toContain('shop');
        expect(idsIn('webhook', 'pay')).toEqual(own.map(({ id }) => id).sort());
        for (const channel of ['webhook', 'events']) expect(idsIn(channel)).toEqual(all.map(({ id }) => id).sort());
      }),
      { seed: 19, numRuns: 40 },
    );
  });
});
