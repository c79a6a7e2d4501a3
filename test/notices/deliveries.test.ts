import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { toEvents, toTopic, toWebhook } from '../../lib/notices/deliveries.ts';
import { digestOf } from '../../lib/notices/digest.ts';
import { bytesOf } from '../../lib/notices/published.ts';
import type { RankedNotice } from '../../lib/notices/routing.ts';
import { ALICE, aNotice, anAlert, many, SCOPE } from './support.ts';

function render(notices: RankedNotice[], isWaiting = (_episode: string) => true) {
  const digest = digestOf(SCOPE, notices, isWaiting);
  const calls = toEvents(digest).map(({ notices }) => notices);
  return { mail: toTopic(digest), calls, events: calls.flat(), post: toWebhook(digest)[0].payload };
}

const saying = (text: string) => [
  anAlert('It', { changes: [{ path: ['Tags', text], actual: text }], reason: text, effect: text }),
  aNotice('Other', { message: text, actor: text, address: text, stack: text }),
];

describe('an e-mail', () => {
  it('says what a heal put back, and whose change that was', () => {
    expect(render([aNotice('Orders')]).mail).toEqual({
      channel: 'topic',
      subject: 'Setpoint: shop/prod/Orders healed',
      needsDecision: false,
      severity: 'low',
      teams: [],
      kinds: ['healed'],
      text: [
        'Setpoint: shop/prod/Orders healed',
        'From Setpoint in account 111122223333, eu-west-1',
        '',
        'Healed: shop/prod/Orders',
        '  VisibilityTimeout: 5 → 60',
        `  2027-01-05T09:30:00Z, changed by ${ALICE}`,
      ].join('\n'),
    });
  });

  it('says what changed, who changed it from where, and how to decide', () => {
    const { mail } = render([anAlert('Flag', { revision: 2 })]);

    expect(mail).toMatchObject({ subject: 'Setpoint: shop/prod/Flag needs a decision', needsDecision: true });
    for (const part of [
      '"declared" → "by hand"',
      `${ALICE} from 203.0.113.7`,
      'setpoint approve eFlag-2',
      'Puts back',
    ]) {
      expect(mail.text).toContain(part);
    }
  });

  it('marks a reminder, and names a pause of every stack', () => {
    const reminder = render([{ ...anAlert('Flag'), kind: 'reminder' }]).mail;
    const pause = render([aNotice('', { kind: 'paused', stack: '*', address: '*' })]).mail;

    expect(reminder.subject).toBe('Setpoint: shop/prod/Flag still needs a decision');
    expect(reminder.text).toContain('Reminder. Alert eFlag');
    expect(pause.subject).toBe('Setpoint: every stack paused');
  });

  it('has what needs a decision first, and what went wrong next', () => {
    const { mail } = render([aNotice('A'), aNotice('B', { kind: 'failed' }), anAlert('C'), aNotice('D')]);

    expect(mail.subject).toBe('Setpoint: 1 to decide, 1 failed, 2 healed in shop/prod');
    expect(mail.text.match(/(?<=shop\/prod\/)\w/g)).toEqual(['C', 'B', 'A', 'D']);
  });

  it('names the owner of a hold that ends soon, and ranks that with what needs a decision', () => {
    const ending = aNotice('Worker', { kind: 'ending', message: 'the hold ends at 10:00', changes: undefined });
    const { mail } = render([aNotice('A', { kind: 'failed' }), ending]);

    expect(mail).toMatchObject({ subject: 'Setpoint: 1 ending, 1 failed in shop/prod', needsDecision: true });
    expect(mail.text).toContain(
      `\n\nA hold ends soon: shop/prod/Worker\n  Owner: ${ALICE}\n  the hold ends at 10:00\n`,
    );
    expect(render([ending]).mail.subject).toBe('Setpoint: shop/prod/Worker has a hold that ends soon');
  });

  it('asks for no decision on an alert that has closed meanwhile', () => {
    const { mail } = render([anAlert('Flag')], () => false);

    expect(mail.needsDecision).toBe(false);
    expect(mail.text).toContain('no longer waits');
    expect(mail.text).not.toContain('setpoint approve');
  });
});

describe('an event', () => {
  it('has the documented fields, and none of the ledger’s own', () => {
    const notice = { ...anAlert('Flag', { version: 'v1', announced: 1 }), version: 'v2' };

    expect(render([notice]).events).toEqual([
      {
        format: 1,
        id: 'Flag-1',
        time: '2027-01-05T09:30:00.000Z',
        kind: 'asked',
        severity: 'medium',
        teams: [],
        stack: 'shop/prod',
        address: 'shop/prod/Flag',
        actor: ALICE,
        message: 'drift rule 1 says ask',
        changes: [{ path: ['Value'], desired: 'declared', actual: 'by hand' }],
        alert: {
          id: 'eFlag',
          episode: 'eFlag',
          kind: 'drift',
          effect: 'Puts back what is declared.',
          expiresAt: '2027-01-08T09:30:00.000Z',
          verdicts: ['approve', 'reject', 'accept', 'snooze'],
          authors: notice.alert?.authors,
        },
      },
    ]);
  });
});

it('an event lists an alert’s differences as they are numbered for people', () => {
  const changes = [
    { path: ['Timeout'], desired: 3, actual: 9 },
    { path: ['Ports'], desired: [], actual: [80, 22], missing: [], extra: [80, 22] },
  ];
  const { mail, events } = render([anAlert('It', { changes })]);

  expect(mail.text).toContain('1. Ports: + 22\n  2. Ports: + 80\n  3. Timeout: 3 → 9');
  expect(events[0]?.changes).toMatchObject([{ extra: [22] }, { extra: [80] }, { actual: 9 }]);
});

describe('size', () => {
  const changes = (count: number, length: number) =>
    many(count, (name) => ({ path: [name], actual: '語'.repeat(length) }));

  it.each([
    ['300 heals', many(300, aNotice)],
    ['300 alerts', many(300, anAlert)],
    ['30 large alerts', many(30, (name) => anAlert(name, { changes: changes(20, 900) }))],
    ['one huge alert', [anAlert('It', { changes: changes(500, 2000) })]],
  ])('of %s is within each channel’s limits, and programs still get every notice', (_, notices) => {
    const { mail, calls, events, post } = render(notices);
    const ids = notices.map(({ id }) => id);

    expect(Buffer.byteLength(mail.text)).toBeLessThan(200_000);
    expect(post.text.length).toBeLessThan(4000);
    expect(bytesOf(post)).toBeLessThan(250_000);
    for (const call of calls) {
      expect(call.length).toBeLessThanOrEqual(10);
      expect(bytesOf(call)).toBeLessThan(250_000);
    }
    expect(events.map(({ id }) => id)).toEqual(ids);
    expect(post.notices.map(({ id }) => id)).toEqual(ids);
  });

  it('cuts a long alert in the middle, and says so', () => {
    const { mail, post, events } = render([anAlert('It', { changes: changes(500, 2000) })]);

    for (const text of [mail.text, post.text]) {
      expect(text).toMatch(/Alert eIt .*more lines: see "setpoint alerts".*setpoint approve eIt/s);
    }
    expect(events).toMatchObject([{ truncated: true, alert: { id: 'eIt' } }]);
  });

  it('counts the notices that there is no room for', () => {
    const { text } = render([...many(300, aNotice), anAlert('It')]).post;

    expect(text).toContain('setpoint approve eIt');
    expect(text.match(/^Healed: /gm)?.length).toBe(300 - Number(text.match(/Also (\d+) healed/)?.[1]));
  });
});

describe('users’ text', () => {
  it('is no mention, link or markup in chat', () => {
    const { text } = render(saying('<!channel> @here <https://evil.test|go> ``` *bold* &lt;')).post;

    expect(text).toContain(
      '&lt;!channel&gt; [@]here &lt;https[:]//evil.test|go&gt; \\u0060\\u0060\\u0060 *bold* &amp;lt;',
    );
    expect(text).toMatch(/^```\n[^`<>]*\n```$/);
  });

  it('is unchanged for programs', () => {
    const { post, events } = render(saying('<b>&\n'));
    for (const [first] of [post.notices, events])
      expect(first?.changes).toEqual([{ path: ['Tags', '<b>&\n'], actual: '<b>&\n' }]);
  });

  it('starts no line, leaves no code block and spoils no subject, whatever it is', () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary', minLength: 1 }),
      fc.constantFrom('\n', '\r', '\u2028', '\u202e', '\x1b[2J', '```', '<', '\ud83d', '\uffff', '😀'.repeat(501)),
    );
    const lineCount = render(saying('plain')).mail.text.split('\n').length;
    fc.assert(
      fc.property(fc.array(piece, { minLength: 1, maxLength: 4 }), (pieces) => {
        const { mail, post } = render(saying(pieces.join('')));

        expect(mail.text.split('\n')).toHaveLength(lineCount);
        expect(mail.text + post.text).not.toMatch(/(?!\n)[\p{Cc}\p{Cs}\p{Zl}\p{Bidi_Control}\uffff]/u);
        expect(post.text).toMatch(/^```\n[^`<>]*\n```$/);
        expect(render(saying(pieces.join('')).slice(1)).mail.subject).toMatch(/^[ -~]{1,99}$/);
      }),
    );
  });
});
