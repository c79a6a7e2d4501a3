const BASE = `
:root {
  color-scheme: light;
  --paper: #fff; --panel: #f5f6f8; --line: #d9dde3; --ink: #1b2028; --faint: #5a6472; --link: #1755b5;
  --critical: #8f1046; --high: #c93a16; --medium: #946a00; --low: #3d6fa8;
  --good: #1a7043; --unknown: #6f42c1; --tone: var(--faint);
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --paper: #14171c; --panel: #1d222a; --line: #343b46; --ink: #e6e9ee; --faint: #9da7b5; --link: #8ab8ff;
    --critical: #ff6b9a; --high: #ff9560; --medium: #e5c558; --low: #84b1e6; --good: #62cf94; --unknown: #bda0ff;
  }
}
.critical { --tone: var(--critical) }
.high, .failing, .failed { --tone: var(--high) }
.medium { --tone: var(--medium) }
.low { --tone: var(--low) }
.clean { --tone: var(--good) }
.unknown, .incomplete { --tone: var(--unknown) }

* { box-sizing: border-box }
body {
  max-width: 72rem; margin: 0 auto; padding: 2.5rem 2rem 4rem; background: var(--paper); color: var(--ink);
  font: .9375rem/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
  overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.9rem; line-height: 1.25; letter-spacing: -.015em }
h2 { margin: 2.5rem 0 .6rem; font-size: 1.3rem }
h3 { margin: 0; font-size: 1.05rem }
h3 span { font-weight: 400 }
p { margin: .4rem 0 }
a { color: var(--link) }
b { font-weight: 600 }
small { display: block; margin-top: .1rem; color: var(--faint); font-size: .8125rem }
code, pre { font-family: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace; font-size: .92em }
pre { margin: .2rem 0; padding: .4rem .6rem; border-radius: 4px; background: var(--panel); font-size: .78rem; white-space: pre-wrap }
small code { word-break: break-all }
time, .place, dd { white-space: nowrap }
.product { color: var(--faint); font-size: .8125rem; font-weight: 600; letter-spacing: .06em; text-transform: uppercase }
.when, .nothing, .size, .zero, .scroll-hint { color: var(--faint); font-weight: 400 }
.scroll-hint, .reference { font-size: .8125rem }
span.failed, span.unknown { color: var(--tone); font-weight: 600 }
.badge {
  display: inline-block; min-width: 4.4rem; margin-right: .2rem; border: 1px solid; border-radius: 4px; color: var(--tone);
  font-size: .75rem; font-weight: 600; line-height: 1.6; text-align: center; vertical-align: .1em;
}

.conclusion {
  margin: 1.25rem 0; padding: .9rem 1.2rem; border: 1px solid var(--tone); border-left-width: 6px; border-radius: 6px;
  background: color-mix(in srgb, var(--tone) 8%, var(--paper));
}
.conclusion strong { color: var(--tone); font-size: 1.25rem }
.conclusion p { margin: 0 }
.totals { display: grid; gap: .6rem; margin: .6rem 0 }
.totals div { padding: .55rem .8rem; border: 1px solid var(--line); border-radius: 6px }
.totals dt { color: var(--faint); font-size: .8125rem }
.totals dd { margin: 0; font-size: 1.25rem; font-weight: 600; line-height: 1.3 }
.severities { grid-template-columns: repeat(4, 1fr) }
.severities dd { font-size: 1.9rem }
.severities div:not(.zero), .totals div.unknown { border-color: var(--tone); color: var(--tone) }
.others { grid-template-columns: repeat(6, 1fr) }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.3rem; padding: .7rem 0; border-bottom: 1px solid var(--line); background: var(--paper) }
nav a, .index a { text-decoration: none }
nav a:hover, .index a:hover { text-decoration: underline }
section:has(h2 + .nothing) { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 1rem; margin-top: 1.6rem }
section:has(h2 + .nothing) h2 { min-width: 13rem; margin: 0 }
.partial #not-checked h2 { color: var(--unknown) }

table { width: 100%; border-spacing: 0; table-layout: fixed; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .5rem .7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
th { background: var(--panel); color: var(--faint); font-size: .8125rem; font-weight: 600 }
th.number { width: 5.8rem }
th.date { width: 7rem }
th.time { width: 9.6rem }
th.quarter { width: 26% }
.number { text-align: right }
article, .standard { margin-top: 2rem }
.standard h3, .totals + table { margin-block: .6rem }
article header { margin-bottom: .6rem; padding-left: .9rem; border-left: 4px solid var(--tone) }
article header p { max-width: 52rem }
.index { margin: 0; padding: 0; list-style: none }
.index li { display: flex; align-items: baseline; gap: .6rem; padding: .3rem 0; border-bottom: 1px solid var(--line) }
.index a { flex: 1; color: inherit }
.index span { flex: none }

figure { margin: 0; font-size: .8125rem; color: var(--faint) }
.chart-title { margin: .7rem 0 .3rem }
.chart-title b { margin-right: .3rem; color: var(--ink) }
svg { display: block; width: 100%; border-bottom: 1px solid var(--faint) }
svg.tall { height: 8rem }
svg.short { height: 2rem }
svg.flat { height: 2px }
rect { fill: var(--tone) }
rect.unjudged { fill: none; stroke: var(--faint); stroke-dasharray: 3 }
.axis { display: flex; justify-content: space-between }
figcaption { display: flex; flex-wrap: wrap; gap: 0 1rem }
figcaption :first-child { margin-right: auto }
.key::before { content: ""; display: inline-block; margin-right: .35rem; border: .35rem solid var(--tone) }
`;

// A box of fixed height need not be laid out until it is seen, which is what keeps a huge report quick.
const SCREEN = `
@media screen {
  .long { height: 75vh; overflow-y: auto; border: 1px solid var(--line); border-radius: 6px; content-visibility: auto }
  .long th { position: sticky; top: 0 }
}
@media screen and (min-width: 50rem) {
  html { scroll-padding-top: 5rem }
  nav { position: sticky; top: 0; z-index: 1 }
}
@media screen and (max-width: 49.99rem) {
  body { padding: 1.25rem 1rem 3rem }
  h1 { font-size: 1.45rem }
  .totals div { padding: .45rem .55rem }
  .severities { grid-template-columns: repeat(2, 1fr) }
  .severities dd { font-size: 1.5rem }
  .others { grid-template-columns: repeat(3, 1fr) }
  table, tbody, td { display: block }
  thead { display: none }
  tr { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; padding: .7rem 0; border-top: 1px solid var(--line) }
  .long tr { padding-inline: .6rem }
  td { width: 100%; padding: 0; border: 0 }
  td.number { width: auto }
  td + td::before { content: attr(data-label) ": "; color: var(--faint) }
}
`;

// The page has no size here, so that it fits whichever paper the reader has.
const PRINT = `
@page {
  margin: 16mm 14mm;
  @bottom-left { content: "Setpoint compliance report"; color: #5a6472; font: 8pt sans-serif }
  @bottom-right { content: counter(page) " of " counter(pages); color: #5a6472; font: 8pt sans-serif }
}
@media print {
  html { font-size: 10pt }
  body { max-width: none; padding: 0 }
  nav, .scroll-hint { display: none }
  a { color: inherit; text-decoration: none }
  h2 { margin-top: 1.8rem }
  th, td { padding: .3rem .5rem; line-height: 1.3 }
  pre { border: 1px solid var(--line) }
  tr, li, figure, section:has(h2 + .nothing), article header { break-inside: avoid }
  section:not(:has(h2 + .nothing)) > :is(h2, h2 + p), article header { break-after: avoid }
}
`;

export const STYLE = BASE + SCREEN + PRINT;
