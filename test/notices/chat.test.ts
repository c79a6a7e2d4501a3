import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NOTICE_KINDS } from '../../lib/model/notice.ts';
import { customNotificationOf } from '../../lib/notices/amazon-q.ts';
import { toWebhook } from '../../lib/notices/deliveries.ts';
import { digestOf } from '../../lib/notices/digest.ts';
import { bytesOf } from '../../lib/notices/published.ts';
import type { RankedNotice } from '../../lib/notices/routing.ts';
import { type Block, blocksOf } from '../../lib/notices/slack.ts';
import { ALICE, aFinding, aNotice, anAlert, many, SCOPE } from './support.ts';

const digest = (...notices: RankedNotice[]) => digestOf(SCOPE, notices, () => true);

const textsIn = (blocks: Block[]) =>
  blocks.flatMap((block) => ('text' in block ? [block.text] : 'elements' in block ? block.elements : []));

const BOB = 'arn:aws:iam::111122223333:user/bob';

describe('Slack’s blocks', () => {
  it('show each difference with its author, and how to decide all, some, or in the console', () => {
    const changes = [
      { path: ['DelaySeconds'], desired: 0, actual: 9, actors: [ALICE] },
      { path: ['Note'], desired: 'x'.repeat(900), actual: 'y', actors: [BOB] },
    ];
    const blocks = blocksOf(digest(anAlert('Orders', { changes })));
    const [header, , what, how] = textsIn(blocks).map(({ text }) => text);

    expect(blocks.map(({ type }) => type)).toEqual(['header', 'context', 'divider', 'section', 'section']);
    expect(header).toBe('Setpoint: shop/prod/Orders needs a decision');
    expect(what).toMatch(/\*Alert eOrders \(drift\)\* · medium\n`shop\/prod\/Orders`/);
    expect(what).toMatch(/1\. DelaySeconds: 0 → 9, changed by .*alice/);
    expect(what).toMatch(/2\. Note: .* → "y", changed by .*bob/);
    for (const command of ['approve eOrders ', 'approve eOrders --only', 'reject eOrders', 'console eOrders']) {
      expect(how).toContain(`\nsetpoint ${command}`);
    }
    expect(JSON.stringify(blocksOf(digest(anAlert('Orders'))))).not.toContain('--only');
  });

  it('put an alert before 300 heals, and count those that have no room', () => {
    const texts = textsIn(blocksOf(digest(...many(300, aNotice), anAlert('It')))).map(({ text }) => text);

    expect(texts[3]).toContain('setpoint approve eIt');
    const shown = texts.filter((text) => text.includes('*Healed*')).length;
    expect(texts.at(-1)).toContain(`Also ${300 - shown} healed`);
  });
});

it('a custom notification has the schema of Amazon Q Developer in chat applications', () => {
  expect(customNotificationOf(digest(aNotice('A'), anAlert('It')))).toEqual({
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title: 'Setpoint: 1 to decide, 1 healed',
      description: expect.stringMatching(/"declared" → "by hand".*alice.*setpoint approve eIt.*Healed: /s),
      keywords: ['medium'],
    },
    metadata: { summary: 'Setpoint: 1 to decide, 1 healed', enableCustomActions: false },
  });
});

it('whatever is sent stays within the limits of Slack and Amazon Q, and users’ text stays in code', () => {
  // Each of users' texts has this mark, which Setpoint's own words lack.
  const MARK = '¤';
  const piece = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 5 }),
    fc.constantFrom('<!channel>', '<@U1>', '@here', '<https://a.test|go>', '```', '`', '\n', '*b*', ':x:', '\ud83d'),
    fc.constantFrom('&', '"', '😀', '語').map((character) => character.repeat(700)),
  );
  const text = fc.array(piece, { maxLength: 3 }).map((pieces) => `${MARK}${pieces.join(MARK)}${MARK}`);
  const run = fc
    .tuple(text, fc.constantFrom(...NOTICE_KINDS), fc.constantFrom(0, 1, 3, 25), fc.constantFrom(1, 1, 1, 6, 30))
    .map(([said, kind, length, times]) =>
      many(times, (name) => {
        const changes = many(length, (key) => ({ path: [key, said], actual: said, actors: [said] }));
        const about = { stack: said, address: said, origin: { cdk: said }, changes };
        if (kind === 'asked') return anAlert(name, { ...about, reason: said, effect: said });
        if (kind === 'flagged') return aFinding(name, { [said + name]: 'high' }, about);
        return aNotice(name, { ...about, kind, actor: said, message: said });
      }),
    );
  const outsideCode = (markup: string) => markup.replace(/```\n[^`]*\n```|`[^`\n]+`/g, '');

  fc.assert(
    fc.property(fc.array(run, { minLength: 1, maxLength: 4 }), (runs) => {
      const whole = digest(...runs.flat());
      const [post] = toWebhook(whole);
      const { blocks = [], text: fallback } = post.payload;
      const { title, description } = customNotificationOf(whole).content;

      expect(bytesOf(post)).toBeLessThan(256 * 1024);
      expect(blocks.length).toBeLessThanOrEqual(50);
      expect(JSON.stringify(blocks).length).toBeLessThanOrEqual(12_000);
      expect(fallback.length).toBeLessThan(4000);
      expect(title.length).toBeLessThanOrEqual(250);
      expect(description.length).toBeLessThanOrEqual(3000);
      const markups = [fallback, title, description];
      for (const one of textsIn(blocks)) {
        expect(one.text.length).toBeLessThanOrEqual(one.type === 'plain_text' ? 150 : 3000);
        expect(one).toMatchObject(one.type === 'plain_text' ? { emoji: false } : { verbatim: true });
        if (one.type === 'mrkdwn') markups.push(one.text);
        else expect(one.text).not.toMatch(/[<>\n\p{Cs}]/u);
      }
      for (const markup of markups) {
        expect(markup).not.toMatch(/^$|[<>\p{Cs}]|:\/\/|@here\b/u);
        expect(outsideCode(markup)).not.toMatch(/[`¤]/);
      }
    }),
    { seed: 19, numRuns: 40 },
  );
});
