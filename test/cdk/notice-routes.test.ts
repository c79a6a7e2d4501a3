import { describe, expect, it } from 'vitest';
import { FUNCTIONS } from '../../lib/cdk/names.ts';
import { settingsOf } from '../../lib/cdk/props.ts';
import { MAX_EMAILS, MAX_ROUTES } from '../../lib/cdk/route-props.ts';
import { changesBetween } from '../../lib/install/changes.ts';
import { arn, Installation } from './installation.ts';

const pay = { stacks: ['pay/*'] };
const routes = (length: number, route: (at: number) => object = () => ({})) =>
  Object.fromEntries(Array.from({ length }, (_, at) => [`r${at}`, route(at)]));
const emails = (length: number) => Array.from({ length }, (_, at) => `p${at}@example.com`);

describe('the props of notice routes', () => {
  it('give a team a route of its name, which takes only its own', () => {
    const { limits } = settingsOf({ teams: { pay: { ...pay, notices: { severity: 'high' } }, shop: pay } });
    expect(limits.noticeRoutes).toEqual({ pay: { teams: ['pay'], severity: 'high' } });
  });

  it.each([
    [{ noticeRoutes: { a: { email: [] } } }, /noticeRoutes.a: .*"email"; the keys here are .*emails/],
    [{ teams: { pay: { ...pay, notices: { teams: ['shop'] } } } }, /"teams"; the keys here are stacks, kinds/],
    [
      { noticeRoutes: { a: { webhook: 'https://a.test/T0KEN' } } },
      /^(?!.*T0KEN).*SecureString \/setpoint\/webhooks\/NAME/s,
    ],
    [{ noticeRoutes: { a: { emails: ['a@b.test, c@d.test'] } } }, /emails\[0\]: must be one e-mail address/],
    [{ noticeRoutes: { a: { kinds: ['alert'] } } }, /kinds\[0\]: .*"asked"/],
    [{ noticeRoutes: { a: { kinds: [] } } }, /kinds: is empty, which would take no notice/],
    [{ noticeRoutes: { a: { severity: 'urgent' } } }, /severity: .*"critical"\|"high"/],
    [{ noticeRoutes: { a: { stacks: ['pay'] } } }, /use "pay\/\*"/],
    [{ noticeRoutes: { 'on call': {} } }, /a name can have 64 letters/],
    [{ teams: { pay }, noticeRoutes: { a: { teams: ['pai'] } } }, /no team "pai"; did you mean "pay"/],
    [{ teams: { pay }, noticeRoutes: { pay: {} } }, /use teams.pay.notices/],
    [{ noticeRoutes: { a: { chat: true }, 'a-chat': {} } }, /would share the topic setpoint-notices-a-chat/],
    [{ noticeRoutes: { 'a.b': {}, a_b: {} } }, /would share the topic setpoint-notices-a_b/],
    [{ noticeRoutes: routes(MAX_ROUTES + 1) }, /41 routes .* room for 40/],
    [{ noticeRoutes: { a: { emails: emails(MAX_EMAILS + 1) } } }, /101 e-mail addresses/],
  ])('refuse case %#', (props, message) => {
    expect(() => settingsOf(props)).toThrow(message);
  });

  it('show in an upgrade that would drop one', () => {
    const earlier = settingsOf({ teams: { pay: { ...pay, notices: { emails: ['pay@example.com'] } } } });
    expect(changesBetween(earlier, settingsOf({ teams: { pay } })).wider).toEqual([
      'No longer: the route pay sends notices of the team pay to the topic setpoint-notices-pay, pay@example.com',
    ]);
  });
});

describe('as many routes as the props take', () => {
  const installed = new Installation({
    readOnly: false,
    createTrail: true,
    secrets: ['*'],
    noticeRoutes: routes(MAX_ROUTES, (at) => ({ webhook: true, chat: true, emails: emails(at ? 0 : MAX_EMAILS) })),
  });
  const whoMay = (action: string, resource: string, context = {}) =>
    FUNCTIONS.filter((name) => installed.may(name, action, resource, context));

  it('fit in one stack', () => {
    expect(installed.all('SNS::Topic')).toHaveLength(1 + 2 * MAX_ROUTES);
    expect(installed.all('SNS::Subscription')).toHaveLength(MAX_EMAILS);
    expect(installed.resources.length).toBeLessThan(450);
    expect(JSON.stringify(installed.template, null, 1).length).toBeLessThan(1_000_000);
  });

  it.each(['r0', 'r0-chat'])('have a topic %s that is as closed as the first', (name) => {
    const [first, topic] = ['setpoint-notices', `setpoint-notices-${name}`].map((one) => arn('sns', one));
    expect(whoMay('sns:Publish', topic)).toEqual(['notify', 'webhook']);
    expect(whoMay('sns:Subscribe', topic)).toEqual([]);
    const denials = (on: string) =>
      installed
        .policyOn(on)
        .flatMap((one) => (one.Effect === 'Deny' ? { ...one, Sid: '', Resource: one.Resource === on } : []));
    expect(denials(topic)).toEqual(denials(first));
  });

  it('have URLs that only the webhook function reads, even where bundles may look up any secret', () => {
    const url = arn('ssm', 'parameter/setpoint/webhooks/r0');
    expect(whoMay('ssm:GetParameter', url)).toEqual(['webhook']);
    for (const action of ['GetParameters', 'GetParameterHistory', 'PutParameter']) {
      expect(whoMay(`ssm:${action}`, url)).toEqual([]);
    }
    const decrypts = (name: string) =>
      installed.may('webhook', 'kms:Decrypt', arn('kms', 'key/1'), { 'kms:EncryptionContext:PARAMETER_ARN': name });
    expect([decrypts(url), decrypts(arn('ssm', 'parameter/setpoint/other'))]).toEqual([true, false]);
  });
});
