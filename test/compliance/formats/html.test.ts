import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { parse } from 'parse5';
import { describe, expect, it } from 'vitest';
import { render } from '../../../lib/compliance/formats/index.ts';
import {
  aFinding,
  aGap,
  aReport,
  aRule,
  aSweep,
  aTrend,
  awkwardText,
  EMPTY,
  RUNS,
  reportSaying,
  TYPICAL,
} from './reports.ts';

const within = (node) => (node.childNodes ?? []).flatMap((child) => (child.tagName ? [child, ...within(child)] : []));
const textOf = (node) => node.value ?? (node.childNodes ?? []).map(textOf).join('');
const attribute = (element, wanted) => element.attrs.find(({ name }) => name === wanted)?.value;
const named = (node, name) => within(node).filter(({ tagName }) => tagName === name);

function pageOf(report) {
  const errors = [];
  const document = parse(render(report, 'html'), { onParseError: ({ code }) => errors.push(code) });
  const elements = within(document);
  const section = (id) => elements.find((element) => attribute(element, 'id') === id);
  const conclusion = elements.find((element) => attribute(element, 'class')?.startsWith('conclusion'));
  return {
    document,
    errors,
    elements,
    section,
    text: (id) => textOf(section(id)),
    headline: textOf(named(conclusion, 'strong')[0]),
    looksClean: attribute(conclusion, 'class').includes('clean'),
    totals: Object.fromEntries(named(document, 'dt').map((term) => term.parentNode.childNodes.map(textOf))),
  };
}

describe('a report as HTML', () => {
  const page = pageOf(TYPICAL);

  it('is well formed, and its links within the page lead somewhere', () => {
    expect(page.errors).toEqual([]);
    const targets = named(page.document, 'a').map((link) => attribute(link, 'href'));
    const local = targets.filter((href) => href.startsWith('#'));
    expect(local.length).toBeGreaterThan(9);
    expect(local.filter((href) => !page.section(href.slice(1)))).toEqual([]);
  });

  it('loads nothing, and its policy allows only its own style sheet', () => {
    const style = textOf(named(page.document, 'style')[0]);
    const policy = page.elements.find((element) => attribute(element, 'http-equiv') === 'Content-Security-Policy');
    const hash = createHash('sha256').update(style).digest('base64');
    expect(attribute(policy, 'content')).toBe(
      `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`,
    );
    expect(style).not.toMatch(/url\(|@import/);
    const refused = page.elements.filter(
      ({ tagName, attrs }) =>
        /^(script|link|img)$/.test(tagName) || attrs.some(({ name }) => /^(src|style|on.*)$/.test(name)),
    );
    expect(refused).toEqual([]);
  });

  it('counts only open findings by severity, and only unhealed drift', () => {
    expect(page.headline).toBe('Incomplete, with 3 open findings and 1 drifted resource');
    expect(page.totals).toEqual({
      ...{ Critical: '1', High: '1', Medium: '0', Low: '1' },
      ...{ Resources: '48', 'Not checked': '2', 'Drift left': '1', Healed: '1', Exceptions: '1', Unmanaged: '2' },
    });
  });

  it('groups open findings by rule, the gravest first, with the explanation, the fix and the edit', () => {
    const articles = named(page.section('findings'), 'article');
    expect(articles.map((article) => textOf(named(article, 'h3')[0]).trim())).toEqual([
      'Critical EC2.19 Security groups keep risky ports closed',
      'High S3.8 Buckets block public access',
      'Low owner-tag',
    ]);
    expect(textOf(articles[1])).toContain(aRule().explanation);
    expect(textOf(articles[1])).toContain('Fix. Turn on all four settings of PublicAccessBlockConfiguration.');
    expect(textOf(named(articles[1], 'pre')[0])).toBe(aFinding().edit.trimEnd());
  });

  it.each([
    ['coverage', /Stack shop\/prod.*012345678901 · eu-west-1.*2026-12-01 06:00.*2026-12-01 06:02/s],
    ['not-checked', /AWS::KMS::Key.*All.*was denied.*shop\/prod\/Alerts.*owner-tag.*was throttled/s],
    ['exceptions', /EC2\.19.*sg-0a1b2c3d4e5f60710.*Needed for the migration.*2027-03-01/s],
    ['resolved', /retired.*old-exports.*2026-11-20.*2026-11-28/s],
    ['drift', /Carts.*an unknown caller.*Waiting.*Orders.*VisibilityTimeout.*role\/ops.*Healed/s],
    ['unmanaged', /launch-wizard-1.*role\/ops.*2026-11-19.*\/shop\/api.*Not known/s],
  ])('fills the section %s', (id, words) => expect(page.text(id)).toMatch(words));

  it('gives each rule its passed, failed and unknown counts', () => {
    const [, ...rows] = named(page.section('rules'), 'tr');
    expect(rows.map((row) => named(row, 'td').slice(1).map(textOf).join(' '))).toEqual(['11 2 0', '11 1 0', '11 1 1']);
  });

  it('looks clean when everything was checked and nothing is wrong', () => {
    expect(pageOf(aReport())).toMatchObject({ looksClean: true, headline: 'No open findings' });
  });

  it.each([
    ['a gap', aReport({ gaps: [aGap()] }), 'Incomplete'],
    ['an unknown resource', aReport({ unknown: 1 }), 'Incomplete'],
    ['an unknown verdict', aReport({ rules: [aRule({ unknown: 1 })] }), 'Incomplete'],
    ['no sweep', EMPTY, 'Nothing was checked'],
  ])('puts what was not checked first, and does not look clean, with %s', (_, report, headline) => {
    const incomplete = pageOf(report);
    expect(incomplete).toMatchObject({ looksClean: false, headline, errors: [] });
    expect(attribute(named(incomplete.document, 'section')[0], 'id')).toBe('not-checked');
  });

  it.each([
    ['no rules', aReport({ rules: [] })],
    ['no resources', aReport({ checked: 0 })],
    ['drift', aReport({ drift: TYPICAL.drift })],
    ['a finding', aReport({ findings: [aFinding()] })],
  ])('does not look clean with %s', (_, report) => expect(pageOf(report).looksClean).toBe(false));

  it('claims no zero for what no sweep covered', () => {
    const scan = pageOf(aReport({ sweeps: [aSweep('@012345678901/eu-west-1')] }));
    expect(scan.totals).toMatchObject({ 'Drift left': '–', Unmanaged: '0' });
    expect(scan.text('drift')).toContain('Not covered');
    const stack = pageOf(aReport({ sweeps: [aSweep('shop/prod')], rules: [] }));
    expect(stack.totals).toMatchObject({ 'Drift left': '0', Unmanaged: '–', Critical: '–' });
    expect(stack.text('unmanaged')).toContain('Not covered');
  });

  it.each([0, 1])('has words and no chart for a trend of %i', (length) => {
    const short = pageOf(aReport({ trend: aTrend(length) }));
    expect(named(short.document, 'svg')).toEqual([]);
    expect(short.text('trend')).toMatch(/no earlier sweeps|first sweep/);
  });

  it.each([2, 100])('draws %i bars to scale, within the chart', (length) => {
    const trend = aTrend(length);
    const sums = trend.map(({ critical, high, medium, low }) => critical + high + medium + low);
    const bars = named(named(pageOf(aReport({ trend })).document, 'svg')[0], 'g');
    expect(bars).toHaveLength(length);
    bars.forEach((bar, at) => {
      const [x, y, width] = ['x', 'y', 'width'].map((name) =>
        Number.parseFloat(attribute(named(bar, 'rect').at(-1), name)),
      );
      expect(100 - y).toBeCloseTo((100 * sums[at]) / Math.max(...sums));
      expect(x + width).toBeLessThan(100.01);
    });
  });

  it('leaves out none of 10,000 findings', () => {
    const findings = Array.from({ length: 10_000 }, (_, at) => aFinding({ findingId: `f-${at}` }));
    expect(new Set(render(aReport({ findings }), 'html').match(/>f-\d+</g)).size).toBe(10_000);
  });

  it.each(['<script>', '=cmd()', '&lt;"\''])('shows %s as it is in every section', (text) => {
    const odd = pageOf(reportSaying(text));
    for (const id of ['not-checked', 'coverage', 'findings', 'exceptions', 'resolved', 'drift', 'unmanaged', 'rules']) {
      expect(odd.text(id)).toContain(text);
    }
  });

  it('links to a rule only by https', () => {
    const linksTo = (url) =>
      named(
        named(pageOf(aReport({ rules: [aRule({ url })], findings: [aFinding()] })).document, 'article')[0],
        'a',
      ).map((link) => attribute(link, 'href'));
    expect(linksTo('https://example.com/a?b&c')).toEqual(['https://example.com/a?b&c']);
    expect(linksTo('javascript:alert(1)')).toEqual([]);
  });

  it('has the same elements and attributes, whatever the text', () => {
    const shapeOf = (text) =>
      pageOf(reportSaying(text)).elements.map(({ tagName, attrs }) => `${tagName} ${attrs.map(({ name }) => name)}`);
    const plain = shapeOf('plain');
    fc.assert(
      fc.property(
        awkwardText.filter((text) => !text.includes('`')), // A rule's backticks make a `code` element.
        (text) => void expect(shapeOf(text)).toEqual(plain),
      ),
      RUNS,
    );
  });
});
